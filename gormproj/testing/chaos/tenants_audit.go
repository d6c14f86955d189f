//go:build linux

package main

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj"
)

var meterLoaders = map[string]func(context.Context, *app) ([]Meter, error){
	"meters": loadMeters[Meter], "rebuilt-meters": loadMeters[RebuiltMeter],
}

func loadMeters[M Meter | RebuiltMeter](ctx context.Context, a *app) (meters []Meter, err error) {
	models, err := gormproj.NewRepository[M](a.Engine).Find(ctx, gormproj.Query{})
	for _, m := range models {
		meters = append(meters, Meter(m))
	}
	return meters, err
}

// inspectMeters finds a flaw before an erasure removes it.
func (h *harness) inspectMeters(ctx context.Context) error {
	meters, err := loadMeters[Meter](gormproj.AllTenants(ctx), h.observer)
	for _, m := range meters {
		if m.Flaw != "" {
			return fmt.Errorf("%w: %s: %s", errBroken, m.Tenant, m.Flaw)
		}
	}
	return err
}

// compareTenants checks the tenants' models against the writers' rows.
func (h *harness) compareTenants(ctx context.Context) error {
	var all []Tenant
	if err := h.observer.db.WithContext(ctx).Find(&all).Error; err != nil {
		return err
	}
	for _, t := range all {
		compare := func() error { return h.observer.compareMeters(ctx, t) }
		if t.State == erased {
			compare = func() error { return h.observer.checkErased(ctx, t.Name) }
		}
		if err := compare(); err != nil {
			return err
		}
	}
	return h.comparePositions(ctx)
}

// comparePositions checks that each event, erased or not, had a position of its own. Only a visit may have had none.
func (h *harness) comparePositions(ctx context.Context) error {
	var n struct{ Positions, Events, Visits int64 }
	err := h.observer.db.WithContext(ctx).Raw(`SELECT position AS positions, (SELECT sum(visits) FROM tenants) AS visits, (SELECT sum(events) FROM tenants)
		+ (SELECT count(*) FROM gormproj_events WHERE name NOT IN ('Metered', 'Visited')) AS events FROM gormproj_log_head`).Scan(&n).Error
	if err == nil && (n.Positions > n.Events || n.Positions < n.Events-n.Visits) {
		return fmt.Errorf("%w: %d events were committed, %d of them visits, and have used %d positions", errBroken, n.Events, n.Visits, n.Positions)
	}
	return err
}

func (a *app) compareMeters(ctx context.Context, t Tenant) error {
	for name, load := range meterLoaders {
		meters, err := load(gormproj.WithTenant(ctx, t.Name), a)
		if err != nil {
			return err
		}
		folded := Tenant{}.Meters
		for _, m := range meters {
			folded[m.ID] = m.Chain
		}
		if folded != t.Meters {
			return fmt.Errorf("%w: %s, %s: has %+v, but the writers committed %+v", errBroken, name, t.Name, folded, t.Meters)
		}
	}
	return a.compareUsage(ctx, t)
}

// compareUsage checks the tenant's part in the shared models.
func (a *app) compareUsage(ctx context.Context, t Tenant) error {
	usages, err := gormproj.NewRepository[Usage](a.Engine).Find(ctx, gormproj.Query{})
	if err != nil {
		return err
	}
	folded := Tenant{}.Meters
	for _, u := range usages {
		folded[u.ID] = u.ByTenant[t.Name]
	}
	if folded != t.Meters {
		return fmt.Errorf("%w: usage, %s: has %+v, but the writers committed %+v", errBroken, t.Name, folded, t.Meters)
	}
	return nil
}

// checkErased fails if the tenant has a model, a part in a shared one, a copy of either, or an event.
func (a *app) checkErased(ctx context.Context, name string) error {
	if err := a.compareMeters(ctx, Tenant{Name: name}); err != nil {
		return err
	}
	for entry, err := range a.Events(gormproj.WithTenant(ctx, name), gormproj.EventQuery{Limit: 1}) {
		if err != nil {
			return err
		}
		return fmt.Errorf("%w: %s was erased, but has an event at position %d", errBroken, name, entry.Position)
	}
	var copies []string
	quoted := `%"` + name + `"%`
	err := a.db.WithContext(ctx).Raw("SELECT owner FROM gormproj_copies WHERE key LIKE ? OR model LIKE ?", quoted, quoted).Scan(&copies).Error
	if len(copies) > 0 {
		return fmt.Errorf("%w: %s was erased, but has copies in %q", errBroken, name, copies)
	}
	return err
}
