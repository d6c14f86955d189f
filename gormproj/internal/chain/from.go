package chain

import (
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// from keeps one model for each of an upstream's. All of its stage's work is refills, each of which makes the model afresh.
type from struct {
	*plan.From
	stage, source *stage
	flat          bool // the upstream's model shares nothing with a shallow copy
	// changed has a refill, without its target, for each upstream model that the present event has changed.
	changed []fold.Message
}

func newFrom(s *stage) *from {
	f := &from{From: s.Plan.From, stage: s, source: s.evaluator.stageOf(s.Plan.From.Source), flat: deep.Flat(s.Plan.From.Source.Model)}
	f.source.KeepFormer = true
	return f
}

func (f *from) follows(s fold.State) bool { return s.Source == f.Source && s.Changes() }

func (f *from) hear(s fold.State) error {
	if f.follows(s) {
		f.changed = append(f.changed, refillFor(s, "from"))
	}
	return nil
}

func (f *from) trace(s fold.State, t *Trace) {
	if f.follows(s) && !f.stage.isForeign(s.Event, s.Key) {
		t.Made = append(t.Made, s.Key)
	}
}

func (f *from) followUp() error {
	for _, refill := range f.changed {
		if err := f.stage.askRefill(refill, refill.Origin.Key, f); err != nil {
			return err
		}
	}
	f.changed = f.changed[:0]
	return nil
}

func (f *from) reset() { f.changed = nil }

func (f *from) foresee(_ []*eventlog.Event, changing map[*plan.Plan][]string) []string {
	return changing[f.Source]
}

func (f *from) preload(keys []string) error { return f.source.preloadModels(keys) }

// build returns the key's model as its upstreams give it now, or nil. former is the present one, or nil.
func (f *from) build(key string, former any) (any, error) {
	s := f.stage
	s.forgetReferences()
	source, err := s.evaluator.upstream(f.source, key)
	if source == nil || err != nil {
		return nil, err
	}
	fresh, err := s.newModel(key, nil)
	if err != nil {
		return nil, err
	}
	if !f.flat {
		source = deep.Copy(source)
	}
	s.At(f.Label)
	f.Fill(source, fresh)
	if err := s.Plan.CheckKey(fresh, key); err != nil {
		return nil, err
	}
	if err := s.runFills(key, fresh); err != nil || s.Unwanted(fresh) {
		return nil, err
	}
	s.At("")
	if former == nil { // a key that its column would alter fails only if it needs a row
		err = s.Plan.Shape.CheckKey(key, s.Evaluate)
	}
	return fresh, err
}
