package tenants_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var (
	firstSeed = flag.Uint64("model.seed", 1, "the seed of the first history")
	duration  = flag.Duration("model.time", 0, "try further seeds for this long")
)

const quickSeeds, stepsPerHistory = 2, 16

func TestEachTenantHasTheRowsOfADatabaseOfItsOwn(t *testing.T) {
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
	process
	database  dbtest.Database
	random    *rand.Rand
	code      code
	batchSize int
	tenants   []string
	// own has each tenant's events since it was last erased, among all the shared ones.
	own map[string][]any
}

func newHistory(t *testing.T, d dbtest.Database, seed uint64) *history {
	h := &history{process: process{t: t, ctx: testapp.Context(t)}, database: d, random: rand.New(rand.NewPCG(seed, 0)), own: map[string][]any{}}
	h.batchSize, h.tenants = pick(h, 0, 0, 1, 3), []string{"a", pick(h, awkward[1:4]...), pick(h, awkward[4:]...)}
	for i := range h.code.stores {
		h.code.stores[i] = pick(h, stores...)
	}
	t.Log(h.code.stores, h.batchSize, h.tenants)
	h.start()
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) start() {
	cfg := config
	cfg.BatchSize = h.batchSize
	h.App = testapp.Start(h.t, h.database.Open(h.t), cfg, h.code.projections()...)
}

func (h *history) run() {
	for range stepsPerHistory {
		tenant, name := pick(h, h.tenants...), pick(h, chain...)
		switch h.random.IntN(12) {
		case 0:
			h.t.Log("restart")
			h.MustStop()
			h.appendEvents(tenant)
			h.start()
		case 1:
			h.t.Log("rebuild", name)
			testapp.Must(h.t, h.Rebuild(h.ctx, name))
		case 2:
			h.t.Log("rebuild a customer of", tenant)
			testapp.Must(h.t, h.RebuildKey(h.as(tenant), "customers", h.key("c")))
		case 3:
			h.erase(tenant)
		default:
			h.appendEvents(tenant)
		}
	}
	h.mend()
	h.compare()
}

func (h *history) key(prefix string) string { return fmt.Sprint(prefix, h.random.IntN(3)) }

func (h *history) appendEvents(tenant string) {
	rate := RateSet{h.key("x"), 1 + h.random.Int64N(9)}
	events := make([]any, 1+h.random.IntN(10))
	for i := range events {
		saved := CustomerSaved{h.key("c"), h.key("name"), h.key("r"), h.random.IntN(10) == 0}
		invoiced := Invoiced{h.key("i"), h.key("c"), h.key("x"), h.key("item"), h.random.Int64N(100)}
		events[i] = pick[any](h, saved, saved, saved, invoiced, invoiced, invoiced, CustomerRemoved{h.key("c")}, Voided{h.key("i")})
	}
	h.t.Logf("append %+v as %s, and then %+v", events, tenant, rate)
	h.appendAs(tenant, events...)
	h.Append(rate)
	h.own[tenant] = append(h.own[tenant], events...)
	for _, each := range h.tenants {
		h.own[each] = append(h.own[each], rate)
	}
}

func (h *history) erase(tenant string) {
	h.t.Log("erase", tenant)
	_, err := h.EraseTenant(h.ctx, tenant)
	testapp.Must(h.t, err)
	h.own[tenant] = slices.DeleteFunc(h.own[tenant], func(e any) bool { _, shared := e.(RateSet); return !shared })
	testapp.Must(h.t, h.Rebuild(h.ctx, "turnover"))
}

func (h *history) mend() {
	h.MustSync()
	h.code.mended.Store(true)
	for _, tenant := range h.tenants {
		for letters := h.letters(h.as(tenant), "customers"); len(letters) > 0; letters = h.letters(h.as(tenant), "customers") {
			testapp.Must(h.t, h.Retry(h.as(tenant), "customers", letters[0].ID))
		}
	}
	for _, name := range chain {
		testapp.Until(h.t, name+" has followed the retries", func() bool { return len(h.letters(h.ctx, name)) == 0 })
	}
	h.MustSync()
}

func (h *history) compare() {
	var turnover int64
	for _, tenant := range h.tenants {
		faultless := allIn("memory")
		faultless.mended.Store(true)
		alone := start(h.t, dbtest.SQLite(h.t), faultless.projections()...)
		alone.appendAs(tenant, h.own[tenant]...)
		alone.MustSync()
		testapp.Equal(h.t, h.rowsOf(tenant), alone.rowsOf(tenant), anyStore)
		for _, invoice := range alone.rowsOf(tenant).Invoices {
			turnover += invoice.Amount
		}
		alone.MustStop()
	}
	for _, total := range all[Turnover](h.ctx, h.process) {
		turnover -= total.Amount
	}
	testapp.Equal(h.t, turnover, 0)
	for _, name := range chain {
		v, err := h.Verify(gormproj.AllTenants(h.ctx), name)
		testapp.Must(h.t, err)
		testapp.Equal(h.t, v.Differences, nil)
	}
}
