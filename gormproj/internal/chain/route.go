package chain

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// router finds the keys of events and states, and queues them at the stages.
type router struct {
	evaluator *Evaluator
	chain     plan.Chain
	stages    []*stage
	own       *stage
	scope     Scope
	// replacing keeps states from listeners, as they come of no event.
	replacing bool

	// These are reused.
	keys      []string
	targets   []fold.Target
	published []fold.State
}

// routePublished gives the states that have just been published to the relations and listeners downstream.
func (r *router) routePublished() error {
	for _, published := range r.published {
		for _, next := range r.stages {
			if err := r.routeState(next, published); err != nil {
				return err
			}
		}
	}
	r.published = r.published[:0]
	return nil
}

func (r *router) routeState(s *stage, published fold.State) error {
	for _, relation := range s.relations {
		if err := relation.hear(published); err != nil {
			return err
		}
	}
	route := s.Plan.States[published.Source]
	if r.replacing || !r.chain.Runs(s.Plan, route) {
		return nil
	}
	_, err := r.route(s, messageOf(published, route, published.Value))
	return err
}

func messageOf(published fold.State, route *plan.Route, value any) fold.Message {
	origin := published.Origin
	origin.Via = string(route.Role)
	return fold.Message{Event: published.Event, Route: route, Value: value, Origin: &origin, Mode: published.Mode}
}

// route finds the message's keys, queues the work that is in scope, and returns its targets.
func (r *router) route(s *stage, m fold.Message) ([]fold.Target, error) {
	if !r.scope.hasStage(s.Plan) || s == r.own && r.scope.Mutes(s.Plan, m.Event) {
		return nil, nil
	}
	if s.Plan.Kind == plan.Tracked {
		if readable, err := s.checkRow(m); !readable {
			return nil, err
		}
	}
	err := r.findKeys(&m)
	r.setTargets(s, &m)
	switch {
	case err == nil || !s.Plan.PassesOver(m.Route.Role):
	case m.Route.Role == plan.Retract: // that state was passed over, and so never tallied
		return nil, nil
	default:
		return nil, s.failKeys(m, err)
	}
	if err == nil && m.Event.Placement != 0 {
		err = confineToShard(s, &m, r.keys)
	}
	if err != nil {
		return nil, r.failRouting(s, m, err)
	}
	if m.HasWork() {
		s.inbox = append(s.inbox, m)
	}
	return m.Targets, nil
}

// findKeys puts the message's keys in r.keys.
func (r *router) findKeys(m *fold.Message) (err error) {
	r.keys = r.keys[:0]
	switch {
	case m.Event.Err != nil:
		return m.Event.Err
	case r.evaluator.isolated:
		err = r.findKeysProtected(m.Route, m.Value, m.Event)
	default:
		r.keys, err = m.Route.Keys(m.Value, m.Event, r.keys)
	}
	if !m.Route.Folds { // without a model, the first key only says where the event queues
		r.keys, err = r.keys[:min(len(r.keys), 1)], nil
	}
	return err
}

// findKeysProtected lets a key function's panic be blamed on its message.
func (r *router) findKeysProtected(route *plan.Route, value any, e *eventlog.Event) error {
	return fold.ProtectFromGoexit(func() (err error) {
		r.keys, err = route.Keys(value, e, r.keys)
		return err
	})
}

// setTargets gives the message those of r.keys that are in scope.
func (r *router) setTargets(s *stage, m *fold.Message) {
	first := len(r.targets)
	if len(r.keys) == 0 {
		m.Mode, m.Lead = r.scope.admit(s.Plan, m, nil)
	}
	for i := range r.keys {
		mode, inScope := r.scope.admit(s.Plan, m, &r.keys[i])
		if !inScope {
			continue
		}
		if len(r.targets) == first {
			m.Mode, m.Lead = mode, i == 0
		}
		r.targets = append(r.targets, fold.Target{Key: r.keys[i], Mode: mode})
	}
	m.Targets = slices.Clip(r.targets[first:])
}

// failRouting blames a message whose keys cannot be found, unless it already has a
// verdict. No key says which partition it belongs to, so every partition meets it.
func (r *router) failRouting(s *stage, m fold.Message, cause error) (err error) {
	if _, delivered := r.scope.Delivers(m.Event); !delivered {
		return nil
	}
	e := r.evaluator
	m.Lead = true
	e.Letters, err = e.Verdicts.Withhold(s.Plan, &m, e.Letters)
	if err == nil && !m.Lead {
		return nil
	}
	return e.host.End(&fold.Error{Work: fold.Work{Plan: s.Plan, Message: m, Target: -1}, Err: cause})
}
