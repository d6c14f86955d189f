package chain

import (
	"cmp"
	"fmt"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
)

// A tracked table's stage has no listeners. Each change replaces its model, and is published unless that stays as it was.

// checkRow reports whether a change is to be routed. One that cannot be decoded is
// passed over once its row has changed again, unless a listener would then miss a state.
func (s *stage) checkRow(m fold.Message) (readable bool, err error) {
	e, row := s.evaluator, m.Event.Row
	switch {
	case m.Event.Err == nil:
		e.PassOver.Succeeded(failure.Subject{Stage: s.Plan, Key: row.Key}, m.Event.Position)
		return m.Value != nil, nil
	case m.Value != nil && !e.scope.has(s.Plan, row.Key):
		return false, nil
	case e.chain.KeepsHistoryOf(s.Plan):
		return false, e.failRouting(s, m, fmt.Errorf("%w; a listener needs every state, so give the field a type that can read it", m.Event.Err))
	}
	m.Replaceable = true
	return false, s.failKeys(m, m.Event.Err)
}

func (s *stage) putRow(m *fold.Message) error {
	switch deleted := m.Event.Row.Deleted; {
	case len(m.Targets) == 0:
		return nil
	case m.Event.Restated && deleted: // of which only the key may be left
		return s.Restate(m, cmp.Or(m.Targets[0].Model.Value, m.Value), true)
	case m.Event.Restated:
		return s.Restate(m, m.Value, false)
	case deleted:
		return s.Put(m, nil)
	}
	return s.Put(m, m.Value)
}
