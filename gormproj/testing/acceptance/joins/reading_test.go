package joins_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func latestOf[M any](t *testing.T, app *testapp.App, key string) (M, error) {
	return gormproj.NewRepository[M](app.Engine).Latest(testapp.Context(t), key)
}

func wantLatest[M any](t *testing.T, app *testapp.App, key string, want M) {
	t.Helper()
	got, err := latestOf[M](t, app, key)
	testapp.Must(t, err)
	testapp.Equal(t, got, want)
}

func wantNotFound(t *testing.T, model any, err error) {
	t.Helper()
	if !errors.Is(err, gormproj.ErrNotFound) {
		t.Fatalf("got %+v, %v; want ErrNotFound", model, err)
	}
}

// turn is an entry of a model's history: the id of its event, and the model unless that deleted it.
type turn[M any] struct {
	Event   string
	Model   M
	Deleted bool
}

// historyOf leaves out the events that reached the model without changing it.
func historyOf[M comparable](t *testing.T, app *testapp.App, key string) (turns []turn[M]) {
	t.Helper()
	for change, err := range gormproj.NewRepository[M](app.Engine).History(testapp.Context(t), key) {
		testapp.Must(t, err)
		next := turn[M]{Event: change.ID, Deleted: change.Deleted}
		if !change.Deleted {
			next.Model = change.Model
		}
		if len(turns) == 0 || turns[len(turns)-1].Model != next.Model {
			turns = append(turns, next)
		}
	}
	return turns
}

func day(n int) time.Time { return time.Date(2024, 1, n, 12, 0, 0, 0, time.UTC) }

// shopDiary has one event a day, whose id is its day.
var shopDiary = []any{
	1:  CustomerSaved{"ann", "Ann", "north", ""},
	2:  CustomerSaved{"bob", "Bob", "south", ""},
	3:  PriceSet{"tea", 3},
	4:  OrderPlaced{"o1", "ann"},
	5:  LineAdded{"o1", "tea", 2},
	6:  PriceSet{"tea", 50},
	7:  CustomerSaved{"bob", "Rob", "south", ""},
	8:  CustomerSaved{"ann", "Anne", "south", ""},
	9:  OrderPlaced{"o2", "bob"},
	10: OrderPlaced{"o1", "bob"},
	11: CustomerSaved{"ann", "Annie", "west", ""},
	12: LineAdded{"o1", "tea", 1},
	13: OrderCancelled{"o2"},
}

func importDays(t *testing.T, app *testapp.App, first, last int) {
	t.Helper()
	var records []gormproj.Record
	for n := first; n <= last; n++ {
		records = append(records, gormproj.Record{ID: fmt.Sprint(n), Time: day(n), Event: shopDiary[n]})
	}
	testapp.Must(t, gormproj.Import(app.DB, records...))
}

// eachLag runs a test on a shop whose log is shopDiary, and whose rows have all of it, a part or none.
func eachLag(t *testing.T, test func(*testing.T, *testapp.App)) {
	t.Parallel()
	last := len(shopDiary) - 1
	for label, prepare := range map[string]func(*testing.T, dbtest.Database, store) *testapp.App{
		"caught up": func(t *testing.T, d dbtest.Database, s store) *testapp.App {
			app := start(t, d, shop(s)...)
			importDays(t, app, 1, last)
			app.MustSync()
			return app
		},
		"with only the upstreams running": func(t *testing.T, d dbtest.Database, s store) *testapp.App {
			first := start(t, d, shop(s)...)
			importDays(t, first, 1, 4)
			first.MustSync()
			first.MustStop()
			app := testapp.New(t, d.Open(t), gormproj.Config{}, shop(s)...)
			importDays(t, app, 5, last)
			start(t, d, customers(s), products(s)).MustSync("customers", "products")
			return app
		},
		"stopped on the way": func(t *testing.T, d dbtest.Database, s store) *testapp.App {
			first := start(t, d, shop(s)...)
			importDays(t, first, 1, 6)
			first.MustSync()
			first.MustStop()
			app := testapp.New(t, d.Open(t), gormproj.Config{}, shop(s)...)
			importDays(t, app, 7, last)
			return app
		},
		"never started": func(t *testing.T, d dbtest.Database, s store) *testapp.App {
			app := testapp.New(t, d.Open(t), gormproj.Config{}, shop(s)...)
			importDays(t, app, 1, last)
			return app
		},
	} {
		t.Run(label, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) { test(t, prepare(t, d, s)) })
		})
	}
}

func TestLatestGivesJoinedModelsAndGroupsWithTheirPendingEvents(t *testing.T) {
	eachLag(t, func(t *testing.T, app *testapp.App) {
		wantLatest(t, app, "o1", OrderRow{"o1", "bob", "Rob", "south", 56})
		wantLatest(t, app, "south", Sales{"south", 1, 56})
		cancelled, err := latestOf[OrderRow](t, app, "o2")
		wantNotFound(t, cancelled, err)
		emptied, err := latestOf[Sales](t, app, "north")
		wantNotFound(t, emptied, err)

		app.Append(CustomerSaved{"bob", "Robert", "north", ""})
		wantLatest(t, app, "o1", OrderRow{"o1", "bob", "Robert", "north", 56})
		wantLatest(t, app, "north", Sales{"north", 1, 56})
	})
}

func TestTheHistoryOfAJoinedModelOrAGroupHasItsUpstreamsEvents(t *testing.T) {
	eachLag(t, func(t *testing.T, app *testapp.App) {
		testapp.Equal(t, historyOf[OrderRow](t, app, "o1"), []turn[OrderRow]{
			{Event: "4", Model: OrderRow{"o1", "ann", "Ann", "north", 0}},
			{Event: "5", Model: OrderRow{"o1", "ann", "Ann", "north", 6}},
			{Event: "8", Model: OrderRow{"o1", "ann", "Anne", "south", 6}},
			{Event: "10", Model: OrderRow{"o1", "bob", "Rob", "south", 6}},
			{Event: "12", Model: OrderRow{"o1", "bob", "Rob", "south", 56}},
		})
		testapp.Equal(t, historyOf[Sales](t, app, "north"), []turn[Sales]{
			{Event: "4", Model: Sales{"north", 1, 0}},
			{Event: "5", Model: Sales{"north", 1, 6}},
			{Event: "8", Deleted: true},
		})
		testapp.Equal(t, historyOf[Sales](t, app, "south"), []turn[Sales]{
			{Event: "8", Model: Sales{"south", 1, 6}},
			{Event: "9", Model: Sales{"south", 2, 6}},
			{Event: "12", Model: Sales{"south", 2, 56}},
			{Event: "13", Model: Sales{"south", 1, 56}},
		})
	})
}

func TestAtGivesAJoinedModelOrAGroupAsItWas(t *testing.T) {
	eachLag(t, func(t *testing.T, app *testapp.App) {
		ctx := testapp.Context(t)
		rows, regions := gormproj.NewRepository[OrderRow](app.Engine), gormproj.NewRepository[Sales](app.Engine)
		for n, want := range map[int]OrderRow{7: {"o1", "ann", "Ann", "north", 6}, 8: {"o1", "ann", "Anne", "south", 6}, 11: {"o1", "bob", "Rob", "south", 6}} {
			got, err := rows.At(ctx, "o1", day(n))
			testapp.Must(t, err)
			testapp.Equal(t, got, want)
		}
		for n, want := range map[int]Sales{7: {"north", 1, 6}, 9: {"south", 2, 6}} {
			got, err := regions.At(ctx, want.ID, day(n))
			testapp.Must(t, err)
			testapp.Equal(t, got, want)
		}
		unplaced, err := rows.At(ctx, "o1", day(3))
		wantNotFound(t, unplaced, err)
		emptied, err := regions.At(ctx, "north", day(8))
		wantNotFound(t, emptied, err)
	})
}

func TestADownstreamThatListensHasALatestModelAndAHistory(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.New(t, d.Open(t), gormproj.Config{}, shop(s, trailOf(s, func(o OrderRow) string { return o.Customer }))...)
		importDays(t, app, 1, 8)
		wantLatest(t, app, "o1", Trail{"o1", "Ann;Ann;Anne;"})
		testapp.Equal(t, historyOf[Trail](t, app, "o1"), []turn[Trail]{
			{Event: "4", Model: Trail{"o1", "Ann;"}},
			{Event: "5", Model: Trail{"o1", "Ann;Ann;"}},
			{Event: "8", Model: Trail{"o1", "Ann;Ann;Anne;"}},
		})
	})
}

func TestLatestIsNeverStaleBelowAParkedUpstream(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, products(s, parking(), b.failsAtPrice(9)), offers(s))
		app.Deliver(PriceSet{"tea", 3}, PriceSet{"rice", 1}, OfferMade{"deal", "tea"}, OfferMade{"other", "rice"}, PriceSet{"tea", 9})
		wantLatest(t, app, "other", Offer{"other", "rice", 1, 0})
		if got, err := latestOf[Offer](t, app, "deal"); err == nil {
			t.Fatalf("got %+v, though its product is parked", got)
		}
		b.fixed.Store(true)
		retryAll(t, app, "products", "offers")
		wantLatest(t, app, "deal", Offer{"deal", "tea", 9, 0})
	})
}

func TestLockableInADownstreamIsAStartupError(t *testing.T) {
	t.Parallel()
	for label, opts := range map[string][]gormproj.Option{
		"Join":     {gormproj.Join[Product]("ProductID", func(Product, *Offer) {})},
		"Lookup":   {gormproj.Lookup[Product]("ProductID", func(LineAdded, Product, *Offer) {})},
		"Group":    {gormproj.Key[Product]("ID"), gormproj.Group(func(Product, int64, *Offer) {})},
		"listener": {gormproj.On(func(Product, *Offer) {})},
	} {
		t.Run(label, func(t *testing.T) {
			projections := []gormproj.Projection{
				products("entity"),
				gormproj.Entity[Offer]("offers", append(opts, gormproj.Lockable(), gormproj.On(func(OfferMade, *Offer) {}))...),
			}
			engine, err := gormproj.New(dbtest.SQLite(t).Open(t), gormproj.Config{Events: gormproj.InferEvents(nil, projections)})
			testapp.Must(t, err)
			testapp.Mentions(t, engine.Register(projections...), `projection "offers"`, "Lockable")
		})
	}
}
