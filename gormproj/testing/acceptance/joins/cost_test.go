package joins_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// meter counts the calls of listeners, fills and tallies.
type meter struct{ calls atomic.Int64 }

func (m *meter) count() {
	if !testapp.Sampling() {
		m.calls.Add(1)
	}
}

// during returns the calls that work causes, up to the end of the Sync that follows it.
func (m *meter) during(app *testapp.App, work func()) int64 {
	app.MustSync()
	before := m.calls.Load()
	work()
	app.MustSync()
	return m.calls.Load() - before
}

// countsEvent returns a listener that only counts.
func countsEvent[E, M any](m *meter) gormproj.Option { return gormproj.On(func(E, *M) { m.count() }) }

func (m *meter) addUnits(member Stock, sign int64, shelf *Shelf) {
	m.count()
	addUnits(member, sign, shelf)
}

// meteredShop is the shop with every listener, fill and tally counted.
func meteredShop(s store, m *meter) []gormproj.Projection {
	return []gormproj.Projection{
		customers(s, countsEvent[CustomerSaved, Customer](m)),
		products(s, countsEvent[PriceSet, Product](m)),
		orders(s, countsEvent[OrderPlaced, OrderRow](m), gormproj.Join[Customer]("CustomerID", func(Customer, *OrderRow) { m.count() })),
		define[Sales](s, "sales", gormproj.Key[OrderRow]("Region"), gormproj.Group(func(_ OrderRow, sign int64, total *Sales) {
			m.count()
			total.Orders += sign
		})),
	}
}

// crowd returns the events of n customers who each have an order, all in the region "crowd".
func crowd(n int) (events []any) {
	for i := range n {
		id := fmt.Sprint("c", i)
		events = append(events, CustomerSaved{id, id, "crowd", ""}, OrderPlaced{"order of " + id, id})
	}
	return events
}

// eachSize measures a cost at two sizes, each in a database of its own, and has check compare them.
func eachSize(t *testing.T, check func(t *testing.T, small, large int64), cost func(t *testing.T, d dbtest.Database, size int) int64) {
	t.Parallel()
	size := 12
	if testing.Short() {
		size = 6
	}
	small, large := cost(t, dbtest.SQLite(t), size), cost(t, dbtest.SQLite(t), growth*size) // the calls are the same on any database
	t.Logf("%d calls at size %d, and %d at size %d", small, size, large, growth*size)
	check(t, small, large)
}

// growth is how many times larger the second size is than the first.
const growth = 5

// linear allows for a logarithm, and is well short of a square.
func linear(t *testing.T, small, large int64) {
	t.Helper()
	if large > 2*growth*small {
		t.Errorf("%d times the size takes %.1f times the calls", growth, float64(large)/float64(small))
	}
}

// constant allows for a transaction that is run again.
func constant(t *testing.T, small, large int64) {
	t.Helper()
	if large > 2*small {
		t.Errorf("the calls grow with models that have no part in it, from %d to %d", small, large)
	}
}

func TestAFillThatFailsForEveryReferrerCostsByTheirNumber(t *testing.T) {
	eachSize(t, linear, func(t *testing.T, d dbtest.Database, size int) int64 {
		var b bug
		var m meter
		app := startWithOneAttempt(t, d, products("entity"), offers("entity", parking(),
			gormproj.Join[Product]("ProductID", func(p Product, _ *Offer) {
				m.count()
				b.strikeIf(p.Price == 9)
			})))
		history := []any{PriceSet{"tea", 3}}
		for i := range size {
			history = append(history, OfferMade{fmt.Sprint(i), "tea"})
		}
		app.Deliver(history...)
		calls := m.during(app, func() {
			app.Deliver(PriceSet{"tea", 9})
			if parked := len(letters(t, app, "offers")); parked < size {
				t.Fatalf("%d referrers have %d dead letters", size, parked)
			}
			b.fixed.Store(true)
			retryAll(t, app, "offers")
		})
		for _, offer := range all[Offer](t, app) {
			testapp.Equal(t, offer.Price, 9)
		}
		return calls
	})
}

func TestRebuildKeyAboveParkedLettersCostsByTheirNumber(t *testing.T) {
	eachSize(t, linear, func(t *testing.T, d dbtest.Database, size int) int64 {
		var b bug
		var m meter
		app := startWithOneAttempt(t, d, stock("entity", countsEvent[Stocked, Stock](&m)),
			gormproj.Entity[Shelf]("sums", parking(), gormproj.On(func(state Stock, sum *Shelf) {
				m.count()
				b.strikeIf(true)
				sum.Units += state.Units
			})))
		app.Append(slices.Repeat([]any{Stocked{"tea", "top", 1}}, size)...)
		calls := m.during(app, func() { testapp.Must(t, restate(testapp.Context(t), app, Stocked{"tea", "top", 2})) })
		b.fixed.Store(true)
		retryAll(t, app, "sums")
		wantAll(t, app, Shelf{"tea", int64(2 * size)})
		return calls
	})
}

func TestRetryAllAboveALookupCostsByTheLetters(t *testing.T) {
	eachSize(t, linear, func(t *testing.T, d dbtest.Database, size int) int64 {
		var b bug
		var m meter
		app := startWithOneAttempt(t, d, products("entity", parking(), countsEvent[PriceSet, Product](&m), b.failsAtPrice(9)),
			gormproj.Entity[OrderRow]("orders", parking(), gormproj.Lookup[Product]("ProductID", func(e LineAdded, p Product, o *OrderRow) {
				m.count()
				o.Total += e.Units * p.Price
			})))
		var history []any
		for i := range size {
			id := fmt.Sprint(i)
			history = append(history, PriceSet{id, 3}, PriceSet{id, 9}, LineAdded{id, id, 1})
		}
		app.Deliver(history...)
		b.fixed.Store(true)
		calls := m.during(app, func() { retryAll(t, app, "products", "orders") })
		rows := all[OrderRow](t, app)
		testapp.Equal(t, len(rows), size)
		for _, row := range rows {
			testapp.Equal(t, row.Total, 9)
		}
		return calls
	})
}

func TestRebuildKeyOfAJoinedModelLeavesTheOthersAlone(t *testing.T) {
	eachSize(t, constant, func(t *testing.T, d dbtest.Database, size int) int64 {
		var m meter
		app, ctx := start(t, d, meteredShop("entity", &m)...), testapp.Context(t)
		app.Deliver(append(crowd(size), CustomerSaved{"ann", "Ann", "north", ""}, CustomerSaved{"bob", "Bob", "south", ""}, OrderPlaced{"o1", "ann"})...)
		_, err := app.Redact(ctx, "o1", func(r *gormproj.Record) error {
			r.Event = OrderPlaced{"o1", "bob"}
			return nil
		})
		testapp.Must(t, err)
		calls := m.during(app, func() { testapp.Must(t, app.RebuildKey(ctx, "orders", "o1")) })
		testapp.Want(app, "o1", OrderRow{"o1", "bob", "Bob", "south", 0})
		wantAll(t, app, Sales{"crowd", int64(size), 0}, Sales{"south", 1, 0})

		// The model now follows the customer that it refers to, and no longer the other.
		app.Deliver(CustomerSaved{"bob", "Bob", "west", ""}, CustomerSaved{"ann", "Ann", "east", ""})
		wantAll(t, app, Sales{"crowd", int64(size), 0}, Sales{"west", 1, 0})
		return calls
	})
}

func TestARepairOfOneMemberLeavesOtherGroupsAlone(t *testing.T) {
	t.Parallel()
	for call, repair := range map[string]func(*testing.T, *testapp.App, *bug) error{
		"Retry": func(t *testing.T, app *testapp.App, b *bug) error {
			b.fixed.Store(true)
			return retryFirst(t, app, "stock")
		},
		"Discard": func(t *testing.T, app *testapp.App, _ *bug) error {
			return app.Discard(testapp.Context(t), "stock", letters(t, app, "stock")[0].ID)
		},
		"RebuildKey": func(t *testing.T, app *testapp.App, _ *bug) error {
			return restate(testapp.Context(t), app, Stocked{"tea", "top", 70})
		},
	} {
		t.Run(call, func(t *testing.T) {
			eachSize(t, constant, func(t *testing.T, d dbtest.Database, size int) int64 {
				var b bug
				var m meter
				app := start(t, d, stock("entity", parking(), countsEvent[Stocked, Stock](&m), b.failsAtUnits(9)), shelves("entity", m.addUnits))
				history := []any{Stocked{"tea", "top", 3}, Stocked{"tea", "top", 9}, Stocked{"tea", "top", 70}}
				for i := range size {
					history = append(history, Stocked{fmt.Sprint(i), "low", 1})
				}
				app.Deliver(history...)
				calls := m.during(app, func() { testapp.Must(t, repair(t, app, &b)) })
				wantAll(t, app, Shelf{"low", int64(size)}, Shelf{"top", 70})
				return calls
			})
		})
	}
}

func TestManyRetriesRebuildADownstreamThatNeedsHistoryOnlyAFewTimes(t *testing.T) {
	eachSize(t, linear, func(t *testing.T, d dbtest.Database, size int) int64 {
		var b bug
		var m meter
		chain := []gormproj.Projection{products("entity", parking(), b.failsAtPrice(9)), offers("entity", parking(), countsEvent[OfferTaken, Offer](&m))}
		app := startWithOneAttempt(t, d, chain...)
		var history []any
		for i := range size {
			id := fmt.Sprint(i)
			history = append(history, PriceSet{id, 3}, OfferMade{id, id}, PriceSet{id, 9}, OfferTaken{id})
		}
		app.Deliver(history...)
		b.fixed.Store(true)
		app.MustStop() // a running engine would rebuild as often as it had time to
		before := m.calls.Load()
		_, err := testapp.New(t, d.Open(t), gormproj.Config{}, chain...).RetryAll(testapp.Context(t), "products", gormproj.DeadLetterQuery{}, nil)
		testapp.Must(t, err)
		calls := m.calls.Load() - before
		for _, offer := range all[Offer](t, app) {
			testapp.Equal(t, offer.Revenue, 9)
		}
		return calls
	})
}

func TestReadingAJoinedModelCostsByItsOwnEventsAndThoseOfWhatItReferredTo(t *testing.T) {
	t.Parallel()
	want := OrderRow{"o1", "bob", "Rob", "south", 0}
	for call, read := range map[string]func(*testing.T, *testapp.App){
		"Latest": func(t *testing.T, app *testapp.App) { wantLatest(t, app, "o1", want) },
		"History": func(t *testing.T, app *testapp.App) {
			turns := historyOf[OrderRow](t, app, "o1")
			testapp.Equal(t, len(turns), 3)
			testapp.Equal(t, turns[2].Model, want)
		},
	} {
		t.Run(call, func(t *testing.T) {
			eachSize(t, constant, func(t *testing.T, d dbtest.Database, size int) int64 {
				var m meter
				app := start(t, d, meteredShop("entity", &m)...)
				app.Append(CustomerSaved{"ann", "Ann", "north", ""}, CustomerSaved{"bob", "Bob", "south", ""}, OrderPlaced{"o1", "ann"})
				app.Append(crowd(size)...)
				for i := range size { // the same customer's other orders have no part in it either
					app.Append(OrderPlaced{fmt.Sprint("other ", i), "bob"})
				}
				app.Deliver(OrderPlaced{"o1", "bob"}, CustomerSaved{"bob", "Rob", "south", ""})
				return m.during(app, func() { read(t, app) })
			})
		})
	}
}

func TestACatchUpsJournalIsMergedOnceTheLaneIsIdle(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const size = 700
		app := testapp.New(t, d.Open(t), gormproj.Config{}, shop("entity")...)
		app.Append(crowd(size)...)
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.MustSync()
		testapp.Until(t, "no journal is left", func() bool {
			var rows int64
			testapp.Must(t, app.DB.Table("gormproj_copies").Where("key LIKE 'journal %'").Count(&rows).Error)
			return rows == 0
		})
		app.Deliver(CustomerSaved{"c7", "Moved", "elsewhere", ""})
		testapp.Want(app, "crowd", Sales{"crowd", size - 1, 0})
		testapp.Want(app, "elsewhere", Sales{"elsewhere", 1, 0})
	})
}
