package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// awaitIntakes keeps a cutover from showing only part of a tracked table. It returns whether the rebuild must wait for the live lane.
func (r *rebuild) awaitIntakes() (waits bool, err error) {
	p, takenIn := r.Projection, int64(0)
	r.goal = 0
	for _, table := range p.Tables {
		err := track.Settle(r.Stopping, table)
		if cannotHelp := errors.As(err, new(track.Obstacle)) && !table.Running.Load(); err != nil && !cannotHelp {
			return false, fmt.Errorf("upstream %q: %w", table.Title, err)
		}
		record, err := state.ReadTrack(r.Ctx, p.Env.DB, table.Name)
		if record == nil {
			return false, cmp.Or(err, table.NeverStarted())
		}
		takenIn = max(takenIn, record.TakenIn)
	}
	if takenIn == 0 {
		return false, nil
	}
	for _, upstream := range p.Upstreams { // which it must not run ahead of
		applied, waits, err := progressOf(r.Ctx, upstream, takenIn)
		if waits || err != nil {
			return waits, err
		}
		takenIn = min(takenIn, applied)
	}
	_, waits, err = progressOf(r.Ctx, p, takenIn)
	// A live lane that stands still can be taken along, if it has no listener that would miss an event.
	if !waits && len(p.Plan.Bound) == 0 && !r.Snapshot.Paused {
		r.goal = takenIn
	}
	return waits, err
}

// progressOf returns how far the live lane has come, and whether it is on its way to the target.
func progressOf(ctx context.Context, p *projection.Projection, target int64) (applied int64, moving bool, err error) {
	s, err := p.View.Read(ctx)
	if err != nil {
		return 0, false, err
	}
	reached, obstacle := projection.Reached(ctx, p, s, target)
	if !reached && obstacle == nil {
		obstacle = p.PausedTable(ctx)
	}
	delivered := p.Running.Load() && len(s.Lanes[state.Live].Active()) > 0 || p.InMemory()
	return s.Applied(state.Live).Full(), !reached && obstacle == nil && delivered, nil
}
