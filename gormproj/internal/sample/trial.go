package sample

import (
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// trial folds one case. It is the Source and the Host of its own Evaluator, and stores nothing. After a failure it is of no further use.
type trial struct {
	*lab
	evaluator *chain.Evaluator
	models    map[*plan.Plan]*models
	// sums has each column's digest over all models.
	sums []uint16
}

// models implements chain.Models, for a store that is empty.
type models struct {
	fold.Models
	// touched has the keys that were routed to or asked for.
	touched []string
	digests map[string][]uint16
}

func (m *models) Cached() *fold.Models { return &m.Models }

func (m *models) Load(keys []string) error {
	m.touched = append(m.touched, keys...)
	return nil
}

// index implements chain.Index.
type index map[string]map[string]bool

func (x index) Set(key, member string, isMember bool) {
	if x[key] == nil {
		x[key] = map[string]bool{}
	}
	x[key][member] = true
	if !isMember {
		delete(x[key], member)
	}
}

func (x index) Members(key string, fn func(string) error) (err error) {
	for _, member := range slices.Sorted(maps.Keys(x[key])) {
		if err := fn(member); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) newTrial() *trial {
	t := &trial{lab: l, models: map[*plan.Plan]*models{}, sums: make([]uint16, len(l.columns))}
	for _, s := range l.stages {
		t.models[s.Plan] = &models{digests: map[string][]uint16{}}
	}
	t.evaluator = chain.New(l.projection.Plan, t, t)
	t.evaluator.SetScope(chain.Scope{LaneState: state.LaneState{Quiet: true}})
	return t
}

func (t *trial) Models(stage *plan.Plan) chain.Models { return t.models[stage] }
func (*trial) Records(string) chain.Models            { return &models{} }
func (*trial) Index(string) chain.Index               { return index{} }
func (*trial) Spill() error                           { return nil }
func (*trial) Begin(*plan.Plan, *fold.Message)        {}
func (*trial) End(err error) error                    { return err }

func (t *trial) Evaluate(column dialect.Column, value any) (driver.Value, error) {
	return t.projection.Env.DB.Dialect.Evaluate(t.ctx, t.q, column, value)
}

// Call leaves out a listener that takes a context or a *gorm.DB.
func (*trial) Call(*plan.Plan, *fold.Message, plan.Step, *listener.Call) error { return nil }

func (t *trial) Hook(_ *plan.Plan, _ *fold.Message, hook func(*gorm.DB) error) error {
	return hook(t.projection.Env.DB.DryRun(t.ctx))
}

// foldAll folds a case, as far as the first event that fails. Its other results are as for protect.
func (l *lab) foldAll(events []*event) (_ []Step, failure, err error) {
	steps := make([]Step, 0, len(events))
	failure, err = l.protect(func() error {
		t := l.newTrial()
		for _, e := range events {
			if err := t.apply(e); err != nil {
				return err
			}
			step, err := t.stepOf(e)
			if err != nil {
				return err
			}
			steps = append(steps, step)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return steps, failure, nil
}

// apply must be protected.
func (t *trial) apply(e *event) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	if err := fold.Protect(func() error { return t.fold(e) }); err != nil {
		return cmp.Or(t.evaluator.Interrupt(err), err)
	}
	return nil
}

// stepOf follows apply, and must be protected too, as it may run hooks and serializers.
func (t *trial) stepOf(e *event) (Step, error) {
	for _, s := range t.stages {
		if err := t.sumModels(s); err != nil {
			return Step{}, err
		}
	}
	digests := make([]byte, 0, 2*len(t.sums))
	for _, sum := range t.sums {
		digests = binary.BigEndian.AppendUint16(digests, sum)
	}
	return Step{Position: e.Position, Input: e.input, Listeners: t.listenersOf(e), Digests: digests}, nil
}

// touchedKeys returns up to limit in each stage.
func (t *trial) touchedKeys(limit int) []state.StageKey {
	keys := []state.StageKey{}
	for _, s := range t.stages {
		touched := t.models[s.Plan].touched
		slices.Sort(touched)
		touched = slices.Compact(touched)
		for _, key := range touched[:min(len(touched), limit)] {
			keys = append(keys, state.StageKey{Stage: s.Name, Key: key})
		}
	}
	return keys
}

func (t *trial) fold(e *event) error {
	if e.Err != nil {
		return e.Err
	}
	if _, err := t.evaluator.Add(&e.Event); err != nil {
		return err
	}
	if err := t.evaluator.Run(); err != nil {
		return err
	}
	for _, s := range t.stages {
		if err := t.sumKeys(s, e); err != nil {
			return err
		}
	}
	return nil
}

// sumKeys digests the keys that the event, and the states that it has caused, have in a stage. It leaves 0 if the stage has no route for any.
func (t *trial) sumKeys(s stage, e *event) (err error) {
	var found []string
	routed := false
	route := func(r *plan.Route, value any) {
		if err == nil && r.Replayed() && value != nil {
			found, err = r.Keys(value, &e.Event, found)
			routed = true
		}
	}
	route(s.Events[e.Type], e.Value)
	for _, upstream := range s.Chain.Upstreams() {
		for _, changed := range t.models[upstream].Changed() {
			route(s.States[upstream], changed.Value)
			route(s.StateRoute(upstream, plan.Add), changed.Value)
		}
	}
	slices.Sort(found)
	t.sums[s.first], t.models[s.Plan].touched = 0, append(t.models[s.Plan].touched, found...)
	if routed {
		t.sums[s.first] = max(1, digestOf(fmt.Appendf(nil, "%q", slices.Compact(found))))
	}
	return err
}

func (t *trial) sumModels(s stage) error {
	m := t.models[s.Plan]
	for _, changed := range m.Changed() {
		digests, err := t.digests(s, changed.Key, changed.Value)
		if err != nil {
			return err
		}
		for i, former := range m.digests[changed.Key] {
			t.sums[s.first+1+i] -= former
		}
		for i, digest := range digests {
			t.sums[s.first+1+i] += digest
		}
		m.digests[changed.Key] = digests
	}
	m.MarkSaved()
	return nil
}
