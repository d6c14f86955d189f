package chain

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
)

// A group is stale from a change that was passed over until it has been made afresh, which each later change tries.

func (g *group) isStale(key string) (bool, error) {
	stored, err := LoadOne(g.states, key)
	state, _ := stored.Value.(*groupState)
	return state != nil && state.Stale, err
}

func (g *group) markStale(key string) error {
	stored, err := LoadOne(g.states, key)
	g.states.Cached().Set(stored, &groupState{Stale: true}, 0)
	return err
}

// remake takes the place of a stale group's refill.
func (g *group) remake(refill fold.Message) error {
	refill.Route = afreshRoute
	if err := g.tally(&refill); err != nil {
		return err
	}
	return g.stage.EndEvent()
}

// build returns a group's model as its upstreams give it now, or nil.
func (g *group) build(key string) (any, error) {
	fresh, state, err := g.total(key, nil)
	if err != nil || state.Count == 0 && g.stage.Plan.CountsMembers() {
		return nil, err
	}
	return fresh, g.stage.runFills(key, fresh)
}

// tryCulprit fails if the member on which the group last failed is still in it, and fails alone. That spares it all the others.
func (g *group) tryCulprit(key string, empty any) error {
	culprit, known := g.culprits[key]
	if !known {
		return nil
	}
	return g.stage.evaluator.stageOf(culprit.tally.Source).each([]string{culprit.key}, func(_ string, model any) error {
		if groups, _ := culprit.tally.Add.Keys(model, &eventlog.Event{}, nil); !slices.Contains(groups, key) {
			return nil
		}
		_, err := g.tallied(culprit.tally.Add, model, empty)
		return err
	})
}
