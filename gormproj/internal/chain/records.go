package chain

import (
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Records describes a store that a stage keeps beside its models.
type Records struct {
	// Name is stored.
	Name  string
	Shape *shape.Shape
	Stage *plan.Plan
	// KeysOf returns the range of a tenant's records.
	KeysOf func(tenant string) shape.KeyRange
}

// RecordsOf returns those of all stages: the states of groups, the references of derived models, and the pages of collections.
func RecordsOf(stages plan.Chain) (all []Records) {
	for _, stage := range stages {
		if len(stage.Tallies) > 0 {
			all = append(all, Records{groupsName(stage), groupShape, stage, stage.Shape.KeysOf})
		}
		if keepsReferences(stage) {
			all = append(all, Records{referencesName(stage), referencesShape, stage, stage.Shape.KeysOf})
		}
		for _, c := range stage.Collections {
			all = append(all, Records{c.Index, members.PageShape, stage, pagesOfTenant})
		}
	}
	return all
}

// watched is Models that notes a failure to load, after which some of them may wrongly seem absent.
type watched struct {
	Models
	evaluator *Evaluator
}

func (w watched) Load(keys []string) error { return w.evaluator.watch(w.Models.Load(keys)) }

// watch passes on an error of the Source, which no later event cures.
func (e *Evaluator) watch(err error) error {
	e.sourceFailed = e.sourceFailed || err != nil
	return err
}

func (e *Evaluator) records(name string) Models { return watched{e.source.Records(name), e} }

// LoadOne returns a key's Model, which it loads unless that is at hand.
func LoadOne(from Models, key string) (*fold.Model, error) {
	if model := from.Cached().Get(key); model != nil {
		return model, nil
	}
	return from.Cached().Add(key), from.Load([]string{key})
}

// loadAll loads together those of the keys that are not at hand.
func loadAll(from Models, keys []string) error {
	var missing []string
	for _, key := range keys {
		if from.Cached().Get(key) == nil {
			from.Cached().Add(key)
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return from.Load(missing)
}
