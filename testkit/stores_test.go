package testkit_test

import (
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type definer func(string, ...gormproj.Option) gormproj.Definition

func stores[M any]() map[string]definer {
	return map[string]definer{"entity": gormproj.Entity[M], "json": gormproj.JSON[M], "memory": gormproj.InMemory[M]}
}

var summing = []gormproj.Option{
	gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
	gormproj.On(func(Closed, *Balance) {}, gormproj.Delete()),
	gormproj.PublishState(),
}

func TestEveryStore(t *testing.T) {
	for name, store := range stores[Balance]() {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *gorm.DB) {
				testkit.For[Balance](t, store("balances", summing...)).On(db).
					Given(Deposited{"a", 1}, Deposited{"b", 5}).
					When(Deposited{"a", 2}).
					Then("a", Balance{"a", 3}).
					When(Audited{"a"}, Closed{"a"}). // a new event type restarts the engine
					ThenAbsent("a").
					Then("b", Balance{"b", 5})
			})
		})
	}
}

// Trail is every total that a Balance has had.
type Trail struct {
	ID     string
	Totals string
	Closed bool
}

func TestAChainBetweenAnyStores(t *testing.T) {
	trace := gormproj.Listen(func(b Balance, trail *Trail, d gormproj.Delivery) {
		trail.Totals, trail.Closed = trail.Totals+fmt.Sprint(b.Total, ";"), d.Deleted
	})
	for from, upstream := range stores[Balance]() {
		for to, downstream := range stores[Trail]() {
			t.Run(from+" to "+to, func(t *testing.T) {
				eachDatabase(t, func(t *testing.T, db *gorm.DB) {
					if testing.Short() && db.Name() == "postgres" && from != to {
						t.Skip("with -short, chains between different stores run only on SQLite")
					}
					testkit.For[Trail](t, downstream("trails", trace), upstream("balances", summing...)).On(db).
						Given(Deposited{"a", 1}).
						When(Deposited{"a", 2}, Deposited{"a", 4}).
						Then("a", Trail{ID: "a", Totals: "1;3;7;"}).
						When(Closed{"a"}, Closed{"b"}).
						Then("a", Trail{ID: "a", Totals: "1;3;7;7;", Closed: true}).
						ThenAbsent("b")
				})
			})
		}
	}
}
