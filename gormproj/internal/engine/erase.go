package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// EraseTenant removes the tenant's data, and returns the shared projections that have heard its events.
func (e Eraser) EraseTenant(ctx context.Context, name string) (stale []string, err error) {
	if err := notInListener(ctx, "EraseTenant"); err != nil {
		return nil, err
	}
	if name == "" || tenant.ScopeOf(ctx).Hides(name) {
		return nil, fmt.Errorf("gormproj: erase a tenant: %w: name one, and not another than the context's", tenant.ErrMissing)
	}
	if _, err := e.drain(ctx); err != nil {
		return nil, err
	}
	if err := e.recognise(ctx, e.Projections()...); err != nil {
		return nil, err
	}
	err = e.env.DB.Retry(ctx, func() error {
		heard, err := erasure.Erase(ctx, e.env, e.byName, name)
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
func (e Eraser) eraseInMemory(ctx context.Context, name string) error {
	for _, p := range e.Projections() {
		if p.InMemory() && p.Running.Load() {
			if err := repair.Await(ctx, p, true, repair.AllRebuilds); err != nil {
				return fmt.Errorf("projection %q: %w", p.Title, hideCause(ctx, err))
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
func (e Eraser) sharedHearers(ctx context.Context, events []string) (names []string, err error) {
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
			names = append(names, p.Title)
		}
	}
	return names, nil
}
