package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Operate calls fn with the named projection, and adds the name to its error. It refuses to run inside a
// listener.
func (e *Engine) Operate(ctx context.Context, operation, name string, fn func(*projection.Projection) error) error {
	if err := notInListener(ctx, operation); err != nil {
		return err
	}
	return projectionError(name, fn(e.Find(name)))
}

// OperateRegistered is Operate for an operation that needs the projection registered in this process.
func (e *Engine) OperateRegistered(ctx context.Context, operation, name string, fn func(*projection.Projection) error) error {
	return e.Operate(ctx, operation, name, func(p *projection.Projection) error {
		if p.Plan == nil {
			return fmt.Errorf("%w: %s needs it registered in this process", projection.ErrNotFound, operation)
		}
		return fn(p)
	})
}

// All returns the projections that are registered or recorded in the database, sorted by name.
func (e *Engine) All(ctx context.Context) ([]*projection.Projection, error) {
	s, err := state.TakeSurvey(ctx, e.env.DB, e.env.Log.Tip().Tip)
	if err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	for _, p := range e.Projections() {
		s.Projections[p.Name] = state.Summary{}
	}
	var all []*projection.Projection
	for _, name := range slices.Sorted(maps.Keys(s.Projections)) {
		all = append(all, e.Find(name))
	}
	return all, nil
}

// AcceptLoss declares the log complete as it is.
func (e *Engine) AcceptLoss(ctx context.Context) error {
	if err := notInListener(ctx, "AcceptLoss"); err != nil {
		return err
	}
	if tenant.ScopeOf(ctx).Confined() {
		return fmt.Errorf("gormproj: %w: AcceptLoss concerns every tenant's events: call it with AllTenants", errors.ErrUnsupported)
	}
	announce := func(tx *database.Tx) error {
		_, err := state.RecordRepair(ctx, tx, state.Repair{Kind: state.LossAccepted})
		return err
	}
	if err := e.env.DB.Retry(ctx, func() error { return e.env.Log.AcceptLoss(ctx, announce) }); err != nil {
		return fmt.Errorf("gormproj: accept the loss: %w", err)
	}
	e.config.Logger.InfoContext(ctx, "loss of events accepted")
	return nil
}
