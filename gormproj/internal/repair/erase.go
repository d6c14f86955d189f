package repair

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// assessErasure decides whether deleting the tenant's models is enough.
func (q *consequences) assessErasure(s *state.Snapshot, r state.Repair) {
	own, lane := q.p.Plan, s.Lanes[q.name]
	// Other code's rows have their tenant in their key too, unless they are in another table or other copies.
	byTenant := cmp.Or(own.Mirrored, own).Tenanted() && lane.Version.Equal(q.p.Version())
	keepsSome := func(stage *plan.Plan) bool {
		return stage.Shape != nil && (r.Partly || !stage.Tenanted()) && r.Concerns(stage.Chain.Names())
	}
	switch {
	case !r.Concerns(lane.Names):
	case q.hasOthersRows(s) && !byTenant:
		q.needRebuild(r, "a tenant was erased, and other code has made its rows")
	case own.UndoesWrites() || slices.ContainsFunc(own.Chain, keepsSome):
		q.needRebuild(r, "a tenant was erased whose events it had applied")
	}
}

// eraseTenant deletes the tenant's letters and models from the lane, unless it has events left.
func (q *consequences) eraseTenant(c *projection.Change, r state.Repair) error {
	if r.Partly {
		return nil
	}
	name, err := q.findTenant(c, r.Tenant)
	if name == "" || err != nil {
		return err
	}
	// Where the table refuses, other tenants' events must go on. The rebuild then fails too, and so says why.
	if err := c.Nested(func() error { return q.deleteModels(c, name) }); q.p.Env.DB.Refused(err) {
		q.needRebuild(r, "a tenant was erased whose models could not be deleted")
	} else if err != nil {
		return err
	}
	return c.RemoveLetters(q.name, state.Filter{Tenant: name})
}

// findTenant returns the name with the hash, or "" if the lane has nothing of that tenant's.
func (l Lane) findTenant(c *projection.Change, hash string) (found string, err error) {
	if name, known := l.p.Env.Erasing.Load(hash); known {
		return name.(string), nil
	}
	isIt := func(name string) bool { return name != "" && eventlog.TenantHash(name) == hash }
	err = deadletter.Pages(c, l.name, state.Filter{}, func(letters []state.Letter) error {
		if i := slices.IndexFunc(letters, func(letter state.Letter) bool { return isIt(letter.Tenant) }); i >= 0 {
			found = letters[i].Tenant
		}
		return nil
	})
	stores := l.p.Stores(l.name)
	for _, stage := range l.p.Plan.Chain {
		if found == "" && err == nil && stage.Tenanted() { // a tenant with records has models upstream
			found, err = store.FindTenant(c.Ctx, c.Tx, stores.Models[stage], stage.Shape, isIt)
		}
	}
	return found, err
}

// deleteModels also deletes their records, and takes them out of the indexes.
func (l Lane) deleteModels(c *projection.Change, name string) error {
	w := l.begin(c)
	defer w.Reset()
	stores := l.p.Stores(l.name)
	mayHaveAny := func(stage *plan.Plan) bool { return stage.Tenanted() && stage.Shape.CheckTenant(name) == nil }
	unindex := func(stage *plan.Plan) func([]store.Row) error {
		if len(stores.Indexes) == 0 {
			return nil
		}
		return func(rows []store.Row) error { return w.unindex(stage, rows) }
	}
	return w.do(false, 0, func() (err error) {
		for _, stage := range l.p.Plan.Chain {
			if err == nil && mayHaveAny(stage) {
				err = store.EraseTenant(c.Ctx, c.Tx, stores.Models[stage], stage.Shape, name, unindex(stage))
			}
		}
		for _, records := range chain.RecordsOf(l.p.Plan.Chain) {
			if err == nil && mayHaveAny(records.Stage) {
				err = store.EraseKeys(c.Ctx, c.Tx, stores.Records[records.Name], records.KeysOf(name), unindex(records.Stage))
			}
		}
		if err != nil {
			return err
		}
		return w.MergeIndexes() // a journal may name the tenant's former models
	})
}

// unindex saves the indexes whenever their changes take much memory.
func (w work) unindex(stage *plan.Plan, rows []store.Row) error {
	for _, row := range rows {
		w.Unindex(stage, row.Key, row.Model)
	}
	return w.SpillIndexes()
}
