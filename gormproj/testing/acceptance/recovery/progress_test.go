package recovery_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// wantNoStall runs work on a fleet of two processes, and checks that neither reports a stall meanwhile.
func wantNoStall(t *testing.T, d dbtest.Database, projections []gormproj.Projection, work func(*testapp.App)) {
	t.Helper()
	cfg, log := logging(impatient)
	cfg.ListenerTimeout = 5 * time.Second
	first, second := testapp.Start(t, d.Open(t), cfg, projections...), testapp.Start(t, d.Open(t), cfg, projections...)
	work(first)
	second.MustSync()
	testapp.Equal(t, log.stalls(), nil)
}

func TestAListenerWithinItsTimeIsNoStallAnywhere(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		// It takes no model, so the downstream does not run it again.
		slow := gormproj.Listen(func(deposited) { time.Sleep(2500 * time.Millisecond) })
		wantNoStall(t, d, []gormproj.Projection{balances(gormproj.PublishState(), slow), peaks()}, func(app *testapp.App) {
			app.Deliver(deposits(1)...)
			testapp.Want(app, "a", peak{"a", 1})
		})
	})
}

// slowInserts makes each INSERT into the table take a good part of the time that counts as a stall.
func slowInserts(t *testing.T, db *gorm.DB, table string) {
	t.Helper()
	exec(t, db, "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF EXISTS (SELECT FROM added) THEN PERFORM pg_sleep(0.5); END IF; RETURN NULL; END $$",
		"CREATE TRIGGER slow AFTER INSERT ON "+table+" REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()")
}

func TestLongWorkThatMakesProgressIsNoStall(t *testing.T) {
	if testing.Short() {
		t.Skip("it must take longer than a stall does")
	}
	t.Parallel()
	t.Run("saving many models", func(t *testing.T) {
		type cell struct{ ID, N int }
		cells := gormproj.Entity[cell]("cells", gormproj.On(func(_ deposited, c *cell) { c.N++ }), gormproj.KeyFunc(func(e deposited) (ids []int) {
			for id := range e.Amount {
				ids = append(ids, id)
			}
			return ids
		}))
		wantNoStall(t, dbtest.Postgres(t), []gormproj.Projection{cells}, func(app *testapp.App) {
			slowInserts(t, app.DB, "cells")
			app.Deliver(deposited{"a", 60_000})
		})
	})
	t.Run("numbering a backlog", func(t *testing.T) {
		d := dbtest.Postgres(t)
		cfg, log := logging(impatient)
		app := testapp.Start(t, d.Open(t), cfg, balances())
		slowInserts(t, app.DB, "gormproj_events")
		app.Append(deposits(60_000)...)
		testapp.Until(t, "all are applied", func() bool { return app.StatusOf("balances").Position == 60_000 }) // Sync would number them itself
		testapp.Equal(t, log.stalls(), nil)
	})
}

func TestACheckpointThatNoEngineHoldsIsAStall(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	cfg := gormproj.Config{TakeoverAfter: 2 * time.Second}
	first, second := testapp.Start(t, d.Open(t), cfg, balances()), testapp.Start(t, d.Open(t), cfg, balances())
	first.Deliver(deposits(1)...)
	holder := d.Open(t).Begin()
	defer holder.Rollback()
	exec(t, holder, "SELECT FROM gormproj_checkpoints FOR UPDATE")
	first.Append(deposits(1)...)
	awaitStall(t, second, "balances", "holds its checkpoint")
}

// refuseUpdates makes every update of the columns fail, until allow is called.
func refuseUpdates(t *testing.T, db *gorm.DB, table, columns string) (allow func()) {
	t.Helper()
	drop := "DROP TRIGGER refuse"
	if db.Name() == "sqlite" {
		exec(t, db, "CREATE TRIGGER refuse BEFORE UPDATE OF "+columns+" ON "+table+" BEGIN SELECT RAISE(ABORT, 'not today'); END")
	} else {
		exec(t, db, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not today'; END $$",
			"CREATE TRIGGER refuse BEFORE UPDATE OF "+columns+" ON "+table+" EXECUTE FUNCTION refuse()")
		drop += " ON " + table
	}
	return func() { exec(t, db, drop) }
}

func awaitHousekeepingError(t *testing.T, app *testapp.App, log *logbook, parts ...string) {
	t.Helper()
	testapp.Until(t, "the failure is shown", func() bool { return strings.Contains(app.StatusOf("balances").Error, parts[0]) })
	testapp.Mentions(t, errors.New(app.StatusOf("balances").Error), parts...)
	app.Deliver(deposits(1)...)
	testapp.Equal(t, health(app), `200 {"state":"live"}`)
	testapp.Equal(t, log.count("housekeeping keeps failing"), 1)
}

func TestHousekeepingThatKeepsFailingIsShown(t *testing.T) {
	t.Parallel()
	for task, c := range map[string]struct{ table, columns string }{
		"prune":     {"gormproj_log_head", "passed_us"},
		"heartbeat": {"gormproj_heartbeats", "expires_us"},
	} {
		t.Run(task, func(t *testing.T) {
			if task == "heartbeat" && testing.Short() {
				t.Skip("it takes three heartbeats")
			}
			each(t, func(t *testing.T, d dbtest.Database) {
				cfg, log := logging(gormproj.Config{TakeoverAfter: 3 * time.Second, PublishGrace: 50 * time.Millisecond})
				app := testapp.Start(t, d.Open(t), cfg, balances())
				allow := refuseUpdates(t, app.DB, c.table, c.columns)
				awaitHousekeepingError(t, app, log, task, "not today")
				allow()
				awaitLive(t, app, "balances")
				testapp.Equal(t, log.count("housekeeping works again"), 1)
			})
		})
	}
}

func TestAConnectionForNotificationsThatCannotBeHadIsShown(t *testing.T) {
	t.Parallel()
	server := dbtest.Postgres(t)
	operator := server.Open(t)
	role, d := newRole(t, server, operator)
	db := openWithOneConnection(t, d)
	exec(t, operator, "ALTER ROLE "+role+" CONNECTION LIMIT 1")
	cfg, log := logging(gormproj.Config{TakeoverAfter: 3 * time.Second})
	app := testapp.Start(t, db, cfg, balances())
	awaitHousekeepingError(t, app, log, "listen", "53300")
	exec(t, operator, "ALTER ROLE "+role+" CONNECTION LIMIT -1")
	awaitLive(t, app, "balances")
}
