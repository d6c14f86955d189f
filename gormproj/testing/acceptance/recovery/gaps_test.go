package recovery_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAReplayRefusesALogThatLacksEvents(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(10)...)
		exec(t, app.DB, "DELETE FROM gormproj_events WHERE position BETWEEN 2 AND 6")
		refusal := app.Rebuild(ctx, "balances")
		_, unverified := app.Verify(ctx, "balances")
		for _, err := range []error{refusal, unverified, app.RebuildKey(ctx, "balances", "a")} {
			testapp.Mentions(t, err, "5 of the events at positions 2 to 6")
		}
		app.MustStop()

		inPlace := testapp.New(t, d.Open(t), defaults, balances(gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })))
		testapp.Mentions(t, inPlace.Rebuild(ctx, "balances"), "positions 2 to 6")
		app = testapp.Start(t, d.Open(t), defaults, balances(gormproj.Version(2)))
		testapp.Mentions(t, app.Sync(ctx), "positions 2 to 6")
		testapp.Want(app, "a", balance{"a", 10})

		testapp.Must(t, app.AcceptLoss(ctx))
		testapp.Must(t, app.Rebuild(ctx, "balances"))
		testapp.Want(app, "a", balance{"a", 5})
	})
}

func TestPositionsAreNotReusedAfterTheLogIsEmptied(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(10)...)
		exec(t, app.DB, "DELETE FROM gormproj_events")
		app.Deliver(deposits(2)...)
		testapp.Want(app, "a", balance{"a", 12})
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), "balances"), "positions 1 to 10")
	})
}

func TestPrunedEventsAreNoGapAndHideNone(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		type viewed deposited
		app := testapp.Start(t, d.Open(t), gormproj.Config{PublishGrace: 20 * time.Millisecond}, balances(gormproj.Listen(func(viewed) {})))
		for range 3 {
			testapp.Must(t, gormproj.Publish(app.DB, viewed{}, viewed{}))
			app.Deliver(deposits(1)...)
		}
		testapp.Until(t, "the published events are pruned", func() bool { return number(t, app.DB, "SELECT count(*) FROM gormproj_events") == 3 })
		testapp.Must(t, app.Rebuild(ctx, "balances"))
		testapp.Want(app, "a", balance{"a", 3})

		exec(t, app.DB, "DELETE FROM gormproj_events WHERE position = 6")
		testapp.Mentions(t, app.Rebuild(ctx, "balances"), "lacks 1 of the events")
	})
}

// errorLog passes on the messages that are logged as errors or warnings.
type errorLog chan string

func (l errorLog) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func (l errorLog) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func TestANewProjectionSaysThatTheLogLacksEvents(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), defaults, balances())
		app.Deliver(deposits(10)...)
		exec(t, app.DB, "DELETE FROM gormproj_events WHERE position < 4")
		log := make(errorLog, 10)
		testapp.Start(t, d.Open(t), gormproj.Config{Logger: log.logger()}, cache())
		testapp.Mentions(t, errors.New(testapp.Receive(t, log)), "accept-loss", "positions 1 to 3")
	})
}

func TestAnErasureLeavesNoGapBesideAnEarlierCountOfTheLog(t *testing.T) {
	t.Parallel()
	ctx := testapp.Context(t)
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, balances())
	app.Deliver(deposits(1)...)
	testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(ctx, "acme")), deposits(2)...))
	app.Deliver(deposits(1)...)
	exec(t, app.DB, "DELETE FROM gormproj_counts")

	counting := app.DB.Begin()
	defer counting.Rollback()
	exec(t, counting, "INSERT INTO gormproj_counts VALUES (0, 1, 1)")
	blocked := fmt.Sprintf("SELECT count(*) FROM pg_stat_activity WHERE %d = ANY(pg_blocking_pids(pid))", number(t, counting, "SELECT pg_backend_pid()"))
	erased := make(chan error, 1)
	go func() {
		_, err := app.EraseTenant(ctx, "acme")
		erased <- err
	}()
	testapp.Until(t, "the erasure waits", func() bool { return number(t, app.DB, blocked) > 0 })
	testapp.Must(t, counting.Commit().Error)
	testapp.Must(t, testapp.Receive(t, erased))

	testapp.Must(t, app.Rebuild(ctx, "balances"))
	testapp.Want(app, "a", balance{"a", 2})
}
