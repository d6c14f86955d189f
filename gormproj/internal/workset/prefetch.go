package workset

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// prefetch has the keys that a batch is known to need, by stage: those that it changes, and those that it only reads.
type prefetch struct {
	*Set
	targets, read map[*plan.Plan][]string
}

// Prefetch loads in bulk for events that are folded one at a time, which would otherwise make
// a query for each model. It returns how many of the events that covers.
func (s *Set) Prefetch(events []*eventlog.Event, evaluator *chain.Evaluator) (covered int, err error) {
	if err := s.readJournals(); err != nil {
		return len(events), failure.Blameless(err)
	}
	if len(events) == 1 || s.hasEverything() {
		return len(events), nil
	}
	p, stages := prefetch{s, map[*plan.Plan][]string{}, map[*plan.Plan][]string{}}, s.projection.Plan.Chain
	for room := s.KeysPerBatch(); covered < len(events) && room > 0; covered++ {
		room -= p.noteKeys(events[covered])
	}
	if !stages.Rekeys() {
		p.inheritKeys()
	}
	// Downstreams go first, as their models say which of the upstreams' the joins will read.
	for _, stage := range slices.Backward(stages) {
		if stage.Shape == nil {
			continue
		}
		if err := p.loadModels(stage, evaluator.Scope().InPartition); err != nil {
			return covered, failure.BlameAny(err)
		}
		for _, join := range stage.Joins {
			p.noteReferences(stage, join)
			if err := s.indexes[join.Index].Prefetch(s.ctx, s.q, p.targets[join.Source]); err != nil {
				return covered, err
			}
		}
	}
	return covered, evaluator.Preload(events[:covered], p.targets)
}

func (s *Set) hasEverything() bool {
	for _, x := range s.indexes {
		if x.HasTrees() {
			return false
		}
	}
	return !slices.ContainsFunc(s.caches, func(c *Cache) bool { return !c.complete })
}

// noteKeys returns how many keys the event changes. It passes over errors, which the event meets again in its turn.
func (p prefetch) noteKeys(e *eventlog.Event) (added int) {
	for _, to := range p.projection.Plan.Reach[e.Type].Direct {
		if e.Err != nil || !to.Route.Folds {
			continue
		}
		stage := p.projection.Plan.Chain[to.Stage]
		before := len(p.targets[stage])
		p.targets[stage], _ = to.Route.Keys(e.Value, e, p.targets[stage])
		added += len(p.targets[stage]) - before
		for _, step := range to.Route.Steps {
			if step.Link == nil {
				continue
			}
			if key, refers, _ := step.Link.Key(e.Value, to.Route.Tenant(e.Value, e), nil); refers {
				p.read[step.Link.Source] = append(p.read[step.Link.Source], key)
			}
		}
	}
	return added
}

// inheritKeys gives each stage the keys of its upstreams, in a chain that keeps them.
func (p prefetch) inheritKeys() {
	for _, stage := range p.projection.Plan.Chain {
		for upstream := range stage.States {
			p.targets[stage] = append(p.targets[stage], p.targets[upstream]...)
		}
	}
}

func (p prefetch) noteReferences(stage *plan.Plan, join *plan.Join) {
	if p.of(join.Source).complete {
		return
	}
	models := p.of(stage).Cached()
	for _, target := range p.targets[stage] {
		model := models.Get(target)
		if model == nil || model.Value == nil {
			continue
		}
		if key, refers, _ := join.KeyIn(model.Value, nil); refers {
			p.read[join.Source] = append(p.read[join.Source], key)
		}
	}
}

func (p prefetch) loadModels(stage *plan.Plan, wanted func(key string) bool) error {
	c := p.of(stage)
	if c.complete {
		return nil
	}
	// A key that is refused must fail its own event, which checks it only if the cache lacks it.
	fits := func(key string) bool {
		return fold.Protect(func() error { return c.shape.CheckKey(key, p.Evaluate) }) == nil
	}
	var missing []string
	for _, key := range slices.Concat(p.targets[stage], p.read[stage]) {
		if c.models.Get(key) == nil && wanted(key) && fits(key) {
			c.models.Add(key)
			missing = append(missing, key)
		}
	}
	return c.Load(missing)
}
