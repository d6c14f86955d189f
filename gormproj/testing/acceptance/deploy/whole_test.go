package deploy_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAThresholdOnAKeysHistoryIsNoticed(t *testing.T) {
	type change struct {
		listener, key   gormproj.Option
		account         string
		total, rebuilds int
	}
	byAccount, byShop := gormproj.Key[Charged]("Account"), gormproj.Key[Charged]("Shop")
	limited := func(limit int) gormproj.Option {
		return gormproj.On(func(e Charged, a *Account) { a.Total = min(a.Total+e.Cents, limit) })
	}
	eachOf(t, map[string]change{
		"of an aggregate": {limited(35), byAccount, "0", 35, 1},
		"of another key":  {limited(60), byShop, "0", 60, 1},
		"never reached":   {limited(41), byAccount, "0", 40, 0},
	}, func(t *testing.T, d dbtest.Database, c change) {
		var history []any
		for round := range 40 {
			for account := range 100 {
				if round < 3 || account%10 == 0 {
					history = append(history, Charged{fmt.Sprint(account), 1, fmt.Sprint(account % 30)})
				}
			}
		}
		release(t, d, history, accounts(charge, c.key))
		p := start(t, d, accounts(c.listener, c.key))
		p.wantTotal(c.account, c.total)
		p.wantRebuilds(c.rebuilds)
	})
}

type (
	Ticket  struct{ ID int }
	Comment struct{ ID, TicketID int }
	Count   struct{ ID, N int }
	Listing struct{ ID, Shown int }
)

// busyTicket is one of the few with seven comments, which lie far apart. The others have two.
const busyTicket = 10

func seedHelpdesk(t *testing.T, d dbtest.Database) {
	t.Helper()
	var tickets []Ticket
	var comments []Comment
	for round := range 7 {
		for id := 1; id <= 300; id++ {
			if round == 0 {
				tickets = append(tickets, Ticket{id})
			}
			if round < 2 || id%busyTicket == 0 {
				comments = append(comments, Comment{len(comments) + 1, id})
			}
		}
	}
	db := d.Open(t)
	testapp.Must(t, db.AutoMigrate(&Ticket{}, &Comment{}))
	testapp.Must(t, db.Create(tickets).Error)
	testapp.Must(t, db.Create(comments).Error)
}

func startHelpdesk(t *testing.T, d dbtest.Database, fills ...gormproj.Option) *process {
	t.Helper()
	p := start(t, d, gormproj.Track[Ticket]("tickets"), gormproj.Track[Comment]("comments"),
		gormproj.Entity[Count]("counts", gormproj.Key[Comment]("TicketID"), gormproj.PublishState(),
			gormproj.Group(func(_ Comment, sign int64, c *Count) { c.N += int(sign) })),
		gormproj.Entity[Listing]("listings", append(fills, gormproj.From(func(Ticket, *Listing) {}))...))
	p.MustSync()
	return p
}

var (
	collectAll   = gormproj.Collect("TicketID", gormproj.Query{}, func(all []Comment, l *Listing) { l.Shown = len(all) })
	collectSix   = gormproj.Collect("TicketID", gormproj.Query{}, func(all []Comment, l *Listing) { l.Shown = min(len(all), 6) })
	collectSeven = gormproj.Collect("TicketID", gormproj.Query{}, func(all []Comment, l *Listing) { l.Shown = min(len(all), 7) })
	joinAll      = gormproj.Join[Count]("ID", func(c Count, l *Listing) { l.Shown = c.N })
	joinSix      = gormproj.Join[Count]("ID", func(c Count, l *Listing) { l.Shown = min(c.N, 6) })
	joinSeven    = gormproj.Join[Count]("ID", func(c Count, l *Listing) { l.Shown = min(c.N, 7) })
)

func TestAThresholdOnTheNumberOfMembersIsNoticed(t *testing.T) {
	type change struct {
		// The first of the releases makes the rows.
		releases        []gormproj.Option
		shown, rebuilds int
	}
	eachOf(t, map[string]change{
		"collected":                {[]gormproj.Option{collectAll, collectSix}, 6, 1},
		"counted":                  {[]gormproj.Option{joinAll, joinSix}, 6, 1},
		"collected, never reached": {[]gormproj.Option{collectAll, collectSeven}, 7, 0},
		"counted, never reached":   {[]gormproj.Option{joinAll, joinSeven}, 7, 0},
		"after code that is alike": {[]gormproj.Option{collectAll, collectSeven, collectSix}, 6, 1},
		"after a new relation":     {[]gormproj.Option{joinAll, collectAll, collectSix}, 6, 1},
	}, func(t *testing.T, d dbtest.Database, c change) {
		seedHelpdesk(t, d)
		p := startHelpdesk(t, d, c.releases[0])
		for _, fill := range c.releases[1:] {
			p.MustStop()
			p = startHelpdesk(t, d, fill)
		}
		testapp.Want(p.App, busyTicket, Listing{busyTicket, c.shown})
		p.wantRebuilds(c.rebuilds)
	})
}

func TestACauseIsShortAndHasNoHash(t *testing.T) {
	type change struct {
		fill  gormproj.Option
		cause string
	}
	newestFirst := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Desc()}}
	eachOf(t, map[string]change{
		"one of many functions": {collectSix, `^the projection at whole_test.go:\d+ now gives other results: the field shown differs after a change to "\w+"$`},
		"order": {
			gormproj.Collect("TicketID", newestFirst, func(all []Comment, l *Listing) { l.Shown = len(all) }),
			`^it now collects "comments" on ticket_id with another condition or order$`,
		},
	}, func(t *testing.T, d dbtest.Database, c change) {
		seedHelpdesk(t, d)
		startHelpdesk(t, d, joinAll, collectAll).MustStop()
		p := startHelpdesk(t, d, joinAll, c.fill, gormproj.ManualRebuild())
		if cause := p.StatusOf("listings").Change; !regexp.MustCompile(c.cause).MatchString(cause) {
			t.Fatalf("the cause is %q", cause)
		}
	})
}
