package rebuild_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestReadersSeeWholeRowsAndLiveListenersEveryEventUnderTraffic(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c, live := times(1), &tally{}
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(s, listen[Deposited](live, gormproj.IgnoreOnRebuild())))
		app.Deliver(deposits(0, 40)...)
		repository, seen := gormproj.NewRepository[Account](app.Engine), 40
		reads := repeat(t, func(ctx context.Context, _ int) error {
			all, err := repository.Find(ctx, gormproj.Query{})
			lines := 0
			for _, a := range all {
				sum := 0
				for _, l := range a.Lines {
					sum += l.Amount
				}
				if lines += len(a.Lines); sum != a.Balance {
					return fmt.Errorf("half-built: %+v", a)
				}
			}
			if err == nil && (len(all) != keyCount || lines < seen) {
				return fmt.Errorf("%d rows with %d lines, after %d lines", len(all), lines, seen)
			}
			seen = lines
			return err
		})
		stop := traffic(t, app, 40)
		rebuild(t, app)
		rebuild(t, app)
		total := stop()
		reads()
		testapp.Equal(t, rows(t, app), cleanFold(total, 1))
		live.want(t, total, 1)
	})
}

func TestOldRowsAreServedAndUpdatedWhileStatusShowsProgress(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), patient, c.define(s))
		app.Deliver(deposits(0, 16)...)
		c.barrier.Store(10)
		c.factor.Store(2)
		done := background(func() error { return app.Rebuild(testapp.Context(t), accounts) })
		p := awaitProgress(t, app, 9)
		testapp.Equal(t, p, gormproj.RebuildProgress{Version: 1, Position: 9, Target: 16, Began: p.Began})
		testapp.Equal(t, rows(t, app), cleanFold(16, 1))
		app.Deliver(nth(16))
		testapp.Want(app, "k0", account("k0", 1, 9, 34))
		c.barrier.Store(0)
		testapp.Must(t, testapp.Receive(t, done))
		testapp.Equal(t, rows(t, app), cleanFold(17, 2))
		testapp.Equal(t, app.StatusOf(accounts).Rebuild, nil)
	})
}

func TestRebuildResumesWhereItStopped(t *testing.T) {
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		var folds atomic.Int64
		c, count := times(1), gormproj.Listen(func(context.Context, Deposited, *Account) { folds.Add(1) })
		first := testapp.Start(t, d.Open(t), patient, c.define(s, count))
		first.Deliver(deposits(0, 16)...)
		c.barrier.Store(10)
		c.factor.Store(2)
		ctx, cancel := context.WithCancel(testapp.Context(t))
		done := background(func() error { return first.Rebuild(ctx, accounts) })
		awaitProgress(t, first, 9)
		cancel()
		testapp.Mentions(t, testapp.Receive(t, done), "canceled")
		first.MustStop()

		before := folds.Load()
		second := testapp.Start(t, d.Open(t), patient, times(2).define(s, count))
		testapp.Until(t, "the cutover", func() bool { return second.StatusOf(accounts).Rebuild == nil })
		testapp.Equal(t, rows(t, second), cleanFold(16, 2))
		testapp.Equal(t, folds.Load()-before, 7)
	})
}

func TestFailedRebuildLeavesTheOldRows(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(s))
		app.Deliver(deposits(0, 16)...)
		c.barrier.Store(10)
		c.factor.Store(2)
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), errBarrier.Error())
		c.factor.Store(1)
		app.Deliver(nth(16))
		testapp.Equal(t, rows(t, app), cleanFold(17, 1))
		c.barrier.Store(0)
		c.factor.Store(3)
		rebuild(t, app)
		testapp.Equal(t, rows(t, app), cleanFold(17, 3))
	})
}

func TestRebuildRemovesStaleRowsAndChildren(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(s, flash))
		app.Append(Deposited{"kept", 1})
		testapp.Must(t, gormproj.Publish(app.DB, Flashed{"kept", 2}, Flashed{"stale", 3}))
		app.MustSync()
		testapp.Equal(t, rows(t, app), []Account{account("kept", 1, 2), account("stale", 3)})
		rebuild(t, app)
		testapp.Equal(t, rows(t, app), []Account{account("kept", 1)})
		app.Deliver(Deposited{"stale", 4})
		testapp.Want(app, "stale", account("stale", 4))
	})
}

func TestRebuildFromAnUnstartedEngineUnderExternalSchema(t *testing.T) {
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		first := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(s))
		first.Deliver(deposits(0, 16)...)
		first.MustStop()
		tool := testapp.New(t, d.Open(t), gormproj.Config{ExternalSchema: true}, times(2).define(s))
		before := catalog(t, tool.DB)
		rebuild(t, tool)
		testapp.Equal(t, rows(t, tool), cleanFold(16, 2))
		testapp.Equal(t, catalog(t, tool.DB), before)
	})
}

func TestRebuildWithPartitionsAtUnevenPositions(t *testing.T) {
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		var stuck atomic.Bool
		live := &tally{}
		app := testapp.Start(t, d.Open(t), patient, times(1).define(s, gormproj.Partitions(4),
			gormproj.Listen(func(_ Deposited, d gormproj.Delivery) error {
				if d.Position == 17 && stuck.Load() {
					return errBarrier
				}
				live.add(d)
				return nil
			}, gormproj.IgnoreOnRebuild())))
		app.Deliver(deposits(0, 16)...)
		stuck.Store(true)
		app.Append(deposits(16, 32)...)
		testapp.Until(t, "a partition is ahead", func() bool {
			for _, a := range rows(t, app) {
				if len(a.Lines) == 4 {
					return true
				}
			}
			return false
		})
		rebuild(t, app)
		testapp.Equal(t, app.StatusOf(accounts).Position, 16)
		stuck.Store(false)
		app.MustSync()
		testapp.Equal(t, rows(t, app), cleanFold(32, 1))
		live.want(t, 32, 1)
	})
}

func TestRebuildUpstreamAndDownstreamRunsNoLiveOnlyListener(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c, up, down := times(1), &tally{}, &tally{}
		app := testapp.Start(t, d.Open(t), gormproj.Config{},
			c.define(s, gormproj.PublishState(), listen[Deposited](up, gormproj.IgnoreOnReplay())),
			mirror(listen[Account](down, gormproj.IgnoreOnRebuild())))
		app.Deliver(deposits(0, 16)...)
		c.factor.Store(2)
		rebuild(t, app)
		testapp.Want(app, "k0", Mirror{ID: "k0", Balance: 20, States: 2})
		testapp.Must(t, app.Rebuild(testapp.Context(t), "mirror"))
		app.Deliver(nth(16))
		testapp.Want(app, "k0", Mirror{ID: "k0", Balance: 54, States: 3})
		up.want(t, 17, 1)
		down.want(t, 17, 1)
	})
}

func TestReplayedEffectsAreNotRepeatedForAnotherEventsFailureAndHoldNoLock(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var failed atomic.Bool
		effects, other := &tally{}, d.Open(t)
		exec(t, other, "CREATE TABLE commands (n integer)")
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects(accounts, gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil }),
			gormproj.Listen(func(_ Deposited, d gormproj.Delivery) error {
				if d.Replay && d.Position == 20 && !failed.Swap(true) {
					return errBarrier
				}
				effects.add(d)
				return other.Exec("INSERT INTO commands VALUES (1)").Error
			})))
		app.Deliver(deposits(0, 20)...)
		rebuild(t, app)
		effects.want(t, 20, 2)
		testapp.Equal(t, scalar[int](t, other, "SELECT count(*) FROM commands"), 40)
	})
}

func TestConcurrentInMemoryRebuildsApplyEachEventOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		testapp.New(t, d.Open(t), gormproj.Config{}, times(1).define(entity)).Append(deposits(0, 200)...)
		app := testapp.Start(t, d.Open(t), gormproj.Config{BatchSize: 1}, times(1).define(gormproj.InMemory[Account]))
		together := func() {
			other := background(func() error { return app.Rebuild(testapp.Context(t), accounts) })
			rebuild(t, app)
			testapp.Must(t, testapp.Receive(t, other))
		}
		together()
		app.MustSync()
		testapp.Equal(t, rows(t, app), cleanFold(200, 1))
		app.MustStop()
		together()
		testapp.Equal(t, rows(t, app), cleanFold(200, 1))
	})
}

func TestRebuildInPlace(t *testing.T) {
	write := gormproj.Listen(func(e Deposited, _ *Account, tx *gorm.DB) error {
		return tx.Exec("INSERT INTO audit VALUES (?)", e.Amount).Error
	})
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		db := d.Open(t)
		exec(t, db, "CREATE TABLE audit (amount integer)")
		app := testapp.Start(t, db, gormproj.Config{}, times(1).define(s, write))
		app.Deliver(deposits(0, 16)...)
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "OnReset")
		app.MustStop()

		live, refusal := &tally{}, errBarrier
		app = testapp.Start(t, d.Open(t), gormproj.Config{}, times(2).define(s, write,
			listen[Deposited](live, gormproj.IgnoreOnRebuild()),
			gormproj.OnReset(func(_ context.Context, tx *gorm.DB) error {
				if err := tx.Exec("DELETE FROM audit").Error; err != nil {
					return err
				}
				return refusal
			})))
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "OnReset", errBarrier.Error())
		testapp.Equal(t, rows(t, app), cleanFold(16, 1))
		testapp.Equal(t, scalar[int](t, db, "SELECT count(*) FROM audit"), 16)

		refusal = nil
		rebuild(t, app)
		testapp.Equal(t, rows(t, app), cleanFold(16, 2))
		app.Deliver(nth(16))
		testapp.Equal(t, scalar[int](t, db, "SELECT count(*) FROM audit"), 17)
		testapp.Equal(t, live.seen, map[int64]int{17: 1})
		testapp.Mentions(t, app.RebuildKey(testapp.Context(t), accounts, "k0"), "whole")
	})
}
