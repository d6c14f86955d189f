// Package erasure makes the two removals, for a caller and for an ingester: it redacts events, and erases a tenant's.
// Each changes the log, and commits with a repair, by which every projection then removes what it has of them.
package erasure

import (
	"cmp"
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// record ends either kind. sparesKeys tells whether a chain that has had the events leaves no removed key in its own repairs.
func record(ctx context.Context, env *projection.Env, tx *database.Tx, r *state.Repair, sparesKeys func(plan.Chain) bool) error {
	// A stored projection forgets those keys when it is rebuilt. One in memory may be started afresh instead.
	unstored, err := state.UnstoredRepairers(ctx, tx)
	for _, name := range unstored {
		spared := slices.ContainsFunc(env.Projections(), func(p *projection.Projection) bool {
			return p.Name == name && (!r.Concerns(p.Plan.Chain.Names()) || sparesKeys(p.Plan.Chain))
		})
		if err == nil && !spared {
			err = state.ForgetKeys(ctx, tx, name)
		}
	}
	if err := cmp.Or(err, state.ForgetStalls(ctx, tx)); err != nil {
		return err
	}
	tx.NotifyAfterCommit()
	r.Seq, err = state.RecordRepair(ctx, tx, *r)
	return err
}

// Lanes returns the live lanes of the stored projections, and of those in this process's memory, by their titles.
func Lanes(ctx context.Context, env *projection.Env, q dialect.Querier) (map[string]*state.LaneState, error) {
	controls, err := state.Controls(ctx, q)
	lanes := map[string]*state.LaneState{}
	for name, control := range controls {
		if live := control.Lanes[state.Live]; live != nil {
			lanes[env.Titles.Of(name)] = live
		}
	}
	for _, p := range env.Projections() {
		if p.InMemory() {
			lanes[p.Title] = &state.LaneState{Version: p.Version(), Names: p.Plan.Chain.Names()}
		}
	}
	return lanes, err
}
