package fold

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Nature says how an event must be applied.
type Nature int

// The natures, from the least demanding.
const (
	Ignored  Nature = iota
	Pure            // it may share a nested transaction with its neighbours
	Alone           // it needs a nested transaction of its own
	External        // it may act outside the database, so another event's failure must not undo it
	Unknown         // the projection needs it, but this process has no type for it
)

// reach is where one type of event goes.
type reach struct {
	routes []target
	// stages are all that it may touch, with the listeners that it may call.
	stages []target
	hooked bool
}

type target struct {
	stage *stage
	route *plan.Route
}

func reaches(stages []*stage) map[*event.Type]*reach {
	all := map[*event.Type]*reach{}
	for _, s := range stages {
		for t, route := range s.Events {
			if s.own || route.Folds {
				if all[t] == nil {
					all[t] = &reach{}
				}
				all[t].routes = append(all[t].routes, target{s, route})
			}
		}
	}
	for _, r := range all {
		r.stages = slices.Clone(r.routes)
		for _, s := range stages {
			for upstream, route := range s.States {
				if slices.ContainsFunc(r.stages, func(t target) bool { return t.stage.Plan == upstream && t.route.Folds }) {
					r.stages = append(r.stages, target{s, route})
				}
			}
		}
		r.hooked = slices.ContainsFunc(r.stages, func(t target) bool { return t.route.Folds && t.stage.Shape.Hooks != nil })
	}
	return all
}

// Nature classifies an event.
func (f *Folder) Nature(e *eventlog.Event) Nature {
	r, mode := f.reach[e.Type], f.freshest(e)
	switch {
	case !delivered(e, mode):
		return Ignored
	case e.Type == nil && slices.Contains(f.Track.Names, e.Name):
		return Unknown
	case r == nil:
		return Ignored
	}
	nature := Pure
	if r.hooked {
		nature = Alone
	}
	for _, t := range r.stages {
		for _, step := range t.route.Steps {
			switch l := step.Listener; {
			case l.Model != nil && !l.Context && !l.Gorm && !l.LiveOnly():
			case !f.runs(t.stage, l, mode) || t.stage.own && f.muted(e):
			case l.Gorm || l.Model != nil && (!l.LiveOnly() || !t.stage.own):
				nature = max(nature, Alone)
			default:
				nature = External
			}
		}
	}
	return nature
}
