package delivery_test

import (
	"context"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestSyncWaitsForAnotherProcessAndDownTheChain(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		g := newGate()
		chain := []gormproj.Projection{
			journal(gormproj.PublishState()),
			gormproj.JSON[tally]("states", gormproj.On(func(_ trail, m *tally) { m.Count++ }),
				gormproj.Listen(func(ctx context.Context, _ trail) error { return g.pass(ctx) })),
		}
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[noted]("noted")}}
		worker, waiter := testapp.Start(t, d.Open(t), cfg, chain...), testapp.New(t, d.Open(t), cfg, chain...)
		waiter.Append(notes(1, 3)...)
		testapp.Receive(t, g.reached)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		wantIs(t, waiter.Sync(ctx, "journal"), context.DeadlineExceeded)
		g.open()
		wantTrail(waiter, "1 2 3")
		testapp.Want(worker, "k", tally{ID: "k", Count: 3})
		wantIs(t, waiter.Sync(testapp.Context(t), "nobody"), gormproj.ErrNotFound)
	})
}

func TestASynchronousCommitWaitsForItsProjection(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), gormproj.Config{SynchronousTimeout: time.Minute}, counter(gormproj.Synchronous()))
		for n := 1; n <= 10; n++ {
			testapp.Must(t, transact(a.DB, n, false))
			testapp.Want(a, "k", tally{ID: "k", Count: n})
		}
	})
}

func TestASynchronousCommitGivesUpWithoutAnError(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		g := newGate()
		a := testapp.Start(t, d.Open(t), gormproj.Config{SynchronousTimeout: 50 * time.Millisecond}, journal(gormproj.Synchronous(), g.at(1)))
		testapp.Must(t, transact(a.DB, 1, false))
		testapp.WantAbsent[trail](a, "k")
		g.open()
		wantTrail(a, "1")
	})
}

func TestStopBlamesNoListenerAndLeavesNoHalfEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		g, cfg := newGate(), gormproj.Config{Attempts: 1}
		a := testapp.Start(t, withRows(t, d.Open(t)), cfg, journal(gormproj.OnError(gormproj.Skip), record(), g.at(2)))
		a.Append(notes(1, 3)...)
		testapp.Receive(t, g.reached)
		a.MustStop()
		status := a.StatusOf("journal")
		testapp.Equal(t, []any{status.State, status.Skipped, status.Error}, []any{gormproj.StateStopped, 0, ""})
		testapp.Equal(t, len(recorded(t, a.DB)), int(status.Position))
		a.Append(note(4))
		wantTrail(testapp.Start(t, a.DB, cfg, journal(record())), "1 2 3 4")
		testapp.Equal(t, recorded(t, a.DB), []int{1, 2, 3, 4})
	})
}
