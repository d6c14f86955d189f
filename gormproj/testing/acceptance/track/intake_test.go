package track_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTheIntakeNeitherWaitsForAWriterNorUndoesItsChange(t *testing.T) {
	d := onPostgres(t)
	d.seed(500)
	app := d.start(gormproj.Config{}, helpdesk()...)
	app.MustSync()
	d.disableTriggers("tickets")
	d.exec("UPDATE tickets SET subject = 'unseen'", "DELETE FROM tickets WHERE id = 7")
	app.MustSync()
	open := d.db.Begin()
	testapp.Must(t, open.Exec("UPDATE tickets SET subject = 'open' WHERE id <= 100; INSERT INTO tickets (id, subject, agent_id) VALUES (7, 'back', 1)").Error)
	testapp.Must(t, app.Rebuild(testapp.Context(t), "tickets"))
	d.check(app)
	testapp.Must(t, open.Commit().Error)
	d.check(app)
}

func TestTheIntakeShowsItsProgressAndResumes(t *testing.T) {
	each(t, func(d desk) {
		const rows = 20_000
		d.seed(rows)
		app := d.start(gormproj.Config{}, tables()...)
		var seen gormproj.Status
		testapp.Until(d, "some rows are taken in", func() bool {
			seen = app.StatusOf("tickets")
			return seen.Intake == nil || seen.Intake.Rows > 0
		})
		app.MustStop()
		if seen.Intake != nil {
			testapp.Equal(d, []any{seen.State, seen.Intake.Total, seen.Store}, []any{gormproj.StateCatchingUp, int64(rows), "table"})
		}
		one, other := d.another(gormproj.Config{}, tables()...), d.another(gormproj.Config{}, tables()...)
		one.MustSync()
		testapp.Equal(d, d.logged("tickets"), rows)
		testapp.Equal(d, other.StatusOf("tickets").State, gormproj.StateLive)
	})
}

func TestTheTriggersWaitForNoOpenWriter(t *testing.T) {
	d := onPostgres(t)
	d.seed(3)
	open := d.db.Begin()
	testapp.Must(t, open.Exec("UPDATE tickets SET subject = 'open' WHERE id = 1").Error)
	app := d.start(gormproj.Config{}, helpdesk()...)
	d.exec("UPDATE tickets SET subject = 'beside' WHERE id = 2")
	testapp.Until(t, "the status names the table", func() bool {
		return strings.Contains(app.StatusOf("tickets").Error, "put the triggers on table tickets")
	})
	testapp.Must(t, open.Commit().Error)
	d.check(app)
}

func TestLostTriggersArePutBackAndTheDifferencesLogged(t *testing.T) {
	each(t, func(d desk) {
		d.seed(300)
		app := d.start(gormproj.Config{}, helpdesk()...)
		app.MustSync()
		app.MustStop()
		d.disableTriggers("tickets")
		d.exec("UPDATE tickets SET subject = 'unseen' WHERE id = 1", "DELETE FROM tickets WHERE id = 2", "INSERT INTO tickets (id, subject, agent_id) VALUES (999, 'new', 1)",
			"UPDATE tickets SET deleted_at = '2020-01-01' WHERE id = 3")
		v, err := app.Verify(testapp.Context(d), "tickets")
		testapp.Must(d, err)
		testapp.Equal(d, v.Differences, []gormproj.Difference{
			{Key: "1", Live: slimTicket{ID: 1, Subject: "unseen", AgentID: 1}, Replayed: slimTicket{ID: 1, Subject: "ticket 1", AgentID: 1}},
			{Key: "2", Replayed: slimTicket{ID: 2, Subject: "ticket 2", AgentID: 2}},
			{Key: "3", Replayed: slimTicket{ID: 3, Subject: "ticket 3", AgentID: 3}},
			{Key: "999", Live: slimTicket{ID: 999, Subject: "new", AgentID: 1}},
		})
		testapp.Must(d, app.Start(testapp.Context(d)))
		d.check(app)
		testapp.Equal(d, d.logged("tickets"), 304)
		v, err = app.Verify(testapp.Context(d), "tickets")
		testapp.Must(d, err)
		testapp.Equal(d, v.Differing, 0)
	})
}

func TestRebuildFindsWhatReplicaModeHasHidden(t *testing.T) {
	for _, name := range []string{"tickets", "list"} {
		t.Run(name, func(t *testing.T) {
			d := onPostgres(t)
			d.seed(5)
			app := d.start(gormproj.Config{}, helpdesk()...)
			app.MustSync()
			d.exec("BEGIN; SET LOCAL session_replication_role = replica; UPDATE tickets SET subject = 'hidden'; COMMIT")
			testapp.Must(t, app.Rebuild(testapp.Context(t), name))
			testapp.Want(app, 1, TicketRow{1, "hidden", 1, "Ann"})
		})
	}
}

// widerTicket is the table after a migration.
type widerTicket struct {
	ID        int64
	Subject   string `gorm:"size:200;not null;default:''"`
	AgentID   int32
	Priority  int64 `gorm:"default:7"`
	DeletedAt gorm.DeletedAt
}

func (widerTicket) TableName() string { return "tickets" }

func TestNoMigrationThroughGORMFailsAWrite(t *testing.T) {
	each(t, func(d desk) {
		d.seed(50)
		app := d.start(gormproj.Config{PollInterval: time.Hour}, helpdesk()...)
		app.MustSync()
		session, err := d.database.Open(d).DB()
		testapp.Must(d, err)
		session.SetMaxOpenConns(1) // so that its plans outlast each migration
		write := func(subject string) {
			_, err := session.Exec("UPDATE tickets SET subject = '" + subject + "', id = id + 100 WHERE id % 2 = 0")
			testapp.Must(d, err)
		}
		migrator := d.db.Migrator()
		for i, migrate := range []func() error{
			func() error { return migrator.AutoMigrate(&widerTicket{}) },
			func() error { return migrator.AlterColumn(&widerTicket{}, "AgentID") },
			func() error { return migrator.DropColumn(&Ticket{}, "Notes") },
		} {
			write("before")
			testapp.Must(d, migrate())
			write(fmt.Sprint("after ", i))
			testapp.Equal(d, d.count("SELECT count(*) FROM gormproj_reconciles"), 0)
			d.check(app)
		}
		testapp.Must(d, migrator.DropColumn(&Ticket{}, "AgentID"))
		write("without")
		testapp.Mentions(d, app.Sync(testapp.Context(d)), "table tickets lacks the columns agent_id")
		d.exec("ALTER TABLE tickets ADD COLUMN agent_id bigint DEFAULT 2")
		d.check(app)
	})
}

func TestTheTriggersHaveTheColumnsOfEveryRunningBuild(t *testing.T) {
	type Urgency struct{ ID, Priority int64 }
	const urgencySQL = "SELECT id, priority FROM tickets ORDER BY id"
	each(t, func(d desk) {
		d.seed(100)
		testapp.Must(d, d.db.Migrator().AddColumn(&widerTicket{}, "Priority"))
		old := d.start(quick, helpdesk()...)
		d.check(old)
		wider := d.another(quick, gormproj.Track[widerTicket]("tickets"),
			gormproj.Entity[Urgency]("urgency", gormproj.From(func(t widerTicket, u *Urgency) { u.Priority = t.Priority })))
		equalsSQL[Urgency](d, wider, urgencySQL)
		d.exec("UPDATE tickets SET priority = id, subject = 'both'")
		d.check(old)
		equalsSQL[Urgency](d, wider, urgencySQL)
		wider.MustStop()
		testapp.Must(d, old.Retire(testapp.Context(d), "urgency"))
		d.check(old)
		testapp.Until(d, "the column has left the log", func() bool {
			return d.count("SELECT count(*) FROM gormproj_events WHERE payload LIKE '%priority%'") == 0
		})
	})
}

func TestACutoverWaitsForTheIntake(t *testing.T) {
	each(t, func(d desk) {
		d.seed(3000)
		old := d.start(gormproj.Config{}, gormproj.Track[Agent]("agents"),
			gormproj.Entity[TicketRow]("list", gormproj.From(func(a Agent, r *TicketRow) { r.Agent = a.Name })))
		old.MustSync()
		old.MustStop()
		app := d.another(gormproj.Config{}, helpdesk()...)
		var rows int64
		testapp.Until(d, "the rows are replaced", func() bool {
			rows = d.count("SELECT count(*) FROM ticket_rows")
			return rows != 3
		})
		testapp.Equal(d, rows, 3000)
		d.check(app)
	})
}

func TestUnderExternalSchemaTheLossOfTheTriggersIsAStall(t *testing.T) {
	each(t, func(d desk) {
		d.seed(5)
		schema, err := gormproj.SchemaSQL(d.db)
		testapp.Must(d, err)
		d.exec(schema)
		app := testapp.New(d, d.db, gormproj.Config{ExternalSchema: true, PollInterval: 20 * time.Millisecond}, tables()...)
		testapp.Mentions(d, app.Start(testapp.Context(d)), "ModelsSQL")
		triggers, err := app.ModelsSQL(testapp.Context(d))
		testapp.Must(d, err)
		d.exec(triggers)
		testapp.Must(d, app.Start(testapp.Context(d)))
		app.MustSync()
		d.disableTriggers("tickets")
		d.exec("DELETE FROM tickets WHERE id = 1")
		testapp.Mentions(d, app.Sync(testapp.Context(d)), "ModelsSQL")
		testapp.Until(d, "it stalls", func() bool { return app.StatusOf("tickets").State == gormproj.StateStalled })
		d.exec(triggers)
		app.MustSync()
		testapp.Equal(d, d.logged("tickets"), 6)
		testapp.Until(d, "it is live", func() bool { return app.StatusOf("tickets").State == gormproj.StateLive })
		app.MustStop()
		testapp.Mentions(d, app.Retire(testapp.Context(d), "tickets"), "in your own migrations", "DROP")
	})
}

func TestATableThatNobodyRunsFailsTheHealthCheckUntilItIsRetired(t *testing.T) {
	each(t, func(d desk) {
		d.seed(5)
		app := d.start(gormproj.Config{}, helpdesk()...)
		app.MustSync()
		testapp.Mentions(d, app.Retire(testapp.Context(d), "tickets"), "still runs")
		app.MustStop()
		d.exec("UPDATE tickets SET subject = 'waiting' WHERE id < 4")
		without := d.another(gormproj.Config{})
		without.MustSync()
		health := func() int {
			reply := httptest.NewRecorder()
			admin.Health(without.Engine).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
			return reply.Code
		}
		status := without.StatusOf("tickets")
		testapp.Equal(d, []any{status.State, status.Lag, health()}, []any{gormproj.StateStopped, int64(3), http.StatusServiceUnavailable})

		testapp.Must(d, errors.Join(without.Retire(testapp.Context(d), "tickets"), without.Retire(testapp.Context(d), "agents")))
		d.exec("DELETE FROM tickets WHERE id = 1")
		testapp.Equal(d, []int64{d.triggers(), d.logged("tickets"), d.logged("agents"), int64(health())}, []int64{0, 0, 0, http.StatusOK})
		d.check(d.another(gormproj.Config{}, helpdesk()...))
	})
}

func TestPausingATableHoldsItsViews(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		app := d.start(gormproj.Config{}, helpdesk()...)
		app.MustSync()
		testapp.Must(d, app.Pause(testapp.Context(d), "tickets"))
		d.exec("UPDATE tickets SET subject = 'later'")
		testapp.Equal(d, errors.Is(app.Sync(testapp.Context(d)), gormproj.ErrPaused), true)
		testapp.Want(app, 1, TicketRow{1, "ticket 1", 1, "Ann"})
		testapp.Must(d, app.Resume(testapp.Context(d), "tickets"))
		d.check(app)
	})
}

func TestACallThatNeedsAPausedIntakeSaysSo(t *testing.T) {
	each(t, func(d desk) {
		d.seed(8)
		app, ctx := d.start(gormproj.Config{}, helpdesk()...), testapp.Context(d)
		app.MustSync()
		testapp.Must(d, app.Pause(ctx, "tickets"))
		testapp.Equal(d, errors.Is(app.Rebuild(ctx, "tickets"), gormproj.ErrPaused), true)
		testapp.Equal(d, errors.Is(app.RebuildKey(ctx, "load", 1), gormproj.ErrPaused), true)
		testapp.Must(d, app.Resume(ctx, "tickets"))
		d.check(app)
	})
}

func TestEffectsHearWhatAReconcileFindsButNotTheRowsThatExisted(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		var y diary
		app := d.start(gormproj.Config{}, append(tables(), y.of())...)
		app.MustSync()
		app.MustStop()
		d.disableTriggers("tickets")
		d.exec("UPDATE tickets SET subject = 'unseen' WHERE id = 2")
		d.another(gormproj.Config{}, append(tables(), y.of())...).MustSync()
		testapp.Equal(d, y.take(), []string{"2 unseen"})
	})
}
