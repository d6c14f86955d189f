package testkit_test

import (
	"context"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type CustomerCard struct{ ID, Name, FirstOrder string }

func TestAViewAndItsMirror(t *testing.T) {
	cards := gormproj.Entity[CustomerCard]("cards", gormproj.PublishState(),
		gormproj.From(func(c Customer, card *CustomerCard) { card.Name = c.Name }),
		gormproj.Collect("CustomerID", gormproj.Query{Limit: 1}, func(found []OrderRow, card *CustomerCard) {
			for _, first := range found {
				card.FirstOrder = first.ID
			}
		}))
	var sent []CustomerCard
	cache := gormproj.Mirror("cache", func(_ context.Context, put, _ []CustomerCard) error {
		sent = append(sent, put...)
		return nil
	})
	want := CustomerCard{"c-1", "Ada", "o-1"}
	testkit.For[CustomerCard](t, customers, products, orders, cards, cache).
		Given(OrderPlaced{Order: "o-2", Customer: "c-1"}, OrderPlaced{Order: "o-1", Customer: "c-1"}).
		When(CustomerSaved{Customer: "c-1", Name: "Ada"}).
		Then("c-1", want)
	if !slices.Equal(sent, []CustomerCard{want}) {
		t.Errorf("the mirror has sent %v", sent)
	}
}
