package joins_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestALookupSeesTheUpstreamAsItStood(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, shop(s)...)
		app.Deliver(PriceSet{"tea", 3}, LineAdded{"o1", "tea", 1}, PriceSet{"tea", 50}, LineAdded{"o1", "tea", 2}, PriceSet{"tea", 7000})
		wantAll(t, app, OrderRow{ID: "o1", Total: 103})
		wantNoDrift(t, app, "orders")
	})
}

func TestAnUnknownProductFailsUnlessItIsTakenByPointer(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, shop("entity", gormproj.Entity[Trail]("trail",
			gormproj.Lookup[Product]("Units > 0 ? ProductID : nil", func(_ LineAdded, p *Product, trail *Trail) { trail.States += fmt.Sprint(p) })))...)
		app.Append(LineAdded{"o1", "tea", 1}, PriceSet{"tea", 3}, LineAdded{"o1", "tea", 0}, LineAdded{"o1", "tea", 1})
		err := app.Sync(testapp.Context(t), "orders")
		if !errors.Is(err, gormproj.ErrHalted) || !errors.Is(err, gormproj.ErrNotFound) {
			t.Fatalf("got %v", err)
		}
		testapp.Mentions(t, err, "Lookup at main_test.go", `"products"`, `"tea"`)
		app.MustSync("trail")
		wantAll(t, app, Trail{"o1", "<nil><nil>&{tea 3}"})
	})
}

func TestALetterKeepsWhatItLookedUp(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, customers(s), products(s), sales(s), orders(s, gormproj.OnError(gormproj.Park),
			gormproj.On(func(e LineAdded, _ *OrderRow) { b.strikeIf(e.Units == 1) })))
		app.Deliver(CustomerSaved{"ann", "", "north", ""}, OrderPlaced{"o1", "ann"},
			PriceSet{"tea", 3}, LineAdded{"o1", "tea", 1}, PriceSet{"tea", 50}, LineAdded{"o1", "tea", 2}, PriceSet{"tea", 7000})
		testapp.Must(t, app.RebuildKey(testapp.Context(t), "products", "tea"))
		b.fixed.Store(true)
		testapp.Must(t, retryFirst(t, app, "orders"))
		wantAll(t, app, Sales{"north", 1, 103})
	})
}

func TestALookupOfAParkedModelWaitsForIt(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		park := gormproj.OnError(gormproj.Park)
		app := start(t, d, customers(s), orders(s, park),
			products(s, park, gormproj.On(func(e PriceSet, _ *Product) { b.strikeIf(e.Price == 50) })))
		app.Deliver(PriceSet{"tea", 3}, PriceSet{"tea", 50}, LineAdded{"o1", "tea", 1}, PriceSet{"tea", 7000}, LineAdded{"o1", "tea", 1}, PriceSet{"tea", 1})
		wantAll[OrderRow](t, app)
		own := func() gormproj.DeadLetter {
			found := letters(t, app, "orders")
			return found[slices.IndexFunc(found, func(l gormproj.DeadLetter) bool { return l.Upstream == "" })]
		}
		testapp.Mentions(t, app.Retry(testapp.Context(t), "orders", own().ID), `"tea" is parked in "products"`)

		b.fixed.Store(true)
		testapp.Must(t, retryFirst(t, app, "products"))
		testapp.Must(t, app.Retry(testapp.Context(t), "orders", own().ID))
		wantAll(t, app, OrderRow{ID: "o1", Total: 7050})
		wantNoDrift(t, app, "orders")
	})
}
