// Package views_test tests From and Collect on a helpdesk: tickets, their agents, and their comments.
package views_test

import (
	"strconv"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	AgentSaved struct {
		ID   string `proj:"aggregateId"`
		Name string
	}
	TicketSaved struct {
		ID               string `proj:"aggregateId"`
		Subject, AgentID string
	}
	CommentSaved struct {
		ID       int64 `proj:"aggregateId"`
		TicketID *string
		Body     string
		Votes    *int64
		Hidden   bool
	}
	AgentRemoved struct {
		ID string `proj:"aggregateId"`
	}
	TicketRemoved struct {
		ID string `proj:"aggregateId"`
	}
	CommentRemoved struct {
		ID int64 `proj:"aggregateId"`
	}
)

type (
	Agent   struct{ ID, Name string }
	Ticket  struct{ ID, Subject, AgentID string }
	Comment struct {
		ID       int64
		TicketID *string
		Body     string
		Votes    *int64
		Hidden   bool
	}
	// TicketRow has the bodies of the best three comments, and the ids of all.
	TicketRow struct{ ID, Subject, AgentID, Agent, Best, Thread string }
	Count     struct {
		ID string
		N  int64
	}
)

func comment(id int64, ticket, body string) CommentSaved {
	return CommentSaved{ID: id, TicketID: &ticket, Body: body}
}

// store names one of the three, as a generic function cannot be a value.
type store string

func define[M any](s store, name string, opts ...gormproj.Option) gormproj.Projection {
	switch s {
	case "json":
		return gormproj.JSON[M](name, opts...)
	case "memory":
		return gormproj.InMemory[M](name, opts...)
	}
	return gormproj.Entity[M](name, opts...)
}

// saved keeps the last S under each key, until an R.
func saved[S, R, M any](name string, convert func(S) M, opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[M](name, append(opts,
		gormproj.On(func(e S, m *M) { *m = convert(e) }),
		gormproj.On(func(R, *M) {}, gormproj.Delete()),
		gormproj.PublishState())...)
}

// helpdesk adds the three upstreams.
func helpdesk(views ...gormproj.Projection) []gormproj.Projection {
	return append(views,
		saved[AgentSaved, AgentRemoved]("agents", func(e AgentSaved) Agent { return Agent(e) }),
		saved[TicketSaved, TicketRemoved]("tickets", func(e TicketSaved) Ticket { return Ticket(e) }),
		saved[CommentSaved, CommentRemoved]("comments", func(e CommentSaved) Comment { return Comment(e) }))
}

// refuse is how the fills fail.
func refuse(text string) string {
	if text == "bad" {
		panic("a bad row")
	}
	return text
}

var (
	fromTicket = gormproj.From(func(t Ticket, r *TicketRow) { r.Subject, r.AgentID = refuse(t.Subject), t.AgentID })
	joinAgent  = gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = refuse(a.Name) })
	best       = gormproj.Query{Where: gormproj.Field("Hidden").Eq(false), OrderBy: []gormproj.Sort{gormproj.Field("Votes").Desc()}, Limit: 3}

	collectBest = gormproj.Collect("TicketID", best, func(cs []Comment, r *TicketRow) {
		r.Best = ""
		for _, c := range cs {
			r.Best += refuse(c.Body) + ";"
		}
	})
	collectThread = gormproj.Collect("TicketID", gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Votes").Asc()}}, func(cs []Comment, r *TicketRow) {
		var ids []byte
		for _, c := range cs {
			refuse(c.Body)
			ids = append(strconv.AppendInt(ids, c.ID, 10), ';')
		}
		r.Thread = string(ids)
	})
	withoutAgent = gormproj.DeleteWhen(func(r TicketRow) bool { return r.Agent == "" })
)

func ticketList(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[TicketRow](s, "list", append([]gormproj.Option{fromTicket, joinAgent, collectBest, gormproj.PublishState()}, opts...)...)
}

// Trail is a downstream's record of the states that it has had.
type Trail struct{ ID, States string }

var trail = gormproj.Entity[Trail]("trail", gormproj.On(func(r TicketRow, trail *Trail) { trail.States += r.Subject + "/" + r.Agent + ";" }))

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

// eachStore runs Entity on both databases, and the other stores on one each. With -short, it only samples PostgreSQL.
func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	t.Run("entity", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) { test(t, d, "entity") })
	})
	t.Run("json", func(t *testing.T) { test(t, dbtest.SQLite(t), "json") })
	t.Run("memory", func(t *testing.T) { test(t, dbtest.SQLite(t), "memory") })
}

func start(t *testing.T, d dbtest.Database, views ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{}, helpdesk(views...)...)
}

// all returns the models in key order.
func all[M any](t *testing.T, app *testapp.App) []M {
	t.Helper()
	models, err := gormproj.NewRepository[M](app.Engine).Find(gormproj.AllTenants(testapp.Context(t)), gormproj.Query{})
	testapp.Must(t, err)
	return append([]M{}, models...)
}

func wantAll[M any](t *testing.T, app *testapp.App, want ...M) {
	t.Helper()
	testapp.Equal(t, all[M](t, app), append([]M{}, want...))
}

func wantNoDrift(t *testing.T, app *testapp.App, projections ...string) {
	t.Helper()
	for _, name := range projections {
		v, err := app.Verify(testapp.Context(t), name)
		testapp.Must(t, err)
		testapp.Equal(t, v.Differences, nil)
	}
}

func history[M any](t *testing.T, app *testapp.App, key any, spell func(M) string) (states []string) {
	t.Helper()
	for change, err := range gormproj.NewRepository[M](app.Engine).History(testapp.Context(t), key) {
		testapp.Must(t, err)
		if states = append(states, spell(change.Model)); change.Deleted {
			states[len(states)-1] = "deleted"
		}
	}
	return states
}
