package chain

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Preload loads in bulk what the fills are likely to read for some events. changing has the keys that those reach
// directly, whose models must be at hand. It adds the ones that they are likely to reach through a From or a Collect.
func (e *Evaluator) Preload(events []*eventlog.Event, changing map[*plan.Plan][]string) error {
	for _, s := range e.stages {
		if !s.Plan.IsView() {
			continue
		}
		keys := changing[s.Plan]
		for _, r := range s.relations {
			keys = append(keys, r.foresee(events, changing)...)
		}
		slices.Sort(keys)
		changing[s.Plan] = slices.Compact(keys)
		if err := s.preload(changing[s.Plan]); err != nil {
			return failure.BlameAny(err)
		}
	}
	return nil
}

// preload loads the keys' models, and what their fills read.
func (s *stage) preload(keys []string) error {
	if err := s.preloadModels(keys); err != nil {
		return err
	}
	if s.references != nil {
		if err := loadAll(s.references, keys); err != nil {
			return err
		}
	}
	for _, r := range s.relations {
		if err := r.preload(keys); err != nil {
			return err
		}
	}
	return nil
}

// preloadModels leaves out a key that is refused, as its own event checks it only if it is not at hand.
func (s *stage) preloadModels(keys []string) error {
	return loadAll(s.models, slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return s.Models.Get(key) != nil || !s.evaluator.scope.has(s.Plan, key) || s.checkKey(key) != nil
	}))
}

// preloadInbox is for an event that reaches many models, whose fills would each make their own queries.
func (s *stage) preloadInbox() error {
	const many = 8
	if len(s.inbox) < many || !s.Plan.IsView() || s.evaluator.KeyByKey(s.Plan) {
		return nil
	}
	var keys []string
	for _, m := range s.inbox {
		for _, target := range m.Targets {
			if m.Route.Folds {
				keys = append(keys, target.Key)
			}
		}
	}
	return s.preload(keys)
}
