package repair

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// RetryIfCorrected lets a rebuild start again that was given up at a tracked row which could not be read, once that can.
// It reports whether the row has yet to be corrected. Of any other failure, only a whole rebuild could tell that it has ended.
func RetryIfCorrected(ctx context.Context, p *projection.Projection, s *state.Snapshot) (awaits bool, err error) {
	f := p.Following(state.Live)
	position := f.GaveUp.Load()
	if position == 0 || !hasFailedRebuild(s) {
		return false, nil
	}
	failed, err := unreadableAt(ctx, p, position)
	if failed == nil {
		return false, err
	}
	var latest eventlog.Event
	latest.Name = failed.Name
	latest.Position, latest.Payload, err = eventlog.LatestOfRow(ctx, p.Env.DB, position)
	if err != nil {
		return false, err
	}
	latest.Decode(p.Env.Registry)
	if latest.Err != nil || latest.Position == f.Corrected.Load() {
		return true, nil
	}
	return false, p.Control.Amend(ctx, func(c *projection.Change) error {
		if !hasFailedRebuild(c.Snapshot) {
			return projection.ErrUnchanged
		}
		c.Lanes[state.Live].ForgetRefusals()
		c.AfterCommit(func() { f.Corrected.Store(latest.Position) })
		return nil
	})
}

func hasFailedRebuild(s *state.Snapshot) bool {
	refused := s.Refused()
	return refused != nil && refused.Failed
}

// unreadableAt returns the entry at the position if it is a row's change that cannot be read, and that a later one would make up for.
func unreadableAt(ctx context.Context, p *projection.Projection, position int64) (*eventlog.Event, error) {
	e, err := eventlog.At(ctx, p.Env.DB, position)
	if e == nil || !e.Kind.IsRow() {
		return nil, err
	}
	e.Decode(p.Env.Registry)
	passesOver := slices.ContainsFunc(p.Plan.Chain, func(table *plan.Plan) bool { return table.Rows == e.Type && !p.Plan.Chain.KeepsHistoryOf(table) })
	if e.Err == nil || !passesOver {
		return nil, nil
	}
	return e, nil
}
