// Package erasure removes all of one tenant's data, beside live traffic.
//
// It first deletes, a few at a time, the events that every projection has applied. One transaction then holds
// all projections still, and deletes the other events with the models. So an event is either erased
// with all that it did, or applied afterwards to models that start afresh.
package erasure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Finder returns the projection with the name, which need not be registered.
type Finder func(name string) *projection.Projection

// Erase erases the tenant, and returns the names of the events that it ever had. It may be repeated.
func Erase(ctx context.Context, env *projection.Env, find Finder, name string) (heard []string, err error) {
	before, err := state.TakeSurvey(ctx, env.DB, env.Log.Tip().Tip)
	if err != nil {
		return nil, err
	}
	var stored []*projection.Projection
	applied := before.Head
	for _, projectionName := range slices.Sorted(maps.Keys(before.Projections)) {
		p := find(projectionName)
		if p.InMemory() { // the records are those of a stored projection that it has replaced
			p = projection.Unregistered(env, projectionName)
		}
		snapshot, err := p.Records.Read(ctx, env.DB)
		if err != nil {
			return nil, err
		}
		if err := checkErasable(p, snapshot); err != nil {
			return nil, err
		}
		if _, ingests := snapshot.StreamEnd(); !ingests {
			stored, applied = append(stored, p), min(applied, before.Projections[projectionName].Lowest)
		}
	}
	events := env.Log.Erasure(name)
	if err := events.DeleteGradually(ctx, applied); err != nil {
		return nil, err
	}
	if _, err := env.Log.Drain(ctx); err != nil {
		return nil, err
	}
	err = projection.ExclusiveAll(ctx, env, stored, func(tx *database.Tx, changes []*projection.Change) (err error) {
		heard, err = events.Finish(ctx, tx)
		if err != nil {
			return err
		}
		for _, c := range changes {
			if err := eraseFrom(c, name); err != nil {
				return err
			}
		}
		hash := eventlog.TenantHash(name)
		if err := cmp.Or(state.ForgetStalls(ctx, tx), state.EraseRepairs(ctx, tx, hash)); err != nil {
			return err
		}
		_, err = state.RecordRepair(ctx, tx, state.Repair{Kind: state.Erased, Tenant: hash, Names: heard})
		return err
	})
	if err != nil {
		return nil, err
	}
	after, err := state.TakeSurvey(ctx, env.DB, env.Log.Tip().Tip)
	if err != nil {
		return nil, err
	}
	for projectionName := range after.Projections {
		if _, known := before.Projections[projectionName]; !known { // it has started meanwhile, and may have read the events
			return Erase(ctx, env, find, name)
		}
	}
	return heard, env.Log.ReachRepair(ctx, after.Repair)
}

// checkErasable fails if the projection has tenanted models that this process has no code for.
func checkErasable(p *projection.Projection, s *state.Snapshot) error {
	live := s.Lanes[state.Live]
	if live == nil || len(live.Version.Tenanted) == 0 || p.Runs(s, state.Live) {
		return nil
	}
	return fmt.Errorf("projection %q keeps tenants' models, so it must be registered here with the code that has its rows, at version %d, or else retired and its table dropped", p.Title, live.Version.Own)
}

// eraseFrom erases the tenant from a stored projection. In-memory ones follow the repair.
func eraseFrom(c *projection.Change, name string) error {
	p := c.Projection
	if err := checkErasable(p, c.Snapshot); err != nil {
		return err
	}
	if c.Lanes[state.Live].Version.Route != "" {
		return nil // a relay only needs the new revision, to read the log again
	}
	for lane := range c.Lanes {
		if err := eraseLane(c, lane, name); err != nil {
			return fmt.Errorf("projection %q: %w", p.Title, err)
		}
	}
	if c.Lanes[state.Rebuild] == nil { // one that has ended may have left copies
		if err := store.DropCopies(c.Ctx, c.Tx, p.Name, string(state.Rebuild)); err != nil {
			return err
		}
	}
	if !p.Runs(c.Snapshot, state.Live) || !p.Plan.Tenanted() || p.Plan.Shape.CheckTenant(name) != nil {
		return nil //nolint:nilerr // a name that does not fit has no locks
	}
	return lockable.EraseKeys(c.Ctx, c.Tx, p.Name, p.Plan.Shape.KeysOf(name))
}

func eraseLane(c *projection.Change, lane state.Lane, name string) error {
	switch p := c.Projection; {
	case lane != state.Verify && p.Runs(c.Snapshot, lane):
		return repair.Of(p, lane).Erase(c, name)
	case lane != state.Live:
		return c.RestartReplay(lane)
	}
	c.Resume(lane)
	return c.RemoveLetters(lane, state.Filter{Tenant: name})
}
