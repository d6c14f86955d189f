package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// routeEvent queues one of the log's events at each stage that listens to it.
func (p *Pipeline) routeEvent(e *eventlog.Event) error {
	for _, to := range p.reach[e.Type].direct {
		if err := p.route(to.stage, fold.Message{Event: e, Route: to.route, Value: e.Value}); err != nil {
			return err
		}
	}
	return nil
}

// routePublished queues the states that have just been published at the stages downstream.
func (p *Pipeline) routePublished() error {
	for _, published := range p.published {
		for _, next := range p.stages {
			if err := p.routeState(next, published); err != nil {
				return err
			}
		}
	}
	p.published = p.published[:0]
	return nil
}

// routeState queues a state for whatever the stage has for it: joins, groups and listeners.
func (p *Pipeline) routeState(s *stage, published fold.State) error {
	for _, join := range s.joins {
		if join.Source == published.Source {
			join.noteChange(published)
		}
	}
	send := func(route *plan.Route, value any) error {
		origin := published.Origin
		origin.Via = string(route.Role)
		return p.route(s, fold.Message{Event: published.Event, Route: route, Value: value, Origin: &origin, Mode: published.Mode})
	}
	tally, groups := s.Plan.Tallies[published.Source]
	regroups := groups && (published.Deleted || !deep.Equal(published.Former, published.Value))
	if regroups && published.Former != nil {
		if err := send(tally.Retract, published.Former); err != nil {
			return err
		}
	}
	if regroups && !published.Deleted {
		if err := send(tally.Add, published.Value); err != nil {
			return err
		}
	}
	if route := s.Plan.States[published.Source]; route != nil && (s == p.own || route.Folds) {
		return send(route, published.Value)
	}
	return nil
}

// route finds the message's keys, and queues the work that is in scope.
func (p *Pipeline) route(s *stage, m fold.Message) error {
	if s == p.own && p.scope.mutes(s.Plan, m.Event) {
		return nil
	}
	err := p.findKeys(&m)
	p.setTargets(s, &m)
	if err == nil && m.Event.Placement != 0 {
		err = p.confineToShard(s, &m)
	}
	if err != nil {
		return p.failRouting(s, m, err)
	}
	if m.HasWork() {
		s.inbox = append(s.inbox, m)
	}
	return nil
}

// findKeys puts the message's keys in p.keys.
func (p *Pipeline) findKeys(m *fold.Message) (err error) {
	p.keys = p.keys[:0]
	if m.Event.Err != nil {
		return m.Event.Err
	}
	if p.Isolated {
		err = p.findKeysProtected(m.Route, m.Value, m.Event)
	} else {
		p.keys, err = m.Route.Keys(m.Value, m.Event, p.keys)
	}
	if !m.Route.Folds { // without a model, the first key only says where the event queues
		p.keys, err = p.keys[:min(len(p.keys), 1)], nil
	}
	return err
}

// findKeysProtected lets a key function's panic be blamed on its message.
func (p *Pipeline) findKeysProtected(route *plan.Route, value any, e *eventlog.Event) error {
	return fold.ProtectFromGoexit(func() (err error) {
		p.keys, err = route.Keys(value, e, p.keys)
		return err
	})
}

// setTargets gives the message those of p.keys that are in scope.
func (p *Pipeline) setTargets(s *stage, m *fold.Message) {
	first, own := len(p.targets), s == p.own
	if len(p.keys) == 0 {
		m.Mode, m.Lead = p.scope.admit(m, nil, own)
	}
	for i := range p.keys {
		mode, inScope := p.scope.admit(m, &p.keys[i], own)
		if !inScope {
			continue
		}
		if len(p.targets) == first {
			m.Mode, m.Lead = mode, i == 0
		}
		p.targets = append(p.targets, fold.Target{Key: p.keys[i], Mode: mode})
	}
	m.Targets = slices.Clip(p.targets[first:])
}

// failRouting blames a message whose keys cannot be found, unless it already has a
// verdict. No key says which partition it belongs to, so every partition meets it.
func (p *Pipeline) failRouting(s *stage, m fold.Message, cause error) error {
	if !delivered(m.Event, p.scope.freshestMode(m.Event)) {
		return nil
	}
	m.Lead = true
	messages := []fold.Message{m}
	err := p.withhold(s, messages)
	if err == nil && !messages[0].Lead {
		return nil
	}
	return p.blame(fold.Work{Plan: s.Plan, Message: messages[0], Target: -1}, cause)
}
