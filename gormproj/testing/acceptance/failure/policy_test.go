package failure_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestHaltStopsBeforeTheEventUntilResumed(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("2@b")
		app := start(t, d, s.accounts(gormproj.Halt, bug))
		app.Append(post("1", "a"), post("2", "a", "b"), post("3", "c"))
		wantHalt(t, app, name, "position 2", `"b"`)
		wantError(t, app.Sync(testapp.Context(t)), errPoison)
		status := app.StatusOf(name)
		testapp.Equal(t, []any{status.State, status.Position, status.Lag}, []any{gormproj.StateHalted, int64(1), int64(2)})
		mentions(t, status.Error, "poisoned")
		wantTrails(t, app, trails{"a": "1"})
		wantLetters(t, app, name)

		bug.heal()
		testapp.Must(t, app.Resume(testapp.Context(t), name))
		app.MustSync()
		wantTrails(t, app, trails{"a": "12", "b": "2", "c": "3"})
		status = app.StatusOf(name)
		testapp.Equal(t, []any{status.State, status.Error}, []any{gormproj.StateLive, ""})
	})
}

func TestStartingWithSkipGetsPastAHalt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, entity.accounts(gormproj.Halt, poisoned("1@a")))
		app.Append(post("1", "a"), post("2", "a"))
		wantHalt(t, app)
		app.MustStop()
		app = start(t, d, entity.accounts(gormproj.Skip, poisoned("1@a")))
		app.MustSync()
		wantTrails(t, app, trails{"a": "2"})
		wantLetters(t, app, name, "1@a")
	})
}

func TestSkipLeavesOutTheWholeFanOut(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("2@b")
		app := start(t, d, s.accounts(gormproj.Skip, bug))
		app.Deliver(post("1", "a"), post("2", "a", "b", "c"), post("3", "a", "b"))
		wantTrails(t, app, trails{"a": "13", "b": "3"})
		letter := wantLetters(t, app, name, "2@b")[0]
		testapp.Equal(t, app.StatusOf(name).Skipped, 1)

		bug.heal()
		retry(t, app, name, letter)
		wantError(t, app.Retry(testapp.Context(t), name, letter.ID), gormproj.ErrNotFound)
		app.Deliver(post("4", "a"))
		wantTrails(t, app, trails{"a": "1324", "b": "32", "c": "2"})
		wantLetters(t, app, name)
	})
}

func TestParkHoldsOnlyTheKeyThatFailed(t *testing.T) {
	for _, partitions := range []int{1, 3} {
		t.Run(fmt.Sprint(partitions, " partitions"), func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				bug := poisoned("2@b")
				app := start(t, d, s.accounts(gormproj.Park, bug, gormproj.Partitions(partitions)))
				app.Deliver(post("1", "b"), post("2", "a", "b", "c"), post("3", "b", "a"))
				app.Deliver(post("4", "b", "c"))
				wantTrails(t, app, trails{"a": "23", "b": "1", "c": "24"})
				parked := wantLetters(t, app, name, "2@b", "3@b", "4@b")
				testapp.Equal(t, []any{parked[1].Parked, parked[1].Attempts, parked[1].Error}, []any{true, 0, ""})
				testapp.Equal(t, app.StatusOf(name).Parked, 3)

				bug.heal()
				retry(t, app, name, parked[2])
				app.Deliver(post("5", "b"))
				wantTrails(t, app, trails{"a": "23", "b": "12345", "c": "24"})
				wantLetters(t, app, name)
			})
		})
	}
}

func TestAKeyStaysParkedAcrossARestartWithOtherPartitions(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, entity.accounts(gormproj.Park, poisoned("1@a")))
		app.Deliver(post("1", "a", "b"))
		app.MustStop()
		app = start(t, d, entity.accounts(gormproj.Park, poisoned(), gormproj.Partitions(3)))
		app.Deliver(post("2", "a", "b"))
		retry(t, app, name, wantLetters(t, app, name, "1@a", "2@a")[0])
		wantTrails(t, app, trails{"a": "12", "b": "12"})
	})
}

func TestParkingPastTheLimitHalts(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a")
		app := testapp.Start(t, d.Open(t), gormproj.Config{MaxParked: 2}, s.accounts(gormproj.Park, bug))
		app.Append(post("1", "a"), post("2", "a"), post("3", "b"), post("4", "a"), post("5", "b"))
		wantHalt(t, app, "MaxParked", "position 4")
		wantTrails(t, app, trails{"b": "3"})

		bug.heal()
		retry(t, app, name, wantLetters(t, app, name, "1@a", "2@a")[0])
		testapp.Must(t, app.Resume(testapp.Context(t), name))
		app.MustSync()
		wantTrails(t, app, trails{"a": "124", "b": "35"})
	})
}

func TestEffectsParkByKeyAndRepeatNoOtherEvent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		bug, sent := poisoned("2@a"), make(chan string, 100)
		app := start(t, d, gormproj.Effects("mail", byAccount, gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(e Posted, delivery gormproj.Delivery) error {
				err := bug.check(e.Note, delivery.Key)
				if err == nil {
					sent <- e.Note
				}
				return err
			})))
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "b"), post("4", "a"))
		bug.heal()
		retry(t, app, "mail", wantLetters(t, app, "mail", "2@a", "4@a")[0])
		app.Deliver(post("5", "a"))
		order := ""
		for len(sent) > 0 {
			order += <-sent
		}
		testapp.Equal(t, order, "13245")
	})
}

func TestParkHaltsOnAFailureWithNoKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, gormproj.Effects("mail", gormproj.OnError(gormproj.Park), gormproj.Listen(func(Posted) error { return errPoison })))
		app.Append(post("1"))
		wantHalt(t, app, "poisoned")
		wantLetters(t, app, "mail")
	})
}

func TestAttemptsAreCountedAndSpacedByADoublingWait(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const backoff = 20 * time.Millisecond
		calls := make(chan time.Time, 100)
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 4, Backoff: backoff},
			gormproj.Effects("mail", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(Posted) error {
				calls <- time.Now()
				return errPoison
			})))
		app.Deliver(post("1"))
		testapp.Equal(t, wantLetters(t, app, "mail", "1@")[0].Attempts, 4)
		testapp.Equal(t, len(calls), 4)
		for last, least := <-calls, backoff; len(calls) > 0; least *= 2 {
			next := <-calls
			if waited := next.Sub(last); waited < least {
				t.Errorf("waited %s; want at least %s", waited, least)
			}
			last = next
		}
	})
}

func TestAFailureThatPassesLeavesNoLetter(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var calls atomic.Int32
		app := start(t, d, s.accounts(gormproj.Skip, poisoned(), gormproj.Listen(func(Posted) error {
			if calls.Add(1) < 3 {
				return errPoison
			}
			return nil
		}, gormproj.Order(1))))
		app.Deliver(post("1", "a"))
		wantTrails(t, app, trails{"a": "1"})
		wantLetters(t, app, name)
	})
}
