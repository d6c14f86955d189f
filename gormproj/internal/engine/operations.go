package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	if !slices.ContainsFunc(e.Projections(), func(p *projection.Projection) bool { return p.Title == name }) {
		if err := e.env.DB.Retry(ctx, func() error { return e.env.Titles.Load(ctx, e.env.DB) }); err != nil {
			return projectionError(name, err)
		}
	}
	p := e.Find(name)
	if p.Title != name {
		return projectionError(name, fmt.Errorf("%w: it is called %q here", projection.ErrNotFound, p.Title))
	}
	return projectionError(name, fn(p))
}

// OperateRegistered is Operate for an operation that needs the projection registered in this process.
func (e *Engine) OperateRegistered(ctx context.Context, operation, name string, fn func(*projection.Projection) error) error {
	return e.Operate(ctx, operation, name, func(p *projection.Projection) error {
		if p.Plan == nil {
			return fmt.Errorf("%w: %s needs it registered in this process", projection.ErrNotFound, operation)
		}
		if err := e.recognise(ctx, withUpstreams(append(e.downstreams(p), p))...); err != nil {
			return err
		}
		return fn(p)
	})
}

// All returns the projections that are registered or recorded in the database, sorted by name.
func (e *Engine) All(ctx context.Context) ([]*projection.Projection, error) {
	s, err := state.TakeSurvey(ctx, e.env.DB, e.env.Log.Tip().Tip)
	if err == nil {
		err = e.env.Titles.Load(ctx, e.env.DB)
	}
	if err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	for _, p := range e.Projections() {
		s.Projections[p.Name] = state.Summary{}
	}
	var all []*projection.Projection
	for name := range s.Projections {
		all = append(all, e.byName(name))
	}
	slices.SortFunc(all, func(a, b *projection.Projection) int { return strings.Compare(a.Title, b.Title) })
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
		return cmp.Or(err, state.WantIntakes(ctx, tx, "the log has lost events", func(*state.Track) bool { return true }))
	}
	if err := e.env.DB.Retry(ctx, func() error { return e.env.Log.AcceptLoss(ctx, announce) }); err != nil {
		return fmt.Errorf("gormproj: accept the loss: %w", err)
	}
	e.config.Logger.InfoContext(ctx, "loss of events accepted")
	return nil
}
