package views_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var onTicket = gormproj.On(func(e TicketSaved, r *TicketRow) { r.Subject = e.Subject + "(" + r.Best + ")" })

func TestBesideListenersACollectionNeverCreatesAModel(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, define[TicketRow](s, "list", onTicket, collectBest))
		app.Deliver(comment(1, "t", "early"), comment(2, "never", "lost"))
		wantAll[TicketRow](t, app)
		app.Deliver(TicketSaved{ID: "t", Subject: "Help"}, TicketSaved{ID: "u", Subject: "More"})
		wantAll(t, app, TicketRow{ID: "t", Subject: "Help()", Best: "early;"}, TicketRow{ID: "u", Subject: "More()"})
		app.Deliver(comment(1, "u", "moved"))
		wantAll(t, app, TicketRow{ID: "t", Subject: "Help()"}, TicketRow{ID: "u", Subject: "More()", Best: "moved;"})
	})
}

func TestBesideAGroupItGivesAMinimum(t *testing.T) {
	type Load struct {
		ID, Oldest string
		Open       int64
	}
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, define[Load](s, "loads", gormproj.Key[Ticket]("AgentID"),
			gormproj.Group(func(_ Ticket, sign int64, l *Load) { l.Open += sign }),
			gormproj.Collect("AgentID", gormproj.Query{Limit: 1}, func(ts []Ticket, l *Load) {
				l.Oldest = ""
				for _, first := range ts {
					l.Oldest = first.ID
				}
			})))
		app.Deliver(TicketSaved{"2", "", "ann"}, TicketSaved{"1", "", "ann"}, TicketSaved{"3", "", "bob"})
		wantAll(t, app, Load{"ann", "1", 2}, Load{"bob", "3", 1})
		app.Deliver(TicketSaved{"1", "", "bob"}, TicketRemoved{"2"})
		wantAll(t, app, Load{"bob", "1", 2})
	})
}

func TestAMemberMayBelongToSeveralModels(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, gormproj.Entity[Count]("counts",
			gormproj.From(func(Agent, *Count) {}),
			gormproj.Collect(`split(Subject, " ")`, gormproj.Query{}, func(ts []Ticket, c *Count) { c.N = int64(len(ts)) })))
		app.Deliver(AgentSaved{ID: "ann"}, AgentSaved{ID: "bob"}, TicketSaved{ID: "1", Subject: "ann bob ann"}, TicketSaved{ID: "2", Subject: "ann"})
		wantAll(t, app, Count{"ann", 2}, Count{"bob", 1})
		app.Deliver(TicketSaved{ID: "1", Subject: "bob cy"})
		wantAll(t, app, Count{"ann", 1}, Count{"bob", 1})
	})
}

func TestAReferenceThatTheKeysColumnRefusesFindsNoModel(t *testing.T) {
	type Thread struct {
		ID string `gorm:"type:uuid"`
		N  int
	}
	t.Parallel()
	id := uuid.NewString()
	app := start(t, dbtest.Postgres(t), gormproj.Entity[Thread]("threads",
		gormproj.From(func(Ticket, *Thread) {}),
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, t *Thread) { t.N = len(cs) })))
	app.Deliver(TicketSaved{ID: id}, comment(1, "no uuid", ""), comment(2, id, ""))
	app.Deliver(comment(3, "", ""))
	wantAll(t, app, Thread{id, 1})
}

func comments(ticket string, from, count int) (events []any) {
	for i := range count {
		events = append(events, comment(int64(from+i), ticket, ""))
	}
	return events
}

// Sized has timestamps, which must not show how many changes shared a fill.
type Sized struct {
	ID        string
	N, Seen   int64
	UpdatedAt time.Time
}

func TestACatchUpDoesNotFillALargeModelAtEachMember(t *testing.T) {
	const members = 500
	for name, beside := range map[string][]gormproj.Option{
		"From":      {gormproj.From(func(Ticket, *Sized) {})},
		"listeners": {gormproj.On(func(_ TicketSaved, s *Sized) { s.Seen += s.N })},
		"Group":     {gormproj.Key[Comment]("TicketID"), gormproj.Group(func(_ Comment, sign int64, s *Sized) { s.Seen += sign })},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var filled atomic.Int64
			sized := gormproj.Entity[Sized]("sized", append(beside, gormproj.PublishState(),
				gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, s *Sized) { s.N = int64(len(cs)); filled.Add(s.N) }))...)
			view := gormproj.Entity[Count]("counts", gormproj.From(func(s Sized, c *Count) { c.N = s.N + s.UpdatedAt.Unix() }))
			var clock atomic.Int64
			now := func() time.Time { return time.Unix(clock.Add(1), 0) }
			app := testapp.New(t, dbtest.SQLite(t).Open(t), gormproj.Config{Now: now}, helpdesk(sized, view)...)
			for _, events := range [][]any{{TicketSaved{ID: "t"}}, comments("t", 0, members/2), {TicketSaved{ID: "t"}}, comments("t", members/2, members/2)} {
				app.Append(events...)
			}
			testapp.Must(t, app.Start(testapp.Context(t)))
			app.MustSync()
			if eager := int64(members * members / 2); filled.Load() > eager/2 { // for each of the two projections
				t.Errorf("the fills got %d members", filled.Load())
			}
			got := all[Sized](t, app)[0]
			testapp.Equal(t, got.N, members)
			testapp.Equal(t, got.Seen, map[string]int64{"listeners": members / 2, "Group": members}[name])
			wantAll(t, app, Count{"t", members + got.UpdatedAt.Unix()})
			states := history(t, app, "t", func(s Sized) string { return fmt.Sprint(s.N, s.Seen, s.UpdatedAt.Unix()) }) // which postpones nothing
			testapp.Equal(t, states[len(states)-1], fmt.Sprint(got.N, got.Seen, got.UpdatedAt.Unix()))
		})
	}
}

func TestNorIfWhatItComesFromOrJoinsChangesWithEachMember(t *testing.T) {
	const members = 500
	counts := gormproj.Entity[Count]("counts", gormproj.PublishState(),
		gormproj.Key[Comment]("TicketID"), gormproj.Group(func(_ Comment, sign int64, c *Count) { c.N += sign }))
	count := func(c Count, s *Sized) { s.Seen = c.N }
	for name, beside := range map[string][]gormproj.Option{
		"From": {gormproj.From(count)},
		"Join": {gormproj.From(func(Ticket, *Sized) {}), gormproj.Join[Count]("ID", count)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var filled, clock atomic.Int64
			sized := gormproj.Entity[Sized]("sized", append(beside,
				gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, s *Sized) { s.N = int64(len(cs)); filled.Add(s.N) }))...)
			now := func() time.Time { return time.Unix(clock.Add(1), 0) }
			app := testapp.New(t, dbtest.SQLite(t).Open(t), gormproj.Config{Now: now}, helpdesk(counts, sized)...)
			app.Append(append([]any{TicketSaved{ID: "t"}}, comments("t", 0, members)...)...)
			testapp.Must(t, app.Start(testapp.Context(t)))
			app.MustSync()
			if eager := int64(members * members / 2); filled.Load() > eager/4 {
				t.Errorf("the fills got %d members", filled.Load())
			}
			got := all[Sized](t, app)[0]
			testapp.Equal(t, got, Sized{"t", members, members, got.UpdatedAt})
			states := history(t, app, "t", func(s Sized) string { return fmt.Sprint(s.UpdatedAt.Unix()) })
			testapp.Equal(t, states[len(states)-1], fmt.Sprint(got.UpdatedAt.Unix()))
		})
	}
}

func TestADownstreamThatNeedsHistoryGetsEveryState(t *testing.T) {
	t.Parallel()
	const members = 100
	app := start(t, dbtest.SQLite(t), gormproj.Entity[TicketRow]("list", fromTicket, collectThread, gormproj.PublishState()),
		gormproj.Entity[Count]("counts", gormproj.On(func(_ TicketRow, c *Count) { c.N++ })))
	app.Deliver(append([]any{TicketSaved{ID: "t"}}, comments("t", 0, members)...)...)
	wantAll(t, app, Count{"t", 1 + members})
}

func TestAFillThatAccumulatesFails(t *testing.T) {
	t.Parallel()
	app := start(t, dbtest.SQLite(t), gormproj.Entity[TicketRow]("list", onTicket,
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, r *TicketRow) {
			for _, c := range cs {
				r.Thread += c.Body
			}
		})))
	app.Append(TicketSaved{ID: "t"}, comment(1, "t", "one"))
	testapp.Mentions(t, app.Sync(testapp.Context(t)), "Collect at collect_test.go:", "set its fields afresh")
}

func TestAFillCannotChangeItsMembers(t *testing.T) {
	t.Parallel()
	app := start(t, dbtest.SQLite(t), gormproj.Entity[Count]("counts", gormproj.From(func(Ticket, *Count) {}),
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, c *Count) {
			for _, member := range cs {
				c.N += *member.Votes
				*member.Votes = 100
			}
		})))
	app.Deliver(TicketSaved{ID: "t"}, CommentSaved{ID: 1, TicketID: new("t"), Votes: new(int64(1))}, CommentSaved{ID: 2, TicketID: new("t"), Votes: new(int64(2))})
	wantAll(t, app, Count{"t", 3})
}
