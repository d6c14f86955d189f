package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/gormproj/internal/track"
)

// Eraser removes personal data from the log and the projections.
type Eraser struct{ *Engine }

// EraseTenant removes the tenant's data, and returns the shared projections that could not be rebuilt without it.
func (e Eraser) EraseTenant(ctx context.Context, name string) (stale []string, err error) {
	if err := notInListener(ctx, "EraseTenant"); err != nil {
		return nil, err
	}
	if name == "" || tenant.ScopeOf(ctx).Hides(name) {
		return nil, fmt.Errorf("gormproj: erase a tenant: %w: name one, and not another than the context's", tenant.ErrMissing)
	}
	if err := e.recognise(ctx, e.Projections()...); err != nil {
		return nil, err
	}
	e.env.Erasing.Store(eventlog.TenantHash(name), name)
	defer e.env.Erasing.Delete(eventlog.TenantHash(name))
	var made state.Repair
	err = e.env.DB.Retry(ctx, func() (err error) {
		if err := track.CheckTenantGone(ctx, e.env, name); err != nil {
			return err
		}
		for _, table := range tablesOf(e.Projections()) {
			if err := track.EraseMisspelled(ctx, table, name); err != nil {
				return err
			}
		}
		made, err = erasure.Erase(ctx, e.env, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("gormproj: erase a tenant: %w", err)
	}
	if err := e.checkSpelling(name); err != nil && len(made.Names) == 0 {
		return nil, fmt.Errorf("gormproj: erase a tenant: it has no events, and no model could be its: %w", err)
	}
	unclean, err := e.finish(ctx, made)
	for _, u := range unclean {
		if u.stale {
			stale = append(stale, u.title)
			e.config.Logger.WarnContext(ctx, "not rebuilt after a tenant's erasure", "error", u.err)
		} else {
			err = errors.Join(err, u.err)
		}
	}
	deploy.MendSamples(ctx, e.Projections())
	slices.Sort(stale)
	if err == nil {
		e.config.Logger.InfoContext(ctx, "tenant erased", "stale", stale) // its name may be part of the data
	}
	return stale, err
}

// checkSpelling fails if there are tenanted models, and none of them could have the name.
func (e Eraser) checkSpelling(name string) (err error) {
	for _, p := range *e.tenanted.Load() {
		if err = p.Shape.CheckTenant(name); err == nil {
			return nil
		}
	}
	return err
}

// resumeErasures finishes those whose callers have died or given up, whenever a poll finds one.
func (e *Engine) resumeErasures(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.poller.abandoned:
		}
		if err := erasure.Resume(ctx, e.env); ctx.Err() == nil {
			e.env.Housekeeping.Note("finish erasing a tenant", err)
		}
	}
}
