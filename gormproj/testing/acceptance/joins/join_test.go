package joins_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAJoinFollowsBothSides(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, shop(s)...)
		for _, step := range []struct {
			event any
			want  []OrderRow
		}{
			{CustomerSaved{"bob", "Bob", "south", ""}, nil},
			{OrderPlaced{"o1", "ann"}, []OrderRow{{"o1", "ann", "", "", 0}}},
			{CustomerSaved{"ann", "Ann", "north", ""}, []OrderRow{{"o1", "ann", "Ann", "north", 0}}},
			{OrderPlaced{"o1", "bob"}, []OrderRow{{"o1", "bob", "Bob", "south", 0}}},
			{CustomerSaved{"ann", "Anna", "north", ""}, []OrderRow{{"o1", "bob", "Bob", "south", 0}}},
			{CustomerRemoved{"bob"}, []OrderRow{{"o1", "bob", "", "", 0}}},
			{CustomerSaved{"bob", "Rob", "west", ""}, []OrderRow{{"o1", "bob", "Rob", "west", 0}}},
			{OrderCancelled{"o1"}, nil},
			{CustomerSaved{"bob", "Bob", "west", ""}, nil},
		} {
			app.Deliver(step.event)
			wantAll(t, app, step.want...)
		}
	})
}

func TestAJoinNeverSeesItsUpstreamsFuture(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, shop(s, trailOf(s, func(o OrderRow) string { return o.Customer }))...)
		app.Deliver(
			CustomerSaved{"ann", "A", "north", ""}, OrderPlaced{"o1", "ann"},
			CustomerSaved{"ann", "B", "north", ""}, CustomerSaved{"ann", "B", "north", "only the note"}, CustomerSaved{"ann", "C", "north", ""})
		wantAll(t, app, Trail{"o1", "A;B;C;"})
		wantNoDrift(t, app, "trail")
	})
}

type Badge struct {
	ID, CustomerID string
	Initial        string
	UpdatedAt      time.Time
}

func TestAnUnchangedViewCostsNothingAndAnUnchangedModelIsNotStamped(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var fills atomic.Int64
		app := start(t, d, customers(s), define[Badge](s, "badges",
			gormproj.On(func(e OrderPlaced, b *Badge) { b.CustomerID = e.Customer }),
			gormproj.Join[Customer]("CustomerID", func(c *struct{ Name string }, b *Badge) {
				fills.Add(1)
				b.Initial = "?"
				if c != nil {
					b.Initial = c.Name[:1]
				}
			})))
		app.Deliver(OrderPlaced{"o1", "ann"})
		testapp.Equal(t, all[Badge](t, app)[0].Initial, "?")
		app.Deliver(CustomerSaved{"ann", "Ann", "north", ""})
		before, calls := all[Badge](t, app), fills.Load()

		app.Deliver(CustomerSaved{"ann", "Ann", "south", ""})
		testapp.Equal(t, fills.Load(), calls)
		app.Deliver(CustomerSaved{"ann", "Anna", "south", ""})
		testapp.Equal(t, fills.Load(), calls+1)
		wantAll(t, app, before...)

		app.Deliver(CustomerSaved{"ann", "Joanna", "south", ""})
		if after := all[Badge](t, app)[0]; after.Initial != "J" || !after.UpdatedAt.After(before[0].UpdatedAt) {
			t.Fatalf("got %+v after %+v", after, before[0])
		}
	})
}

func TestAJoinMayUseWhatAnEarlierOneFilledAndACompositeKey(t *testing.T) {
	type (
		RateSet struct {
			Region string `gorm:"primaryKey"`
			Year   int    `gorm:"primaryKey"`
			Rate   int
		}
		Rate struct {
			Region string `gorm:"primaryKey"`
			Year   int    `gorm:"primaryKey;autoIncrement:false"`
			Rate   int
		}
		Invoice struct {
			ID, CustomerID, Region string
			Rate                   int
		}
	)
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, customers(s),
			define[Rate](s, "rates", gormproj.On(func(e RateSet, r *Rate) { r.Rate = e.Rate }), gormproj.PublishState()),
			define[Invoice](s, "invoices",
				gormproj.On(func(e OrderPlaced, i *Invoice) { i.CustomerID = e.Customer }),
				gormproj.Join[Customer]("CustomerID", func(c Customer, i *Invoice) { i.Region = c.Region }),
				gormproj.Join[Rate]("{Region: Region, Year: 2020}", func(r Rate, i *Invoice) { i.Rate = r.Rate })))
		app.Deliver(RateSet{"north", 2020, 5}, RateSet{"south", 2020, 7}, OrderPlaced{"o1", "ann"}, CustomerSaved{"ann", "Ann", "north", ""})
		wantAll(t, app, Invoice{"o1", "ann", "north", 5})
		app.Deliver(CustomerSaved{"ann", "Ann", "south", ""})
		app.Deliver(RateSet{"south", 2020, 8}, RateSet{"north", 2020, 6}, RateSet{"south", 2021, 9})
		wantAll(t, app, Invoice{"o1", "ann", "south", 8})
	})
}

// Pair hears a customer by three paths: the event, the customer's state, and the order that joins it.
type Pair struct{ ID, FromEvent, FromState, FromOrder string }

func TestSeveralPathsFromOneEventGiveOneState(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, shop(s,
			define[Pair](s, "pairs",
				gormproj.On(func(e CustomerSaved, p *Pair) { p.FromEvent = e.Name }),
				gormproj.On(func(c Customer, p *Pair) { p.FromState = c.Name }),
				gormproj.Join[OrderRow](`"o1"`, func(o OrderRow, p *Pair) { p.FromOrder = o.Customer }),
				gormproj.PublishState()),
			trailOf(s, func(p Pair) string { return p.FromEvent + p.FromState + p.FromOrder }))...)
		app.Deliver(OrderPlaced{"o1", "ann"}, CustomerSaved{"ann", "A", "north", ""}, CustomerSaved{"ann", "B", "north", ""})
		wantAll(t, app, Trail{"ann", "AAA;BBB;"})
	})
}

// There are more referrers than one chunk of a refill, or one row of the index, holds.
func TestManyReferrersComeAndGo(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const staying = 10
		count := int64(4500)
		if testing.Short() {
			count = 600 // which still splits a leaf of the index
		}
		app := start(t, d, shop("entity")...)
		var placed, moved []any
		for i := range count {
			placed = append(placed, OrderPlaced{fmt.Sprint("o", i), "ann"})
			moved = append(moved, OrderPlaced{fmt.Sprint("o", i), "bob"})
		}
		app.Deliver(placed...)
		app.Deliver(CustomerSaved{"ann", "Ann", "north", ""})
		wantAll(t, app, Sales{"north", count, 0})
		app.Deliver(append(moved[staying:], CustomerSaved{"ann", "Ann", "east", ""})...)
		wantAll(t, app, Sales{"east", staying, 0})

		var rows int
		testapp.Must(t, app.DB.Raw(`SELECT count(*) FROM gormproj_copies WHERE owner LIKE '"orders"%join%' AND key LIKE 'ann#%'`).Scan(&rows).Error)
		if rows == 0 || rows > 1+2*staying {
			t.Fatalf("%d referrers take %d rows of the index", staying, rows)
		}
	})
}

func TestAFailedFillIsALetterThatRetriesWithThePresentUpstream(t *testing.T) {
	for label, policy := range map[string]gormproj.Policy{"Park": gormproj.Park, "Skip": gormproj.Skip} {
		t.Run(label, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				var b bug
				app := start(t, d, customers(s), sales(s), define[OrderRow](s, "orders", gormproj.OnError(policy), gormproj.PublishState(),
					gormproj.On(func(e OrderPlaced, o *OrderRow) { o.CustomerID = e.Customer }),
					gormproj.Join[Customer]("CustomerID", func(c Customer, o *OrderRow) {
						b.strikeIf(o.ID == "o2" && c.Region != "north")
						o.Region = c.Region
					})))
				app.Deliver(CustomerSaved{"ann", "", "north", ""}, OrderPlaced{"o1", "ann"}, OrderPlaced{"o2", "ann"})
				app.Deliver(CustomerSaved{"ann", "", "south", ""}, CustomerSaved{"ann", "", "west", ""})
				wantAll(t, app, Sales{"north", 1, 0}, Sales{"west", 1, 0})
				testapp.Mentions(t, errors.New(letters(t, app, "orders")[0].Error), "Join at join_test.go", "bug")
				wantNoDrift(t, app, "orders", "sales")

				b.fixed.Store(true)
				testapp.Must(t, retryFirst(t, app, "orders"))
				wantAll(t, app, Sales{"west", 2, 0})
			})
		})
	}
}

func TestAddingAJoinRebuildsByItself(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		release := func(opts ...gormproj.Option) *testapp.App {
			return start(t, d, customers("entity"), gormproj.Entity[OrderRow]("orders", append(opts,
				gormproj.On(func(e OrderPlaced, o *OrderRow) { o.CustomerID = e.Customer }),
				gormproj.Join[Customer]("CustomerID", func(c Customer, o *OrderRow) { o.Customer = c.Name }))...))
		}
		app := release()
		app.Deliver(OrderPlaced{"o1", "ann"}, CustomerSaved{"hq", "", "north", ""})
		app.MustStop()
		app = release(gormproj.Join[Customer](`"hq"`, func(c Customer, o *OrderRow) { o.Region = c.Region }))
		app.MustSync()
		app.Deliver(CustomerSaved{"hq", "", "south", ""})
		wantAll(t, app, OrderRow{"o1", "ann", "", "south", 0})
	})
}

func TestARedactedNameLeavesJoinsAndTotals(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app, ctx := start(t, d, shop(s)...), testapp.Context(t)
		app.Deliver(CustomerSaved{"ann", "Secret", "Secret", ""}, OrderPlaced{"o1", "ann"}, OrderPlaced{"o2", "ann"})
		_, err := app.Redact(ctx, "ann", func(r *gormproj.Record) error {
			r.Event = CustomerSaved{"ann", "x", "unknown", ""}
			return nil
		})
		testapp.Must(t, err)
		testapp.Must(t, app.RebuildKey(ctx, "customers", "ann"))
		testapp.Must(t, app.RebuildKey(ctx, "orders", "o1"))
		wantAll(t, app, OrderRow{"o1", "ann", "x", "unknown", 0}, OrderRow{"o2", "ann", "x", "unknown", 0})
		var copies []struct{ Key, Model string }
		testapp.Must(t, app.DB.Table("gormproj_copies").Find(&copies).Error)
		if text := fmt.Sprint(copies); strings.Contains(text, "Secret") {
			t.Fatalf("the copies are %q", text)
		}
		app.Deliver(CustomerSaved{"ann", "y", "north", ""})
		wantAll(t, app, Sales{"north", 2, 0})
	})
}
