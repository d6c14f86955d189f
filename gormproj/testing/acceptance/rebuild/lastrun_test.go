package rebuild_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type Closed struct {
	Account string `proj:"aggregateId"`
}

// A replay's last run goes straight to the live table. The batch size decides
// how much that is: nothing, a few events on top of those stored, or all.
func TestTheRowsAreTheSameHoweverMuchOfTheReplayWasStored(t *testing.T) {
	const events = 100
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		random := rand.New(rand.NewPCG(1, 2))
		var history []any
		for i := range events {
			if id := fmt.Sprint("k", random.IntN(20)); random.IntN(3) == 0 {
				history = append(history, Closed{id})
			} else {
				history = append(history, Deposited{id, i})
			}
		}
		var want []Account
		for _, size := range []int{1, 13, 60, 0} {
			// Rows that the replay must delete are there to be deleted.
			closes := gormproj.On(func(Closed, *Account) {})
			app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(2).define(s, closes))
			app.Deliver(history...)
			rebuild(t, app)
			app.MustStop()
			history = nil

			closes = gormproj.On(func(Closed, *Account) {}, gormproj.Delete())
			app = testapp.New(t, d.Open(t), gormproj.Config{BatchSize: size}, times(1).define(s, closes))
			if rebuild(t, app); size == 1 {
				want = rows(t, app)
			}
			testapp.Equal(t, rows(t, app), want)
		}
		if len(want) == 0 || len(want) >= 20 {
			t.Fatalf("%d accounts are left: the history must close some, and not all", len(want))
		}
	})
}

// A rebuild that nobody has asked for stops where a skipped event was retried, and applies it there. That may be where its last run ends.
func TestAnUnaskedRebuildGoesOnFromARetryAtTheEndOfItsLastRun(t *testing.T) {
	eachStore(t, stored, func(t *testing.T, d dbtest.Database, s store) {
		var fixed atomic.Bool
		define := func(opts ...gormproj.Option) gormproj.Definition {
			return s(accounts, append(opts, gormproj.PublishState(), gormproj.OnError(gormproj.Skip),
				gormproj.Listen(func(e Deposited, a *Account) error {
					if e.Amount == 1 && !fixed.Load() {
						return errors.New("not yet")
					}
					a.deposit(e.Amount)
					return nil
				}))...)
		}
		config := gormproj.Config{BatchSize: 1, Events: []gormproj.EventType{gormproj.Event[Deposited]("deposited"), gormproj.Event[Closed]("closed")}}
		old := testapp.Start(t, d.Open(t), config, define())
		old.Deliver(Closed{"a"}, Deposited{"a", 1}, Deposited{"a", 2}, Deposited{"a", 3})
		fixed.Store(true)
		_, err := old.RetryAll(testapp.Context(t), accounts, gormproj.DeadLetterQuery{}, nil)
		testapp.Must(t, err)
		old.MustStop()

		app := testapp.Start(t, d.Open(t), config, define(gormproj.On(func(_ Closed, a *Account) { a.Owner = "closed" })))
		app.MustSync()

		testapp.Want(app, "a", Account{ID: "a", Owner: "closed", Balance: 6, Lines: account("a", 2, 3, 1).Lines})
		testapp.Equal(t, app.StatusOf(accounts).Skipped, 0)
	})
}
