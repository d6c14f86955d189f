package chain

import (
	"fmt"
	"strconv"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// join fills a model from the upstream's model that it refers to. When that one changes, the index gives its referrers, and each gets a refill.
type join struct {
	*plan.Join
	stage, source *stage
	referrers     Index
	// index is its place among the stage's joins.
	index int
	// used is the reference that its fill last followed.
	used reference
	// via marks the origins of its refills.
	via string
	// changed has a refill, without its target, for each upstream model whose view has changed in the present event.
	changed []fold.Message

	// These are reused.
	key  [1]string
	view any
}

func newJoin(s *stage, declared *plan.Join) *join {
	e := s.evaluator
	j := &join{Join: declared, stage: s, source: e.stageOf(declared.Source), referrers: e.source.Index(declared.Index), index: len(s.joins), via: "join" + strconv.Itoa(len(s.joins))}
	j.source.KeepFormer = true
	return j
}

func (j *join) follows(s fold.State) bool {
	return s.Source == j.Source && !deep.Equal(j.View(s.Former), j.View(s.Present()))
}

func (j *join) hear(s fold.State) error {
	if j.follows(s) {
		j.changed = append(j.changed, refillFor(s, j.via))
	}
	return nil
}

func (j *join) trace(s fold.State, t *Trace) {
	if j.follows(s) {
		t.Joined = append(t.Joined, JoinedKey{j.Join, s.Key})
	}
}

func (j *join) followUp() error {
	for _, refill := range j.changed {
		err := j.referrers.Members(refill.Origin.Key, func(key string) error { return j.stage.askRefill(refill, key, j) })
		if err != nil {
			return err
		}
	}
	j.changed = j.changed[:0]
	return nil
}

func (j *join) fill(key string, model any) error {
	j.stage.At(j.Label)
	upstream, err := j.find(model)
	if err != nil {
		return err
	}
	j.view = j.ViewInto(upstream, j.view)
	j.Fill(j.view, model)
	return j.stage.Plan.CheckKey(model, key)
}

// find returns the model that another refers to, or nil.
func (j *join) find(model any) (upstream any, err error) {
	if j.used.Key, j.used.Refers, err = j.KeyIn(model, j.key[:]); !j.used.Refers {
		return nil, err
	}
	e := j.stage.evaluator
	if upstream, err = e.upstream(j.source, j.used.Key); upstream != nil || err != nil {
		return upstream, err
	}
	// The reference's column may spell it another way, as a uuid column does. A value that cannot be stored fails later.
	stored := deep.Copy(model)
	_ = j.stage.Plan.Shape.SettleValues(stored, j.stage.Evaluate)
	respelled, _ := j.referenceOf(stored)
	if !respelled.Refers || respelled == j.used || j.stage.from != nil && j.isBlank(respelled, model) {
		return nil, nil
	}
	j.used = respelled
	return e.upstream(j.source, respelled.Key)
}

// isBlank reports whether a reference is that of a new model, as when its field is not stored.
func (j *join) isBlank(r reference, model any) bool {
	key, refers, _ := j.Key(j.stage.Plan.Shape.New(), j.stage.Plan.Shape.TenantOf(model), j.key[:])
	return r == reference{key, refers}
}

// referenceOf takes nil as a model that refers to nothing.
func (j *join) referenceOf(model any) (r reference, err error) {
	if model == nil {
		return r, nil
	}
	if r.Key, r.Refers, err = j.KeyIn(model, j.key[:]); err != nil {
		return r, fmt.Errorf("%s: %w", j.Label, err)
	}
	return r, nil
}

// move updates the index for one referrer.
func (j *join) move(key string, was, is reference) {
	if was.Refers && was != is {
		j.referrers.Set(was.Key, key, false)
	}
	if is.Refers && was != is {
		j.referrers.Set(is.Key, key, true)
	}
}

func (*join) foresee([]*eventlog.Event, map[*plan.Plan][]string) []string { return nil }

func (j *join) preload(keys []string) error {
	var referred []string
	for _, key := range keys {
		if model := j.stage.Models.Get(key); model != nil {
			if r, _ := j.referenceOf(model.Settled()); r.Refers {
				referred = append(referred, r.Key)
			}
		}
	}
	return j.source.preloadModels(referred)
}

func (j *join) reset() { j.changed = nil }
