package failure_test

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
	"github.com/projections/projections/keys"
)

func TestALetterDescribesItsEventAndFailure(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Posted]("posted")}}
		app := testapp.Start(t, d.Open(t), cfg, entity.accounts(gormproj.Park, poisoned("1@a")))
		when, began := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), time.Now().Truncate(time.Second)
		testapp.Must(t, gormproj.Import(app.DB, gormproj.Record{ID: "e-1", Time: when, Event: post("1", "a"), Metadata: gormproj.Metadata{"by": "ann"}}))
		app.MustSync()

		got := wantLetters(t, operator(t, d), name, "1@a")[0]
		mentions(t, got.Error, "poisoned")
		if got.FailedAt.Before(began) {
			t.Errorf("failed at %s, before the test began", got.FailedAt)
		}
		testapp.Equal(t, got, gormproj.DeadLetter{
			ID: got.ID, Seq: got.Seq, Key: "a", Parked: true, EventName: "posted", EventID: "e-1", Position: 1, Time: when,
			Payload: json.RawMessage(`{"Note":"1","Accounts":["a"]}`), Metadata: json.RawMessage(`{"by":"ann"}`),
			Attempts: 3, FailedAt: got.FailedAt, Error: got.Error,
		})
	})
}

func TestLettersArePagedOldestFirst(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, s.accounts(gormproj.Park, poisoned("1@a")))
		app.Deliver(slices.Repeat([]any{post("1", "a")}, 5)...)
		// A retry that fails must not move its letter.
		wantError(t, app.Retry(testapp.Context(t), name, letters(t, app, name)[0].ID), errPoison)
		var after int64
		for _, want := range [][]int64{{1, 2}, {3, 4}, {5}, nil} {
			page, err := app.DeadLetters(testapp.Context(t), name, gormproj.DeadLetterQuery{After: after, Limit: 2})
			testapp.Must(t, err)
			var got []int64
			for _, l := range page {
				got, after = append(got, l.Position), l.Seq
			}
			testapp.Equal(t, got, want)
		}
	})
}

func TestUnknownNamesAndLettersAreNotFound(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app, ctx := start(t, d, entity.accounts(gormproj.Skip, poisoned("1@a"))), testapp.Context(t)
		app.Deliver(post("1", "a"))
		_, err := app.DeadLetters(ctx, "other", gormproj.DeadLetterQuery{})
		for _, err := range []error{err, app.Pause(ctx, "other"), app.Resume(ctx, "other"), app.Retry(ctx, name, "x"), app.Discard(ctx, name, "")} {
			wantError(t, err, gormproj.ErrNotFound)
		}
		wantLetters(t, app, name, "1@a")
	})
}

func TestRetryStopsAtALetterThatFailsAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a")
		app := start(t, d, s.accounts(gormproj.Park, bug))
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		bug.heal()
		bug.add("2@a")
		wantError(t, app.Retry(testapp.Context(t), name, letters(t, app, name)[0].ID), errPoison)
		app.Deliver(post("4", "a"))
		wantTrails(t, app, trails{"a": "1"})
		letter := wantLetters(t, app, name, "2@a", "3@a", "4@a")[0]
		testapp.Equal(t, letter.Attempts, 1)
		mentions(t, letter.Error, "poisoned")

		testapp.Must(t, app.Discard(testapp.Context(t), name, letter.ID))
		app.Deliver(post("5", "a"))
		wantTrails(t, app, trails{"a": "1345"})
		wantLetters(t, app, name)
	})
}

func TestSimultaneousRetriesApplyALetterOnce(t *testing.T) {
	for label, policy := range map[string]gormproj.Policy{"Skip": gormproj.Skip, "Park": gormproj.Park} {
		t.Run(label, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				app := start(t, d, entity.accounts(policy, poisoned("2@a")))
				app.Deliver(post("1", "a"), post("2", "a"))
				id, ctx := letters(t, app, name)[0].ID, testapp.Context(t)
				begin, results := make(chan struct{}), make(chan error, 3)
				for range cap(results) {
					other := operator(t, d, entity.accounts(policy, poisoned()))
					go func() {
						<-begin
						results <- other.Retry(ctx, name, id)
					}()
				}
				close(begin)
				for range cap(results) {
					if err := testapp.Receive(t, results); !errors.Is(err, gormproj.ErrNotFound) {
						testapp.Must(t, err)
					}
				}
				app.Deliver(post("3", "a")) // which shows a stale cache in the running engine
				wantTrails(t, app, trails{"a": "123"})
			})
		})
	}
}

func TestAnEventThatArrivesDuringARetryWaitsItsTurn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, entity.accounts(gormproj.Park, poisoned("1@a")))
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		var once sync.Once
		appended := make(chan error, 1)
		other := operator(t, d, entity.accounts(gormproj.Park, poisoned(), gormproj.On(func(Posted, *Account) {
			once.Do(func() { go func() { appended <- gormproj.Append(app.DB, post("4", "a")) }() })
		})))
		retry(t, other, name, letters(t, app, name)[0])
		testapp.Must(t, testapp.Receive(t, appended))
		app.MustSync()
		wantTrails(t, app, trails{"a": "1234"})
		wantLetters(t, app, name)
	})
}

func TestAnotherProcessPausesAndResumes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		bug, ctx := poisoned("3@a"), testapp.Context(t)
		app, other := start(t, d, entity.accounts(gormproj.Halt, bug)), operator(t, d)
		app.Deliver(post("1", "a"))
		testapp.Must(t, other.Pause(ctx, name))
		app.Append(post("2", "a"), post("3", "a"))
		app.MustStop()
		app = start(t, d, entity.accounts(gormproj.Halt, bug))
		wantError(t, app.Sync(ctx), gormproj.ErrPaused)
		status := other.StatusOf(name)
		testapp.Equal(t, []any{status.State, status.Store, status.Position, status.Lag, status.LagTime > 0}, []any{gormproj.StatePaused, "entity", int64(1), int64(2), true})

		testapp.Must(t, other.Resume(ctx, name))
		wantHalt(t, app)
		mentions(t, other.StatusOf(name).Error, "poisoned")
		bug.heal()
		testapp.Must(t, other.Resume(ctx, name))
		app.MustSync()
		wantTrails(t, app, trails{"a": "123"})
		testapp.Equal(t, other.StatusOf(name).State, gormproj.StateLive)
		app.MustStop()
		testapp.Equal(t, other.StatusOf(name).State, gormproj.StateStopped)
	})
}

func TestARetryDoesNotStopOtherPartitions(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		if d.Name != "postgres" {
			t.Skip("a retry holds SQLite's only write lock")
		}
		const parked, other = "a", "b"
		if keys.Hash(parked)%2 == keys.Hash(other)%2 {
			t.Fatal("the keys share a partition")
		}
		bug := poisoned("1@" + parked)
		var retrying atomic.Bool
		entered, release := make(chan struct{}), make(chan struct{})
		app := start(t, d, entity.accounts(gormproj.Park, bug, gormproj.Partitions(2), gormproj.On(func(_ Posted, a *Account) {
			if a.ID == parked && retrying.Load() {
				close(entered)
				<-release
			}
		})))
		app.Deliver(post("1", parked))
		bug.heal()
		retrying.Store(true)
		id, ctx, retried := letters(t, app, name)[0].ID, testapp.Context(t), make(chan error, 1)
		go func() { retried <- app.Retry(ctx, name, id) }()
		testapp.Receive(t, entered)
		resume := sync.OnceFunc(func() { close(release) })
		defer resume()

		app.Append(post("2", other))
		testapp.Until(t, "the other partition to apply its event", func() bool {
			_, err := gormproj.NewRepository[Account](app.Engine).Get(ctx, other)
			return err == nil
		})
		resume()
		testapp.Must(t, testapp.Receive(t, retried))
		wantTrails(t, app, trails{parked: "1", other: "2"})
	})
}
