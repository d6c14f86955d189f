package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// TenantMoved names its tenant for the sake of the key that is made by hand.
type TenantMoved struct {
	Tenant  string `json:"tenant"`
	Account string `json:"account" proj:"aggregateId"`
	Amount  int64  `json:"amount"`
}

// The same model, with the tag and without it.
type (
	Tagged struct {
		Tenant             string `gorm:"primaryKey" proj:"tenant"`
		ID                 string `gorm:"primaryKey"`
		Balance, Movements int64
	}
	Composite struct {
		Tenant             string `gorm:"primaryKey"`
		ID                 string `gorm:"primaryKey"`
		Balance, Movements int64
	}
)

func tagged() gormproj.Definition {
	return gormproj.Entity[Tagged]("taggeds", gormproj.On(func(e TenantMoved, m *Tagged) { m.Balance += e.Amount; m.Movements++ }))
}

func composite() gormproj.Definition {
	type key struct{ Tenant, ID string }
	return gormproj.Entity[Composite]("composites",
		gormproj.KeyFunc(func(e TenantMoved) key { return key{e.Tenant, e.Account} }),
		gormproj.On(func(e TenantMoved, m *Composite) { m.Balance += e.Amount; m.Movements++ }))
}

const accountsPerTenant, eventsPerTenant = 10, 200

func tenantName(n int) string { return fmt.Sprintf("tenant-%04d", n) }

// seedTenants writes the events of the tenants in a range, mixed.
func (d *database) seedTenants(first, count int) totals {
	const run = 10
	d.engine()
	random := rand.New(rand.NewPCG(1, 2))
	for range eventsPerTenant / run {
		check(d.Transaction(func(tx *gorm.DB) error {
			for _, n := range random.Perm(count) {
				tenant, moves := tenantName(first+n), make([]any, run)
				for i := range moves {
					moves[i] = TenantMoved{tenant, account(i % accountsPerTenant), 1}
				}
				check(gormproj.Append(tx.WithContext(gormproj.WithTenant(ctx, tenant)), moves...))
			}
			return nil
		}))
	}
	check(d.engine().Sync(ctx))
	return totals{int64(count * eventsPerTenant), int64(count * eventsPerTenant)}
}

func tenantCatchUp(d *database) {
	const tenants = 1000
	want := d.seedTenants(0, tenants)
	d.projectTenants()
	d.resetProjections(d.engine())
	t := medians(d.catchesUp(want, tagged()), d.catchesUp(want, composite()))
	d.compareRates("1,000 tenants, to a composite key by hand", tenants*eventsPerTenant, t[0], t[1])
}

// projectTenants catches up, and stops.
func (d *database) projectTenants() {
	check(d.running(tagged()).Stop(ctx))
	d.finishSetup()
}

// smallTenant times what one tenant does beside 1,000 others, and beside 10. Each round has a tenant of its own.
func smallTenant(crowded *database) {
	const samples = 9
	quiet := newDatabase(crowded.kind)
	defer quiet.remove()
	engines := map[*database]*gormproj.Engine{}
	for d, others := range map[*database]int{crowded: 1000, quiet: 10} {
		d.seedTenants(0, others+samples)
		d.projectTenants()
		engines[d] = d.engine(tagged())
	}
	compare := func(what string, call func(e *gormproj.Engine, tenant string)) {
		contender := func(d *database) func() time.Duration {
			round := 0
			return func() time.Duration {
				round++
				return timed(func() { call(engines[d], tenantName(round)) })
			}
		}
		t := mediansOf(samples, contender(crowded), contender(quiet))
		crowded.compareTimes(what+" beside 1,000 tenants, to beside 10", t[0], t[1])
	}
	compare("a query", func(e *gormproj.Engine, tenant string) {
		found := must(gormproj.NewRepository[Tagged](e).Find(gormproj.WithTenant(ctx, tenant), gormproj.Query{Where: gormproj.Field("Balance").Gt(0)}))
		expectCount("models", len(found), accountsPerTenant)
	})
	compare("Events", func(e *gormproj.Engine, tenant string) {
		expectCount("events", countEvents(e, tenant), eventsPerTenant)
	})
	compare("EraseTenant", func(e *gormproj.Engine, tenant string) { must(e.EraseTenant(ctx, tenant)) })
	expectCount("erased events", countEvents(engines[crowded], tenantName(1)), 0)
}

func countEvents(e *gormproj.Engine, tenant string) (count int) {
	for _, err := range e.Events(gormproj.WithTenant(ctx, tenant), gormproj.EventQuery{}) {
		check(err)
		count++
	}
	return count
}

func expectCount(what string, got, want int) {
	if got != want {
		log.Panicf("there are %d %s, want %d", got, what, want)
	}
}
