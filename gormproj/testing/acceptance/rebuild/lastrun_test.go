package rebuild_test

import (
	"fmt"
	"math/rand/v2"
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
