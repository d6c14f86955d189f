package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/keyfold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Owner returns the projection whose model type is t.
func (e *Engine) Owner(t reflect.Type) (*projection.Projection, error) {
	if err := e.env.DB.Superseded(); err != nil { // its models may no longer be kept up to date
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	for _, p := range e.Projections() {
		if p.Plan.Model == t {
			return p, nil
		}
	}
	return nil, fmt.Errorf("gormproj: there is a repository of %s, but no projection has that model: register it", t)
}

// Reader is a repository without its type parameter.
type Reader struct {
	Engine *Engine
	Model  reflect.Type
	// Handle, if set, is the app's own, through which Read goes.
	Handle *gorm.DB
}

// noKey is the key of an operation that has none.
type noKey struct{}

// withEnginesHandle returns the projection and the encoded key, for an operation that cannot go through a Handle.
func (r Reader) withEnginesHandle(ctx context.Context, operation string, key any) (p *projection.Projection, encoded string, err error) {
	p, err = r.Engine.Owner(r.Model)
	switch {
	case err != nil:
		return nil, "", err
	case r.Handle != nil:
		err = fmt.Errorf("%w: only Get and queries go through the handle given to In: call %s on the repository itself", errors.ErrUnsupported, operation)
	case reflect.TypeOf(key) != reflect.TypeFor[noKey]():
		encoded, err = p.Plan.EncodeKey(ctx, key)
	}
	return p, encoded, projectionError(p.Name, err)
}

// Reading has what a repository needs to read a projection's models.
type Reading struct {
	Plan    *plan.Plan
	Store   store.Searchable
	Querier dialect.Querier
	gorm    func() *gorm.DB
}

// Found runs the model's AfterFind hook, if it has one.
func (r Reading) Found(model any) error {
	if r.Plan.Shape.Hooks == nil {
		return nil
	}
	return r.Plan.Shape.Hooks.Found(r.gorm(), model)
}

// Read calls fn with access to the live models: through the Handle, or in the listener's transaction if ctx is a listener's.
func (r Reader) Read(ctx context.Context, fn func(Reading) error) error {
	p, err := r.Engine.Owner(r.Model)
	if err != nil {
		return err
	}
	if r.Handle != nil && p.InMemory() {
		return projectionError(p.Name, fmt.Errorf("%w: its models are in memory, so no handle leads to them: read without In", errors.ErrUnsupported))
	}
	db, inside := p.Env.DB, apply.ListenerOf(ctx)
	if position, waiting := p.WarmingUp(); waiting && (inside == nil || inside.Plan != p.Plan) {
		if err := await(ctx, position, p); errors.Is(err, projection.ErrNotFound) {
			return errors.New(err.Error()) // unwrapped, or the caller would take it for a missing model
		} else if err != nil {
			return err
		}
	}
	reading := Reading{Plan: p.Plan, Store: p.Store(state.Live).(store.Searchable)}
	switch folding := keyfold.Folding(ctx).Querier(db); {
	case r.Handle != nil && r.Handle.Error != nil:
		err = r.Handle.Error
	case r.Handle != nil:
		session := func() *gorm.DB { return r.Handle.Session(&gorm.Session{NewDB: true, Context: ctx}) }
		err = reading.through(ctx, db, r.Handle.Statement.ConnPool, session, fn)
	case inside != nil && inside.Tx.DB.DB == db.DB:
		reading.Querier, reading.gorm = inside.Tx, func() *gorm.DB { return inside.Tx.Gorm(ctx, nil) }
		err = inside.BeforeSQL()
		if err == nil {
			err = fn(reading)
		}
	case folding != nil:
		reading.Querier, reading.gorm = folding, func() *gorm.DB { return db.DryRun(ctx) }
		err = store.Bind(ctx, folding, db.Dialect, p.Plan.Shape)
		if err == nil {
			err = fn(reading)
		}
	default:
		err = reading.through(ctx, db, db.DB, func() *gorm.DB { return db.Gorm(ctx) }, fn)
	}
	return projectionError(p.Name, err)
}

// Get returns a pointer to the stored model with the key.
func (r Reader) Get(ctx context.Context, key any) (model any, err error) {
	err = r.Read(ctx, func(read Reading) error {
		encoded, err := read.Plan.EncodeKey(ctx, key)
		if err != nil {
			return err
		}
		rows, err := read.Store.Load(ctx, read.Querier, []string{encoded})
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return fmt.Errorf("key %q: %w", encoded, projection.ErrNotFound)
		}
		model = rows[0].Model
		return read.Found(model)
	})
	return model, err
}

// through calls fn on a pool or a transaction. session makes the handle for hooks.
func (r Reading) through(ctx context.Context, db *database.DB, q gorm.ConnPool, session func() *gorm.DB, fn func(Reading) error) error {
	// Load the column types, which are needed to convert a query's values.
	if err := store.Bind(ctx, q, db.Dialect, r.Plan.Shape); err != nil {
		return err
	}
	r.Querier, r.gorm = q, session
	pool := poolOf(q)
	if len(r.Plan.Shape.Children) == 0 || pool == nil {
		return fn(r)
	}
	return db.Snapshot(ctx, pool, func(conn *sql.Conn) error { // so that parent and child rows are of one moment
		r.Querier, r.gorm = conn, func() *gorm.DB {
			onConn := session()
			onConn.Statement.ConnPool = conn
			return onConn
		}
		return fn(r)
	})
}

// poolOf returns nil for a transaction or a single connection.
func poolOf(q gorm.ConnPool) *sql.DB {
	switch q := q.(type) {
	case gorm.TxCommitter:
		return nil
	case *sql.DB:
		return q
	case gorm.GetDBConnector:
		pool, _ := q.GetDBConn() // or else the reads are not of one moment, as with GORM's Preload
		return pool
	}
	return nil
}
