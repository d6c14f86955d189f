package delivery_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestALateCommitIsNotSkippedAndDelaysNoOne(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	const brief = 500 * time.Millisecond
	a := testapp.Start(t, d.Open(t), gormproj.Config{TakeoverAfter: brief, PublishGrace: brief, SynchronousTimeout: brief}, journal())
	slow := begin(t, a.DB)
	testapp.Must(t, gormproj.Append(slow, note(1)))
	a.Append(note(2))
	wantTrail(a, "2")
	testapp.Must(t, slow.Exec("SELECT pg_sleep(?)", (3*brief).Seconds()).Error)
	testapp.Must(t, slow.Commit().Error)
	wantTrail(a, "2 1")
}

// No statement follows its Append, so the late event keeps the outbox number that it got first.
func TestALateCommitWithAnEarlierOutboxNumberIsNotSkipped(t *testing.T) {
	t.Parallel()
	a := testapp.Start(t, dbtest.Postgres(t).Open(t), defaults, journal())
	slow := begin(t, a.DB)
	testapp.Must(t, gormproj.Append(slow, note(1)))
	a.Append(note(2))
	wantTrail(a, "2")
	testapp.Must(t, slow.Commit().Error)
	wantTrail(a, "2 1")
}

func TestARollbackAndAnIdleTransactionStallNothing(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	a := testapp.Start(t, withRows(t, d.Open(t), row{ID: 1}), defaults, journal())
	wantIs(t, transact(a.DB, 1, true), errBoom)
	testapp.Must(t, touch(begin(t, a.DB), 1))
	a.MustStop()
	b := testapp.Start(t, d.Open(t), hookOnly, journal())
	b.Append(note(2))
	awaitTrail(t, b.DB, "2")
}

func TestEventsOfOneInstantSurviveARestartBetweenBatches(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		cfg := gormproj.Config{BatchSize: 2, Now: func() time.Time { return time.Unix(1e9, 0) }}
		g := newGate()
		a := testapp.Start(t, d.Open(t), cfg, journal(g.at(3)))
		a.Append(notes(1, 3)...)
		a.Append(notes(4, 6)...)
		testapp.Receive(t, g.reached)
		a.MustStop()
		wantTrail(testapp.Start(t, d.Open(t), cfg, journal()), "1 2 3 4 5 6")
	})
}

func TestChangesToOneRowReachTheLogInCommitOrder(t *testing.T) {
	t.Parallel()
	for name, config := range handles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := testapp.New(t, withRows(t, dbtest.Postgres(t).Open(t, &config), row{ID: 1}, row{ID: 2}), defaults, journal())
			// With the engine not yet started, all the events wait together to be numbered.
			for i, appendFirst := range []bool{false, true} {
				late := begin(t, a.DB)
				testapp.Must(t, touch(late, 2))
				if appendFirst {
					testapp.Must(t, gormproj.Append(late, notes(3*i+2, 3*i+3)...))
				}
				testapp.Must(t, a.DB.Transaction(func(tx *gorm.DB) error { return errors.Join(touch(tx, 1), gormproj.Append(tx, note(3*i+1))) }))
				testapp.Must(t, touch(late, 1))
				if !appendFirst {
					testapp.Must(t, gormproj.Append(late, notes(3*i+2, 3*i+3)...))
				}
				testapp.Must(t, late.Commit().Error)
			}
			testapp.Must(t, a.Start(testapp.Context(t)))
			wantTrail(a, "1 2 3 4 5 6")
		})
	}
}

func TestAppendsDuringACatchUpFollowIt(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		const backlog, later = 10_000, 30
		g := newGate()
		a := testapp.New(t, d.Open(t), defaults, counter(gormproj.Listen(func(ctx context.Context, _ measured) error { return g.pass(ctx) })))
		a.Append(notes(1, backlog/2)...)
		a.Append(measured{})
		a.Append(notes(backlog/2+1, backlog)...)
		testapp.Must(t, a.Start(testapp.Context(t)))
		testapp.Receive(t, g.reached)
		for n := 1; n <= later; n++ {
			if n == later/2 {
				g.open()
			}
			a.Append(note(backlog + n))
		}
		a.MustSync()
		testapp.Want(a, "k", tally{ID: "k", Count: backlog + later})
	})
}

func TestTheHookRacingACatchUpAppliesOnce(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a, b := testapp.Start(t, d.Open(t), defaults, counter()), testapp.New(t, d.Open(t), defaults, counter())
		a.Append(notes(1, 300)...)
		var group errgroup.Group
		group.Go(func() error { return b.Start(t.Context()) })
		for n := 301; n <= 360; n += 2 {
			a.Append(note(n))
			b.Append(note(n + 1))
		}
		testapp.Must(t, group.Wait())
		b.MustSync()
		testapp.Want(a, "k", tally{ID: "k", Count: 360})
	})
}
