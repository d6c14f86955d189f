package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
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

func (p *Pipeline) classify(e *eventlog.Event) batchClass {
	of, scope := p.projection.Plan, p.Scope()
	reach := of.Reach[e.Type]
	mode, delivered := scope.Delivers(e)
	switch {
	case !delivered:
		return ignored
	case e.Type == nil && slices.Contains(scope.Names, e.Name) && p.projection.Env.Registry.Lacks(e.Name):
		return unknown
	case reach == nil:
		return ignored
	}
	if p.Verdicts.FailedBefore(e.Position) { // its side effects may be owed
		mode = min(mode, listener.Rebuild)
	}
	class := pure
	if reach.HasHooks {
		class = alone
	}
	for _, to := range reach.All {
		own := to.Stage == len(of.Chain)-1
		for _, step := range to.Route.Steps {
			needed := classOfListener(step.Listener, own)
			if needed > class && mode < step.SkipFrom && (step.Model != nil || own && !scope.Quiet) && (!own || !scope.Mutes(of, e)) {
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
