package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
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

func classify(of *plan.Plan, scope *chain.Scope, e *eventlog.Event) batchClass {
	reach := of.Reach[e.Type]
	mode, delivered := scope.Delivers(e)
	switch {
	case !delivered:
		return ignored
	case e.Type == nil && slices.Contains(scope.Names, e.Name):
		return unknown
	case reach == nil:
		return ignored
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
