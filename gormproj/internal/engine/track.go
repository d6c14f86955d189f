package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// adoptTables has the log's rows decoded, and every commit wake the engine, if any table is tracked.
func (e *Engine) adoptTables(projections []*projection.Projection) {
	var types []*event.Type
	var names []string
	for _, table := range tablesOf(projections) {
		types, names = append(types, table.Plan.Rows), append(names, table.Plan.Capture.Table)
		e.installed.pool.OnWrite(e.installed.wrote)
	}
	e.env.Registry.SetRows(types)
	e.env.DB.PrepareWritesTo(names)
}

// tablesOf returns the tracked tables among the projections, and upstream of them.
func tablesOf(projections []*projection.Projection) (tables []*projection.Projection) {
	for _, p := range projections {
		for _, table := range append(slices.Clip(p.Tables), p) {
			if table.Tracks() && !slices.Contains(tables, table) {
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// takingIn reports whether this process's engine has found an intake to be due, or under way.
func takingIn(table *projection.Projection) bool {
	return table.Running.Load() && !table.Tracking.Settled.Load()
}

// awaitIntakes returns once the log has every row that the projections' tables had at the call.
func (e *Engine) awaitIntakes(ctx context.Context, projections []*projection.Projection) error {
	for _, table := range tablesOf(projections) {
		if err := track.Settle(ctx, table); err != nil {
			return projectionError(table.Title, err)
		}
	}
	for _, p := range projections {
		if p.Plan == nil {
			if err := awaitOthersIntakes(ctx, p); err != nil {
				return projectionError(p.Title, err)
			}
		}
	}
	return nil
}

// awaitOthersIntakes is for a projection that is known only from the database.
func awaitOthersIntakes(ctx context.Context, p *projection.Projection) error {
	return projection.Until(ctx, p, nil, func(s *state.Snapshot) (bool, error) {
		for _, name := range slices.AppendSeq([]string{p.Name}, maps.Keys(s.NextLive().Version.Upstreams)) {
			if record, err := state.ReadTrack(ctx, p.Env.DB, name); err != nil || record != nil && record.Unsettled() {
				return false, err
			}
		}
		return true, nil
	})
}

// replayOvertaken reports whether a projection in memory has had to start again.
func (e *Engine) replayOvertaken(ctx context.Context, projections []*projection.Projection) (replayed bool, err error) {
	supervisors := e.supervisors.Load()
	for _, p := range projections {
		if supervisors == nil || (*supervisors)[p] == nil {
			continue
		}
		err := e.env.DB.Retry(ctx, func() error {
			replays, err := (*supervisors)[p].ReplayIfOvertaken(ctx)
			replayed = replayed || replays
			return err
		})
		if err != nil {
			return false, projectionError(p.Title, err)
		}
	}
	return replayed, nil
}

// compact does the compaction that is due.
func (e *Engine) compact(ctx context.Context) error {
	var problems []error
	for _, table := range tablesOf(e.Projections()) {
		problems = append(problems, projectionError(table.Title, track.Compact(ctx, table, e.config.PublishGrace)))
	}
	return errors.Join(problems...)
}

// followsTables is false for a projection that is failing. Nothing tells which commits have changed a tracked table, and all would wait.
func followsTables(p *projection.Projection) bool {
	if len(p.Tables) == 0 {
		return false
	}
	trouble, stall := p.Reporter.Condition()
	return trouble == nil && stall == nil
}
