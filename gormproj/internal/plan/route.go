package plan

import (
	"errors"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/keys"
)

// Route is how one type of event reaches a projection.
type Route struct {
	Steps []Step
	// Keys is nil if the event has none, which only listeners without a model allow.
	Keys keys.Extractor
	// Folds is set if one of the listeners takes the model.
	Folds bool

	inherited bool // the key is the upstream's
}

// Step is a listener, ready for the route's type.
type Step struct {
	*listener.Listener
	Call  func(*listener.Call) error
	Label string
}

func (p *Plan) route(registry *event.Registry, plans []*Plan) {
	matched := map[*listener.Listener]bool{}
	for _, t := range registry.Types {
		if r := p.routeFor(t.Go, nil, matched); r != nil {
			p.Events[t] = r
		}
	}
	for _, upstream := range plans {
		if upstream.Publish && upstream.Shape != nil {
			if r := p.routeFor(upstream.Model, upstream, matched); r != nil {
				p.States[upstream] = r
			}
		}
	}
	for _, l := range p.Bound {
		if matched[l] || slices.Contains(registry.Assumed, l.Event) {
			continue
		}
		if i := slices.IndexFunc(plans, func(other *Plan) bool { return other != p && other.Model != nil && hears(l, other) }); i >= 0 {
			if !plans[i].Publish {
				p.problem("listener at %s takes %s, but projection %q does not publish its model: add gormproj.PublishState() there", l.Site, l.Subject(), plans[i].Name)
			}
		} else if l.Event.Kind() == reflect.Interface {
			p.problem("listener at %s takes %s, which no registered event implements: register one with gormproj.Event", l.Site, l.Subject())
		} else {
			p.problem(`listener at %[1]s takes %[2]s, which is no registered event: add gormproj.Event[%[2]s]("name") or, if it is a read model, register its projection`, l.Site, l.Subject())
		}
	}
}

// hears reports whether l takes the upstream's model. A listener on any takes only events.
func hears(l *listener.Listener, upstream *Plan) bool {
	return l.Accepts(upstream.Model) && (l.Event.Kind() != reflect.Interface || l.Event.NumMethod() > 0)
}

// routeFor returns nil if no listener takes t, which is the upstream's model if there is an upstream.
func (p *Plan) routeFor(t reflect.Type, upstream *Plan, matched map[*listener.Listener]bool) *Route {
	r := &Route{}
	var blamed *listener.Listener
	for _, l := range p.Bound {
		if upstream == nil && l.Accepts(t) || upstream != nil && hears(l, upstream) {
			r.Steps, matched[l] = append(r.Steps, Step{l, l.For(t), "listener at " + l.Site}), true
			if blamed == nil || l.Model != nil && !r.Folds {
				blamed, r.Folds = l, l.Model != nil
			}
		}
	}
	switch {
	case blamed == nil:
		return nil
	case p.Global:
		r.Keys = constant(p.Name)
	case p.Model == nil || p.Shape != nil:
		p.resolveKeys(r, t, upstream, blamed)
	}
	return r
}

func constant(key string) keys.Extractor {
	return func(_ any, into []string) ([]string, error) { return append(into, key), nil }
}

func (p *Plan) resolveKeys(r *Route, t reflect.Type, upstream *Plan, blamed *listener.Listener) {
	covering := slices.DeleteFunc(slices.Clone(p.Keys), func(key keys.Declaration) bool {
		return key.Event() != t && !reflect.PointerTo(t).AssignableTo(key.Event())
	})
	if keys.Check(covering) != nil {
		return // reported already
	}
	var target, inherited *keys.Space
	if r.Folds {
		target = p.Shape.Key
	}
	if upstream != nil {
		if inherited = upstream.Shape.Key; inherited == nil && len(covering) == 0 {
			p.inheritName(r, upstream, target, blamed)
			return
		}
	}
	var err error
	r.Keys, r.inherited, err = keys.Resolve(t, p.Keys, target, inherited)
	switch {
	case err == nil:
	case !errors.Is(err, keys.ErrNoKey):
		p.problem("listener at %s: %w", blamed.Site, err)
	case r.Folds:
		p.problem("listener at %[1]s needs a key for %[2]s: tag a field `proj:\"aggregateId\"`, or declare gormproj.Key[%[2]s](\"...\")", blamed.Site, t)
	}
}

// inheritName keys a route by the name of a Global upstream, whose model has no field to read it from.
func (p *Plan) inheritName(r *Route, upstream *Plan, target *keys.Space, blamed *listener.Listener) {
	r.Keys, r.inherited = constant(upstream.Name), true
	if target == nil {
		return
	}
	if key, err := target.Encode(upstream.Name); err != nil || key != upstream.Name {
		p.problem(`listener at %s takes %s, which is Global and so keyed by its name: give %s a string key, or declare gormproj.Key[%[2]s]("...")`, blamed.Site, upstream.Model, p.Model)
	}
}

// Names returns the names of the events that reach the projection, through its upstreams too.
func (p *Plan) Names() []string {
	var names []string
	for _, stage := range p.Chain {
		for t, r := range stage.Events {
			if stage == p || r.Folds {
				names = append(names, t.Names()...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
