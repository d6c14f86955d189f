package repair

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// mostReplayedEvents bounds the memory of a redaction that is followed key by key.
const mostReplayedEvents = 10_000

// assessRedaction finds the keys that the redacted events have reached. The lane needs a rebuild if it cannot tell which those were.
func (q *consequences) assessRedaction(ctx context.Context, db dialect.Querier, s *state.Snapshot, r state.Repair) error {
	applied := s.Applied(q.name)
	if q.name != state.Live {
		applied = state.Cuts{{q.p.ReplayedThrough(s, q.name)}}
	}
	if !r.Concerns(s.Lanes[q.name].Names) {
		return nil
	}
	if passed, err := q.passedByCompaction(ctx, db, r, applied.Full()); passed || err != nil {
		q.needRebuild(r, "rows were redacted whose former states it may hold")
		return err
	}
	ahead, _ := slices.BinarySearch(r.Positions, applied.Full()+1)
	early, err := q.givenEarly(ctx, db, r.Positions[ahead:])
	had := slices.DeleteFunc(slices.Clone(r.Positions), func(position int64) bool { return position > applied.End() && !early[position] })
	switch {
	case err != nil || len(had) == 0:
		return err
	case q.hasOthersRows(s):
		q.needRebuild(r, "events were redacted, and other code has made its rows")
		return nil
	case q.p.Plan.UndoesWrites() || len(had) > mostReplayedEvents:
		q.needRebuild(r, redacted)
		return nil
	}
	reached := plan.KeySet{}
	err = eventlog.EachAt(ctx, db, had, func(e *eventlog.Event) {
		e.Decode(q.p.Env.Registry)
		covered := applied
		if early[e.Position] {
			covered = state.Cuts{{e.Position}}
		}
		for _, stage := range q.p.Plan.Chain {
			if known := q.addKeys(reached, stage, e, r, covered); !known {
				q.needRebuild(r, redacted)
			}
		}
	})
	for stage, some := range reached {
		if whole := q.replayKeys(stage, slices.Collect(maps.Keys(some))); whole {
			q.needRebuild(r, redacted)
		}
		q.refold.removal = cmp.Or(q.refold.removal, r.Seq)
	}
	return err
}

const redacted = "events were redacted that it had applied"

// passedByCompaction reports whether a lane in memory, which holds no compaction back, may have states of a redacted table that the log has lost.
func (q *consequences) passedByCompaction(ctx context.Context, db dialect.Querier, r state.Repair, applied int64) (bool, error) {
	if !q.p.InMemory() {
		return false, nil
	}
	for _, table := range q.p.Plan.Chain.Compacted() {
		if !slices.Contains(r.Names, table.Rows.Name) {
			continue
		}
		record, err := state.ReadTrack(ctx, db, table.Name)
		if err != nil || record != nil && applied < record.Compaction.StatesGoal {
			return err == nil, err
		}
	}
	return false, nil
}

// givenEarly returns those of the positions with a compacted table's superseded state that the lane may hold, though it has yet
// to come there. An earlier redaction wrote that over the state which the lane had applied, and then removed the latter.
func (q *consequences) givenEarly(ctx context.Context, db dialect.Querier, positions []int64) (map[int64]bool, error) {
	early, tables := map[int64]bool{}, q.p.Plan.Chain.Compacted()
	for len(positions) > 0 && len(tables) > 0 {
		page, rest, err := eventlog.PageAt(ctx, db, positions)
		if err != nil {
			return nil, err
		}
		restated := slices.DeleteFunc(page, func(e eventlog.Event) bool {
			return !e.Restated || !slices.ContainsFunc(tables, func(table *plan.Plan) bool { return table.Rows.Name == e.Name })
		})
		latest, err := eventlog.LatestOfRows(ctx, db, restated)
		if err != nil {
			return nil, err
		}
		for i := range restated {
			early[restated[i].Position] = !latest[restated[i].Position]
		}
		positions = rest
	}
	return early, nil
}

// addKeys adds those of a stage's keys that have had the event. It reports whether it is sure of them, as the former ones are not recorded.
func (q *consequences) addKeys(to plan.KeySet, stage *plan.Plan, e *eventlog.Event, r state.Repair, applied state.Cuts) (known bool) {
	if !slices.ContainsFunc(r.Names, func(name string) bool { return folds(stage, q.p.Env.Registry.Named(name)) }) {
		return true
	}
	if !keepsKeys(stage, e.Type, r) {
		return false
	}
	if !folds(stage, e.Type) {
		return true
	}
	found, err := stage.KeysOf(e)
	for _, key := range found {
		if applied.Covers(e.Position, keys.Hash(key)) {
			to.Add(stage, key)
		}
	}
	return err == nil
}

func folds(stage *plan.Plan, t *event.Type) bool {
	return stage.Events[t] != nil && stage.Events[t].Folds
}

// keepsKeys reports whether a redacted event of the type is known to have the keys that it had in the stage.
func keepsKeys(stage *plan.Plan, t *event.Type, r state.Repair) bool {
	return slices.Contains(r.KeptKeys, stage.Name) || r.KeptIDs && (stage.Events[t] == nil || stage.KeyedByStoredID(t))
}

// redactLetters wipes what the lane's letters say of the events and of the upstreams' states, which a replay renews.
// A pending one that may name a former key needs a rebuild.
func (q *consequences) redactLetters(c *projection.Change, r state.Repair) error {
	mayBeRekeyed := slices.ContainsFunc(r.Names, func(name string) bool { return !keepsKeys(q.p.Plan, q.p.Env.Registry.Named(name), r) })
	for chunk := range slices.Chunk(r.Positions, 1000) {
		letters, err := c.Letters(q.name, state.Filter{Positions: chunk})
		for _, l := range letters {
			l.ForgetError()
			l.Input = nil
			switch {
			case err != nil || l.Verdict == state.Override: // which goes with its model
				continue
			case mayBeRekeyed && l.Verdict.Pending():
				q.needRebuild(r, redacted)
			case mayBeRekeyed && l.Path == "" && l.Keys != nil:
				err = q.rekey(c, l)
				continue
			}
			err = c.RecordLetters(q.name, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rekey takes from an event's discarded or late work the keys that the event has lost. If that leaves none, the verdict is on its present ones.
func (l Lane) rekey(c *projection.Change, letter state.Letter) error {
	e, err := eventlog.At(c.Ctx, c.Tx, letter.Position)
	if e == nil {
		return err
	}
	e.Decode(l.p.Env.Registry)
	present, _ := l.p.Plan.KeysOf(e) // an event that gives none is all one piece of work
	kept := slices.DeleteFunc(slices.Clone(letter.Keys), func(key string) bool { return !slices.Contains(present, key) })
	if len(kept) < len(letter.Keys) {
		if err := c.RemoveLetters(l.name, state.Filter{ID: letter.ID()}); err != nil {
			return err
		}
		if len(kept) == 0 {
			kept = present
		}
		letter.Key, letter.Keys = cmp.Or(kept...), kept
	}
	return c.RecordLetters(l.name, letter)
}

// forgetErrors wipes those of the keys that are replayed for a removal, as they may quote the models. So may those of
// the projection's own listeners, which have had the models as states, and of any fill or tally of the same tenant.
func (r *refold) forgetErrors(c *projection.Change) error {
	wanted, tenants := map[state.StageKey]bool{}, map[string]bool{}
	for stage, some := range r.keys {
		for key := range some {
			wanted[state.StageKey{Stage: stage.Name, Key: key}], wanted[state.StageKey{Stage: r.p.Name, Key: key}] = true, true
			tenants[stage.TenantOfKey(key)] = true
		}
	}
	forget := func(letters []state.Letter) error {
		letters = slices.DeleteFunc(letters, func(l state.Letter) bool { return l.Error == "" })
		for i := range letters {
			letters[i].ForgetError()
		}
		return c.RecordLetters(r.name, letters...)
	}
	for key := range wanted {
		for _, verdict := range []state.Verdict{state.Parked, state.Skipped, state.Discarded} {
			letters, err := c.Letters(r.name, state.Filter{Key: &key, Verdict: verdict})
			if err := cmp.Or(err, forget(letters)); err != nil {
				return err
			}
		}
	}
	if len(wanted) == 0 || !slices.ContainsFunc(r.p.Plan.Chain, (*plan.Plan).HoldsModels) {
		return nil
	}
	return deadletter.Pages(c, r.name, state.Filter{Pending: true}, func(letters []state.Letter) error {
		return forget(slices.DeleteFunc(slices.Clone(letters), func(l state.Letter) bool {
			stage := r.p.Plan.Chain.Named(l.Stage)
			return l.Role == "" || stage == nil || stage.Tenanted() && !tenants[""] && !tenants[stage.TenantOfKey(l.Key)]
		}))
	})
}

// emptyJournals follows a redaction, as the journal of an index may still name a key that has gone.
func (q *consequences) emptyJournals(c *projection.Change) error {
	concerns := func(r state.Repair) bool { return r.Kind == state.Redacted && r.Concerns(c.Lanes[q.name].Names) }
	if len(q.p.Stores(q.name).Indexes) == 0 || !slices.ContainsFunc(q.repairs, concerns) {
		return nil
	}
	w := q.begin(c)
	defer w.Reset()
	return w.do(false, 0, w.MergeIndexes)
}
