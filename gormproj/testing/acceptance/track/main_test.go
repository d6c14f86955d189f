// Package track_test checks views over the app's own tables against SQL over those tables.
package track_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	Agent struct {
		ID   int64
		Name string
	}
	Ticket struct {
		ID        int64
		Subject   string
		AgentID   int64
		Notes     string
		DeletedAt gorm.DeletedAt
	}
	TicketRow struct {
		ID      int64
		Subject string
		AgentID int64
		Agent   string
	}
	Load struct {
		ID int64
		N  int64
	}
)

// slimTicket leaves out the notes.
type slimTicket struct {
	ID        int64
	Subject   string
	AgentID   int64
	DeletedAt gorm.DeletedAt
}

func (slimTicket) TableName() string { return "tickets" }

func ticketList(store func(string, ...gormproj.Option) gormproj.Definition, opts ...gormproj.Option) gormproj.Projection {
	return store("list", append(opts,
		gormproj.From(func(t slimTicket, r *TicketRow) { r.Subject, r.AgentID = t.Subject, t.AgentID }),
		gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name }))...)
}

func tables(opts ...gormproj.Option) []gormproj.Projection {
	return []gormproj.Projection{gormproj.Track[Agent]("agents", opts...), gormproj.Track[slimTicket]("tickets", opts...)}
}

// helpdesk has the tables, a joined view and a grouped one.
func helpdesk(opts ...gormproj.Option) []gormproj.Projection {
	return append(tables(opts...), ticketList(gormproj.Entity[TicketRow]),
		gormproj.Entity[Load]("load", gormproj.Key[slimTicket]("AgentID"), gormproj.Group(func(_ slimTicket, sign int64, l *Load) { l.N += sign })))
}

// desk is a database with the app's tables.
type desk struct {
	*testing.T
	database dbtest.Database
	db       *gorm.DB
}

func each(t *testing.T, test func(d desk)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) { test(newDesk(t, d)) })
}

func newDesk(t *testing.T, d dbtest.Database) desk {
	t.Helper()
	db := d.Open(t)
	testapp.Must(t, db.AutoMigrate(&Agent{}, &Ticket{}))
	return desk{t, d, db}
}

func onPostgres(t *testing.T) desk { t.Helper(); t.Parallel(); return newDesk(t, dbtest.Postgres(t)) }
func onSQLite(t *testing.T) desk   { t.Helper(); t.Parallel(); return newDesk(t, dbtest.SQLite(t)) }

func (d desk) isSQLite() bool { return d.database.Name == "sqlite" }

func (d desk) exec(statements ...string) {
	d.Helper()
	pool, err := d.db.DB()
	testapp.Must(d, err)
	for _, statement := range statements {
		if _, err := pool.Exec(statement); err != nil {
			d.Fatalf("%s: %v", statement, err)
		}
	}
}

func (d desk) count(query string, args ...any) (n int64) {
	d.Helper()
	testapp.Must(d, d.db.Raw(query, args...).Scan(&n).Error)
	return n
}

// logged counts the changes of a tracked table, numbered or not.
func (d desk) logged(name string) int64 {
	d.Helper()
	return d.count("SELECT count(*) FROM (SELECT name FROM gormproj_events UNION ALL SELECT name FROM gormproj_outbox) e WHERE name = ?", "gormproj.table:"+name)
}

// seed adds three agents, and so many tickets.
func (d desk) seed(tickets int) {
	d.Helper()
	d.exec("INSERT INTO agents (id, name) VALUES (1, 'Ann'), (2, 'Bob'), (3, 'Cy')",
		fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO tickets (id, subject, agent_id, notes) SELECT i, 'ticket ' || i, i %% 4, '' FROM n`, tickets))
}

func (d desk) start(cfg gormproj.Config, projections ...gormproj.Projection) *testapp.App {
	d.Helper()
	return testapp.Start(d, d.db, cfg, projections...)
}

// another starts an engine on a pool of its own.
func (d desk) another(cfg gormproj.Config, projections ...gormproj.Projection) *testapp.App {
	d.Helper()
	return testapp.Start(d, d.database.Open(d), cfg, projections...)
}

// disableTriggers lets the writes go unseen.
func (d desk) disableTriggers(table string) {
	d.Helper()
	if !d.isSQLite() {
		d.exec("ALTER TABLE " + table + " DISABLE TRIGGER ALL")
		return
	}
	var names []string
	testapp.Must(d, d.db.Raw("SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?", table).Scan(&names).Error)
	for _, name := range names {
		d.exec("DROP TRIGGER IF EXISTS " + name)
	}
}

func (d desk) triggers() int64 {
	d.Helper()
	if d.isSQLite() {
		return d.count("SELECT count(*) FROM sqlite_master WHERE name LIKE 'gormproj_track\\_%' ESCAPE '\\'")
	}
	return d.count("SELECT count(*) FROM pg_proc WHERE proname LIKE 'gormproj_track%' AND pronamespace = current_schema()::regnamespace")
}

var byID = gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Asc()}}

// equalsSQL syncs, and compares a view with a query that has its order.
func equalsSQL[M any](d desk, app *testapp.App, query string, opts ...gocmp.Option) {
	d.Helper()
	app.MustSync()
	var want []M
	testapp.Must(d, d.db.Raw(query+" -- "+uuid.NewString()).Scan(&want).Error) // a statement that is prepared would not outlast a migration
	got, err := gormproj.NewRepository[M](app.Engine).Find(gormproj.AllTenants(testapp.Context(d)), byID)
	testapp.Must(d, err)
	testapp.Equal(d, got, want, append(opts, cmpopts.EquateEmpty())...)
}

const listSQL = `SELECT t.id, t.subject, t.agent_id, coalesce(a.name, '') AS agent
	FROM tickets t LEFT JOIN agents a ON a.id = t.agent_id WHERE deleted_at IS NULL ORDER BY t.id`

func (d desk) check(app *testapp.App) {
	d.Helper()
	equalsSQL[TicketRow](d, app, listSQL)
	equalsSQL[Load](d, app, "SELECT agent_id AS id, count(*) AS n FROM tickets WHERE deleted_at IS NULL GROUP BY 1 ORDER BY 1")
}

// quick compacts at once.
var quick = gormproj.Config{PublishGrace: 10 * time.Millisecond, PollInterval: 20 * time.Millisecond}

// diary is an Effects projection that notes the states which it gets.
type diary struct {
	mu    sync.Mutex
	lines []string
}

func (y *diary) of(opts ...gormproj.ListenerOption) gormproj.Projection {
	return gormproj.Effects("diary", gormproj.Listen(func(t slimTicket, delivery gormproj.Delivery) {
		y.note(fmt.Sprint(t.ID, " ", t.Subject, map[bool]string{true: " deleted"}[delivery.Deleted]))
	}, opts...))
}

func (y *diary) note(line string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.lines = append(y.lines, line)
}

func (y *diary) take() (lines []string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	lines, y.lines = y.lines, nil
	return lines
}
