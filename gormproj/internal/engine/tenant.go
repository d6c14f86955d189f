package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

func (e *Engine) hasTenants() bool { return len(*e.tenanted.Load()) > 0 }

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
			return fmt.Errorf("event %s, for projection %q: %w", entry.Name, p.Name, err)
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

// EraseTenant removes the tenant's data, and returns the shared projections that have heard its events.
func (e *Engine) EraseTenant(ctx context.Context, name string) (stale []string, err error) {
	if err := notInListener(ctx, "EraseTenant"); err != nil {
		return nil, err
	}
	if name == "" || tenant.ScopeOf(ctx).Hides(name) {
		return nil, fmt.Errorf("gormproj: erase a tenant: %w: name one, and not another than the context's", tenant.ErrMissing)
	}
	if _, err := e.drain(ctx); err != nil {
		return nil, err
	}
	err = e.env.DB.Retry(ctx, func() error {
		heard, err := erasure.Erase(ctx, e.env, e.Find, name)
		if err != nil {
			return err
		}
		if err := e.eraseInMemory(ctx, name); err != nil {
			return err
		}
		stale, err = e.sharedHearers(ctx, heard)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("gormproj: erase a tenant: %w", err)
	}
	e.config.Logger.InfoContext(ctx, "tenant erased", "stale", stale) // its name may be part of the data
	return stale, nil
}

// eraseInMemory has this process's in-memory projections follow an erasure, and deletes the only rows that they have in the database.
func (e *Engine) eraseInMemory(ctx context.Context, name string) error {
	for _, p := range e.Projections() {
		if p.InMemory() && p.Running.Load() {
			if err := repair.Await(ctx, p, true, true); err != nil {
				return fmt.Errorf("projection %q: %w", p.Name, hideCause(ctx, err))
			}
		}
	}
	return e.env.DB.Atomically(ctx, func(tx *database.Tx) error {
		for _, p := range *e.tenanted.Load() {
			if p.Kind != plan.Memory || !p.Lockable || p.Shape.CheckTenant(name) != nil {
				continue
			}
			if err := lockable.EraseKeys(ctx, tx, p.Name, p.Shape.KeysOf(name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// sharedHearers returns the projections that hear one of the events, and keep what they learn for all tenants together.
func (e *Engine) sharedHearers(ctx context.Context, events []string) (names []string, err error) {
	all, err := e.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		s, err := p.Records.Read(ctx, e.env.DB)
		if err != nil {
			return nil, err
		}
		live := s.Lanes[state.Live]
		if p.InMemory() {
			live = &state.LaneState{Version: p.Version(), Names: p.Plan.Chain.Names()}
		}
		if live == nil || live.Version.Route != "" || slices.Contains(live.Version.Tenanted, p.Name) {
			continue
		}
		keepsData := live.Version.Store != string(plan.Effects) || p.Plan != nil && p.Plan.Reset != nil
		if keepsData && slices.ContainsFunc(live.Names, func(name string) bool { return slices.Contains(events, name) }) {
			names = append(names, p.Name)
		}
	}
	return names, nil
}
