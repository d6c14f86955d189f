package rebuild_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	orderID    struct{ Shop, Order string }
	refundID   struct{ Shop, Order string }
	shelfID    struct{ Shop, Shelf string }
	customerID string
	supplierID string

	// about is an event of the aggregate with an id of type K.
	about[K any] struct {
		ID   K `proj:"aggregateId"`
		Note string
	}
	// shipped has an order's id as two fields, in another order.
	shipped struct {
		Order string `gorm:"primaryKey"`
		Shop  string `gorm:"primaryKey"`
		Note  string
	}
	// invoiced has its id in a method.
	invoiced struct{ Shop, Order, Note string }
)

func (e invoiced) AggregateID() *orderID { return &orderID{e.Shop, e.Order} }

func logOf(t *testing.T, d dbtest.Database, events ...any) *testapp.App {
	t.Helper()
	app := testapp.New(t, d.Open(t), gormproj.Config{Events: gormproj.InferEvents(nil, nil, events...)})
	app.Append(events...)
	return app
}

// wantRedacted checks which events Redact hands to its function.
func wantRedacted(t *testing.T, app *testapp.App, id any, want ...any) {
	t.Helper()
	var got []any
	n, err := app.Redact(testapp.Context(t), id, func(r *gormproj.Record) error {
		got = append(got, r.Event)
		return nil
	})
	testapp.Must(t, err)
	testapp.Equal(t, got, want)
	testapp.Equal(t, n, len(want))
}

func TestRedactMatchesACompositeIDByFieldNames(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		mine := []any{about[orderID]{ID: orderID{"s", `"o",`}}, shipped{Shop: "s", Order: `"o",`}, invoiced{Shop: "s", Order: `"o",`}}
		others := []any{about[orderID]{ID: orderID{`"o",`, "s"}}, shipped{Shop: `"o",`, Order: "s"}, about[shelfID]{ID: shelfID{"s", `"o",`}}}
		app := logOf(t, d, append(others, mine...)...)
		wantRedacted(t, app, struct{ Order, Shop string }{`"o",`, "s"}, mine...)
		wantRedacted(t, app, orderID{"s", `"o",`}, mine...)
		wantRedacted(t, app, &orderID{"s", `"o",`}, mine...)
		wantRedacted(t, app, orderID{"s", "unknown"})
	})
}

func TestRedactFindsEventsStoredBeforeTheIDsFieldsWereReordered(t *testing.T) {
	type before = about[struct{ Order, Shop string }]
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[before]("ordered")}})
		old.Append(before{ID: struct{ Order, Shop string }{"o", "s"}}, before{ID: struct{ Order, Shop string }{"s", "o"}})
		app := testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[about[orderID]]("ordered")}})
		wantRedacted(t, app, orderID{"s", "o"}, about[orderID]{ID: orderID{"s", "o"}})
	})
}

func TestRedactMatchesAnIDOfManyFields(t *testing.T) {
	type long struct{ A, B, C, D, E, F, G int }
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		mine := about[long]{ID: long{1, 2, 3, 4, 5, 6, 7}}
		app := logOf(t, d, mine, about[long]{ID: long{7, 6, 5, 4, 3, 2, 1}})
		wantRedacted(t, app, struct{ G, F, E, D, C, B, A int }{7, 6, 5, 4, 3, 2, 1}, mine)
	})
}

func TestRedactTellsAggregateTypesApart(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		customer, supplier, untyped := about[customerID]{ID: "7"}, about[supplierID]{ID: "7"}, about[string]{ID: "7"}
		order, refund := about[orderID]{ID: orderID{"s", "o"}}, about[refundID]{ID: refundID{"s", "o"}}
		app := logOf(t, d, customer, supplier, untyped, order, refund)
		wantRedacted(t, app, customerID("7"), customer, untyped)
		wantRedacted(t, app, supplierID("7"), supplier, untyped)
		wantRedacted(t, app, refundID{"s", "o"}, refund)

		type requestParameter string // no event has it, so it names no aggregate
		wantRedacted(t, app, requestParameter("7"), customer, supplier, untyped)
		wantRedacted(t, app, "7", customer, supplier, untyped)
	})
}

func TestRedactFindsAnEventByEachOfItsIDs(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		merged := about[[]customerID]{ID: []customerID{"a", "b"}}
		app := logOf(t, d, merged, about[[]customerID]{ID: []customerID{"c"}})
		wantRedacted(t, app, customerID("a"), merged)
		wantRedacted(t, app, customerID("b"), merged)
	})
}

func TestRedactRefusesAnIDThatNoEventCouldHave(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		order := about[orderID]{ID: orderID{"s", "o"}}
		app := logOf(t, d, order)
		for _, id := range []any{"o", struct{ Number, Store string }{"o", "s"}, struct{ Shop, Order, Line string }{"s", "o", "1"}} {
			_, err := app.Redact(testapp.Context(t), id, erase)
			testapp.Mentions(t, err, "no registered event", "orderID")
		}
		// These are not matched by name, but spell the id as it is stored.
		wantRedacted(t, app, struct{ Store, Number string }{"s", "o"}, order)
		wantRedacted(t, app, `["s","o"]`, order)
	})
}
