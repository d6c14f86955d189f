package chain

import (
	"errors"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Filling a collection without a limit at each new member would take quadratic time. Where nothing
// can tell the difference, a large one is filled once for many events, as if by the last of them.

// postponeBeyond is how many members are filled at every change.
const postponeBeyond = 64

// postpone keeps the refill of a key for later, if it may. cause is the relation that asks for it.
func (s *stage) postpone(key string, refill fold.Message, cause relation) bool {
	e := s.evaluator
	if s.postponed == nil || !e.MayPostpone || e.isolated || e.Verdicts.Concern(refill.Event.Position) {
		return false
	}
	isLarge := func(f filler) bool {
		c, collects := f.(*collection)
		return collects && c.isLarge(key)
	}
	if !slices.ContainsFunc(s.fills, isLarge) || s.Plan.Shape.HasTimestamps() && s.mayShiftTimestamps(key, cause) {
		return false
	}
	s.postponed[key] = refill
	return true
}

// isLarge loads nothing. An index that is not at hand will be after one fill.
func (c *collection) isLarge(key string) bool {
	if c.Query.Limit > 0 {
		return false
	}
	root, _ := cached(c.pages.Cached(), c.membersOf(key).RootKey()).(*members.Page)
	return root != nil && root.Count > postponeBeyond && root.Count <= plan.MostCollected
}

// mayShiftTimestamps reports whether a refill may create or delete the model, or change what a join refers to, and so which events reach it.
func (s *stage) mayShiftTimestamps(key string, cause relation) bool {
	if s.from != nil && (cached(s.Models, key) == nil || s.from.Source.Shape.Undeleted(cached(s.from.source.Models, key)) == nil) {
		return true
	}
	return slices.ContainsFunc(s.relations[slices.Index(s.relations, cause)+1:], func(later relation) bool {
		_, joins := later.(*join)
		return joins
	})
}

// cached returns nil for a key that has no model, or is not at hand.
func cached(models *fold.Models, key string) any {
	if model := models.Get(key); model != nil {
		return model.Value
	}
	return nil
}

// fillBefore follows the queuing of an event. It first fills the models that its listeners are to get,
// and all of them if some of its work has a verdict, which may leave a model as it stands.
func (e *Evaluator) fillBefore(event *eventlog.Event) error {
	if !slices.ContainsFunc(e.stages, func(s *stage) bool { return len(s.postponed) > 0 }) {
		return nil
	}
	hasVerdict := e.Verdicts.Concern(event.Position)
	queued, targets := make([][]fold.Message, len(e.stages)), e.targets
	due := plan.KeySet{}
	for i, s := range e.stages {
		queued[i] = s.inbox
		if hasVerdict {
			due[s.Plan] = nil
		}
		for _, m := range s.inbox {
			for _, target := range m.Targets {
				if _, postponed := s.postponed[target.Key]; postponed {
					due.Add(s.Plan, target.Key)
				}
			}
		}
	}
	if len(due) == 0 {
		return nil
	}
	for _, s := range e.stages {
		s.inbox = nil
	}
	e.targets = nil
	err := e.fillPostponed(due)
	for i, s := range e.stages {
		s.inbox = queued[i]
	}
	e.targets = targets
	return err
}

// Finish does the work that was postponed. It must come before the models are saved or read.
func (e *Evaluator) Finish() error {
	all := plan.KeySet{}
	for _, s := range e.stages {
		if len(s.postponed) > 0 {
			all[s.Plan] = nil
		}
	}
	if len(all) == 0 {
		return nil
	}
	return e.fillPostponed(all)
}

// fillPostponed takes one stage at a time down the chain. The Evaluator must have nothing queued.
func (e *Evaluator) fillPostponed(due plan.KeySet) error {
	defer func(was bool) { e.MayPostpone = was }(e.MayPostpone)
	e.MayPostpone = false
	for _, s := range e.stages {
		e.turn++
		for _, key := range slices.Sorted(maps.Keys(s.postponed)) {
			refill, postponed := s.postponed[key]
			if !postponed || !due.Has(s.Plan, key) {
				continue
			}
			delete(s.postponed, key)
			if err := s.queueRefill(refill, key); err != nil {
				return withoutBlame(err)
			}
		}
		if err := e.Run(); err != nil {
			return withoutBlame(err)
		}
	}
	return nil
}

// withoutBlame takes the event out of a failure, as any of those that were postponed may be the first to fail.
func withoutBlame(err error) error {
	if failed, ok := errors.AsType[*failure.Failure](err); ok {
		return &failure.Failure{Err: failed.Err}
	}
	return err
}
