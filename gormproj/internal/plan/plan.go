package plan

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Plan is a checked projection. It does not change once Compile has returned.
type Plan struct {
	Definition
	Shape *shape.Shape // nil if there is no Model
	// Bound are the listeners, checked against the model type and sorted into calling order.
	Bound []*listener.Listener
	// Events has a route for each event type that a listener takes, and States one for each upstream whose
	// model a listener takes.
	Events map[*event.Type]*Route
	States map[*Plan]*Route
	// From is nil unless it was declared, and Mirrored unless the projection is a mirror.
	From     *From
	Mirrored *Plan
	// Rows is the type of a Tracked table's changes, and Capture what it needs logged.
	Rows    *event.Type
	Capture dialect.Capture
	// These are in the order declared. There is one tally for each upstream that is grouped.
	Collections []*Collection
	Joins       []*Join
	Tallies     []*Tally
	Chain       Chain
	// Reach has an entry for each event type that the chain hears.
	Reach map[*event.Type]*Reach

	// FeedsEffects is set if a downstream is an Effects projection, or has listeners that rebuilds skip.
	FeedsEffects bool

	// MayPostpone is set if its fills need not run at each change of a large Collection. Every refill then counts as a change to its timestamps.
	MayPostpone bool
	// InitLabel names Init in errors.
	InitLabel string

	// related are the upstreams of its relations and lookups. read has those that it joins or looks up.
	related, read []*Plan
	initKey       reflect.Type
}

// Any reports whether one of the listeners meets the test.
func (p *Plan) Any(test func(*listener.Listener) bool) bool {
	return slices.ContainsFunc(p.Bound, test)
}

// HasRows reports whether the projection has models, or mirrors some.
func (p *Plan) HasRows() bool { return p.Shape != nil || p.Mirror != nil }

// HasColumns reports whether GORM gives each of the model's fields a column.
func (p *Plan) HasColumns() bool { return p.Kind == Entity || p.Kind == Tracked }

// Chained reports whether the projection has upstreams, or may have downstreams.
func (p *Plan) Chained() bool { return p.Publish || len(p.Chain) > 1 }

// ReplayedNames returns the stored names of the events that a replay folds into the projection's own models.
func (p *Plan) ReplayedNames() (names []string) {
	for t, route := range p.Events {
		if route.Replayed() {
			names = append(names, t.Names()...)
		}
	}
	slices.Sort(names)
	return names
}

// InPlace reports whether a rebuild writes to more than the models. It then cannot run while live delivery
// continues, and must reset the projection instead.
func (p *Plan) InPlace() bool {
	return p.Reset != nil || p.Any(func(l *listener.Listener) bool { return l.Gorm && l.Replayed() })
}

// WritesModelsDirectly reports whether a listener may change the models' table through its *gorm.DB. With
// OnReset, even a listener that takes no model is assumed to do so.
func (p *Plan) WritesModelsDirectly() bool {
	return p.Shape != nil && p.Any(func(l *listener.Listener) bool {
		return l.Gorm && !l.LiveOnly() && (l.Model != nil || p.Reset != nil)
	})
}

// UndoesWrites reports whether OnReset stands for data outside the models, which only a rebuild in place renews.
func (p *Plan) UndoesWrites() bool {
	return p.Reset != nil && (p.Kind == Effects || p.WritesModelsDirectly())
}

// RepeatsEffectsOf reports whether such events, or the states that they lead to, reach one of its listeners that is not live-only.
func (p *Plan) RepeatsEffectsOf(t *event.Type) bool {
	return p.Reach[t] != nil && slices.ContainsFunc(p.Reach[t].All, func(to Hop) bool {
		return p.Chain[to.Stage] == p && slices.ContainsFunc(to.Route.Steps, func(s Step) bool { return !s.LiveOnly() })
	})
}
