package plan

import (
	"fmt"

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
