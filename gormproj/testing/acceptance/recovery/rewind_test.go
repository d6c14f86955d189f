package recovery_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestDeliveryGoesOnAfterTheDatabaseLosesCommits(t *testing.T) {
	for _, next := range []int{1, 50, 70} { // the log stays shorter, is as long, or grows longer than it was
		t.Run(fmt.Sprint(next), func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				ctx := testapp.Context(t)
				all := []gormproj.Projection{balances(gormproj.PublishState(), gormproj.Partitions(2)), peaks(), cache()}
				app := testapp.Start(t, d.Open(t), gormproj.Config{PollInterval: time.Hour}, all...)
				want := func(total int) {
					t.Helper()
					testapp.Want(app, "a", balance{"a", total})
					testapp.Want(app, "a", peak{"a", total})
					testapp.Want(app, "a", cached{"a", total})
				}
				app.Deliver(deposits(5)...)
				restore := backUp(t, d.Open(t))
				for range 50 {
					app.Append(deposited{"a", 1000})
				}
				app.MustSync()
				restore()

				app.Deliver(deposits(next)...)
				want(5 + next)
				testapp.Must(t, app.Pause(ctx, "balances"))
				testapp.Must(t, app.Resume(ctx, "balances"))
				app.MustStop()
				app = testapp.Start(t, d.Open(t), defaults, all...)
				app.Deliver(deposits(10)...)
				want(15 + next)
			})
		})
	}
}

// Only SQLite can be restored under a worker, which holds no lock there while it folds.
func TestAnEventThatIsLostWhileItIsFoldedIsNotSaved(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	folding, restored := make(chan struct{}), make(chan struct{})
	hold := gormproj.On(func(e deposited, _ *balance) {
		if e.Amount == 1000 {
			close(folding)
			<-restored
		}
	})
	app := testapp.Start(t, d.Open(t), gormproj.Config{PollInterval: time.Hour}, balances(hold))
	app.Deliver(deposits(5)...)
	restore := backUp(t, d.Open(t))
	app.Append(deposited{"a", 1000})
	testapp.Receive(t, folding)
	restore()
	close(restored)
	app.Deliver(deposits(2)...)
	testapp.Want(app, "a", balance{"a", 7})
}

func TestLostCheckpointsAndAPauseAreNoticedWithNoNewEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(5)...)
		exec(t, app.DB, "CREATE TABLE rows_then AS SELECT * FROM balances", "CREATE TABLE marks_then AS SELECT * FROM gormproj_checkpoints")
		app.Deliver(deposits(5)...)
		testapp.Must(t, app.DB.Transaction(func(tx *gorm.DB) error {
			exec(t, tx, "DELETE FROM balances", "INSERT INTO balances SELECT * FROM rows_then",
				"DELETE FROM gormproj_checkpoints", "INSERT INTO gormproj_checkpoints SELECT * FROM marks_then")
			return nil
		}))
		testapp.Until(t, "the lost work is done again", func() bool { return number(t, app.DB, "SELECT total FROM balances") == 10 })

		restore := backUp(t, d.Open(t))
		testapp.Must(t, app.Pause(ctx, "balances"))
		restore()
		app.Append(deposits(1)...)
		testapp.Until(t, "the lost pause has ended", func() bool { return number(t, app.DB, "SELECT total FROM balances") == 11 })
	})
}

func TestAProjectionWhoseFirstStartWasLostIsSetUpAgain(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		writer := testapp.New(t, d.Open(t), defaults, balances())
		writer.Append(deposits(3)...)
		restore := backUp(t, writer.DB)
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(4)...)
		testapp.Must(t, app.Pause(testapp.Context(t), "balances")) // so that nothing is written between the two steps
		exec(t, app.DB, "DELETE FROM balances")
		restore()
		awaitLive(t, writer, "balances")
		testapp.Want(app, "a", balance{"a", 3})
	})
}

func TestACheckpointPastTheHeadHaltsUntilItIsRebuilt(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(5)...)
		app.MustStop()
		exec(t, app.DB, "UPDATE gormproj_checkpoints SET position = 55")
		wantHalt := func(app *testapp.App) {
			t.Helper()
			status := app.StatusOf("balances")
			testapp.Equal(t, status.State, gormproj.StateHalted)
			testapp.Mentions(t, errors.New(status.Error), "55", "Rebuild")
		}
		wantHalt(testapp.New(t, d.Open(t), defaults))

		// Neither a longer log nor a restart hides it.
		app = testapp.Start(t, d.Open(t), defaults, balances())
		app.Append(deposits(60)...)
		testapp.Equal(t, errors.Is(app.Sync(ctx), gormproj.ErrHalted), true)
		app.MustStop()
		app = testapp.Start(t, d.Open(t), defaults, balances(gormproj.Partitions(2)))
		testapp.Must(t, app.RebuildKey(ctx, "balances", "a"))
		wantHalt(app)

		testapp.Must(t, app.Rebuild(ctx, "balances"))
		app.MustSync()
		testapp.Want(app, "a", balance{"a", 65})

		exec(t, app.DB, "UPDATE gormproj_checkpoints SET position = 99") // as a process of an older release might
		testapp.Until(t, "the running engine has moved it back", func() bool {
			return number(t, app.DB, "SELECT max(position) FROM gormproj_checkpoints") == 65
		})
		testapp.Must(t, app.Resume(ctx, "balances"))
		app.Deliver(deposits(1)...)
		testapp.Want(app, "a", balance{"a", 66})
	})
}

func TestANotificationIsOnlyAHint(t *testing.T) {
	t.Parallel()
	neighbour := dbtest.Postgres(t)
	other := testapp.Start(t, neighbour.Open(t), defaults, balances())
	var schema string
	testapp.Must(t, dbtest.Postgres(t).Open(t).Raw("SELECT current_schema()").Scan(&schema).Error)
	open := func() *gorm.DB { // its configuration names the neighbour's schema
		config, err := pgx.ParseConfig(neighbour.DSN)
		testapp.Must(t, err)
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SET search_path = "+schema)
			return err
		}))
		t.Cleanup(func() { testapp.Must(t, pool.Close()) })
		db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{Logger: other.DB.Logger})
		testapp.Must(t, err)
		return db
	}
	app := testapp.Start(t, open(), gormproj.Config{PollInterval: time.Hour}, balances())
	for range 50 {
		other.Deliver(deposits(1)...)
	}
	exec(t, app.DB, "SELECT pg_notify('gormproj_' || 'gormproj_log_head'::regclass::oid, '500')")
	app.Deliver(deposits(10)...)
	testapp.Want(app, "a", balance{"a", 10})

	// With no poll, only its own channel can bring this.
	testapp.New(t, open(), gormproj.Config{PollInterval: time.Hour}, balances()).Append(deposits(1)...) // which also bounds its wait to notify
	testapp.Until(t, "it hears of its own events", func() bool { return number(t, app.DB, "SELECT total FROM balances") == 11 })
}
