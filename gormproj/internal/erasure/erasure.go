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
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/relation"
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
		for i := 0; i < len(changes) && err == nil; i++ {
			err = eraseFrom(changes[i], name)
		}
		if err != nil {
			return err
		}
		return state.ForgetStalls(ctx, tx)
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
	return heard, env.Log.SawErasures(ctx, after.Erasures)
}

// checkErasable fails if the projection has tenanted models that this process has no code for.
func checkErasable(p *projection.Projection, s *state.Snapshot) error {
	live := s.Lanes[state.Live]
	if live == nil || len(live.Version.Tenanted) == 0 || p.Runs(s, state.Live) {
		return nil
	}
	return fmt.Errorf("projection %q keeps tenants' models, so it must be registered here as it is at version %d, or else retired and its table dropped", p.Name, live.Version.Own)
}

func eraseFrom(c *projection.Change, name string) error {
	p := c.Projection
	if err := checkErasable(p, c.Snapshot); err != nil {
		return err
	}
	if c.Lanes[state.Live].Version.Route != "" {
		return nil // a relay only needs the new revision, to read the log again
	}
	for i := 0; p.Runs(c.Snapshot, state.Live) && i < len(p.Plan.Chain); i++ {
		if err := eraseStage(c, i, name); err != nil {
			return fmt.Errorf("projection %q: %w", p.Name, err)
		}
	}
	for _, lane := range []state.Lane{state.Live, state.Retried} {
		if err := c.RemoveLetters(lane, state.Filter{Tenant: name}); err != nil {
			return err
		}
	}
	if err := store.DropCopies(c.Ctx, c.Tx, p.Name, string(state.Rebuild)); err != nil { // a rebuild that has ended may have left some
		return err
	}
	c.Resume(state.Live) // a halt may quote the tenant's event. If another caused it, it comes back.
	return c.RestartReplays()
}

// eraseStage deletes the tenant's models of one projection in the chain, with their locks, member counts and entries in indexes.
func eraseStage(c *projection.Change, index int, name string) error {
	p := c.Projection
	stage := p.Plan.Chain[index]
	if !stage.Tenanted() || stage.Shape.CheckTenant(name) != nil {
		return nil //nolint:nilerr // a name that does not fit has no models
	}
	ownKeys := stage.Shape.KeysOf(name)
	indexes, unindex := joinIndexes(p, stage)
	var err error
	switch models := p.Stores(state.Live)[index].(type) {
	case *store.Table:
		err = cmp.Or(lockable.EraseKeys(c.Ctx, c.Tx, p.Name, ownKeys), models.EraseTenant(c.Ctx, c.Tx, name, unindex))
	case *store.Copies:
		err = models.EraseKeys(c.Ctx, c.Tx, ownKeys, unindex)
	}
	for i := 0; i < len(indexes) && err == nil; i++ {
		err = indexes[i].Merge(c.Ctx, c.Tx)
	}
	if err != nil || !stage.CountsMembers() {
		return err
	}
	return p.StoreFor(state.Live, relation.MembersOf(stage)).(*store.Copies).EraseKeys(c.Ctx, c.Tx, ownKeys, nil)
}

// joinIndexes returns the indexes of a stage's joins, and a function that takes a model out of them. That is nil if there are none.
func joinIndexes(p *projection.Projection, stage *plan.Plan) (indexes []*relation.Index, unindex func(store.Row)) {
	if len(stage.Joins) == 0 {
		return nil, nil
	}
	for i := range stage.Joins {
		indexes = append(indexes, relation.NewIndex(p.StoreFor(state.Live, relation.IndexOf(stage, i))))
	}
	return indexes, func(row store.Row) {
		for i, join := range stage.Joins {
			if key, refers, _ := join.KeyIn(row.Model, nil); refers {
				indexes[i].Set(key, row.Key, false)
			}
		}
	}
}
