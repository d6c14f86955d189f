package delivery_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAFailureReachesNeitherTheCommandNorAnotherProjection(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal(failAt(2), gormproj.Synchronous()), counter())
		for n := 1; n <= 3; n++ {
			testapp.Must(t, transact(a.DB, n, false))
		}
		a.MustSync("counter")
		testapp.Want(a, "k", tally{ID: "k", Count: 3})
		wantIs(t, a.Sync(testapp.Context(t)), gormproj.ErrHalted, errBoom)
		testapp.Want(a, "k", trail{"k", "1"})
	})
}

func TestAFailureUndoesOnlyItsOwnEvent(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 1, 3} {
		t.Run(fmt.Sprint("batch of ", size), func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				a := testapp.Start(t, d.Open(t), gormproj.Config{BatchSize: size}, journal(failAt(5), gormproj.OnError(gormproj.Skip)))
				a.Append(notes(1, 8)...)
				wantTrail(a, "1 2 3 4 6 7 8")
				testapp.Equal(t, a.StatusOf("journal").Skipped, 1)
			})
		})
	}
}

func TestABatchSizeOfOneShowsTheDatabaseEveryState(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		type checked struct {
			ID string
			N  int `gorm:"check:n <> 2"`
		}
		a := testapp.Start(t, d.Open(t), gormproj.Config{BatchSize: 1}, gormproj.Entity[checked]("checked", gormproj.On(func(e noted, m *checked) { m.N = e.N })))
		a.Append(notes(1, 3)...)
		wantIs(t, a.Sync(testapp.Context(t)), gormproj.ErrHalted)
		testapp.Want(a, "k", checked{"k", 1})
	})
}

type audited struct {
	ID string
	N  int
}

func (m *audited) AfterSave(tx *gorm.DB) error { return tx.Create(&row{N: m.N}).Error }

func TestAModelWithHooksIsSavedAfterEveryEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, withRows(t, d.Open(t)), defaults, gormproj.Entity[audited]("audited", gormproj.On(func(e noted, m *audited) { m.N = e.N })))
		a.Deliver(notes(1, 4)...)
		testapp.Equal(t, recorded(t, a.DB), []int{1, 2, 3, 4})
	})
}

func TestEffectsAreNotRepeatedForAnotherEventsFailure(t *testing.T) {
	t.Parallel()
	for _, disable := range []bool{false, true} {
		t.Run(fmt.Sprint("DisableNestedTransaction ", disable), func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				var sent [5]atomic.Int32
				db := withRows(t, d.Open(t, &gorm.Config{DisableNestedTransaction: disable}))
				a := testapp.Start(t, db, defaults, journal(record(), failAt(3), gormproj.OnError(gormproj.Skip), gormproj.Listen(func(e noted) { sent[e.N].Add(1) })))
				a.Append(notes(1, 4)...)
				wantTrail(a, "1 2 4")
				testapp.Equal(t, recorded(t, db), []int{1, 2, 4})
				testapp.Equal(t, []int32{sent[1].Load(), sent[2].Load(), sent[4].Load()}, []int32{1, 1, 1})
			})
		})
	}
}

func TestASlowEffectDoesNotHoldTheWriteLock(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	d.DSN += "&_busy_timeout=2000"
	inEntity, inEffects := newGate(), newGate()
	a := testapp.Start(t, d.Open(t), defaults, journal(inEntity.at(2)), gormproj.Effects("mailer", inEffects.at(2)))
	a.Append(notes(1, 2)...)
	testapp.Receive(t, inEntity.reached)
	testapp.Receive(t, inEffects.reached)
	a.Append(note(3))
	inEntity.open()
	inEffects.open()
	wantTrail(a, "1 2 3")
}

func TestHaltStopsBeforeTheEventAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func() error{"error": func() error { return errBoom }, "panic": func() error { panic("boom") }} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				var mended atomic.Bool
				var tries atomic.Int32
				a := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 4}, journal(gormproj.Listen(func(e noted) error {
					if e.N != 2 || mended.Load() {
						return nil
					}
					tries.Add(1)
					return fail()
				})))
				a.Append(notes(1, 3)...)
				wantIs(t, a.Sync(testapp.Context(t)), gormproj.ErrHalted)
				testapp.Want(a, "k", trail{"k", "1"})
				testapp.Equal(t, tries.Load(), 4)

				peer := testapp.New(t, d.Open(t), defaults, journal())
				err := peer.Sync(testapp.Context(t))
				wantIs(t, err, gormproj.ErrHalted)
				testapp.Mentions(t, err, "journal", "boom")
				status := peer.StatusOf("journal")
				testapp.Equal(t, []any{status.State, status.Position, status.Lag}, []any{gormproj.StateHalted, int64(1), int64(2)})
				testapp.Mentions(t, errors.New(status.Error), "boom", "noted")

				mended.Store(true)
				testapp.Must(t, a.Resume(testapp.Context(t), "journal"))
				wantTrail(a, "1 2 3")
			})
		})
	}
}

func TestAPayloadThatWillNotDecodeHalts(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		type garbled struct{ Key, N string }
		a := testapp.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[noted]("noted")}}, journal())
		other := testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[garbled]("noted")}})
		a.Append(note(1))
		other.Append(garbled{"k", "two"})
		a.Append(note(3))
		err := a.Sync(testapp.Context(t))
		wantIs(t, err, gormproj.ErrHalted)
		testapp.Mentions(t, err, "noted")
		testapp.Want(a, "k", trail{"k", "1"})
	})
}

func TestModelsAndCheckpointCommitTogether(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, withRows(t, d.Open(t)), defaults, counter(record()))
		var seen struct{ Position, Applied, Written int }
		a.Append(notes(1, 200)...)
		testapp.Until(t, "every event is applied", func() bool {
			testapp.Must(t, a.DB.Raw(`SELECT position, coalesce((SELECT count FROM tallies), 0) AS applied,
			(SELECT count(*) FROM rows) AS written FROM gormproj_checkpoints`).Scan(&seen).Error)
			testapp.Equal(t, []int{seen.Applied, seen.Written}, []int{seen.Position, seen.Position})
			return seen.Position == 200
		})
	})
}
