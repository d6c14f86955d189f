package views_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAHiddenModelComesBackWhenWhatItJoinsChanges(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, ticketList(s, withoutAgent), trail)
		app.Deliver(comment(1, "t", "first"), TicketSaved{"t", "Help", "ann"}, TicketSaved{"t", "Help", "bob"}, AgentSaved{"ann", "Ann"})
		wantAll[TicketRow](t, app)
		testapp.Must(t, app.RebuildKey(testapp.Context(t), "list", "t"))

		testapp.Must(t, app.Pause(testapp.Context(t), "list"))
		app.Append(AgentSaved{"bob", "Bob"})
		want := TicketRow{ID: "t", Subject: "Help", AgentID: "bob", Agent: "Bob", Best: "first;"}
		latest, err := gormproj.NewRepository[TicketRow](app.Engine).Latest(testapp.Context(t), "t")
		testapp.Must(t, err)
		testapp.Equal(t, latest, want)
		testapp.Must(t, app.Resume(testapp.Context(t), "list"))
		app.MustSync()
		wantAll(t, app, want)

		app.Deliver(AgentRemoved{"bob"}, AgentSaved{"bob", "Rob"}, TicketRemoved{"t"}, AgentSaved{"bob", "Bob"})
		wantAll[TicketRow](t, app)
		testapp.Equal(t, history(t, app, "t", func(r TicketRow) string { return r.Agent }), []string{"Bob", "deleted", "Rob", "deleted"})
		wantAll(t, app, Trail{"t", "Help/Bob;Help/Bob;Help/Rob;Help/Rob;"})
	})
}

func TestAModelIsMadeAfreshInTheDeclaredOrder(t *testing.T) {
	type Card struct {
		ID, Steps string
		Author    string `gorm:"-"` // only the join needs it
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, gormproj.Entity[Card]("cards",
			gormproj.Collect("TicketID", gormproj.Query{Limit: 1}, func(cs []Comment, c *Card) {
				for _, first := range cs {
					c.Steps, c.Author = c.Steps+" collect", first.Body
				}
			}),
			gormproj.Join[Agent]("Author", func(a Agent, c *Card) { c.Steps += " join:" + a.Name }),
			gormproj.From(func(_ Ticket, c *Card) { c.Steps += " from" }),
			gormproj.Init(func() Card { return Card{Steps: "init"} })))
		app.Deliver(AgentSaved{"", "Nobody"}, TicketSaved{ID: "t"}, comment(1, "t", "ann"))
		wantAll(t, app, Card{ID: "t", Steps: "init from collect join:"})
		app.Deliver(AgentSaved{"ann", "Ann"})
		wantAll(t, app, Card{ID: "t", Steps: "init from collect join:Ann"})
		app.Deliver(CommentRemoved{1})
		wantAll(t, app, Card{ID: "t", Steps: "init from join:Nobody"})
	})
}

func TestTimestampsAreThoseOfTheChangesThatShow(t *testing.T) {
	type Dated struct {
		ID, Subject          string
		CreatedAt, UpdatedAt time.Time
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var clock atomic.Int64
		at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
		dated := gormproj.Entity[Dated]("dated", gormproj.From(func(t Ticket, d *Dated) { d.Subject = t.Subject }))
		app := testapp.Start(t, d.Open(t), gormproj.Config{Now: func() time.Time { return at(clock.Load()) }}, helpdesk(dated)...)
		for _, e := range []TicketSaved{{"t", "one", "ann"}, {"t", "two", "ann"}, {"t", "two", "bob"}} {
			clock.Add(1)
			app.Deliver(e)
		}
		wantAll(t, app, Dated{"t", "two", at(1), at(2)})
		wantNoDrift(t, app, "dated")
	})
}

func TestTimestampsThatFromSetsStay(t *testing.T) {
	type Dated struct {
		ID, Agent            string
		CreatedAt, UpdatedAt time.Time
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		created, updated := time.Unix(1, 0).UTC(), time.Unix(2, 0).UTC()
		app := start(t, d, gormproj.Entity[Dated]("dated",
			gormproj.From(func(_ Ticket, d *Dated) { d.CreatedAt, d.UpdatedAt = created, updated }),
			gormproj.Join[Agent](`"ann"`, func(a Agent, d *Dated) { d.Agent = a.Name })))
		app.Deliver(TicketSaved{ID: "t"})
		app.Deliver(AgentSaved{"ann", "Ann"})
		wantAll(t, app, Dated{"t", "Ann", created, updated})
	})
}

type Tagged struct{ ID, Subject string }

func (m *Tagged) BeforeSave(*gorm.DB) error {
	m.Subject = "#" + m.Subject
	return nil
}

func TestAModelIsComparedAfterItsHooks(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d,
			gormproj.Entity[Tagged]("tagged", gormproj.From(func(t Ticket, m *Tagged) { m.Subject = t.Subject }), gormproj.PublishState()),
			gormproj.Entity[Trail]("trail", gormproj.On(func(m Tagged, trail *Trail) { trail.States += m.Subject + ";" })))
		app.Deliver(TicketSaved{"t", "one", "ann"}, TicketSaved{"t", "one", "bob"}, TicketSaved{"t", "#one", "bob"})
		wantAll(t, app, Trail{"t", "#one;##one;"})
	})
}

func TestARepairUpstreamChangesAViewWithoutARebuild(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var others atomic.Int64
		watch := gormproj.DeleteWhen(func(r TicketRow) bool {
			if r.ID == "other" && !testapp.Sampling() {
				others.Add(1)
			}
			return r.Agent == ""
		})
		app := start(t, d, ticketList(s, watch))
		app.Deliver(AgentSaved{"ann", "Ann"}, AgentSaved{"bob", "Bob"}, TicketSaved{"t", "Help", "ann"}, TicketSaved{"other", "", "bob"}, comment(1, "t", "my address"))
		others.Store(0)
		redact := func(id any, edit func(event any) any) {
			_, err := app.Redact(testapp.Context(t), id, func(r *gormproj.Record) error { r.Event = edit(r.Event); return nil })
			testapp.Must(t, err)
		}
		redact(1, func(any) any { return comment(1, "t", "-") })
		redact("ann", func(any) any { return AgentSaved{ID: "ann"} })
		testapp.WantAbsent[TicketRow](app, "t")
		app.Deliver(AgentSaved{"ann", "A."})
		testapp.Want(app, "t", TicketRow{ID: "t", Subject: "Help", AgentID: "ann", Agent: "A.", Best: "-;"})
		testapp.Equal(t, others.Load(), 0)
	})
}

func TestOneChangeReachesMoreViewsThanAChunk(t *testing.T) {
	t.Parallel()
	const tickets = 4200
	byAgent := gormproj.Entity[Count]("counts", gormproj.Key[TicketRow]("Agent + Best"), gormproj.Group(func(_ TicketRow, sign int64, c *Count) { c.N += sign }))
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{CacheBytes: 1 << 20}, helpdesk(ticketList("entity", withoutAgent), byAgent)...)
	events := []any{comment(1, "7", "!")}
	for i := range tickets {
		events = append(events, TicketSaved{ID: strconv.Itoa(i), AgentID: "ann"})
	}
	app.Deliver(append(events, AgentSaved{"ann", "Ann"})...)
	wantAll(t, app, Count{"Ann", tickets - 1}, Count{"Ann!;", 1})
}
