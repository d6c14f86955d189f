package track_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// traces counts the rows of the library's and the views' tables that have the text.
func (d desk) traces(text string) (count int) {
	d.Helper()
	names, err := d.db.Migrator().GetTables()
	testapp.Must(d, err)
	for _, name := range names {
		count += strings.Count(testapp.Contents(d, d.db, name), text)
	}
	return count
}

func rename(from, to string) func(*gormproj.Record) error {
	return func(r *gormproj.Record) error {
		if a, ok := r.Event.(Agent); ok && a.Name == from {
			r.Event = Agent{a.ID, to}
		}
		return nil
	}
}

func TestAPersonIsErasedByChangingTheTableAndRedacting(t *testing.T) {
	for name, opts := range map[string][]gormproj.Option{"compacted": nil, "with history": {gormproj.KeepHistory()}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(d desk) {
				d.seed(8)
				app, ctx := d.start(gormproj.Config{}, helpdesk(opts...)...), testapp.Context(d)
				app.MustSync()
				d.exec("UPDATE agents SET name = 'Marker' WHERE id < 3")
				app.MustSync()
				query := gormproj.EventQuery{Names: []string{"agents"}}
				_, err := app.RedactEvents(ctx, query, rename("Marker", "gone"))
				testapp.Mentions(d, err, "present state", "change the table first")

				testapp.Must(d, app.Pause(ctx, "list"))
				d.exec("UPDATE agents SET name = 'gone' WHERE id = 1", "DELETE FROM agents WHERE id = 2")
				_, err = app.RedactEvents(ctx, query, rename("Marker", "gone"))
				testapp.Must(d, err)
				testapp.Equal(d, d.traces("Marker"), 0)
				testapp.Equal(d, d.logged("agents"), map[bool]int64{true: 3, false: 7}[opts == nil])
				testapp.Must(d, app.Resume(ctx, "list"))
				d.check(app)
				testapp.Must(d, app.Rebuild(ctx, "agents"))
				d.check(app)
			})
		})
	}
}

func TestAKeyThatIsPersonalGoesWithItsRow(t *testing.T) {
	type Subscriber struct {
		Email string `gorm:"primaryKey"`
	}
	type Recipient Subscriber
	each(t, func(d desk) {
		d.exec("CREATE TABLE subscribers (email text PRIMARY KEY)", "INSERT INTO subscribers VALUES ('marker@example.com'), ('other@example.com')")
		app := d.start(gormproj.Config{}, gormproj.Track[Subscriber]("subscribers"), gormproj.Entity[Recipient]("recipients", gormproj.From(func(Subscriber, *Recipient) {})))
		app.MustSync()
		ctx := testapp.Context(d)
		testapp.Must(d, app.Pause(ctx, "recipients"))
		d.exec("DELETE FROM subscribers WHERE email LIKE 'marker%'")
		count, err := app.Redact(ctx, "marker@example.com", leaveAlone)
		testapp.Mentions(d, err, "keeps a deleted row's key", `"recipients": paused`)
		testapp.Must(d, app.Resume(ctx, "recipients"))
		d.redact(app, gormproj.EventQuery{Aggregate: "marker@example.com"}, leaveAlone)
		testapp.Equal(d, []int{count, d.traces("marker@"), int(d.logged("subscribers"))}, []int{1, 0, 1})
	})
}

type (
	Note struct {
		ID   int64
		Org  string `proj:"tenant"`
		Text string
	}
	NoteRow struct {
		Org  string `gorm:"primaryKey" proj:"tenant"`
		ID   int64  `gorm:"primaryKey;autoIncrement:false"`
		Text string
	}
)

func TestARowThatChangesTenantLeavesOneAndJoinsTheOther(t *testing.T) {
	each(t, func(d desk) {
		const query = "SELECT org, id, text FROM notes ORDER BY id"
		testapp.Must(d, d.db.AutoMigrate(&Note{}))
		d.exec(`INSERT INTO notes VALUES (1, 'acme', 'a'), (2, 'acme', 'b'), (3, 'b"\co', 'c')`)
		app := d.start(gormproj.Config{}, gormproj.Track[Note]("notes"), gormproj.Entity[NoteRow]("rows", gormproj.From(func(n Note, r *NoteRow) { r.Text = n.Text })))
		equalsSQL[NoteRow](d, app, query)
		d.exec(`UPDATE notes SET org = 'b"\co' WHERE id = 1`)
		equalsSQL[NoteRow](d, app, query)
		d.disableTriggers("notes")
		d.exec(`UPDATE notes SET org = 'acme', text = 'secret' WHERE id = 3`)
		equalsSQL[NoteRow](d, app, query)

		ctx := testapp.Context(d)
		var seen []string
		for entry, err := range app.Events(gormproj.WithTenant(ctx, `b"\co`), gormproj.EventQuery{}) {
			testapp.Must(d, err)
			seen = append(seen, fmt.Sprint(entry.Name, entry.Event, entry.RowDeleted))
		}
		testapp.Equal(d, seen, []string{`notes{3 b"\co c} false`, `notes{1 b"\co a} false`, `notes{3 b"\co } true`})
		_, err := gormproj.NewRepository[Note](app.Engine).Get(gormproj.WithTenant(ctx, "acme"), 1)
		testapp.Equal(d, errors.Is(err, gormproj.ErrNotFound), true)

		_, err = app.EraseTenant(gormproj.AllTenants(ctx), "acme")
		testapp.Mentions(d, err, "table notes still has")
		d.exec("DELETE FROM notes WHERE org = 'acme'")
		_, err = app.EraseTenant(gormproj.AllTenants(ctx), "acme")
		testapp.Must(d, err)
		testapp.Equal(d, d.traces("acme")+d.traces("secret"), 0)
		equalsSQL[NoteRow](d, app, query)
	})
}

func TestARedactionEmptiesTheJournalThatAHaltedViewHasLeft(t *testing.T) {
	type Subscriber struct {
		Email string `gorm:"primaryKey"`
		List  int8
	}
	each(t, func(d desk) {
		d.exec("CREATE TABLE subscribers (email text PRIMARY KEY, list bigint)")
		app, ctx := d.start(gormproj.Config{Attempts: 1}, gormproj.Track[Subscriber]("subscribers"),
			gormproj.Entity[Load]("sizes", gormproj.Key[Subscriber]("List"), gormproj.Group(func(_ Subscriber, sign int64, l *Load) { l.N += sign }))), testapp.Context(d)
		app.MustSync()
		testapp.Must(d, app.Pause(ctx, "sizes"))
		// With a backlog behind the row that halts it, the view only journals its members.
		d.exec("INSERT INTO subscribers VALUES ('marker@example.com', 1)", "DELETE FROM subscribers", "INSERT INTO subscribers VALUES ('unreadable', 300)",
			"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO subscribers SELECT 'reader ' || i, 1 FROM n")
		testapp.Until(d, "all are numbered", func() bool { return d.count("SELECT count(*) FROM gormproj_outbox") == 0 })
		testapp.Must(d, app.Resume(ctx, "sizes"))
		testapp.Mentions(d, app.Sync(ctx), "unreadable")
		testapp.Equal(d, strings.Contains(testapp.Contents(d, d.db, "gormproj_copies"), "marker@"), true)

		d.redact(app, gormproj.EventQuery{Aggregate: "marker@example.com"}, leaveAlone)
		testapp.Equal(d, d.traces("marker@"), 0)
	})
}
