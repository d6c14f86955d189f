package chain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// These take work through the chain outside the order of the log. The Evaluator must have nothing queued.

// Redo folds a dead letter's work. event is the one at its position.
func (e *Evaluator) Redo(l state.Letter, event *eventlog.Event) error {
	s, m, err := e.messageOfLetter(l, event)
	if err != nil {
		return err
	}
	if l.Verdict == state.Parked {
		e.Verdicts.Parked.Release(l.StageKey)
	}
	if l.Keys == nil || event.Err != nil { // its keys could not be found then
		_, err = e.route(s, m)
	} else {
		s.queue(m, l.Keys...)
	}
	if err != nil {
		return err
	}
	return e.Run()
}

// RedoLate is Redo in a pass over the log, for the work that it has withheld and that was retried where the pass now stands.
func (e *Evaluator) RedoLate(late, withheld state.Letter, event *eventlog.Event) error {
	if err := e.Finish(); err != nil {
		return err
	}
	e.Verdicts.Lift(late)
	defer func(was bool) { e.MayPostpone, e.PassOver.Late = was, 0 }(e.MayPostpone)
	e.MayPostpone, e.PassOver.Late = false, late.Due+1
	return e.Redo(withheld, event)
}

// Release follows a key's last parked letter. It makes up for the refills that left none.
func (e *Evaluator) Release(l state.Letter, event *eventlog.Event) error {
	of := e.chain.Named(l.Stage)
	if of == nil || !of.Refills() {
		return nil
	}
	e.Verdicts.Parked.Release(l.StageKey)
	source := of.Chain[slices.IndexFunc(of.Chain, of.RefillsFrom)]
	origin := &fold.Origin{Source: source, StoredPath: l.Path + "/released"}
	e.stageOf(of).queue(fold.Message{Event: event, Route: plan.RefillRoute, Origin: origin, Mode: l.Mode}, l.Key)
	return e.Run()
}

func (s *stage) queue(m fold.Message, modelKeys ...string) {
	for _, key := range modelKeys {
		m.Targets = append(m.Targets, fold.Target{Key: key, Mode: m.Mode})
	}
	s.inbox = append(s.inbox, m)
}

// messageOfLetter makes a letter's message again, without its targets.
func (e *Evaluator) messageOfLetter(l state.Letter, event *eventlog.Event) (*stage, fold.Message, error) {
	of, source := e.chain.Named(l.Stage), e.chain.Named(l.Source)
	m := fold.Message{Event: event, Value: event.Value, Lead: l.Lead, Mode: l.Mode}
	switch {
	case of != nil && l.Source == "":
		m.Route = of.Events[event.Type]
	case of != nil && source != nil:
		m.Value, m.Route = nil, of.StateRoute(source, plan.Role(l.Role))
		m.Origin = &fold.Origin{Source: source, StoredPath: l.Path, Deleted: l.Deleted}
	}
	switch {
	case m.Route == nil:
		return nil, m, fmt.Errorf("this process has no listener for event %s in %q: retry from one that has, or discard the letter", event.Name, l.Stage)
	case of.OnlyGroups():
		m.Route = afreshRoute
		return e.stageOf(of), m, nil
	}
	err := restoreInput(&m, l)
	return e.stageOf(of), m, err
}

// restoreInput gives a letter's message the upstreams' models that the letter kept.
func restoreInput(m *fold.Message, l state.Letter) error {
	input, err := failure.DecodeInput(l.Input)
	if err != nil {
		return err
	}
	if m.Origin != nil && m.Route.Role != plan.Refill {
		if input.State == nil {
			return errors.New("the upstream's state in this dead letter was redacted, or has gone with a rebuild: rebuild the projection and, if the letter is still there, discard it")
		}
		m.Value, err = m.Origin.Source.Shape.Decode(input.State)
	}
	if err != nil || !m.Route.LooksUp || m.Event.Err != nil {
		return err
	}
	return restoreLookups(m, input.LookedUp)
}

// Replace gives a key a model that was made elsewhere, or none. Relations follow it, but no listener hears of it.
// The position and the time stand for its event's.
func (e *Evaluator) Replace(of *plan.Plan, key string, model any, position int64, at time.Time) error {
	s := e.stageOf(of)
	current, err := LoadOne(s.models, key)
	if err != nil {
		return failure.BlameAny(err)
	}
	m := &fold.Message{
		Event: &eventlog.Event{Position: position, Entry: eventlog.Entry{Micros: at.UnixMicro()}}, Route: plan.RefillRoute, Mode: listener.Repeated,
		Origin: &fold.Origin{Source: of, StoredPath: "/replaced"}, Targets: []fold.Target{{Key: key, Mode: listener.Repeated, Model: current}},
	}
	e.replacing = true
	defer func() { e.replacing = false }()
	delete(s.postponed, key)
	e.host.Begin(of, nil)
	if err := s.end(s.Replace(m, model)); err != nil {
		return err
	}
	if err := s.review(key, model); err != nil {
		return err
	}
	return e.Run()
}

// Override applies the Verdicts' overrides in the range (after, through], whose events must have been folded.
func (e *Evaluator) Override(after, through int64) (err error) {
	for _, l := range e.Verdicts.OverridesIn(after, through) {
		of := e.chain.Named(l.Stage)
		if !e.scope.has(of, l.Key) || !e.scope.covers(l.Position, keys.Hash(l.Key)) {
			continue
		}
		if l.Input != nil {
			l.Model, err = of.Shape.Decode(l.Input)
		}
		if err != nil {
			return err
		}
		if err := e.Replace(of, l.Key, l.Model, l.Position, l.Failed); err != nil {
			return err
		}
	}
	return nil
}

// review follows the replacement of a model whose row may not show what it refers to.
func (s *stage) review(key string, model any) (err error) {
	if s.from != nil && s.references != nil {
		_, err = s.tryBeside(key, model)
	}
	return err
}

// Replaced updates the indexes for one of the projection's own models, which has been written without the Evaluator. Either value may be nil.
func (e *Evaluator) Replaced(key string, former, value any) error {
	if err := e.own.Changed(key, former, value); err != nil {
		return err
	}
	return e.own.review(key, value)
}

// IndexMember puts an upstream's model in the indexes of the groups.
func (e *Evaluator) IndexMember(of *plan.Plan, key string, model any) (err error) {
	for _, s := range e.stages {
		if s.group != nil {
			err = cmp.Or(err, s.group.setMember(of, key, model, true))
		}
	}
	return err
}

// Unindex takes a stage's model, or one of its Records, out of the indexes of the joins and groups before it is erased.
func (e *Evaluator) Unindex(of *plan.Plan, key string, value any) {
	record := &fold.Model{}
	switch value.(type) {
	case *references:
		record.Value, value = value, nil
	case *groupState, *members.Page:
		return
	}
	for _, j := range e.stageOf(of).joins {
		j.move(key, j.indexedUnder(record, value), reference{})
	}
	for _, s := range e.stages {
		if s.group != nil {
			_ = s.group.setMember(of, key, value, false) // a model without keys was never indexed
		}
	}
}
