package tenant

import (
	"context"
	"fmt"
)

// HiddenCause stands in for an error's text that may quote another tenant's data.
const HiddenCause = "the cause is not shown to a single tenant"

// OthersFailure stands in for the error of another tenant's work.
const OthersFailure = "it leads to another tenant's work, which has failed: retry it under AllTenants to see why"

// ScopeKey is the context key for a Scope.
type ScopeKey struct{}

// Scope is whose data a call may see. In its zero value the app has not said.
type Scope struct {
	name          string
	confined, all bool
	// implied is set if the app has not asked for it.
	implied bool
}

// Only returns the scope of one tenant. With an empty name, it permits nothing.
func Only(name string) Scope { return Scope{name: name, confined: true} }

// OfListener returns the scope of a listener that works for the tenant, or for none.
func OfListener(name string) Scope { return Scope{name: name, confined: name != "", implied: true} }

// Forbids reports whether a call may not write the owner's events. A listener may, as apps without tenants have always used that metadata.
func (s Scope) Forbids(owner string) bool { return s.confined && !s.implied && owner != s.name }

// All returns the scope of every tenant.
func All() Scope { return Scope{all: true} }

// With returns a context that has the scope.
func With(ctx context.Context, s Scope) context.Context { return context.WithValue(ctx, ScopeKey{}, s) }

// ScopeOf returns the context's scope.
func ScopeOf(ctx context.Context) Scope {
	s, _ := ctx.Value(ScopeKey{}).(Scope)
	return s
}

// Confined reports whether the scope comes from Only.
func (s Scope) Confined() bool { return s.confined }

// Hides reports whether the owner's data lies outside the scope. What has no owner does not.
func (s Scope) Hides(owner string) bool { return s.confined && owner != "" && owner != s.name }

// One returns the tenant, for a call that needs one.
func (s Scope) One() (string, error) {
	switch {
	case s.all:
		return "", fmt.Errorf("%w: AllTenants is for queries, and a key needs gormproj.WithTenant", ErrMissing)
	case s.name == "":
		return "", fmt.Errorf("%w: give the context one with gormproj.WithTenant", ErrMissing)
	}
	return s.name, nil
}

// OneUnlessAll is One, but returns "" for All.
func (s Scope) OneUnlessAll() (string, error) {
	if !s.all && s.name == "" {
		return "", fmt.Errorf("%w: pass gormproj.WithTenant(ctx, name), or gormproj.AllTenants(ctx) for every tenant's data", ErrMissing)
	}
	return s.name, nil
}

// OneIfConfined is One, but returns "" unless the scope is Confined.
func (s Scope) OneIfConfined() (string, error) {
	if !s.confined {
		return "", nil
	}
	return s.One()
}
