package joins_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	OfferMade struct {
		ID        string `proj:"aggregateId"`
		ProductID string
	}
	OfferTaken struct {
		ID string `proj:"aggregateId"`
	}
	Stocked struct {
		ID    string `proj:"aggregateId"`
		Shelf string
		Units int64
	}
	Unstocked struct {
		ID string `proj:"aggregateId"`
	}
)

type (
	Offer struct {
		ID, ProductID  string
		Price, Revenue int64
	}
	Stock struct {
		ID, Shelf string
		Units     int64
	}
	Shelf struct {
		ID    string
		Units int64
	}
)

func parking() gormproj.Option { return gormproj.OnError(gormproj.Park) }

// failsAtPrice makes the products fail at one price.
func (b *bug) failsAtPrice(price int64) gormproj.Option {
	return gormproj.On(func(e PriceSet, _ *Product) { b.strikeIf(e.Price == price) })
}

// failsAtUnits makes the stock fail at one amount.
func (b *bug) failsAtUnits(units int64) gormproj.Option {
	return gormproj.On(func(e Stocked, _ *Stock) { b.strikeIf(e.Units == units) })
}

func offers(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[Offer](s, "offers", append(opts,
		gormproj.On(func(e OfferMade, o *Offer) { o.ProductID = e.ProductID }),
		gormproj.On(func(_ OfferTaken, o *Offer) { o.Revenue += o.Price }),
		gormproj.Join[Product]("ProductID", func(p Product, o *Offer) { o.Price = p.Price }),
		gormproj.PublishState())...)
}

// purchases are orders whose lines name an offer.
func purchases(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[OrderRow](s, "purchases", append(opts,
		gormproj.Lookup[Offer]("ProductID", func(e LineAdded, offer Offer, o *OrderRow) { o.Total += e.Units * offer.Price }))...)
}

func stock(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[Stock](s, "stock", append(opts,
		gormproj.On(func(e Stocked, m *Stock) { *m = Stock(e) }),
		gormproj.On(func(Unstocked, *Stock) {}, gormproj.Delete()),
		gormproj.PublishState())...)
}

func shelves(s store, tally func(Stock, int64, *Shelf), opts ...gormproj.Option) gormproj.Projection {
	return define[Shelf](s, "shelves", append(opts, gormproj.Key[Stock]("Shelf"), gormproj.Group(tally))...)
}

func addUnits(m Stock, sign int64, shelf *Shelf) { shelf.Units += sign * m.Units }

// addUnitsBut returns a tally that fails at one amount.
func (b *bug) addUnitsBut(units int64) func(Stock, int64, *Shelf) {
	return func(m Stock, sign int64, shelf *Shelf) {
		b.strikeIf(m.Units == units)
		addUnits(m, sign, shelf)
	}
}

// priceSum totals the products' prices on one shelf.
func priceSum(s store) gormproj.Projection {
	return define[Shelf](s, "sum", gormproj.Key[Product](`"all"`),
		gormproj.Group(func(p Product, sign int64, shelf *Shelf) { shelf.Units += sign * p.Price }))
}

// startWithOneAttempt spares a test with many dead letters the waits between attempts.
func startWithOneAttempt(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, projections...)
}

// retryAll retries the letters of a chain, given upstreams first, and checks that none is left.
func retryAll(t *testing.T, app *testapp.App, projections ...string) {
	t.Helper()
	for _, name := range projections {
		_, err := app.RetryAll(testapp.Context(t), name, gormproj.DeadLetterQuery{}, nil)
		testapp.Must(t, err)
		app.MustSync()
	}
	wantNoLetters(t, app, projections...)
}

func wantNoLetters(t *testing.T, app *testapp.App, projections ...string) {
	t.Helper()
	for _, name := range projections {
		if left := letters(t, app, name); len(left) > 0 {
			t.Fatalf("%s has %d dead letters; the first is for key %q, with the error %q", name, len(left), left[0].Key, left[0].Error)
		}
	}
}

// redact puts the event in place of each one of its item.
func redact(ctx context.Context, app *testapp.App, event Stocked) error {
	_, err := app.Redact(ctx, event.ID, func(r *gormproj.Record) error {
		r.Event = event
		return nil
	})
	return err
}

// restate redacts an item, and rebuilds its stock.
func restate(ctx context.Context, app *testapp.App, event Stocked) error {
	if err := redact(ctx, app, event); err != nil {
		return err
	}
	return app.RebuildKey(ctx, "stock", event.ID)
}

// restateByHand is restate without a redaction, so that the downstreams have only the rebuilt key to go by.
func restateByHand(t *testing.T, app *testapp.App, event Stocked) {
	t.Helper()
	payload, err := json.Marshal(event)
	testapp.Must(t, err)
	testapp.Must(t, app.DB.Exec("UPDATE gormproj_events SET payload = ? WHERE aggregate = ? AND name LIKE '%Stocked'", string(payload), event.ID).Error)
	testapp.Must(t, app.RebuildKey(testapp.Context(t), "stock", event.ID))
}

func rebuild(t *testing.T, app *testapp.App, name string) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), name))
	app.MustSync()
}

func TestALookupFollowsARetryTwoProjectionsUpstream(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, products(s, parking(), b.failsAtPrice(9)), offers(s, parking()), purchases(s, parking()))
		app.Deliver(PriceSet{"tea", 3}, OfferMade{"deal", "tea"}, PriceSet{"tea", 9}, LineAdded{"o1", "deal", 1}, PriceSet{"tea", 70})
		b.fixed.Store(true)
		retryAll(t, app, "products", "offers", "purchases")
		wantAll(t, app, OrderRow{ID: "o1", Total: 9})
		wantNoDrift(t, app, "offers", "purchases")
	})
}

func TestARetryRestoresAModelThatWasDeletedForWantOfItsUpstream(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, products(s, parking(), b.failsAtPrice(9)),
			offers(s, parking(), gormproj.DeleteWhen(func(o Offer) bool { return o.Price == 0 })))
		app.Deliver(PriceSet{"tea", 9}, OfferMade{"deal", "tea"})
		b.fixed.Store(true)
		retryAll(t, app, "products", "offers")
		wantAll(t, app, Offer{"deal", "tea", 9, 0})
		wantNoDrift(t, app, "offers")
	})
}

func TestARetryCorrectsAListenerThatReadAFilledField(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, products(s, parking(), b.failsAtPrice(9)), offers(s, parking()))
		app.Deliver(PriceSet{"tea", 3}, OfferMade{"deal", "tea"}, PriceSet{"tea", 9}, OfferTaken{"deal"}, PriceSet{"tea", 70}, OfferTaken{"deal"})
		b.fixed.Store(true)
		retryAll(t, app, "products", "offers")
		wantAll(t, app, Offer{"deal", "tea", 70, 79})
		wantNoDrift(t, app, "offers")
	})
}

func wantDiscardRefused(t *testing.T, app *testapp.App, projection string) {
	t.Helper()
	id := letters(t, app, projection)[0].ID
	err := app.Discard(testapp.Context(t), projection, id)
	kept := slices.ContainsFunc(letters(t, app, projection), func(l gormproj.DeadLetter) bool { return l.ID == id })
	if err == nil || !kept {
		t.Errorf("the letter was discarded, with the error %v", err)
	}
}

func TestTheLetterOfATallyCannotBeDiscarded(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, stock(s), shelves(s, b.addUnitsBut(9), parking()))
		app.Deliver(Stocked{"rice", "top", 1000}, Stocked{"tea", "top", 9})
		wantDiscardRefused(t, app, "shelves")
		b.fixed.Store(true)
		app.Deliver(Unstocked{"tea"}, Stocked{"salt", "top", 5})
		retryAll(t, app, "shelves")
		wantAll(t, app, Shelf{"top", 1005})
		rebuild(t, app, "shelves")
		wantAll(t, app, Shelf{"top", 1005})
	})
}

func TestTheLetterOfAFillCannotBeDiscarded(t *testing.T) {
	for label, policy := range map[string]gormproj.Policy{"Park": gormproj.Park, "Skip": gormproj.Skip} {
		t.Run(label, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				var b bug
				app := start(t, d, products("entity"), offers("entity", gormproj.OnError(policy),
					gormproj.Join[Product]("ProductID", func(p Product, _ *Offer) { b.strikeIf(p.Price == 9) })))
				app.Deliver(PriceSet{"tea", 3}, OfferMade{"deal", "tea"}, PriceSet{"tea", 9})
				wantDiscardRefused(t, app, "offers")
				b.fixed.Store(true)
				retryAll(t, app, "offers")
				wantAll(t, app, Offer{"deal", "tea", 9, 0})
			})
		})
	}
}

func TestAParkedGroupTotalsItsMembersAfterOneIsRedacted(t *testing.T) {
	for label, c := range map[string]struct {
		restated Stocked
		want     []Shelf
	}{
		"the member that failed":       {Stocked{"tea", "top", 2}, []Shelf{{"top", 1002}}},
		"a member that was counted":    {Stocked{"rice", "top", 30}, []Shelf{{"top", 39}}},
		"a member that changes groups": {Stocked{"tea", "low", 2}, []Shelf{{"low", 2}, {"top", 1000}}},
	} {
		t.Run(label, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				var b bug
				app := start(t, d, stock(s), shelves(s, b.addUnitsBut(9), parking()))
				app.Deliver(Stocked{"rice", "top", 500}, Stocked{"tea", "top", 9}, Stocked{"rice", "top", 1000})
				testapp.Must(t, restate(testapp.Context(t), app, c.restated))
				b.fixed.Store(true)
				retryAll(t, app, "stock", "shelves")
				wantAll(t, app, c.want...)
				wantNoDrift(t, app, "shelves")
			})
		})
	}
}

// wantPriceEverywhere checks a join and a total against the upstream's only product: as they
// stand, and when each has been rebuilt alone.
func wantPriceEverywhere(t *testing.T, app *testapp.App, price int64) {
	t.Helper()
	check := func() {
		t.Helper()
		wantAll(t, app, Product{"tea", price})
		wantAll(t, app, Offer{"deal", "tea", price, 0})
		wantAll(t, app, Shelf{"all", price})
		wantNoDrift(t, app, "offers", "sum")
	}
	app.MustSync()
	check()
	rebuild(t, app, "offers")
	rebuild(t, app, "sum")
	check()
}

func TestJoinsAndTotalsAgreeWithAnUpstreamWhoseRowsAReplayWouldNotGive(t *testing.T) {
	t.Parallel()
	publish := func(t *testing.T, app *testapp.App, b *bug) {
		b.fixed.Store(true)
		app.Deliver(PriceSet{"tea", 4})
		testapp.Must(t, gormproj.Publish(app.DB, PriceSet{"tea", 9}))
		app.Deliver(OfferMade{"deal", "tea"})
	}
	causes := map[string]struct {
		grace   time.Duration
		history func(*testing.T, *testapp.App, *bug)
	}{
		"a skipped event was applied late": {0, func(t *testing.T, app *testapp.App, b *bug) {
			app.Deliver(OfferMade{"deal", "tea"}, PriceSet{"tea", 9}, PriceSet{"tea", 4})
			b.fixed.Store(true)
			retryAll(t, app, "products")
		}},
		"an event was published": {0, publish},
		"a published event was pruned": {20 * time.Millisecond, func(t *testing.T, app *testapp.App, b *bug) {
			publish(t, app, b)
			testapp.Until(t, "the published event is pruned", func() bool {
				var stored int64
				testapp.Must(t, app.DB.Table("gormproj_events").Count(&stored).Error)
				return stored == 2
			})
		}},
	}
	for cause, c := range causes {
		for downstreams, areNew := range map[string]bool{"running downstreams": false, "new downstreams": true} {
			t.Run(cause+", "+downstreams, func(t *testing.T) {
				eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
					var b bug
					projections := []gormproj.Projection{products("entity", gormproj.OnError(gormproj.Skip), b.failsAtPrice(9)), offers(s), priceSum(s)}
					cfg := gormproj.Config{Events: gormproj.InferEvents(nil, projections), PublishGrace: c.grace}
					if areNew {
						first := testapp.Start(t, d.Open(t), cfg, projections[0])
						c.history(t, first, &b)
						first.MustStop()
					}
					app := testapp.Start(t, d.Open(t), cfg, projections...)
					if !areNew {
						app.MustSync()
						c.history(t, app, &b)
					}
					wantPriceEverywhere(t, app, 9)

					// The total must take back the price that the upstream really had.
					app.Deliver(PriceSet{"tea", 70})
					wantAll(t, app, Shelf{"all", 70})
				})
			})
		}
	}
}

// Label is a join on the stock.
type Label struct {
	ID, ProductID string
	Units         int64
}

func labels(s store) gormproj.Projection {
	return define[Label](s, "labels",
		gormproj.On(func(e OfferMade, l *Label) { l.ProductID = e.ProductID }),
		gormproj.Join[Stock]("ProductID", func(m Stock, l *Label) { l.Units = m.Units }))
}

func spellUnits(m Stock) string { return fmt.Sprint(m.Units) }

func TestARepairFromAProcessWithOnlyTheUpstreamReachesEveryDownstream(t *testing.T) {
	t.Parallel()
	parked := []any{Stocked{"tea", "top", 3}, Stocked{"tea", "top", 9}, Stocked{"tea", "top", 70}}
	repairs := map[string]struct {
		history []any
		repair  func(t *testing.T, operator *testapp.App, b *bug) error
		trail   string
	}{
		"Retry": {parked, func(t *testing.T, operator *testapp.App, b *bug) error {
			b.fixed.Store(true)
			return retryFirst(t, operator, "stock")
		}, "3;9;70;"},
		"Discard": {parked, func(t *testing.T, operator *testapp.App, _ *bug) error {
			return operator.Discard(testapp.Context(t), "stock", letters(t, operator, "stock")[0].ID)
		}, "3;70;"},
		"Rebuild": {parked, func(t *testing.T, operator *testapp.App, b *bug) error {
			b.fixed.Store(true)
			return operator.Rebuild(testapp.Context(t), "stock")
		}, "3;9;70;"},
		"RebuildKey": {parked[:1], func(t *testing.T, operator *testapp.App, _ *bug) error {
			restateByHand(t, operator, Stocked{"tea", "top", 70})
			return nil
		}, "70;"},
		"Redact": {parked[:1], func(t *testing.T, operator *testapp.App, _ *bug) error {
			if err := redact(testapp.Context(t), operator, Stocked{"tea", "top", 70}); err != nil {
				testapp.Mentions(t, err, `"trail"`, "no process runs it")
			}
			return nil
		}, "70;"},
	}
	for call, c := range repairs {
		for process, startsLater := range map[string]bool{"running": false, "started later": true} {
			t.Run(call+", "+process, func(t *testing.T) {
				eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
					var b bug
					upstream := stock("entity", parking(), b.failsAtUnits(9))
					projections := []gormproj.Projection{upstream, labels(s), shelves(s, addUnits), trailOf(s, spellUnits)}
					app := start(t, d, projections...)
					app.Deliver(append([]any{Stocked{"rice", "top", 1000}, OfferMade{"deal", "tea"}}, c.history...)...)
					if startsLater {
						app.MustStop()
					}
					operator := testapp.New(t, d.Open(t), gormproj.Config{}, upstream)
					testapp.Must(t, c.repair(t, operator, &b))
					operator.MustStop()
					if startsLater {
						app = start(t, d, projections...)
					}

					app.MustSync()
					wantAll(t, app, Label{"deal", "tea", 70})
					wantAll(t, app, Shelf{"top", 1070})
					wantAll(t, app, Trail{"rice", "1000;"}, Trail{"tea", c.trail})
					wantNoLetters(t, app, "stock", "labels", "shelves", "trail")

					app.Deliver(Stocked{"tea", "top", 5})
					wantAll(t, app, Shelf{"top", 1005})
					wantNoDrift(t, app, "labels", "shelves", "trail")
				})
			})
		}
	}
}

// TenantStock is Stock with a tenant.
type TenantStock struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	Units  int64
}

// TenantTotal is one tenant's total.
type TenantTotal struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	Units  int64
}

func TestAnErasureFromAProcessWithOnlyTheUpstreamReachesADownstreamOrNamesIt(t *testing.T) {
	t.Parallel()
	for process, startsLater := range map[string]bool{"running": false, "started later": true} {
		t.Run(process, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				ctx := testapp.Context(t)
				upstream := gormproj.Entity[TenantStock]("stock", gormproj.PublishState(), gormproj.On(func(e Stocked, m *TenantStock) { m.Units = e.Units }))
				totals := define[TenantTotal](s, "totals", gormproj.Global(),
					gormproj.Group(func(m TenantStock, sign int64, total *TenantTotal) { total.Units += sign * m.Units }))
				app := start(t, d, upstream, totals)
				for tenant, units := range map[string]int64{"acme": 9, "globex": 1000} {
					testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(ctx, tenant)), Stocked{"tea", "top", units}))
				}
				app.MustSync()
				if startsLater {
					app.MustStop()
				}
				_, err := testapp.New(t, d.Open(t), gormproj.Config{}, upstream).EraseTenant(ctx, "acme")
				if s != "memory" && startsLater { // only its own code can find a tenant's stored models
					testapp.Mentions(t, err, `"totals"`, "no process runs it")
				} else {
					testapp.Must(t, err)
				}
				if startsLater {
					app = start(t, d, upstream, totals)
				}

				app.MustSync()
				left, err := gormproj.NewRepository[TenantTotal](app.Engine).Find(gormproj.AllTenants(ctx), gormproj.Query{})
				testapp.Must(t, err)
				testapp.Equal(t, left, []TenantTotal{{"globex", 1000}})
			})
		})
	}
}

// outside records the states that a listener has sent out of the process.
type outside struct {
	mu     sync.Mutex
	states []string
}

func (o *outside) send(m Stock) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.states = append(o.states, fmt.Sprint(m.ID, " ", m.Units))
}

func (o *outside) sent() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.states, ", ")
}

func TestSideEffectsGetEachStateOfARetryOnceAndInOrder(t *testing.T) {
	t.Parallel()
	for caller, hasOnlyTheUpstream := range map[string]bool{"the same process": false, "another process": true} {
		t.Run(caller, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				var b bug
				var effects, liveOnly outside
				upstream := stock("entity", parking(), b.failsAtUnits(9))
				app := start(t, d, upstream,
					gormproj.Effects("mail", gormproj.Listen(effects.send)),
					gormproj.Entity[Trail]("trail",
						gormproj.On(func(m Stock, trail *Trail) { trail.States += spellUnits(m) + ";" }),
						gormproj.Listen(liveOnly.send, gormproj.IgnoreOnRebuild())))
				app.MustSync()
				app.Deliver(Stocked{"tea", "top", 3}, Stocked{"tea", "top", 9}, Stocked{"rice", "top", 1}, Stocked{"tea", "top", 70})
				b.fixed.Store(true)
				operator := app
				if hasOnlyTheUpstream {
					operator = testapp.New(t, d.Open(t), gormproj.Config{}, upstream)
				}
				testapp.Must(t, retryFirst(t, operator, "stock"))
				app.Deliver(Stocked{"tea", "top", 5})

				const want = "tea 3, rice 1, tea 9, tea 70, tea 5"
				testapp.Equal(t, effects.sent(), want)
				testapp.Equal(t, liveOnly.sent(), want)
				wantAll(t, app, Trail{"rice", "1;"}, Trail{"tea", "3;9;70;5;"})

				// A rebuilt key changes the rows, but is no news to the outside.
				testapp.Must(t, restate(testapp.Context(t), operator, Stocked{"rice", "top", 2}))
				app.MustSync()
				wantAll(t, app, Trail{"rice", "2;"}, Trail{"tea", "3;9;70;5;"})
				testapp.Equal(t, effects.sent(), want)
				testapp.Equal(t, liveOnly.sent(), want)
			})
		})
	}
}

// repairStream asks for a repair whenever a replay passes the marker in the log, so that no pass is left in peace.
type repairStream struct {
	flowing atomic.Bool
	passes  atomic.Int64
	// Each request has a channel, which is closed when its repair has returned.
	requests chan chan struct{}
}

func (r *repairStream) listen(e Stocked, _ *Stock) {
	if e.ID != "marker" || !r.flowing.Load() || testapp.Sampling() {
		return
	}
	r.passes.Add(1)
	done := make(chan struct{})
	select {
	case r.requests <- done:
	default:
	}
	// The repair may be waiting for this very transaction. This wait also stands for the time that a long log takes.
	select {
	case <-done:
	case <-time.After(150 * time.Millisecond):
	}
}

func TestARebuildEndsUnderASteadyStreamOfRepairs(t *testing.T) {
	t.Parallel()
	// The filler keeps the marker far from the end of the log, which a rebuild folds with delivery held still.
	const mostPasses, filler, failing = 30, 1500, -1
	item := func(n int64) string { return fmt.Sprintf("item %02d", n) }
	repairs := map[string]func(ctx context.Context, app *testapp.App, n int64) error{
		"Retry": func(ctx context.Context, app *testapp.App, n int64) error {
			_, err := app.RetryAll(ctx, "stock", gormproj.DeadLetterQuery{Key: item(n)}, nil)
			return err
		},
		"RebuildKey": func(ctx context.Context, app *testapp.App, n int64) error {
			return app.RebuildKey(ctx, "stock", item(n))
		},
		"Redact": func(ctx context.Context, app *testapp.App, n int64) error {
			return redact(ctx, app, Stocked{item(n), "top", 20})
		},
	}
	for call, repair := range repairs {
		for _, rebuilt := range []string{"stock", "shelves"} {
			t.Run(call+" beside a rebuild of "+rebuilt, func(t *testing.T) {
				t.Parallel()
				dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
					stream := repairStream{requests: make(chan chan struct{}, 1)}
					var mended atomic.Int64
					app := startWithOneAttempt(t, d, shelves("entity", addUnits), stock("entity", parking(), gormproj.On(stream.listen),
						gormproj.On(func(e Stocked, _ *Stock) {
							if e.Units == failing && e.ID > item(mended.Load()) {
								panic("bug")
							}
						})))
					var history []any
					for n := range int64(mostPasses) {
						history = append(history, Stocked{item(n + 1), "top", failing})
					}
					history = append(history, Stocked{"marker", "low", 0})
					app.Deliver(append(history, slices.Repeat([]any{Stocked{"rice", "low", 1}}, filler)...)...)

					ctx := testapp.Context(t)
					ended := make(chan error, 1)
					stream.flowing.Store(true)
					go func() { ended <- app.Rebuild(ctx, rebuilt) }()
					for running := true; running; {
						select {
						case err := <-ended:
							testapp.Must(t, err)
							running = false
						case done := <-stream.requests:
							if stream.passes.Load() > mostPasses {
								stream.flowing.Store(false)
								t.Fatalf("the log has been replayed %d times, and the rebuild has not ended", mostPasses)
							}
							testapp.Must(t, repair(ctx, app, mended.Add(1)))
							close(done)
						}
					}
					stream.flowing.Store(false)
					if stream.passes.Load() > mostPasses {
						t.Fatalf("the log was replayed %d times", stream.passes.Load())
					}

					mended.Store(mostPasses)
					retryAll(t, app, "stock", "shelves")
					var top int64
					for _, m := range all[Stock](t, app) {
						if m.Shelf == "top" {
							top += m.Units
						}
					}
					wantAll(t, app, Shelf{"low", 1}, Shelf{"top", top})
					wantNoDrift(t, app, "stock", "shelves")
				})
			})
		}
	}
}

// UUIDOrder keeps its reference in a column that respells it.
type UUIDOrder struct {
	ID         string
	CustomerID string `gorm:"type:uuid"`
	Customer   string
}

func TestAJoinUsesItsReferenceAsTheColumnSpellsIt(t *testing.T) {
	t.Parallel()
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	app := start(t, dbtest.Postgres(t), customers("entity"), gormproj.Entity[UUIDOrder]("orders",
		gormproj.On(func(e OrderPlaced, o *UUIDOrder) { o.CustomerID = e.Customer }),
		gormproj.Join[Customer]("CustomerID", func(c Customer, o *UUIDOrder) { o.Customer = c.Name })))
	app.Deliver(CustomerSaved{ID: id, Name: "Ann"}, OrderPlaced{"o1", strings.ToUpper(id)})
	wantAll(t, app, UUIDOrder{"o1", id, "Ann"})
	app.Deliver(CustomerSaved{ID: id, Name: "Anne"})
	wantAll(t, app, UUIDOrder{"o1", id, "Anne"})
	wantNoDrift(t, app, "orders")
}

type (
	Weighed struct {
		ID    string `proj:"aggregateId"`
		Grams float64
	}
	Parcel struct {
		ID    string
		Grams float64
	}
	Cargo Parcel
)

func TestASumOfFloatsIsThatOfThePresentMembers(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d,
			define[Parcel](s, "parcels", gormproj.PublishState(), gormproj.On(func(e Weighed, p *Parcel) { p.Grams = e.Grams })),
			define[Cargo](s, "cargo", gormproj.Key[Parcel](`"all"`),
				gormproj.Group(func(p Parcel, sign int64, c *Cargo) { c.Grams += float64(sign) * p.Grams })))
		app.Deliver(Weighed{"a", 0.25}, Weighed{"b", 4e16})
		app.Deliver(Weighed{"b", 2})
		wantAll(t, app, Cargo{"all", 2.25})
		wantNoDrift(t, app, "cargo")
		rebuild(t, app, "cargo")
		wantAll(t, app, Cargo{"all", 2.25})
	})
}

func TestAMinimumOrMaximumIsThatOfThePresentMembers(t *testing.T) {
	t.Parallel()
	for label, c := range map[string]struct {
		tally func(Stock, int64, *Shelf)
		// want is the top shelf's after each step.
		want [4]int64
	}{
		"maximum": {func(m Stock, sign int64, shelf *Shelf) {
			if sign > 0 {
				shelf.Units = max(shelf.Units, m.Units)
			}
		}, [...]int64{900, 70, 70, 8}},
		"maximum that ignores the sign": {func(m Stock, _ int64, shelf *Shelf) {
			shelf.Units = max(shelf.Units, m.Units)
		}, [...]int64{900, 70, 70, 8}},
		"minimum": {func(m Stock, sign int64, shelf *Shelf) {
			if sign > 0 && (shelf.Units == 0 || m.Units < shelf.Units) {
				shelf.Units = m.Units
			}
		}, [...]int64{3, 3, 8, 8}},
	} {
		t.Run(label, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				app := start(t, d, stock(s), shelves(s, c.tally))
				for i, step := range [][]any{
					{Stocked{"tea", "top", 3}, Stocked{"rice", "top", 70}, Stocked{"salt", "top", 900}},
					{Stocked{"salt", "top", 8}},
					{Unstocked{"tea"}},
					{Stocked{"rice", "low", 70}},
				} {
					app.Deliver(step...)
					testapp.Want(app, "top", Shelf{"top", c.want[i]})
				}
				wantNoDrift(t, app, "shelves")
				rebuild(t, app, "shelves")
				wantAll(t, app, Shelf{"low", 70}, Shelf{"top", 8})
			})
		})
	}
}
