package rebuild_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestRollingDeployAndRollBack(t *testing.T) {
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		v1, v2, live := times(1), times(2), &tally{}
		notify := listen[Deposited](live, gormproj.IgnoreOnRebuild())
		old := testapp.Start(t, d.Open(t), patient, v1.define(s, notify))
		old.Deliver(deposits(0, 16)...)
		v2.barrier.Store(10)
		next := testapp.Start(t, d.Open(t), patient, v2.define(s, notify, gormproj.Version(2)))
		testapp.Equal(t, awaitProgress(t, old, 9).Version, 2)
		old.Deliver(deposits(16, 24)...)
		testapp.Equal(t, rows(t, next), cleanFold(24, 1))

		v2.barrier.Store(0)
		next.MustSync()
		testapp.Equal(t, rows(t, old), cleanFold(24, 2))
		old.Deliver(deposits(24, 32)...)
		testapp.Equal(t, rows(t, old), cleanFold(32, 2))

		next.MustStop()
		old.MustStop()
		old = testapp.Start(t, d.Open(t), patient, v1.define(s, notify))
		old.Deliver(deposits(32, 40)...)
		testapp.Equal(t, rows(t, old), cleanFold(40, 1))
		testapp.Equal(t, old.StatusOf(accounts).Version, 1)
		live.want(t, 40, 1)
	})
}

func TestUpstreamVersionRebuildsDownstreams(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		effects := &tally{}
		old := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(s, gormproj.PublishState()), mirror(listen[Account](effects)))
		old.Deliver(deposits(0, 16)...)
		next := testapp.Start(t, d.Open(t), gormproj.Config{}, times(2).define(s, gormproj.PublishState(), gormproj.Version(2)), mirror(listen[Account](effects)))
		if d.Name == "sqlite" {
			next.MustSync() // there, an effect holds no lock, and a switch in another process would repeat it
		}
		next.Deliver(nth(16))
		testapp.Want(next, "k0", Mirror{ID: "k0", Balance: 54, States: 3})
		effects.want(t, 17, 1)
	})
}

func TestReadsWaitAfterAChangeOfStore(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.Start(t, d.Open(t), patient, times(1).define(entity))
		old.Deliver(deposits(0, 16)...)
		old.MustStop()
		c := times(1)
		c.barrier.Store(10)
		next := testapp.Start(t, d.Open(t), patient, c.define(gormproj.JSON[Account]))
		awaitProgress(t, next, 9)
		brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if a, err := gormproj.NewRepository[Account](next.Engine).Get(brief, "k0"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %+v, %v; want to wait for the cutover", a, err)
		}
		c.barrier.Store(0)
		testapp.Equal(t, rows(t, next), cleanFold(16, 1))
	})
}

func TestFailingVersionShowsWhyAndAFixedOneTakesOver(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		old.Deliver(deposits(0, 16)...)
		broken := times(3)
		broken.barrier.Store(10)
		next := testapp.Start(t, d.Open(t), gormproj.Config{}, broken.define(entity, gormproj.Version(2)))
		testapp.Mentions(t, next.Sync(testapp.Context(t)), errBarrier.Error())
		testapp.Mentions(t, errors.New(old.StatusOf(accounts).Rebuild.Error), errBarrier.Error())
		next.MustStop()
		old.Deliver(nth(16))
		testapp.Equal(t, rows(t, old), cleanFold(17, 1))
		next = testapp.Start(t, d.Open(t), gormproj.Config{}, times(2).define(entity, gormproj.Version(2)))
		next.MustSync()
		testapp.Equal(t, rows(t, next), cleanFold(17, 2))
	})
}
