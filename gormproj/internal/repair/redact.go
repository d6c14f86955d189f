package repair

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
	count, _ := slices.BinarySearch(r.Positions, applied.End()+1)
	switch {
	case count == 0 || !r.Concerns(s.Lanes[q.name].Names):
		return nil
	case q.hasOthersRows(s):
		q.needRebuild(r, "events were redacted, and other code has made its rows")
		return nil
	case q.p.Plan.UndoesWrites() || count > mostReplayedEvents:
		q.needRebuild(r, redacted)
		return nil
	}
	reached := plan.KeySet{}
	err := eventlog.EachAt(ctx, db, r.Positions[:count], func(e *eventlog.Event) {
		e.Decode(q.p.Env.Registry)
		for _, stage := range q.p.Plan.Chain {
			if known := q.addKeys(reached, stage, e, r, applied); !known {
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

// redactLetters wipes what the lane's dead letters say of the events. A letter that may name a former key needs a rebuild.
func (q *consequences) redactLetters(c *projection.Change, r state.Repair) error {
	own := q.p.Plan
	mayBeRekeyed := slices.ContainsFunc(r.Names, func(name string) bool { return !keepsKeys(own, q.p.Env.Registry.Named(name), r) })
	for chunk := range slices.Chunk(r.Positions, 1000) {
		letters, err := c.Letters(q.name, state.Filter{Positions: chunk})
		if err != nil {
			return err
		}
		letters = slices.DeleteFunc(letters, func(l state.Letter) bool { return l.Verdict == state.Override }) // which goes with its model
		for i := range letters {
			letters[i].Redact()
			if mayBeRekeyed && letters[i].Verdict.Pending() {
				q.needRebuild(r, redacted)
			}
		}
		if err := c.RecordLetters(q.name, letters...); err != nil {
			return err
		}
	}
	return nil
}

// forgetErrors wipes those of the keys that are replayed for a removal, as they may quote the models.
func (r *refold) forgetErrors(c *projection.Change) error {
	for stage, some := range r.keys {
		for key := range some {
			for _, verdict := range []state.Verdict{state.Parked, state.Skipped, state.Discarded} {
				letters, err := c.Letters(r.name, state.Filter{Key: &state.StageKey{Stage: stage.Name, Key: key}, Verdict: verdict})
				letters = slices.DeleteFunc(letters, func(l state.Letter) bool { return l.Error == "" })
				for i := range letters {
					letters[i].ForgetError()
				}
				if err := cmp.Or(err, c.RecordLetters(r.name, letters...)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
