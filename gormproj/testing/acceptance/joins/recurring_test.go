package joins_test

import (
	"fmt"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// A replay meets no published event, but only the model that it left.
func TestATallyThatFailsOnWhatAPublishedEventDidMeetsThePolicyInARebuild(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		b.fixed.Store(true)
		app := start(t, d, stock("entity"), shelves(s, b.addUnitsBut(9), parking()))
		app.Deliver(Stocked{"tea", "top", 3}, Stocked{"rice", "top", 1000})
		testapp.Must(t, gormproj.Publish(app.DB, Stocked{"tea", "top", 9}))
		app.Deliver(Stocked{"salt", "low", 1})

		b.fixed.Store(false)
		testapp.Must(t, app.Rebuild(testapp.Context(t), "shelves"))
		testapp.Equal(t, len(letters(t, app, "shelves")), 1)
		b.fixed.Store(true)
		retryAll(t, app, "shelves")
		wantAll(t, app, Shelf{"low", 1}, Shelf{"top", 1009})
	})
}

func TestALetterThatARebuildBroughtBackCorrectsTheDownstreamsOnceTheCodeIsFixed(t *testing.T) {
	type Weight struct {
		ID    string
		Kilos float64
	}
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := startWithOneAttempt(t, d, stock("entity"),
			define[Weight]("entity", "weights", parking(), gormproj.PublishState(), gormproj.Key[Stock]("Shelf"),
				gormproj.Group(func(m Stock, sign int64, w *Weight) {
					b.strikeIf(m.Units == 9)
					w.Kilos += float64(sign * m.Units)
				})),
			define[OrderRow](s, "purchases", parking(), gormproj.On(func(e LineAdded, o *OrderRow) { o.CustomerID = e.ProductID }),
				gormproj.Join[Weight]("CustomerID", func(w Weight, o *OrderRow) { o.Customer = fmt.Sprint(w.Kilos) }),
				gormproj.On(func(_ OrderPlaced, o *OrderRow) { o.Region = o.Customer })))
		app.Deliver(Stocked{"tea", "top", 3}, LineAdded{ID: "o", ProductID: "top"}, Stocked{"tea", "top", 9}, Stocked{"tea", "top", 70}, OrderPlaced{ID: "o"})

		testapp.Must(t, retryFirst(t, app, "weights")) // the total of the present members can be made, but no replay
		app.MustSync()
		testapp.Equal(t, len(letters(t, app, "weights")), 1)
		b.fixed.Store(true)
		retryAll(t, app, "weights", "purchases")
		wantAll(t, app, OrderRow{ID: "o", CustomerID: "top", Customer: "70", Region: "70"})
	})
}
