package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// batchClass says what an event may share its run and its transaction with.
type batchClass int

// The classes, from the least demanding.
const (
	ignored  batchClass = iota
	pure                // it may share a run with the events before it, and unless it sends SQL with those after
	alone               // it needs a run of its own, for its hooks or its side effects in the database
	external            // it may act outside the database, so another event's failure must not undo it
	unknown             // the projection needs it, but this process has no type for it
)

// reach is where one type of event goes in a chain.
type reach struct {
	// direct are the stages that listen to it. all adds those that its published states go to.
	direct, all []stageRoute
	hasHooks    bool
}

type stageRoute struct {
	stage *stage
	route *plan.Route
}

func reachOfEvents(stages []*stage) map[*event.Type]*reach {
	byType := map[*event.Type]*reach{}
	for i, s := range stages {
		for t, route := range s.Plan.Events {
			if own := i == len(stages)-1; !own && !route.Folds {
				continue
			}
			if byType[t] == nil {
				byType[t] = &reach{}
			}
			byType[t].direct = append(byType[t].direct, stageRoute{s, route})
		}
	}
	for _, r := range byType {
		r.followStates(stages)
	}
	return byType
}

func (r *reach) followStates(stages []*stage) {
	r.all = slices.Clone(r.direct)
	for _, s := range stages {
		for _, upstream := range stages {
			if !slices.ContainsFunc(r.all, func(to stageRoute) bool { return to.stage == upstream && to.route.Folds }) {
				continue
			}
			for _, role := range []plan.Role{"", plan.Add, plan.Refill} {
				if route := s.Plan.StateRoute(upstream.Plan, role); route != nil {
					r.all = append(r.all, stageRoute{s, route})
				}
			}
		}
	}
	r.hasHooks = slices.ContainsFunc(r.all, func(to stageRoute) bool {
		return to.route.Folds && to.stage.Plan.Shape.Hooks != nil && !to.stage.Plan.BatchHooks
	})
}

func (p *Pipeline) classify(e *eventlog.Event) batchClass {
	r, mode := p.reach[e.Type], p.scope.freshestMode(e)
	switch {
	case !delivered(e, mode):
		return ignored
	case e.Type == nil && slices.Contains(p.scope.Names, e.Name):
		return unknown
	case r == nil:
		return ignored
	}
	class := pure
	if r.hasHooks {
		class = alone
	}
	for _, to := range r.all {
		own := to.stage == p.own
		for _, step := range to.route.Steps {
			needed := classOfListener(step.Listener, own)
			if needed > class && to.stage.Runs(step.Listener, mode) && (!own || !p.scope.mutes(to.stage.Plan, e)) {
				class = needed
			}
		}
	}
	return class
}

// classOfListener is the class that a listener needs when it runs. own is unset if it runs on an upstream's copy.
func classOfListener(l *listener.Listener, own bool) batchClass {
	switch {
	case l.Model != nil && !l.LiveOnly():
		return pure
	case l.Gorm || l.Model != nil && !own:
		return alone
	}
	return external
}
