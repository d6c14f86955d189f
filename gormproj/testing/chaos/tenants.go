//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

// Metered is the Seq-th event of one of its tenant's meters.
type Metered struct {
	Meter       int `proj:"aggregateId"`
	Seq, Amount int64
}

// Visited is the traffic of a tenant that is being erased. No projection listens to it.
type Visited struct{}

// The read models that must each end equal to the tenants' rows.
type (
	// Meter is never rebuilt.
	Meter struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     int    `gorm:"primaryKey;autoIncrement:false"`
		Chain
	}
	RebuiltMeter Meter
)

// Usage has every tenant's meter of one number. It is shared, so each erasure must rebuild it.
type Usage struct {
	ID       int
	ByTenant map[string]Chain
}

func addUsage(e Metered, m *Usage, md gormproj.Metadata) {
	if m.ByTenant == nil {
		m.ByTenant = map[string]Chain{}
	}
	tenant, _ := md["tenant-id"].(string)
	chain := m.ByTenant[tenant]
	chain.add(e.Amount)
	m.ByTenant[tenant] = chain
}

// tenantedProjections keep a flaw in the model without reporting it, as a
// fold that an erasure overtakes may see some of a tenant's events. It must not commit.
func tenantedProjections(split gormproj.Option) []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[Meter]("meters", split,
			gormproj.On(func(e Metered, m *Meter) { m.apply("meters", Ticked{e.Meter, e.Seq, e.Amount}) })),
		gormproj.JSON[RebuiltMeter]("rebuilt-meters",
			gormproj.On(func(e Metered, m *RebuiltMeter) { m.apply("rebuilt-meters", Ticked{e.Meter, e.Seq, e.Amount}) })),
		gormproj.JSON[Usage]("usage", gormproj.Shared(), gormproj.Listen(addUsage)),
	}
}

// Tenant is the writers' own record of a tenant, committed with its events.
type Tenant struct {
	Name   string `gorm:"primaryKey"`
	State  tenantState
	Meters [4]Chain `gorm:"serializer:json"`
	// Events counts all that it has ever had, the erased ones too.
	Events int64
	// Visits counts those of them that an erasure may have deleted before they had a position.
	Visits int64
}

// tenantState goes round in the order of its constants, except that a kept tenant stays so.
type tenantState string

const (
	kept    tenantState = "kept"    // it has traffic, and is never erased
	active  tenantState = "active"  // it has traffic
	leaving tenantState = "leaving" // the writers leave it alone, and it is to be erased
	erased  tenantState = "erased"  // nothing of it may be left
)

// The first keptTenants of the tenants are never erased.
const tenants, keptTenants = 24, 4

func tenantName(i int) string { return fmt.Sprint("tenant-", i) }

func createTenants(db *gorm.DB) error {
	if err := db.AutoMigrate(&Tenant{}); err != nil {
		return err
	}
	all := make([]Tenant, tenants)
	for i := range all {
		all[i] = Tenant{Name: tenantName(i), State: active}
		if i < keptTenants {
			all[i].State = kept
		}
	}
	return db.Create(all).Error
}

// meter appends a few events for a tenant, unless its traffic has stopped.
func meter(tx *gorm.DB, random *rand.Rand, name string) error {
	var t Tenant
	err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&t, "name = ?", name).Error
	if err != nil || t.State != kept && t.State != active {
		return err
	}
	const mostEvents = 8
	var batch []any
	for range 1 + random.IntN(mostEvents) {
		id := random.IntN(len(t.Meters))
		t.Meters[id].add(random.Int64N(1_000_000))
		batch = append(batch, Metered{id, t.Meters[id].Seq, t.Meters[id].Amount})
	}
	if err := tx.Save(&t).Error; err != nil {
		return err
	}
	return appendFor(tx, name, batch...)
}

func appendFor(tx *gorm.DB, name string, batch ...any) error {
	if err := tx.Exec("UPDATE tenants SET events = events + ? WHERE name = ?", len(batch), name).Error; err != nil {
		return err
	}
	return gormproj.Append(tx.WithContext(gormproj.WithTenant(tx.Statement.Context, name)), batch...)
}

func (a *app) leavingTenants(ctx context.Context) (names []string, err error) {
	err = a.db.WithContext(ctx).Model(&Tenant{}).Where("state = ?", leaving).Order("name").Pluck("name", &names).Error
	return names, err
}
