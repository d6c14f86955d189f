package joins_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var (
	firstSeed = flag.Uint64("model.seed", 1, "the seed of the first history")
	duration  = flag.Duration("model.time", 0, "try further seeds for this long")
)

const quickSeeds, stepsPerHistory = 3, 16

var chain = []string{"countries", "suppliers", "prices", "parts", "totals", "audit"}

func TestRandomHistoriesAgreeWithSQL(t *testing.T) {
	t.Parallel()
	began := time.Now()
	for seed := *firstSeed; (seed < *firstSeed+quickSeeds || time.Since(began) < *duration) && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, d dbtest.Database) { newHistory(t, d, seed).run() })
		})
		if testing.Short() {
			break
		}
	}
}

type history struct {
	t        *testing.T
	database dbtest.Database
	random   *rand.Rand
	variant  variant
	app      *testapp.App
	oracle   oracle
	mended   atomic.Int64
}

func newHistory(t *testing.T, d dbtest.Database, seed uint64) *history {
	h := &history{t: t, database: d, random: rand.New(rand.NewPCG(seed, 0)), oracle: newOracle(t, d.Open(t))}
	h.variant = variant{BatchSize: pick(h, 0, 0, 1, 3), Flawed: seed%3 != 0, SkipSuppliers: seed%3 == 1}
	for i := range h.variant.Stores {
		h.variant.Stores[i] = pick(h, stores...)
	}
	if h.variant.Flawed { // an in-memory upstream's letters are its own process's, and a restart would apply them in order
		h.variant.Stores[1] = pick[store](h, "entity", "json")
	}
	t.Logf("%+v", h.variant)
	h.start()
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) start() {
	cfg := gormproj.Config{BatchSize: h.variant.BatchSize, Attempts: 1}
	h.app = testapp.Start(h.t, h.database.Open(h.t), cfg, h.variant.projections(&h.mended)...)
}

func (h *history) run() {
	ctx := testapp.Context(h.t)
	for range stepsPerHistory {
		name := pick(h, chain...)
		switch step := h.random.IntN(20); step {
		case 0:
			h.t.Log("restart")
			h.app.MustStop()
			h.appendEvents()
			h.start()
		case 1:
			h.t.Log("rebuild", name)
			testapp.Must(h.t, h.app.Rebuild(ctx, name))
		case 2:
			h.t.Log("mend while paused:", name)
			testapp.Must(h.t, h.app.Pause(ctx, "totals"))
			h.appendEvents()
			h.mend(chain[:4])
			testapp.Must(h.t, h.app.Resume(ctx, "totals"))
		case 3, 4:
			h.compare()
		case 5:
			h.t.Log("rebuild a supplier")
			testapp.Must(h.t, h.app.RebuildKey(ctx, "suppliers", h.key("s", 4)))
		default:
			h.appendEvents()
		}
	}
	h.compare()
	if !h.variant.SkipSuppliers {
		wantNoDrift(h.t, h.app, "parts", "totals")
	}
}

func (h *history) appendEvents() {
	events := make([]any, 1+h.random.IntN(12))
	for i := range events {
		events[i] = h.event()
		h.oracle.apply(events[i])
	}
	h.t.Logf("append %+v", events)
	h.app.Append(events...)
}

func (h *history) key(prefix string, among int) string {
	return fmt.Sprint(prefix, h.random.IntN(among))
}

func (h *history) flaw() Flaw {
	if h.random.IntN(12) == 0 && h.variant.Flawed {
		return Flaw(h.mended.Load() + 1)
	}
	return 0
}

func (h *history) event() any {
	name, archived := pick(h, "a", "bb", "ccc"), h.random.IntN(4) == 0
	switch h.random.IntN(14) {
	case 0:
		return CountrySaved{h.key("c", 3), name}
	case 1, 2, 3:
		return SupplierSaved{h.key("s", 4), name, h.key("c", 3), archived, h.flaw(), h.flaw()}
	case 4:
		return SupplierRemoved{h.key("s", 4)}
	case 5, 6:
		return Priced{h.key("x", 2), h.random.Int64N(100), archived, h.flaw()}
	case 7, 8, 9:
		return PartAssigned{h.key("p", 8), new(h.key("s", 4)), archived, h.flaw(), h.flaw()}
	case 10:
		return pick[any](h, PartAssigned{ID: h.key("p", 8)}, PartRemoved{h.key("p", 8)})
	}
	return PartsBought{slices.Compact([]string{h.key("p", 8), h.key("p", 8)}), h.key("x", 2), 1 + h.random.Int64N(5)}
}

// mend fixes every flaw so far, and retries the projections' own letters, upstreams first.
func (h *history) mend(projections []string) {
	ctx := testapp.Context(h.t)
	if len(projections) == len(chain) {
		h.app.MustSync()
	}
	h.mended.Add(1)
	for _, name := range projections {
		testapp.Until(h.t, name+" has caught up", func() bool { return h.app.StatusOf(name).Lag == 0 })
		for {
			found := letters(h.t, h.app, name)
			i := slices.IndexFunc(found, func(l gormproj.DeadLetter) bool { return l.Upstream == "" })
			if i < 0 {
				break
			}
			testapp.Must(h.t, h.app.Retry(ctx, name, found[i].ID))
		}
	}
}

func (h *history) compare() {
	h.t.Log("mend and compare")
	h.mend(chain)
	h.app.MustSync()
	for _, name := range chain {
		testapp.Equal(h.t, letters(h.t, h.app, name), nil)
	}
	if h.variant.SkipSuppliers {
		h.oracle.takeSuppliers(all[Supplier](h.t, h.app))
	}
	testapp.Equal(h.t, all[Part](h.t, h.app), h.oracle.parts(), cmpopts.IgnoreFields(Part{}, "TallyFlaw"))
	testapp.Equal(h.t, all[Total](h.t, h.app), h.oracle.totals())
	for _, audit := range all[Audit](h.t, h.app) {
		if audit.Mixed > 0 && !h.variant.Flawed {
			h.t.Fatalf("%d totals mixed two positions of the log", audit.Mixed)
		}
	}
}
