package chain

import (
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// A join's index has each model under the key that its row refers to. A derived model may depend on
// other keys: if it is hidden, if its last change has failed, or if its row does not keep the reference. It then has a record of those.

// references is that record. It is stored as JSON.
type references struct {
	Joins []reference `json:"joins"`
}

// reference is the key that one join refers to, if any.
type reference struct {
	Key    string `json:"key,omitempty"`
	Refers bool   `json:"refers,omitempty"`
}

var referencesShape = shape.OfRecord[references]()

func referencesName(stage *plan.Plan) string { return stage.Name + "\x00references" }

func keepsReferences(stage *plan.Plan) bool { return stage.Derived() && len(stage.Joins) > 0 }

// indexedUnder returns what a join's index has the key under. model is the key's, or nil.
func (j *join) indexedUnder(record *fold.Model, model any) reference {
	if record == nil || record.Value == nil {
		was, _ := j.referenceOf(model) // one that gives no key was never indexed
		return was
	}
	if recorded := record.Value.(*references).Joins; j.index < len(recorded) {
		return recorded[j.index]
	}
	return reference{}
}

// record returns nil for a stage that keeps none.
func (s *stage) record(key string) (*fold.Model, error) {
	if s.references == nil {
		return nil, nil
	}
	return LoadOne(s.references, key)
}

// Changed implements fold.Relations.
func (s *stage) Changed(key string, former, value any) error {
	record, err := s.record(key)
	if err != nil {
		return err
	}
	for _, j := range s.joins {
		is, err := j.referenceOf(value)
		if err != nil {
			return err
		}
		j.move(key, j.indexedUnder(record, former), is)
	}
	if record != nil && record.Value != nil {
		s.references.Cached().Set(record, nil, 0)
	}
	return nil
}

// forgetReferences comes before a model is made afresh.
func (s *stage) forgetReferences() {
	for _, j := range s.joins {
		j.used = reference{}
	}
}

// indexUsedReferences follows that. model is the one that the key is left with, or nil.
func (s *stage) indexUsedReferences(key string, model any) error {
	record, err := s.record(key)
	if record == nil || err != nil {
		return err
	}
	inRow := true
	for _, j := range s.joins {
		j.move(key, j.indexedUnder(record, model), j.used)
		inRow = inRow && j.used == j.indexedUnder(nil, model)
	}
	var wanted any
	if !inRow {
		used := &references{}
		for _, j := range s.joins {
			used.Joins = append(used.Joins, j.used)
		}
		wanted = used
	}
	if !deep.Equal(record.Value, wanted) {
		s.references.Cached().Set(record, wanted, 0)
	}
	return nil
}

// Joined calls fn with each upstream's key that a model of the stage depends on through a join.
func (e *Evaluator) Joined(of *plan.Plan, key string, fn func(source *plan.Plan, key string)) error {
	s := e.stageOf(of)
	model, err := LoadOne(s.models, key)
	if err != nil {
		return err
	}
	record, err := s.record(key)
	for _, j := range s.joins {
		if joined := j.indexedUnder(record, model.Value); joined.Refers {
			fn(j.Source, joined.Key)
		}
	}
	return err
}
