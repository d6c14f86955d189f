package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/tenant"
)

func (e *Engine) hasTenants() bool { return len(*e.tenanted.Load()) > 0 }

// tenantOrAll returns the tenant that a call on events or dead letters is confined to, or "" for all.
// Once a model is kept per tenant, the context must say which.
func (e *Engine) tenantOrAll(ctx context.Context) (name string, err error) {
	if e.hasTenants() {
		return tenant.ScopeOf(ctx).OneUnlessAll()
	}
	return tenant.ScopeOf(ctx).OneIfConfined()
}

// CheckScope fails if the context has to say whose data it may see, and does not.
func (e *Engine) CheckScope(ctx context.Context) error {
	_, err := e.tenantOrAll(ctx)
	return err
}

// checkTenant refuses an event that a tenanted projection could never apply, for lack of a tenant that fits its model.
func (e *Engine) checkTenant(entry eventlog.Entry) error {
	for _, p := range *e.tenanted.Load() {
		route := p.Events[e.env.Registry.Named(entry.Name)]
		if route == nil || !route.Folds {
			continue
		}
		if name := entry.Tenant(); name != "" && p.Shape.CheckTenant(name) == nil {
			continue
		}
		decoded := eventlog.Event{Entry: entry}
		decoded.Decode(e.env.Registry)
		if _, err := route.Keys(decoded.Value, &decoded, nil); err != nil { // which passes an event that reaches no model
			return fmt.Errorf("event %s, for projection %q: %w", entry.Name, p.Title, err)
		}
	}
	return nil
}

// checkShared refuses a tenant's event that other tenants' rows would depend on, as it is erased with its tenant.
func (e *Engine) checkShared(entry eventlog.Entry) error {
	byType := *e.shared.Load()
	if len(byType) == 0 {
		return nil
	}
	inputs := byType[e.env.Registry.Named(entry.Name)]
	if len(inputs) == 0 || entry.Tenant() == "" {
		return nil
	}
	decoded := eventlog.Event{Entry: entry}
	decoded.Decode(e.env.Registry)
	for _, input := range inputs {
		keys, _ := input.Route.Keys(decoded.Value, &decoded, nil) // delivery reports a key that fails
		if len(keys) > 0 {
			return fmt.Errorf("event %s has a tenant, but changes the shared projection %q, on which every tenant's rows of %q depend, so erasing that tenant would damage the others: "+
				"write it without one, through tx.WithContext(gormproj.AllTenants(ctx)), in a listener too, and with no %s in a record's Metadata",
				entry.Name, input.Shared.Title, input.Reader.Title, tenant.QuotedKey)
		}
	}
	return nil
}

// hideCause keeps the error of a wait from quoting, to one tenant, another's event that holds the projection up.
func hideCause(ctx context.Context, err error) error {
	if err == nil || !tenant.ScopeOf(ctx).Confined() {
		return err
	}
	kept := errors.New("it has failed")
	for _, sentinel := range []error{projection.ErrNotFound, projection.ErrPaused, projection.ErrHalted, context.Cause(ctx)} {
		if sentinel != nil && errors.Is(err, sentinel) {
			kept = sentinel
		}
	}
	return fmt.Errorf("gormproj: a projection: %w; %s", kept, tenant.HiddenCause)
}

// hideOthersFailure is hideCause for a retry, which may reach another tenant's work through a shared model.
func hideOthersFailure(ctx context.Context, err error) error {
	if failed, ok := errors.AsType[*failure.Failure](err); ok && tenant.ScopeOf(ctx).Hides(failed.Letter.Tenant) {
		return &failure.Failure{Err: errors.New(tenant.OthersFailure)}
	}
	return err
}
