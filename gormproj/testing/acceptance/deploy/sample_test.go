package deploy_test

import (
	"fmt"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestASampleFindsNeighboursThatNoAggregateIDLeadsTo(t *testing.T) {
	type opened struct{ Account string }
	type credited struct{ Account string }
	t.Parallel()
	const size = 3001
	d, types := dbtest.SQLite(t), []gormproj.EventType{gormproj.Event[opened]("opened"), gormproj.Event[credited]("credited")}
	define := func(credit gormproj.Option) gormproj.Definition {
		return accounts(credit, gormproj.Key[opened]("Account"), gormproj.Key[credited]("Account"), gormproj.On(func(_ opened, a *Account) { a.Total = 10 }))
	}
	history := make([]any, 2*size)
	for i := range size {
		history[i], history[size+i] = opened{fmt.Sprint(i)}, credited{fmt.Sprint((500 + 37*i) % size)}
	}
	old := startWith(t, d, types, define(gormproj.On(func(_ credited, a *Account) { a.Total *= 2 })))
	old.Deliver(history...)
	old.MustStop()
	startWith(t, d, types, define(gormproj.On(func(_ credited, a *Account) { a.Total *= 3 }))).wantTotal("0", 30)
}

func TestARedactionDoesNotBlindTheSampleOfABusyKey(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		byShop, history := gormproj.Key[Charged]("Shop"), make([]any, 100)
		for i := range history {
			history[i] = Charged{fmt.Sprint(i), 1, "shop"}
		}
		release(t, d, history, accounts(charge, byShop))
		_, err := idle(t, d, events).Redact(t.Context(), "0", func(r *gormproj.Record) error {
			r.Event = Charged{"0", 0, "shop"}
			return nil
		})
		testapp.Mentions(t, err, "no process runs it")
		start(t, d, accounts(double, byShop)).wantTotal("shop", 198)
	})
}

func TestRowsOfAProcessThatLeftNoSampleAreComparedWithAReplay(t *testing.T) {
	type next struct {
		listener        gormproj.Option
		total, rebuilds int
	}
	fails := gormproj.On(func(e Charged, _ *Account) { _ = 1 / e.Cents })
	eachOf(t, map[string]next{"alike": {refactored, 105, 0}, "other": {double, 210, 1}}, func(t *testing.T, d dbtest.Database, n next) {
		release(t, d, append(charged(100, 5), Charged{Account: "b"}), accounts(charge, fails, gormproj.OnError(gormproj.Skip)))
		testapp.Must(t, d.Open(t).Exec("UPDATE gormproj_builds SET sample = '', sampled = 0").Error) // as after a kill
		p := start(t, d, accounts(n.listener, fails, gormproj.OnError(gormproj.Skip)))
		p.wantTotal("a", n.total)
		p.wantRebuilds(n.rebuilds)
	})
}
