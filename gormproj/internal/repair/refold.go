package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// refold replaces some keys' models in a lane, and their letters, by what a replay of those keys gives.
type refold struct {
	Lane
	keys plan.KeySet
	// asked is set if someone has asked for it. The projection's own keys then lose what published events did to them.
	asked bool
	// inOrder puts their late work back in its place too.
	inOrder bool
	// removal is the number of the first that it is for, if any.
	removal int64

	replay *read.Replay
}

// replayError is why a refold has failed. A whole rebuild, which has the projection's error policy, may still succeed.
type replayError struct{ error }

func (e replayError) Unwrap() error { return e.error }

func (r *refold) wrap(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || r.p.Env.DB.Transient(err) || failure.IsConflict(err) {
		return err
	}
	return replayError{err}
}

// prepare does most of the replay beforehand, without any lock. commit may then follow under the same revision.
func (r *refold) prepare(ctx context.Context, s *state.Snapshot) error {
	if len(r.keys) == 0 || r.within != nil {
		return nil
	}
	err := r.wrap(ctx, r.advance(ctx, s, r.p.Env.DB, state.Cuts{{s.Applied(r.name).Full()}}))
	if !errors.As(err, new(replayError)) && err != nil { // commit starts again, and waits out the trouble
		r.replay, err = nil, nil
	}
	return err
}

func (r *refold) advance(ctx context.Context, s *state.Snapshot, q dialect.Querier, cuts state.Cuts) error {
	if r.replay == nil {
		r.replay = r.newReplay(ctx, s)
		own := failure.ReplayOf(r.p.Plan, s.Lanes[r.name])
		own.Quiet, own.Repairing = true, own.Repairing || r.name == state.Live
		own.Removing = own.Removing && r.name != state.Live
		r.replay.Own = func(v *failure.Verdicts, l state.Letter) {
			if l.Stage == r.p.Name && !r.drops(l) {
				own.Review(v, l)
			}
		}
		for stage, some := range r.keys {
			for key := range some {
				r.replay.Add(stage, key)
			}
		}
	}
	return failure.Protect(func() error { return r.replay.Through(q, cuts) })
}

// newReplay returns one that leaves out what the lane has. It is the engine's own, and may meet any tenant's work.
func (l Lane) newReplay(ctx context.Context, s *state.Snapshot) *read.Replay {
	replay := read.NewReplay(tenant.With(ctx, tenant.Scope{}), l.p, s)
	replay.Lane = l.name
	return replay
}

// renewLookups replays the models that were parked when a letter looked them up, unless a rebuild has renewed the letter.
func (l Lane) renewLookups(c *projection.Change, letter *state.Letter) error {
	input, err := failure.DecodeInput(letter.Input)
	for i, kept := range input.LookedUp {
		source := l.p.Plan.Chain.Named(kept.Source)
		if !kept.Stale || source == nil {
			continue
		}
		replay := l.newReplay(c.Ctx, c.Snapshot)
		replay.Add(source, kept.Key)
		if err := failure.Protect(func() error { return replay.Through(c.Tx, state.Cuts{{letter.Position}}) }); err != nil {
			return err
		}
		found := fold.Found{Source: source, Key: kept.Key, Model: source.Shape.Undeleted(replay.Model(source, kept.Key)), Stale: replay.Parked(source, kept.Key)}
		if input.LookedUp[i], err = failure.Keep(found); err != nil {
			return err
		}
		letter.Input = input.Encode()
	}
	return err
}

// drops reports whether the refold does away with one of the live lane's records, at least for the keys that it replaces.
func (r *refold) drops(l state.Letter) bool {
	replaced := func(key string) bool { return r.keys.Has(r.p.Plan, key) }
	return r.name == state.Live && (r.asked && l.Verdict == state.Override && replaced(l.Key) ||
		r.inOrder && l.Verdict == state.Late && (l.Keys == nil || slices.ContainsFunc(l.Keys, replaced)))
}

func (r *refold) commit(c *projection.Change) error {
	if len(r.keys) == 0 {
		return nil
	}
	err := r.advance(c.Ctx, c.Snapshot, c.Tx, c.Applied(r.name))
	if err == nil {
		err = r.replaceModels(c)
	}
	if err == nil {
		err = r.replaceLetters(c)
	}
	if err == nil && r.removal != 0 {
		err = r.forgetErrors(c)
	}
	r.replay = nil // a later attempt may find other letters
	if err != nil {
		return r.wrap(c.Ctx, err)
	}
	if r.asked {
		c.Resume(r.name)
	}
	return nil
}

// replaceModels takes the upstreams' copies through the chain, so that joins and totals follow them.
func (r *refold) replaceModels(c *projection.Change) error {
	w, reached := r.begin(c), c.Applied(r.name).End()
	defer w.Reset()
	err := w.do(false, reached, func() error {
		for _, stage := range r.p.Plan.Chain.Upstreams() {
			for _, key := range slices.Sorted(maps.Keys(r.keys[stage])) {
				if err := w.Replace(stage, key, r.replay.Model(stage, key), reached, time.Now()); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || r.keys[r.p.Plan] == nil {
		return err
	}
	return w.do(false, reached, func() error { return r.replaceOwn(c, w) })
}

// replaceOwn writes the projection's own rows as a cutover does. So it runs no hook, cascades to no other table, and mends a damaged row.
func (r *refold) replaceOwn(c *projection.Change, w work) error {
	own, models := r.p.Plan, r.p.Store(r.name)
	modelKeys := slices.Sorted(maps.Keys(r.keys[own]))
	former, err := store.Inspect(c.Ctx, c.Tx, models, modelKeys)
	if err != nil {
		return err
	}
	was := map[string]any{}
	for _, row := range former {
		was[row.Key] = row.Model
	}
	var rows []store.Row
	for _, key := range modelKeys {
		model := r.replay.Model(own, key)
		if err := w.Replaced(key, was[key], model); err != nil {
			return err
		}
		if model != nil {
			rows = append(rows, store.Row{Key: key, Model: model})
		}
	}
	return store.KeepReferences(c.Ctx, c.Tx, models, func() error { return store.ReplaceKeys(c.Ctx, c.Tx, models, modelKeys, rows) })
}

func (r *refold) replaceLetters(c *projection.Change) error {
	renewed := slices.DeleteFunc(slices.Clone(r.replay.Letters()), func(l state.Letter) bool {
		stage := r.p.Plan.Chain.Named(l.Stage)
		return !slices.ContainsFunc(l.Keys, func(key string) bool { return r.keys.Has(stage, key) })
	})
	swap := deadletter.Swap{Change: c, Lane: r.name, Replay: failure.Replay{Plan: r.p.Plan, Quiet: true, Removing: r.removal != 0}}
	err := swap.Expect(renewed)
	for stage, some := range r.keys {
		for key := range some {
			err = cmp.Or(err, deadletter.Pages(c, r.name, state.Filter{Key: &state.StageKey{Stage: stage.Name, Key: key}, Pending: true}, swap.Review))
		}
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(swap.Add(renewed), swap.Finish()); err != nil || !r.asked || r.name != state.Live {
		return err
	}
	for key := range r.keys[r.p.Plan] {
		lostAt, err := r.forget(c, key)
		if err != nil {
			return err
		}
		if r.removal == 0 || lostAt != 0 { // other lanes serve a removal too, but may have had the override
			r.announce(c, state.Repair{Kind: state.KeyRebuilt, Stage: r.p.Name, Keys: []string{key}, Position: lostAt, For: r.removal}, r.p.Plan.TenantOfKey(key))
		}
	}
	return nil
}

// forget removes the records that the key's new model has done without. lostAt is where the lane stands, if one was an override.
func (r *refold) forget(c *projection.Change, key string) (lostAt int64, err error) {
	override := state.Filter{Key: &state.StageKey{Stage: r.p.Name, Key: key}, Verdict: state.Override}
	letters, err := c.Letters(state.Live, override)
	if len(letters) > 0 {
		lostAt, err = c.Applied(state.Live).End(), c.RemoveLetters(state.Live, override)
	}
	if err != nil || !r.inOrder {
		return lostAt, err
	}
	letters, err = c.Letters(state.Live, state.Filter{Verdict: state.Late})
	// Work with the same Due is applied in the order of its records, so those after a changed one are recorded anew too.
	changed := map[int64]bool{}
	for _, late := range letters {
		hasKey := slices.Contains(late.Keys, key)
		if err != nil || !hasKey && !changed[late.Due] {
			continue
		}
		err = c.RemoveLetters(state.Live, state.Filter{ID: late.ID()})
		if late.Keys = slices.DeleteFunc(slices.Clone(late.Keys), func(other string) bool { return other == key }); len(late.Keys) > 0 || !hasKey {
			changed[late.Due], err = true, cmp.Or(err, c.RecordLetters(state.Live, late))
		}
	}
	return lostAt, err
}

// RebuildKey replaces one model by a replay of its key. If any of an upstream's models may have fed
// it, that takes a rebuild of them all, which leaves the other keys as they are. It then returns that rebuild's ID.
func RebuildKey(ctx context.Context, p *projection.Projection, key string) (rebuild int64, err error) {
	if p.Plan.WritesModelsDirectly() {
		return 0, fmt.Errorf("%w: its listeners write through *gorm.DB, which may change its models, so it can only be rebuilt whole: call Rebuild", errors.ErrUnsupported)
	}
	if err := prepareReplay(ctx, p, Request{Quiet: true}); err != nil {
		return 0, err
	}
	lane := Of(p, state.Live)
	r := &refold{Lane: lane, keys: plan.KeySet{p.Plan: {key: true}}, asked: true, inOrder: true}
	s, err := p.View.Read(ctx)
	if err == nil && p.Runs(s, state.Live) && !p.Plan.Chain.Gathers() {
		err = r.prepare(ctx, s)
	}
	if err != nil {
		return 0, err
	}
	err = lane.change(ctx, nil, func(c *projection.Change) (err error) {
		if !p.Runs(c.Snapshot, state.Live) {
			return p.OtherCode("rebuild one key")
		}
		if err := CheckPublished(ctx, c.Tx, p, c.Snapshot, &key); err != nil {
			return err
		}
		if !c.SameRevision(s) {
			r.replay = nil
		}
		if !p.Plan.Chain.Gathers() {
			c.Announce("key rebuilt")
			return r.commit(c)
		}
		if _, err := r.forget(c, key); err != nil {
			return err
		}
		rebuild, err = lane.rebuildForOneKey(c)
		return err
	})
	return rebuild, err
}

// rebuildForOneKey has the whole projection replayed, unless that would disturb its other keys.
func (l Lane) rebuildForOneKey(c *projection.Change) (id int64, err error) {
	// One that was owed may be given up, which would leave the caller without an answer.
	if underWay := c.Lanes[state.Rebuild]; underWay != nil && (!underWay.WasOwed || !underWay.Repairing) {
		return underWay.ID, Of(l.p, state.Rebuild).owe(c, state.Owed{Cause: "one of its models was rebuilt", Asked: !underWay.Repairing})
	}
	obstacle, err := l.obstacle(c, nil)
	if err != nil {
		return 0, err
	}
	if obstacle != "" {
		return 0, fmt.Errorf("%w: one model takes a replay of them all, and %s: call Rebuild", errors.ErrUnsupported, obstacle)
	}
	return Start(c, Request{Quiet: true, repairing: true, Cause: "one of its models was to be rebuilt, which takes a replay of them all"})
}
