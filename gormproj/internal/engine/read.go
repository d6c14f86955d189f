package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Owner returns the projection whose model type is t.
func (e *Engine) Owner(t reflect.Type) (*projection.Projection, error) {
	for _, p := range e.Projections() {
		if p.Plan.Model == t {
			return p, nil
		}
	}
	return nil, fmt.Errorf("gormproj: there is a repository of %s, but no projection has that model: register it", t)
}

// Reading has what a repository needs to read a projection's models.
type Reading struct {
	Plan    *plan.Plan
	Store   store.Searchable
	Querier dialect.Querier
	gorm    func() (*gorm.DB, error)
}

// Found runs the model's AfterFind hook, if it has one.
func (r Reading) Found(model any) error {
	if r.Plan.Shape.Hooks == nil {
		return nil
	}
	db, err := r.gorm()
	if err != nil {
		return err
	}
	return r.Plan.Shape.Hooks.Found(db, model)
}

// Read calls fn with access to the models of type t, in the listener's transaction if ctx is a listener's.
func (e *Engine) Read(ctx context.Context, t reflect.Type, fn func(Reading) error) error {
	p, err := e.Owner(t)
	if err != nil {
		return err
	}
	db, inside := e.env.DB, apply.ListenerOf(ctx)
	if position, waiting := p.WarmingUp(); waiting && (inside == nil || inside.Plan != p.Plan) {
		if err := await(ctx, position, p); errors.Is(err, projection.ErrNotFound) {
			return errors.New(err.Error()) // unwrapped, or the caller would take it for a missing model
		} else if err != nil {
			return err
		}
	}
	if inside == nil {
		// Load the column types, which are needed to convert a query's values.
		if err := store.Bind(ctx, db.DB, db.Dialect, p.Plan.Shape); err != nil {
			return projectionError(p.Name, err)
		}
	}
	r := Reading{p.Plan, p.Store(state.Live).(store.Searchable), db.DB, func() (*gorm.DB, error) { return db.Gorm(ctx), nil }}
	switch {
	case inside != nil && inside.Tx.DB.DB == db.DB:
		r.Querier, r.gorm = inside.Tx, func() (*gorm.DB, error) { return inside.Tx.Gorm(ctx) }
		err = fn(r)
	case len(p.Plan.Shape.Children) > 0: // read parent and child rows from one database snapshot
		err = db.Snapshot(ctx, func(conn *sql.Conn) error {
			r.Querier, r.gorm = conn, func() (*gorm.DB, error) {
				session := db.Gorm(ctx)
				session.Statement.ConnPool = conn
				return session, nil
			}
			return fn(r)
		})
	default:
		err = fn(r)
	}
	return projectionError(p.Name, err)
}
