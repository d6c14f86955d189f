package failure_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARebuildTriesLettersAgainButNotDiscardedOnes(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a", "1@b", "1@c")
		app := start(t, d, s.accounts(gormproj.Park, bug))
		app.Deliver(post("1", "a", "b", "c"), post("2", "a", "b", "c"))
		testapp.Must(t, app.Discard(testapp.Context(t), name, wantLetters(t, app, name, "1@a", "1@b", "1@c", "2@a", "2@b", "2@c")[0].ID))
		bug.heal()
		bug.add("1@c")
		rebuild(t, app, name)
		app.Deliver(post("3", "a", "b", "c"))
		wantTrails(t, app, trails{"a": "23", "b": "123"})
		wantLetters(t, app, name, "1@c", "2@c", "3@c")
	})
}

func TestARebuildFollowsARetryOrDiscardOfALetterThatItHasPassed(t *testing.T) {
	for operation, c := range map[string]struct {
		resolve func(*gormproj.Engine, context.Context, string, string) error
		opts    []gormproj.Option
		want    trails
	}{
		// The replay applies the letter's work, unless a live-only listener has yet to see it.
		"discard": {(*gormproj.Engine).Discard, nil, trails{"b": "2"}},
		"retry":   {(*gormproj.Engine).Retry, []gormproj.Option{gormproj.Listen(func(Posted) {}, gormproj.IgnoreOnRebuild())}, trails{"a": "1", "b": "2"}},
	} {
		t.Run(operation, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				ctx, bug := testapp.Context(t), poisoned("1@a")
				accounts := entity.accounts(gormproj.Skip, bug, c.opts...)
				app := start(t, d, accounts)
				app.Deliver(post("1", "a"), post("2", "b"))
				app.MustStop()

				bug.heal()
				bug.add("2@b") // which holds the replay, as its attempts do not run out
				app = testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1000}, accounts)
				done := make(chan error, 1)
				go func() { done <- app.Rebuild(ctx, name) }()
				testapp.Until(t, "the replay has passed the letter", func() bool {
					progress := app.StatusOf(name).Rebuild
					return progress != nil && progress.Position == 1
				})
				testapp.Must(t, c.resolve(app.Engine, ctx, name, wantLetters(t, app, name, "1@a")[0].ID))
				bug.heal()
				testapp.Must(t, testapp.Receive(t, done))
				wantTrails(t, app, c.want)
				wantLetters(t, app, name)
			})
		})
	}
}

func TestAFailureUnderHaltStopsOnlyTheRebuild(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned()
		app := start(t, d, s.accounts(gormproj.Halt, bug))
		app.Deliver(post("1", "a"), post("2", "a"))
		bug.add("2@a")
		err := app.Rebuild(testapp.Context(t), name)
		wantError(t, err, gormproj.ErrHalted)
		testapp.Mentions(t, err, "position 2", "poisoned")
		app.Deliver(post("3", "a"))
		wantTrails(t, app, trails{"a": "123"})
		testapp.Equal(t, app.StatusOf(name).State, gormproj.StateLive)

		bug.heal()
		rebuild(t, app, name)
		wantTrails(t, app, trails{"a": "123"})
	})
}

func TestRebuildingAKeyDoesNotCopyAFanOutsLetter(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a")
		app := start(t, d, s.accounts(gormproj.Skip, bug))
		app.Deliver(post("1", "a", "b"))
		testapp.Must(t, app.RebuildKey(testapp.Context(t), name, "b"))
		bug.heal()
		retry(t, app, name, wantLetters(t, app, name, "1@a")[0])
		wantTrails(t, app, trails{"a": "1", "b": "1"})
	})
}

func TestParkedLettersKeepTheirOrderThroughARebuild(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a")
		app := start(t, d, s.accounts(gormproj.Park, bug))
		app.Append(post("1", "a"))
		testapp.Must(t, gormproj.Publish(app.DB, post("2", "a")))
		app.Deliver(post("3", "a"))
		rebuild(t, app, name)
		bug.heal()
		retry(t, app, name, wantLetters(t, app, name, "1@a", "2@a", "3@a")[0])
		wantTrails(t, app, trails{"a": "123"})
	})
}

func TestARebuildLeavesALetterThatALiveOnlyListenerHasYetToSee(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var mails atomic.Int32
		bug := poisoned("1@a")
		app := start(t, d, entity.accounts(gormproj.Skip, bug, gormproj.Listen(func(Posted) { mails.Add(1) }, gormproj.Order(1), gormproj.IgnoreOnRebuild())))
		app.Deliver(post("1", "a"))
		bug.heal()
		rebuild(t, app, name)
		retry(t, app, name, wantLetters(t, app, name, "1@a")[0])
		wantTrails(t, app, trails{"a": "1"})
		testapp.Equal(t, mails.Load(), 1)
	})
}
