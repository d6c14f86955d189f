package chain

import (
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Trace is where an event goes in one projection, as far as that can be told without its models and indexes.
type Trace struct {
	// Heard are the messages for its listeners, or for a tracked table's rows.
	Heard []fold.Message
	// These are the keys for which its from, its groups and its collections have work. A refill may come to nothing.
	Made, Tallied, Collecting []string
	// Joined are the upstreams' models in which something that a join takes has changed.
	Joined []JoinedKey
	// Elsewhere is set if some of the work falls to another shard.
	Elsewhere bool
}

// JoinedKey is the key of a model that a join reads.
type JoinedKey struct {
	Join *plan.Join
	Key  string
}

// TraceOf routes a decoded event, and the states that it has given the upstreams' models. It reads nothing
// from the source, and leaves out the keys that cannot be found, as delivery reports those.
func TraceOf(of *plan.Plan, source Source, event eventlog.Event, published []fold.State) (t Trace) {
	e := New(of, source, nil)
	e.SetScope(Scope{Live: &state.Control{}})
	event.Err = nil // a row that cannot be decoded may still have its key
	if route := of.Events[event.Type]; route != nil {
		t.Heard = append(t.Heard, t.address(e.own, fold.Message{Event: &event, Route: route, Value: event.Value}))
	}
	for _, s := range published {
		s.Event = &event
		if route := of.States[s.Source]; route != nil {
			t.Heard = append(t.Heard, t.address(e.own, messageOf(s, route, s.Value)))
		}
		for _, r := range e.own.relations {
			r.trace(s, &t)
		}
	}
	return t
}

// address returns the message as route would queue it.
func (t *Trace) address(s *stage, m fold.Message) fold.Message {
	e := s.evaluator
	_ = e.findKeys(&m)
	e.setTargets(s, &m)
	if everywhere := m; m.Event.Placement != 0 {
		_ = confineToShard(s, &m, e.keys)
		t.Elsewhere = t.Elsewhere || len(m.Targets) < len(everywhere.Targets) || !m.Route.Folds && !m.Lead
	}
	return m
}
