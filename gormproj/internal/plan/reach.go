package plan

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
)

// Reach is where one type of event goes in a chain.
type Reach struct {
	// Direct are the stages that listen to it. All adds those that its published states go to.
	Direct, All []Hop
	// HasHooks is set if it may run GORM hooks that are not batched.
	HasHooks bool
}

// Hop is a route of the stage with that index in the chain.
type Hop struct {
	Stage int
	Route *Route
}

func reachOf(chain Chain) map[*event.Type]*Reach {
	byType := map[*event.Type]*Reach{}
	for i, stage := range chain {
		for t, route := range stage.Events {
			if !chain.Runs(stage, route) {
				continue
			}
			if byType[t] == nil {
				byType[t] = &Reach{}
			}
			byType[t].Direct = append(byType[t].Direct, Hop{i, route})
		}
	}
	for _, r := range byType {
		r.followStates(chain)
	}
	return byType
}

func (r *Reach) followStates(chain Chain) {
	r.All = slices.Clone(r.Direct)
	for i, stage := range chain {
		for j, upstream := range chain[:i] {
			if !slices.ContainsFunc(r.All, func(to Hop) bool { return to.Stage == j && to.Route.Folds }) {
				continue
			}
			for _, role := range []Role{"", Add, Refill} {
				if route := stage.StateRoute(upstream, role); route != nil {
					r.All = append(r.All, Hop{i, route})
				}
			}
		}
	}
	r.HasHooks = slices.ContainsFunc(r.All, func(to Hop) bool {
		return to.Route.Folds && chain[to.Stage].Shape.Hooks != nil && !chain[to.Stage].BatchHooks
	})
}
