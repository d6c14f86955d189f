package track_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARowThatChangedTenantUnseenLeavesTheOldOneThoughItIsWrittenAgain(t *testing.T) {
	const query = "SELECT org, id, text FROM notes ORDER BY id"
	d := onSQLite(t)
	testapp.Must(d, d.db.AutoMigrate(&Note{}))
	d.exec("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO notes SELECT i, 'old', '' FROM n")
	app := d.start(gormproj.Config{PollInterval: time.Hour},
		gormproj.Track[Note]("notes"), gormproj.Entity[NoteRow]("rows", gormproj.From(func(n Note, r *NoteRow) { r.Text = n.Text })))
	equalsSQL[NoteRow](d, app, query)
	app.MustStop()
	d.disableTriggers("notes")
	d.exec("UPDATE notes SET org = 'new'",
		// This stands for a writer that comes between two steps of the intake.
		"CREATE TRIGGER writer AFTER INSERT ON gormproj_events BEGIN UPDATE notes SET text = 'again' WHERE text = ''; END")
	testapp.Must(d, app.Start(testapp.Context(d)))
	app.MustSync()
	equalsSQL[NoteRow](d, app, query)
}

func TestARowThatReplaceRemovesForTwoClashesIsLoggedOnce(t *testing.T) {
	d := onSQLite(t)
	d.seed(1)
	d.exec("CREATE UNIQUE INDEX u ON tickets (subject)", "CREATE UNIQUE INDEX v ON tickets (agent_id)")
	app := d.start(gormproj.Config{}, helpdesk()...)
	app.MustSync()
	d.exec("REPLACE INTO tickets (id, subject, agent_id) VALUES (2, 'ticket 1', 1)")
	d.check(app)
	testapp.Equal(d, d.logged("tickets"), 3)
}
