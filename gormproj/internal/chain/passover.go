package chain

import (
	"errors"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// A derived model needs no history, so a change that fails is made up for by the next one that
// succeeds. Where the Evaluator's PassOver allows that, the model stays as it was until then.

// errPassedOver ends work whose failure has been allowed already, or is known beforehand.
var errPassedOver = errors.New("its store refuses the model, or an earlier part of the change has failed")

// allows reports whether to go past a failure.
func (e *Evaluator) allows(failed *fold.Error) bool {
	return !e.sourceFailed && !failure.IsBlameless(failed.Err) && e.PassOver.Allows(failed)
}

// Attempted implements fold.Relations.
func (s *stage) Attempted(work fold.Work, cause error) (passOver bool) {
	e, model := s.evaluator, work.Message.Targets[work.Target].Model
	if cause == nil {
		e.PassOver.Succeeded(failure.Subject{Stage: s.Plan, Key: model.Key}, work.Message.Event.Position)
		return false
	}
	if passOver = e.allows(s.Blame(cause)); !passOver || !s.Plan.OnlyGroups() {
		return passOver
	}
	err := s.group.markStale(model.Key)
	if err == nil {
		err = s.indexUsedReferences(model.Key, model.Settled())
	}
	return err == nil
}

// checkStorable fails the work in progress if it is known that the store would.
func (s *stage) checkStorable(key string) error {
	if m := s.Message(); m != nil && s.evaluator.PassOver.Unstorable(failure.Subject{Stage: s.Plan, Key: key}, m.Event.Position) {
		return errPassedOver
	}
	return nil
}

// checkCured fails a message whose listeners would get a model that a rehearsal has left behind.
func (s *stage) checkCured(m *fold.Message) error {
	for _, target := range m.Targets {
		if failed := s.evaluator.PassOver.Open(failure.Subject{Stage: s.Plan, Key: target.Key}); failed != nil && failed.Work.Message.Event.Position < m.Event.Position {
			return failed
		}
	}
	return nil
}

// failKeys is for a state whose keys cannot be found. If that is passed over, the state counts as having none.
func (s *stage) failKeys(m fold.Message, cause error) error {
	if passOver := s.evaluator.allows(&fold.Error{Work: fold.Work{Plan: s.Plan, Message: m, Target: -1}, Err: cause}); passOver {
		return nil
	}
	return s.evaluator.failRouting(s, m, cause)
}

// foundKeys is for any other state.
func (s *stage) foundKeys(of fold.State) {
	s.evaluator.PassOver.Succeeded(failure.Subject{Stage: s.Plan, Source: of.Source, Key: of.Key}, of.Event.Position)
}

// withheld is told of a derived model whose work has been left out for a dead letter. What it refers to
// may have changed, and must be in the indexes, as correcting such a model may be the cure.
func (s *stage) withheld(key string, m *fold.Message) error {
	s.evaluator.PassOver.Withheld(failure.Subject{Stage: s.Plan, Key: key}, m)
	if s == s.evaluator.own && s.Plan.Derived() && s.Plan.Policy != plan.Halt {
		s.disturbed[key] = m.Event.Position
	}
	if s.from == nil || s.references == nil {
		return nil
	}
	_, err := s.try(key)
	return err
}

// try reports whether a derived model can be made now. It changes only what the key is indexed under.
func (s *stage) try(key string) (works bool, err error) {
	current, err := LoadOne(s.models, key)
	if err != nil {
		return false, failure.BlameAny(err)
	}
	return s.tryBeside(key, current.Settled())
}

// tryBeside is try for a key whose present model, or nil, is given.
func (s *stage) tryBeside(key string, current any) (works bool, err error) {
	s.forgetReferences()
	failed := fold.Protect(func() (err error) {
		var fresh any
		if s.from != nil {
			fresh, err = s.from.build(key, nil)
		} else {
			fresh, err = s.group.build(key)
		}
		if fresh == nil || err != nil {
			return err
		}
		return s.Plan.Shape.SettleValues(fresh, s.Evaluate)
	})
	if s.evaluator.sourceFailed || failure.IsBlameless(failed) {
		return false, failure.BlameAny(failed)
	}
	if err := s.indexUsedReferences(key, current); err != nil {
		return false, failure.BlameAny(err)
	}
	return failed == nil, nil
}

// TakeCured returns the projection's keys with dead letters whose models can be made again, as their upstreams
// have changed since the last call. Each has the position of its last change.
func (e *Evaluator) TakeCured() (cured map[string]int64, err error) {
	s := e.own
	if len(s.disturbed) == 0 {
		return nil, nil
	}
	cured, s.disturbed = s.disturbed, map[string]int64{}
	for key := range cured {
		works, err := s.try(key)
		if err != nil {
			return nil, err
		}
		if !works {
			delete(cured, key)
		}
	}
	return cured, nil
}
