package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// This file has what a redaction does for tracked tables before it edits the log, and afterwards.

// settleTables has the log hold the present rows of the tables that may be selected, and returns their stored names.
func (e Eraser) settleTables(ctx context.Context, s eventSelection) (names []string, err error) {
	for _, table := range tablesOf(e.Projections()) {
		if !s.mayHave(table.Plan.Rows) {
			continue
		}
		switch err := track.Settle(ctx, table); {
		case err == nil:
			names = append(names, table.Plan.Rows.Name)
		case !errors.Is(err, projection.ErrNotFound):
			return nil, projectionError(table.Title, err)
		}
	}
	return names, nil
}

// findMisspelled returns the positions of the changes that the selection misses for the spelling of a UUID. They do not count towards its Limit.
func (e Eraser) findMisspelled(ctx context.Context, s eventSelection) (positions []int64, err error) {
	var ids []string
	if s.cursor.Candidates != nil {
		ids = s.cursor.Candidates.IDs
	}
	for _, table := range tablesOf(e.Projections()) {
		if !s.mayHave(table.Plan.Rows) {
			continue
		}
		err := track.EachMisspelled(ctx, table, ids, s.cursor.Tenant, func(stored *eventlog.Event) {
			payload := stored.Payload
			stored.Decode(e.env.Registry)
			if stored.Position > s.After && mayBelongTo(s.aggregates, stored, payload) {
				positions = append(positions, stored.Position)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return positions, nil
}

// awaitListeners lets those that are at work get the superseded changes, which are about to go. Any other gets each row's latest.
func (e Eraser) awaitListeners(ctx context.Context, s eventSelection, head int64) {
	for _, p := range e.Projections() {
		losesChanges := slices.ContainsFunc(p.Plan.Chain.Compacted(), func(table *plan.Plan) bool { return s.mayHave(table.Rows) })
		if losesChanges && len(p.Plan.Bound) > 0 {
			_ = awaitIfRun(ctx, p, head) // an erasure does not wait for a halt to end
		}
	}
}

// awaitIfRun is await, and fails if no process runs the projection.
func awaitIfRun(ctx context.Context, p *projection.Projection, position int64) error {
	s, err := p.View.Read(ctx)
	if err != nil || s.Revision == 0 || s.Applied(state.Live).Full() >= position {
		return err
	}
	peers, err := p.Peers(ctx, p.Env.DB)
	switch {
	case err != nil:
		return err
	case !peers.Running && !p.Running.Load() && !s.Tracks():
		return projectionError(p.Title, errors.New("no process runs it"))
	}
	return await(ctx, position, p)
}

// forgetRows follows a redaction that every projection has served.
func (e Eraser) forgetRows(ctx context.Context, rows map[*projection.Projection][]int64, head int64) error {
	awaitReaders := func(position int64) error {
		all, err := e.All(ctx)
		for _, p := range all {
			err = errors.Join(err, awaitIfRun(ctx, p, position))
		}
		return err
	}
	for table, positions := range rows {
		if err := e.env.DB.Retry(ctx, func() error { return track.Forget(ctx, table, positions, head, awaitReaders) }); err != nil {
			return projectionError(table.Title, err)
		}
	}
	return nil
}
