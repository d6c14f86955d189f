package engine

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/restrict"
	"github.com/projections/projections/gormproj/internal/store"
)

// visibility decides which models one call may see: those that are not soft-deleted, and that GORM would give through its handle.
type visibility struct {
	restrict.Restriction
	projection *projection.Projection
}

// visibility returns that of a call without a handle of its own. It has the one that the engine was given.
func (r Reader) visibility(ctx context.Context, p *projection.Projection) (visibility, error) {
	if root := p.Env.DB.Root(); !r.Unrestricted && !restrict.Plain(root) {
		return visibilityThrough(hook.OnPrimary(ctx), root, p)
	}
	return visibility{restrict.Restriction{Unscoped: r.WithDeleted}, p}, nil
}

func visibilityThrough(ctx context.Context, handle *gorm.DB, p *projection.Projection) (visibility, error) {
	restriction, err := restrict.Of(ctx, handle, p.Plan.Shape)
	if err == nil && p.InMemory() && len(restriction.Queries) > 0 {
		err = fmt.Errorf(`%w: the GORM handle or one of its plugins has conditions for the models, which SQL cannot test in memory: use another store, or proj:"tenant"`, errors.ErrUnsupported)
	}
	return visibility{restriction, p}, err
}

// withValuesOf returns a context that ends with ctx, and has the values of the handle's context before its own.
func withValuesOf(ctx context.Context, handle *gorm.DB) context.Context {
	return layeredContext{ctx, context.WithoutCancel(handle.Statement.Context).Value}
}

type layeredContext struct {
	context.Context
	first func(key any) any
}

func (c layeredContext) Value(key any) any {
	if value := c.first(key); value != nil {
		return value
	}
	return c.Context.Value(key)
}

// undeleted returns the model without what is soft-deleted, which may be all of it.
func (v visibility) undeleted(model any) any {
	if v.Unscoped {
		return model
	}
	return v.projection.Plan.Shape.Undeleted(model)
}

// of returns what the call may see of a model that was not read through the restriction, or nil. It does not change the model.
func (v visibility) of(ctx context.Context, q dialect.Querier, key string, model any) (any, error) {
	return v.admitted(ctx, q, key, v.undeleted(model))
}

// admitted is like of, but keeps what is soft-deleted.
func (v visibility) admitted(ctx context.Context, q dialect.Querier, key string, model any) (any, error) {
	if model == nil || len(v.Queries) == 0 {
		return model, nil
	}
	if len(v.Tests) < len(v.Queries) {
		return nil, fmt.Errorf("%w: the GORM handle names another table, or has conditions for one in a named schema, which only Get and queries can read", errors.ErrUnsupported)
	}
	model = deep.Copy(model)
	admitted, err := v.projection.ReadTable().Admit(ctx, q, v.Tests, store.Row{Key: key, Model: model})
	if !admitted {
		return nil, err
	}
	return model, nil
}
