package repair

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// upgrade gives a lane from before format 3 what only the projection's code can tell.
func (l Lane) upgrade(c *projection.Change, lane *state.LaneState) error {
	if lane.Indexed {
		return projection.ErrUnchanged
	}
	if lane.Key != nil { // which has replayed only that key
		c.RecordRepairOfLog(state.Repair{Kind: state.KeyRebuilt, Stage: l.p.Name, Keys: []string{*lane.Key}})
		return c.EndReplay(l.name)
	}
	pending, err := c.Letters(state.Live, state.Filter{Pending: true, Limit: 1})
	if err != nil {
		return err
	}
	if l.name != state.Live && len(pending) > 0 && (lane.Quiet || len(l.p.Upstreams) > 0) { // it has no letters for the work that it left out
		return c.RestartReplay(l.name)
	}
	if l.name == state.Live && len(l.p.Code.Declaration.Stages) > 0 {
		if lane.Unrecorded, err = eventlog.MayHavePublished(c.Ctx, c.Tx); err != nil {
			return err
		}
	}
	lane.Indexed = true
	return l.indexGroups(c)
}

func (l Lane) indexGroups(c *projection.Change) error {
	w := l.begin(c)
	defer w.Reset()
	stages := l.p.Plan.Chain
	for _, upstream := range stages.Upstreams() {
		if !slices.ContainsFunc(stages, func(stage *plan.Plan) bool { return stage.TallyOf(upstream) != nil }) {
			continue
		}
		err := l.p.Stores(l.name).Models[upstream].Pages(c.Ctx, c.Tx, func(rows []store.Row) error {
			return w.do(false, 0, func() (err error) {
				for _, row := range rows {
					err = cmp.Or(err, w.IndexMember(upstream, row.Key, row.Model))
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
