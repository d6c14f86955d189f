package plan

import (
	"errors"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// Route is how one type of event reaches a projection.
type Route struct {
	Steps []Step
	// Folds is set if one of the listeners takes the model, and LooksUp if one is a Lookup.
	Folds, LooksUp bool
	Role           Role

	// keys is nil if the event has none, which only listeners without a model allow.
	keys      keys.Extractor
	inherited bool // the key is the upstream's

	rows bool // it puts a tracked table's rows in place, and has no steps
	// target is set if the keys need a tenant, and source if that comes from an upstream's model rather than the event.
	target, source *shape.Shape
}

// Keys appends the keys of value, which points to the entry's event or to a state that it has caused.
func (r *Route) Keys(value any, entry *eventlog.Event, into []string) ([]string, error) {
	if r.keys == nil {
		return into, nil
	}
	found, err := r.keys(value, entry, into)
	if err != nil || r.target == nil || len(found) == len(into) {
		return found, err
	}
	if err := r.addTenant(found[len(into):], r.Tenant(value, entry)); err != nil {
		return into, err
	}
	return found, nil
}

// Replayed reports whether a replay folds the route's events into the models. The route may be nil.
func (r *Route) Replayed() bool {
	return r != nil && (r.rows || slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Replayed() }))
}

// Step is one listener of a route. Call invokes it with the route's type, and Label names it in errors.
type Step struct {
	*listener.Listener
	Call func(*listener.Call) error
	// Shared, if set, is a Call that does not copy the event first.
	Shared func(*listener.Call) error
	Label  string
	// Link is set for a Lookup.
	Link *Link
}

func (c *compiler) route(registry *event.Registry, plans []*Plan) {
	matched := map[*listener.Listener]bool{}
	for _, t := range registry.Types {
		if r := c.routeFor(t.Go, nil, plans, matched); r != nil {
			c.Events[t] = r
		}
	}
	for _, upstream := range plans {
		if upstream.Publish && upstream.Shape != nil {
			if r := c.routeFor(upstream.Model, upstream, plans, matched); r != nil {
				c.States[upstream] = r
			}
		}
	}
	for _, l := range c.Bound {
		if l.Cascade && matched[l] && !slices.ContainsFunc(plans, func(other *Plan) bool { return c.States[other] != nil && takesState(l, other) }) {
			c.problem("listener at %s is marked Cascade, but %s is no upstream's model: use Delete", l.Site, l.Subject())
		}
		if matched[l] || slices.Contains(registry.Assumed, l.Event) {
			continue
		}
		if i := slices.IndexFunc(plans, func(other *Plan) bool { return other != c.Plan && other.Model != nil && takesState(l, other) }); i >= 0 {
			if !plans[i].Publish {
				c.problem("listener at %s takes %s, but projection %q does not publish its model: add gormproj.PublishState() there", l.Site, l.Subject(), plans[i].Title)
			}
		} else if l.Event.Kind() == reflect.Interface {
			c.problem("listener at %s takes %s, which no registered event implements: register one with gormproj.Event", l.Site, l.Subject())
		} else {
			c.problem(`listener at %[1]s takes %[2]s, which is no registered event: add gormproj.Event[%[2]s]("name") or, if it is a read model, register its projection`, l.Site, l.Subject())
		}
	}
}

// takesState reports whether l takes the upstream's model. A listener for the type any gets only events.
func takesState(l *listener.Listener, upstream *Plan) bool {
	return l.Accepts(upstream.Model) && (l.Event.Kind() != reflect.Interface || l.Event.NumMethod() > 0)
}

// routeFor builds the route for t: an event type or, if upstream is set, that upstream's model type. It adds
// the route's listeners to matched, and returns nil if there are none.
func (c *compiler) routeFor(t reflect.Type, upstream *Plan, plans []*Plan, matched map[*listener.Listener]bool) *Route {
	r := &Route{}
	var errorSource *listener.Listener // named in errors: the first that takes the model, or else the first
	for _, l := range c.Bound {
		if upstream == nil && l.Accepts(t) || upstream != nil && takesState(l, upstream) {
			r.Steps = append(r.Steps, c.stepFor(l, t, plans))
			r.LooksUp = r.LooksUp || l.Lookup != nil
			matched[l] = true
			if errorSource == nil || l.Model != nil && !r.Folds {
				errorSource, r.Folds = l, l.Model != nil
			}
		}
	}
	switch {
	case errorSource == nil:
		return nil
	case c.Global:
		r.keys = constant(c.Title)
	case c.Model == nil || c.Shape != nil:
		c.resolveKeys(r, t, upstream, errorSource)
	}
	c.addTenancy(r, upstream)
	return r
}

func (c *compiler) stepFor(l *listener.Listener, t reflect.Type, plans []*Plan) Step {
	step := Step{Listener: l, Label: "listener at " + l.Site}
	step.Call, step.Shared = l.For(t)
	if l.Lookup != nil {
		step.Link = c.newLink("Lookup", *l.Lookup, t, plans)
	}
	if step.Link != nil {
		step.Label = step.Link.Label
	}
	return step
}

// keysCovering returns the key declarations that apply to the type.
func (p *Plan) keysCovering(t reflect.Type) []keys.Declaration {
	return slices.DeleteFunc(slices.Clone(p.Keys), func(key keys.Declaration) bool {
		return key.Event() != t && !reflect.PointerTo(t).AssignableTo(key.Event())
	})
}

func constant(key string) keys.Extractor {
	return func(_, _ any, into []string) ([]string, error) { return append(into, key), nil }
}

func (c *compiler) resolveKeys(r *Route, t reflect.Type, upstream *Plan, errorSource *listener.Listener) {
	applicable := c.keysCovering(t)
	if keys.Check(applicable) != nil {
		return // checkOptions has reported it
	}
	var target, inherited *keys.Space
	if r.Folds {
		target = c.Shape.OwnKey
	}
	if upstream != nil {
		inherited = upstream.Shape.Key
		if c.Tenanted() {
			inherited = upstream.Shape.OwnKey
		}
		if inherited == nil && len(applicable) == 0 {
			c.inheritName(r, upstream, target, errorSource)
			return
		}
	}
	extract, declared, err := keys.Resolve(t, applicable, target, inherited)
	switch {
	case err == nil:
		r.keys, r.inherited = extract, declared == nil && inherited != nil
	case !errors.Is(err, keys.ErrNoKey):
		c.problem("listener at %s: %w", errorSource.Site, err)
	case r.Folds:
		c.problem("listener at %[1]s needs a key for %[2]s: tag a field `proj:\"aggregateId\"`, or declare gormproj.Key[%[2]s](\"...\")", errorSource.Site, t)
	}
}

// inheritName uses a Global upstream's name as the route's key, when its model has no key field.
func (c *compiler) inheritName(r *Route, upstream *Plan, target *keys.Space, errorSource *listener.Listener) {
	r.keys, r.inherited = constant(upstream.Title), true
	if target == nil {
		return
	}
	if key, err := target.Encode(upstream.Title); err != nil || key != upstream.Title {
		c.problem(`listener at %s takes %s, which is Global and so keyed by its name: give %s a string key, or declare gormproj.Key[%[2]s]("...")`, errorSource.Site, upstream.Model, c.Model)
	}
}

// KeysOf returns the keys of a decoded event in the projection itself, which are none if no listener takes it.
func (p *Plan) KeysOf(e *eventlog.Event) ([]string, error) {
	route := p.Events[e.Type]
	if route == nil {
		return nil, nil
	}
	if e.Err != nil {
		return nil, e.Err
	}
	return route.Keys(e.Value, e, nil)
}
