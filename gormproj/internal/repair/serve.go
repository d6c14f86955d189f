package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Serve has the lane follow every repair that this process has heard of, even if it is paused or
// halted. It returns the skipped letters that were retried further on, where the lane must stop for them.
func (l Lane) Serve(ctx context.Context) (late Stops, err error) {
	f, through := l.p.Following(l.name), l.p.Env.Log.Tip().Repair
	if l.within != nil { // which may yet be rolled back, and whose locks the holder of f may be waiting for
		f = &projection.Following{}
		through, err = state.LastRepair(ctx, l.within.Tx)
	} else if err = f.Lock.Acquire(ctx, 1); err == nil {
		defer f.Lock.Release(1)
	}
	if err != nil {
		return nil, err
	}
	s, err := l.snapshot(ctx, false)
	if err != nil || !l.p.Runs(s, l.name) || l.p.HoldsLostEvents() || !l.p.Folds() {
		return nil, err
	}
	if !s.Lanes[l.name].Indexed {
		if err := l.amend(ctx, l.upgrade); err != nil {
			return nil, err
		}
	}
	f.Track(s, l.name)
	if after := max(s.Lanes[l.name].Served, f.Checked); after < through {
		if err := l.serveRange(ctx, after, through); err != nil {
			return nil, err
		}
		f.Checked = through
	}
	if s, err = l.snapshot(ctx, false); err != nil || !l.p.Runs(s, l.name) {
		return nil, err
	}
	f.Track(s, l.name)
	if late, err = l.followLate(ctx, f, s); err != nil || l.name != state.Live {
		return late, err
	}
	if err := l.followOrphans(ctx, f, s); err != nil {
		return nil, err
	}
	if err := l.releaseKeys(ctx, f, s); err != nil {
		return nil, err
	}
	if err := l.retryCured(ctx, f, s); err != nil {
		return nil, err
	}
	if err := l.reviewRemovals(ctx, f); err != nil {
		return nil, err
	}
	return late, l.startOwed(ctx)
}

// Serve serves a projection's live lane, and its rebuild.
func Serve(ctx context.Context, p *projection.Projection) error {
	if _, err := Of(p, state.Live).Serve(ctx); err != nil {
		return err
	}
	_, err := Of(p, state.Rebuild).Serve(ctx)
	return err
}

// Stops are late letters, in the order in which they are due.
type Stops []state.Letter

// Limit lowers the limit of a transaction to the first stop.
func (s Stops) Limit(position, limit int64) int64 {
	for _, late := range s {
		if late.Due > position {
			return min(limit, late.Due)
		}
	}
	return limit
}

// concerning returns the repairs in a range that the lane must serve. own is the projection's name.
func concerning(ctx context.Context, q dialect.Querier, own string, lane state.Lane, of *state.LaneState, after, through int64) ([]state.Repair, error) {
	names := slices.Collect(maps.Keys(of.Version.Upstreams))
	if lane != state.Live {
		names = append(names, own)
	}
	return state.Repairs(ctx, q, names, after, through)
}

func (l Lane) serveRange(ctx context.Context, after, through int64) error {
	s, err := l.snapshot(ctx, false)
	if err != nil || s.Lanes[l.name] == nil {
		return err
	}
	repairs, err := concerning(ctx, l.querier(), l.p.Name, l.name, s.Lanes[l.name], after, through)
	if err != nil || len(repairs) == 0 {
		return err
	}
	if err := l.serveUpstreamsFirst(ctx, repairs); err != nil {
		return err
	}
	if err := l.followResolved(ctx, repairs); err != nil {
		return err
	}
	if s, err = l.snapshot(ctx, true); err != nil || s.Lanes[l.name] == nil {
		return err
	}
	prepared, err := l.assess(ctx, l.querier(), s, repairs)
	if err != nil {
		return err
	}
	replayErr := prepared.refold.prepare(ctx, s)
	for {
		err = l.amend(ctx, func(c *projection.Change, lane *state.LaneState) error {
			if lane.Served >= through {
				return projection.ErrUnchanged
			}
			todo, err := l.assess(ctx, c.Tx, c.Snapshot, slices.DeleteFunc(slices.Clone(repairs), func(r state.Repair) bool { return r.Seq <= lane.Served }))
			if err != nil {
				return err
			}
			if c.SameRevision(s) && todo.refold.keys.Equal(prepared.refold.keys) {
				todo.refold.replay, prepared.refold.replay = prepared.refold.replay, nil
			}
			if replayErr != nil {
				todo.refold.keys = nil
				todo.needWhole("a model could not be replayed by itself")
			}
			return todo.commit(c, through)
		})
		if replayErr != nil || !errors.As(err, new(replayError)) {
			return err
		}
		replayErr = err
	}
}

// consequences is what some repairs mean for a lane, once its letters have followed them.
type consequences struct {
	Lane
	repairs []state.Repair
	refold  *refold
	// owed has a Cause if the lane owes a rebuild.
	owed state.Owed
}

// needWhole has a rebuild do what the refold was to.
func (q *consequences) needWhole(cause string) {
	q.needRebuild(state.Repair{For: q.refold.removal}, cause)
}

// assess decides what to replay.
func (l Lane) assess(ctx context.Context, db dialect.Querier, s *state.Snapshot, repairs []state.Repair) (*consequences, error) {
	q := &consequences{Lane: l, repairs: repairs, refold: &refold{Lane: l, keys: plan.KeySet{}, asked: true}}
	lane, reached, replays := s.Lanes[l.name], s.Applied(l.name).End(), l.name != state.Live
	for _, r := range repairs {
		own := r.Projection == l.p.Name
		switch {
		case r.Kind == state.Rebuilt && !own:
			q.needRebuild(r, fmt.Sprintf("its upstream %q was rebuilt", l.p.Env.Titles.Of(r.Projection)))
			q.owed.Asked = q.owed.Asked || r.Asked
		case r.Kind == state.Pruned && (r.Projection != "" || replays):
			q.needRebuild(r, "it has missed repairs that are no longer kept")
		case r.Kind == state.Redacted:
			if err := q.assessRedaction(ctx, db, s, r); err != nil {
				return nil, err
			}
		case r.Kind == state.Erased:
			q.assessErasure(s, r)
		case r.Kind == state.KeyRebuilt:
			q.followKeys(r)
		// A replay has applied the work that is now discarded, or has just applied late what belongs in its place.
		case r.Kind == state.Resolved && own && r.Stage == l.p.Name && r.Position <= reached &&
			(r.Became == state.Discarded && !lane.Quiet || r.Became == state.Late && !lane.Repairing):
			q.followKeys(r)
		}
	}
	return q, nil
}

// followKeys replays those that a repair names.
func (q *consequences) followKeys(r state.Repair) {
	origin := q.p.Plan.Chain.Named(r.Stage)
	if origin == nil || origin.Shape == nil {
		return
	}
	if whole := q.replayKeys(origin, r.Keys); whole {
		q.needRebuild(r, fmt.Sprintf("a model of %q was rebuilt", origin.Title))
	}
	q.refold.removal = cmp.Or(q.refold.removal, r.For)
}

// replayKeys adds some of a stage's keys to the refold, with what follows from them. It reports whether that takes a rebuild too.
func (q *consequences) replayKeys(origin *plan.Plan, modelKeys []string) (whole bool) {
	byKey, whole := q.p.Plan.Chain.Replays(origin, plan.SameKey)
	if whole = whole || modelKeys == nil || slices.Contains(byKey, q.p.Plan) && q.p.Plan.WritesModelsDirectly(); whole {
		byKey = nil
	}
	if !origin.Chain.Gathers() && (origin != q.p.Plan || !origin.WritesModelsDirectly()) { // joins and totals then follow at once
		byKey = append(byKey, origin)
	}
	for _, stage := range byKey {
		for _, key := range modelKeys {
			q.refold.keys.Add(stage, key)
		}
	}
	return whole
}

// commit does all that in one change, which moves the lane's cursor.
func (q *consequences) commit(c *projection.Change, through int64) error {
	lane := c.Lanes[q.name]
	for _, r := range q.repairs {
		var err error
		switch r.Kind {
		case state.Redacted, state.Erased:
			err = q.remove(c, r)
		case state.LossAccepted:
			lane.LostEvents = lane.LostEvents || q.name == state.Live
		case state.Rebuilt, state.KeyRebuilt:
			err = q.checkPublishedAhead(c, r)
			q.p.Following(q.name).Orphans.Store(true) // as that may have dropped letters
		}
		if err != nil {
			return err
		}
	}
	if err := q.sparePublished(c); err != nil {
		return err
	}
	if err := q.refold.commit(c); err != nil {
		return err
	}
	if err := q.emptyJournals(c); err != nil {
		return err
	}
	if len(q.refold.keys) > 0 && q.refold.keys[q.p.Plan] == nil && (q.owed.Cause == "" || q.refold.removal != 0) {
		stale, err := q.keepsStates(c)
		if err != nil {
			return err
		}
		if stale {
			q.needWhole("its dead letters keep states of a model that was rebuilt")
		}
	}
	lane.Served = through
	c.SeekCuresAgain()
	if q.owed.Cause != "" {
		if err := q.owe(c, q.owed); err != nil {
			return err
		}
	}
	if q.name != state.Live {
		return nil
	}
	// Totals follow without a rebuild, and a group's key may be what was removed.
	if q.refold.removal != 0 && slices.ContainsFunc(q.p.Plan.Chain, (*plan.Plan).OnlyGroups) {
		if err := state.ForgetKeys(c.Ctx, c.Tx, q.p.Name); err != nil {
			return err
		}
	}
	_, err := clearLeftovers(c)
	return err
}

// sparePublished keeps the live lane's own keys from a replay that would lose what published events
// did. It then owes a rebuild. A removal goes ahead, as there is no way to make it that loses less.
func (q *consequences) sparePublished(c *projection.Change) error {
	if q.name != state.Live {
		return nil
	}
	for key := range q.refold.keys[q.p.Plan] {
		lost, err := reasonOfLoss(c, &key)
		switch {
		case err != nil:
			return err
		case lost == "":
		case q.refold.removal != 0:
			c.AfterCommit(func() { q.p.Logger.Warn("redacted model replayed without its published events", "reason", lost) })
		default:
			delete(q.refold.keys[q.p.Plan], key)
			q.needWhole("a model of an upstream was rebuilt")
		}
	}
	return nil
}

// keepsStates reports whether the projection has pending letters with an upstream's state in them.
// For a removal the others count too, if they may have their keys from such a state.
func (q *consequences) keepsStates(c *projection.Change) (found bool, err error) {
	if q.p.Plan.OnlyGroups() {
		return false, nil
	}
	onlyPending := q.refold.removal == 0 || !q.p.Plan.Chain.Rekeys()
	err = deadletter.Pages(c, q.name, state.Filter{Pending: onlyPending}, func(letters []state.Letter) error {
		found = found || slices.ContainsFunc(letters, func(own state.Letter) bool { return own.Stage == q.p.Name && own.Source != "" })
		return nil
	})
	return found, err
}

// checkPublishedAhead is for a live lane that lags. It will apply to its copies the published events that the upstream has just lost.
func (l Lane) checkPublishedAhead(c *projection.Change, r state.Repair) error {
	reached := c.Applied(l.name).Full()
	if l.name != state.Live || r.Position <= reached {
		return nil
	}
	found, err := eventlog.AnyPublished(c.Ctx, c.Tx, reached, r.Position)
	if found {
		c.Lanes[l.name].Later = &state.Owed{Cause: fmt.Sprintf("its upstream %q has lost published events in a rebuild", l.p.Env.Titles.Of(r.Projection)), Asked: r.Asked, After: r.Position}
	}
	return err
}
