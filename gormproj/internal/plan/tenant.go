package plan

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Tenanted reports whether the projection's models are kept per tenant.
func (p *Plan) Tenanted() bool { return p.Shape != nil && p.Shape.Tenant != nil }

// TenantOfKey returns the tenant in an encoded key, or "" if the models are shared.
func (p *Plan) TenantOfKey(key string) string {
	if !p.Tenanted() {
		return ""
	}
	name, _ := p.Shape.SplitKey(key)
	return name
}

// WithoutTenant returns the part of an encoded key that the app deals in.
func (p *Plan) WithoutTenant(key string) string {
	switch {
	case !p.Tenanted():
		return key
	case p.Shape.OwnKey == nil:
		return p.Title
	}
	_, remainder := p.Shape.SplitKey(key)
	return remainder
}

// checkShared has the app say of each model beside a tenanted one that every tenant may read it.
func (c *compiler) checkShared(plans []*Plan) {
	tenanted := slices.IndexFunc(plans, (*Plan).Tenanted)
	switch {
	case c.Shared && c.Model == nil:
		c.problem("at %s it has no model, so Shared does not apply: remove it", c.Site)
	case c.Shared && c.Tenanted():
		c.problem(`at %s it is Shared, but %s has a field tagged proj:"tenant": remove one or the other`, c.Site, c.Model)
	case !c.Shared && c.Shape != nil && !c.Tenanted() && tenanted >= 0:
		c.problem(`at %s every tenant could read its model %s, while %q is kept per tenant: tag a field of the key proj:"tenant" or, if it is meant for all, add gormproj.Shared()`,
			c.Site, c.Model, plans[tenanted].Title)
	}
}

// SharedInput is the route of an event into a shared model that a tenanted one depends on.
type SharedInput struct {
	Route *Route
	// Reader is tenanted. It joins or looks up the models of Shared, or shared ones that are made from those.
	Shared, Reader *Plan
}

// SharedInputs returns them by the event's type. An event that takes one must have no tenant.
func SharedInputs(plans []*Plan) map[*event.Type][]SharedInput {
	inputs, seen := map[*event.Type][]SharedInput{}, map[*Plan]bool{}
	var visit func(p, reader *Plan)
	visit = func(p, reader *Plan) {
		if p.Tenanted() || seen[p] { // what comes through a tenanted model is meant to go with its tenant
			return
		}
		seen[p] = true
		for t, route := range p.Events {
			if route.Folds {
				inputs[t] = append(inputs[t], SharedInput{route, p, reader})
			}
		}
		for _, upstream := range p.Chain.Upstreams() {
			if p.folds(upstream) || slices.Contains(p.related, upstream) {
				visit(upstream, reader)
			}
		}
	}
	for _, reader := range plans {
		if !reader.Tenanted() {
			continue
		}
		for _, source := range reader.read {
			visit(source, reader)
		}
	}
	return inputs
}

// addTenancy has the route put a tenant into its keys, if the models need one. upstream is nil for an event's route.
func (c *compiler) addTenancy(r *Route, upstream *Plan) {
	if c.Tenanted() {
		r.target = c.Shape
	}
	if upstream == nil {
		return
	}
	if upstream.Tenanted() {
		r.source = upstream.Shape
	}
	if c.Shape != nil && c.Tenanted() != upstream.Tenanted() {
		r.inherited = false
	}
}

// Tenant returns the tenant that the route's keys get, or "". Its parameters are those of Keys.
func (r *Route) Tenant(value any, entry *eventlog.Event) string {
	switch {
	case r.target == nil:
		return ""
	case r.source != nil:
		return r.source.TenantOf(value)
	}
	return entry.Tenant()
}

func (r *Route) addTenant(ownKeys []string, name string) (err error) {
	if name == "" {
		return fmt.Errorf("the event has %w, but %s is kept per tenant: append it under gormproj.WithTenant", tenant.ErrMissing, r.target.Type)
	}
	for i, key := range ownKeys {
		if ownKeys[i], err = r.target.Key.JoinTenant(name, key); err != nil {
			return err
		}
	}
	return nil
}
