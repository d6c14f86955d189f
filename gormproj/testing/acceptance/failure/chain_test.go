package failure_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// History lists every state of an account.
type History struct {
	ID     string `gorm:"primaryKey"`
	States string
}

func histories(policy gormproj.Policy, bug *poison) gormproj.Definition {
	return gormproj.Entity[History]("histories", gormproj.OnError(policy), gormproj.Listen(func(a Account, h *History) error {
		h.States += a.Trail + ";"
		return bug.check(a.Trail, a.ID)
	}))
}

func TestADownstreamFollowsItsUpstreamsLetters(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("1@a", "1@b")
		app := start(t, d, s.accounts(gormproj.Park, bug, gormproj.PublishState()), histories(gormproj.Halt, poisoned()))
		app.Deliver(post("1", "a", "b", "c"), post("2", "a", "b", "c"))
		testapp.Want(app, "c", History{"c", "1;12;"})
		own := wantLetters(t, app, name, "1@a", "1@b", "2@a", "2@b")
		copied := wantLetters(t, app, "histories", "1@a", "1@b", "2@a", "2@b")[0]
		testapp.Equal(t, []string{own[0].Upstream, copied.Upstream}, []string{"", name})

		bug.heal()
		testapp.Mentions(t, app.Retry(testapp.Context(t), "histories", copied.ID), "upstream")
		retry(t, app, name, own[0])
		testapp.Must(t, app.Discard(testapp.Context(t), name, own[1].ID))
		app.Deliver(post("3", "a", "b"))
		for range 2 {
			testapp.Want(app, "a", History{"a", "1;12;123;"})
			testapp.Want(app, "b", History{"b", "2;23;"})
			wantLetters(t, app, "histories")
			rebuild(t, app, "histories")
		}
	})
}

func TestAnotherProcessRetriesASkippedFanOutDownAChain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		chain := func(bug *poison) []gormproj.Projection {
			return []gormproj.Projection{entity.accounts(gormproj.Skip, bug, gormproj.PublishState()), histories(gormproj.Halt, poisoned())}
		}
		app := start(t, d, chain(poisoned("1@b"))...)
		app.Deliver(post("1", "a", "b"), post("2", "a"))
		retry(t, operator(t, d, chain(poisoned())...), name, wantLetters(t, app, name, "1@b")[0])
		app.Deliver(post("3", "a"))
		testapp.Want(app, "a", History{"a", "2;21;213;"})
		testapp.Want(app, "b", History{"b", "1;"})
		wantLetters(t, app, "histories")
	})
}

func TestAnInMemoryDownstreamFollowsWhatAnotherProcessRetries(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		chain := func(bug *poison) []gormproj.Projection {
			return []gormproj.Projection{
				entity.accounts(gormproj.Park, bug, gormproj.PublishState()),
				gormproj.InMemory[History]("histories", gormproj.On(func(a Account, h *History) { h.States += a.Trail + ";" })),
			}
		}
		bug := poisoned("1@a", "1@b", "1@c")
		app := start(t, d, chain(bug)...)
		app.Deliver(post("1", "a", "b", "c"), post("2", "a", "b"))
		own := wantLetters(t, app, name, "1@a", "1@b", "1@c", "2@a", "2@b")

		bug.heal()
		other := operator(t, d, chain(bug)...)
		retry(t, other, name, own[0])
		testapp.Must(t, other.Discard(testapp.Context(t), name, own[1].ID))
		app.Deliver(post("3", "a", "b"))
		testapp.Until(t, "the copies have followed", func() bool { return app.StatusOf("histories").Parked == 1 })
		testapp.Want(app, "a", History{"a", "1;12;123;"})
		testapp.Want(app, "b", History{"b", "2;23;"})
		wantLetters(t, app, "histories", "1@c")
	})
}

func TestADownstreamsOwnLetterKeepsTheUpstreamsState(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned("12@a")
		app := start(t, d, s.accounts(gormproj.Halt, poisoned(), gormproj.PublishState()), histories(gormproj.Park, bug))
		app.Deliver(post("1", "a"), post("2", "a", "b"), post("3", "a"))
		wantTrails(t, app, trails{"a": "123", "b": "2"})
		testapp.Want(app, "a", History{"a", "1;"})
		letter := wantLetters(t, app, "histories", "2@a", "3@a")[0]
		testapp.Equal(t, letter.Upstream, "")

		bug.heal()
		retry(t, app, "histories", letter)
		app.Deliver(post("4", "a"))
		testapp.Want(app, "a", History{"a", "1;12;123;1234;"})
		testapp.Want(app, "b", History{"b", "2;"})
	})
}

func TestAHaltTravelsDownAChainButNotUp(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		above, below, ctx := poisoned("2@a"), poisoned("12@a"), testapp.Context(t)
		app := start(t, d, s.accounts(gormproj.Halt, above, gormproj.PublishState()), histories(gormproj.Halt, below))
		app.Append(post("1", "a"), post("2", "a"), post("3", "a"))
		wantError(t, app.Sync(ctx, "histories"), gormproj.ErrHalted)

		above.heal()
		testapp.Must(t, app.Resume(ctx, name))
		testapp.Until(t, "the upstream has passed its halted downstream", func() bool {
			return app.StatusOf(name).Position == 3 && app.StatusOf("histories").State == gormproj.StateHalted
		})
		below.heal()
		testapp.Must(t, app.Resume(ctx, "histories"))
		app.MustSync()
		testapp.Want(app, "a", History{"a", "1;12;123;"})
	})
}

func TestAParkedDownstreamEndsOnItsUpstreamsLatestState(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		above, below := poisoned("1@a"), poisoned("2@a")
		app := start(t, d, entity.accounts(gormproj.Skip, above, gormproj.PublishState()), histories(gormproj.Park, below))
		app.Deliver(post("1", "a"), post("2", "a"))
		above.heal()
		retry(t, app, name, wantLetters(t, app, name, "1@a")[0]) // so the earlier event makes the later state
		wantTrails(t, app, trails{"a": "21"})
		below.heal()
		retryAll(t, app, "histories")
		testapp.Want(app, "a", History{"a", "2;21;"})
	})
}
