package chain

import (
	"errors"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Filling a collection without a limit at each new member would take quadratic time. Where nothing
// can tell the difference, a large one is filled once for many events, as if by the last of them.

// postponeBeyond is how many members are filled at every change.
const postponeBeyond = 64

// postpone keeps the refill of a key for later, if it may.
func (c *collection) postpone(key string, refill fold.Message) (postponed bool, err error) {
	s, e := c.stage, c.stage.evaluator
	if s.postponed == nil || c.Query.Limit > 0 || !e.MayPostpone || e.isolated || e.Verdicts.Concern(refill.Event.Position) {
		return false, nil
	}
	count, err := c.membersOf(key).Count()
	if err != nil || count <= postponeBeyond || count > plan.MostCollected {
		return false, err
	}
	s.postponed[key] = refill
	return true, nil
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
