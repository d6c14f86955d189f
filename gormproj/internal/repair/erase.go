package repair

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Erase deletes a tenant's letters and models from the lane, and takes the models out of the indexes. The lane must be for this process's code.
func (l Lane) Erase(c *projection.Change, name string) error {
	var monitor failure.Monitor
	w := l.begin(c, apply.NewPipeline(l.p, l.name, &monitor))
	defer w.Reset()
	stores := l.p.Stores(l.name)
	err := w.do(false, 0, func() error {
		for _, stage := range l.p.Plan.Chain {
			if !stage.Tenanted() || stage.Shape.CheckTenant(name) != nil { // a name that does not fit has no models
				continue
			}
			var unindex func(store.Row)
			if len(stores.Indexes) > 0 {
				unindex = func(row store.Row) { _ = w.Reindex(stage, row.Key, row.Model, nil) } // a model without keys was never indexed
			}
			err := store.EraseTenant(c.Ctx, c.Tx, stores.Models[stage], stage.Shape, name, unindex)
			if groups := stores.Groups[stage]; err == nil && groups != nil {
				err = store.EraseTenant(c.Ctx, c.Tx, groups, stage.Shape, name, nil)
			}
			if err != nil {
				return err
			}
		}
		return w.MergeIndexes() // a journal may name the tenant's former models
	})
	c.Resume(l.name) // a halt may quote the tenant's event. If another caused it, it comes back.
	return cmp.Or(err, c.RemoveLetters(l.name, state.Filter{Tenant: name}))
}

// eraseInMemory erases the tenant with the hash from an in-memory projection. The eraser has done that for the stored ones.
func (l Lane) eraseInMemory(c *projection.Change, hash string) error {
	if !l.p.InMemory() {
		return nil
	}
	names := map[string]bool{}
	err := deadletter.Pages(c, l.name, state.Filter{}, func(letters []state.Letter) error {
		for _, letter := range letters {
			names[letter.Tenant] = true
		}
		return nil
	})
	for stage, models := range l.p.Stores(l.name).Models {
		if err == nil && stage.Tenanted() {
			for key := range models.(*store.Memory).Keys() {
				names[stage.TenantOfKey(key)] = true
			}
		}
	}
	for name := range names {
		if err == nil && name != "" && eventlog.TenantHash(name) == hash {
			err = l.Erase(c, name)
		}
	}
	c.Resume(l.name)
	return err
}

// sharesAny reports whether one of the events reaches a stage whose models all tenants share.
func sharesAny(stages plan.Chain, events []string) bool {
	return slices.ContainsFunc(stages, func(stage *plan.Plan) bool {
		return stage.Shape != nil && !stage.Tenanted() && slices.ContainsFunc(stage.Chain.Names(), func(name string) bool { return slices.Contains(events, name) })
	})
}
