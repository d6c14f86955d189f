package chain

import (
	"cmp"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// refillFor returns the refill that a state causes through one relation, without its target.
func refillFor(s fold.State, via string) fold.Message {
	refill := messageOf(s, plan.RefillRoute, nil)
	refill.Origin.Via, refill.Origin.Deleted = via, false
	return refill
}

// asRefill returns one with the cause of another message.
func asRefill(m fold.Message) fold.Message {
	return fold.Message{Event: m.Event, Route: plan.RefillRoute, Origin: m.Origin, Mode: m.Mode}
}

// chunkSize is how many members are loaded at a time. It decides the order in
// which states reach the stages downstream, so changing it may change the rows of a rebuild.
const chunkSize = 4096

// askRefill queues or postpones the refill of a key that is the Evaluator's.
func (s *stage) askRefill(refill fold.Message, key string, cause relation) error {
	if !s.evaluator.scope.has(s.Plan, key) || s.from != nil && s.isForeign(refill.Event, key) { // only a from would make that model
		return nil
	}
	if postponed := s.postpone(key, refill, cause); postponed {
		return nil
	}
	return s.queueRefill(refill, key)
}

// queueRefill folds the queued ones whenever they make a chunk.
func (s *stage) queueRefill(refill fold.Message, key string) error {
	refill.Targets = []fold.Target{{Key: key, Mode: refill.Mode}}
	if s.inbox = append(s.inbox, refill); len(s.inbox) < chunkSize {
		return nil
	}
	return s.foldChunk()
}

// foldChunk takes some refills down the chain at once, which keeps a wide event in bounded memory.
func (s *stage) foldChunk() error {
	e := s.evaluator
	for _, next := range e.stages {
		// A lookup must wait until its upstream has the whole event.
		if next == s || slices.Contains(next.Plan.Chain, s.Plan) && !next.Plan.LooksUp() {
			if err := next.foldInbox(); err != nil {
				return err
			}
		}
	}
	e.targets = nil
	return e.watch(e.source.Spill())
}

// refill runs all the stage's fills on a model, unless they have run in this event. An isolated
// event goes on after a failure, as finding the failed referrers one by one would take quadratic time.
func (s *stage) refill(m *fold.Message) error {
	e := s.evaluator
	if len(m.Targets) == 0 || m.Targets[0].Model.FilledIn == e.turn {
		return s.end(nil)
	}
	m.Targets[0].Model.FilledIn = e.turn
	if !e.KeyByKey(s.Plan) {
		return s.end(s.refillModel(m))
	}
	err := fold.Protect(func() error { return s.refillModel(m) })
	err = s.end(cmp.Or(s.Interrupt(err), err))
	failed, ok := errors.AsType[*failure.Failure](err)
	switch {
	case !ok || failed.Letter.Role != string(plan.Refill) || failed.Letter.Verdict == "":
		return err
	case s.failed == nil:
		s.failed = failed
	default:
		s.failed.Others = append(s.failed.Others, failed.Letter)
	}
	return nil
}

func (s *stage) refillModel(m *fold.Message) error {
	target := m.Targets[0]
	delete(s.postponed, target.Key)
	if s.from != nil {
		return s.remake(m)
	}
	if s.Plan.OnlyGroups() {
		stale, err := s.group.isStale(target.Key)
		if err != nil {
			return s.blame(m, err)
		}
		if stale {
			return s.group.remake(*m)
		}
	}
	return s.Refresh(m, s.fill)
}

func (s *stage) remake(m *fold.Message) error {
	err := s.Remake(m, func(key string, former any) (any, error) {
		fresh, err := s.from.build(key, former)
		return fresh, cmp.Or(err, s.checkStorable(key))
	})
	if err != nil {
		return err
	}
	return s.blame(m, s.indexUsedReferences(m.Targets[0].Key, m.Targets[0].Model.Value))
}

// blame passes nil on.
func (s *stage) blame(m *fold.Message, err error) error {
	if err == nil {
		return nil
	}
	return &fold.Error{Work: fold.Work{Plan: s.Plan, Message: *m}, Err: err}
}

// fill finishes a model that outlasts the event.
func (s *stage) fill(model *fold.Model) error {
	s.forgetReferences()
	return cmp.Or(s.runFills(model.Key, model.Value), s.checkStorable(model.Key))
}

// runFills runs the joins and the collections, as they were declared.
func (s *stage) runFills(key string, model any) error {
	for _, f := range s.fills {
		if err := f.fill(key, model); err != nil {
			return err
		}
	}
	s.At("")
	return nil
}

// newModel returns the one that a key is made afresh from. It has the timestamps of former, which may be nil.
func (s *stage) newModel(key string, former any) (any, error) {
	s.At(s.Plan.InitLabel)
	fresh, err := s.Plan.NewModel(key)
	if err == nil && former != nil {
		s.Plan.Shape.InheritTimestamps(former, fresh)
	}
	return fresh, err
}
