package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Owner returns the projection whose model type is t.
func (e *Engine) Owner(t reflect.Type) (*projection.Projection, error) {
	if err := e.env.DB.Superseded(); err != nil { // its models may no longer be kept up to date
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	if p := e.byModel(t); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("gormproj: there is a repository of %s, but no projection has that model: register it", t)
}

// byModel returns nil if no projection has the model.
func (e *Engine) byModel(t reflect.Type) *projection.Projection {
	for _, p := range e.Projections() {
		if p.Plan.Model == t {
			return p
		}
	}
	return nil
}

// Reader is a repository without its type parameter.
type Reader struct {
	Engine *Engine
	Model  reflect.Type
	// Handle, if set, is the app's own, through which Read goes.
	Handle *gorm.DB
	// Unrestricted ignores the conditions and plugins of the handle that the engine was given.
	Unrestricted bool
	// WithDeleted has it read the soft-deleted models too.
	WithDeleted bool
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
	return p, encoded, projectionError(p.Title, err)
}

// Read calls fn with access to the live models: through the Handle, or in the listener's transaction if ctx is a listener's.
func (r Reader) Read(ctx context.Context, fn func(Reading) error) error {
	p, err := r.Engine.Owner(r.Model)
	if err != nil {
		return err
	}
	if r.Handle != nil && p.InMemory() {
		return projectionError(p.Title, fmt.Errorf("%w: its models are in memory, so no handle leads to them: read without In", errors.ErrUnsupported))
	}
	db, inside := p.Env.DB, host.ListenerOf(ctx)
	if position, waiting := p.WarmingUp(); waiting && (inside == nil || inside.Plan != p.Plan) {
		if err := await(ctx, position, p); errors.Is(err, projection.ErrNotFound) {
			return errors.New(err.Error()) // unwrapped, or the caller would take it for a missing model
		} else if change := p.Code.Difference.Get(); err != nil && change != "" {
			return fmt.Errorf("%w, while it waits to rebuild its rows, as %s", err, change)
		} else if err != nil {
			return err
		}
	}
	reading := Reading{Plan: p.Plan, visible: visibility{projection: p}, store: p.Store(state.Live).(store.Searchable)}
	session := func() *gorm.DB { return db.Gorm(ctx) }
	switch folding := read.Folding(ctx).Pool(db); {
	case r.Handle != nil:
		err = r.throughHandle(ctx, reading, fn)
	case inside != nil && inside.Tx.DB.DB == db.DB:
		reading.querier, reading.gorm = inside.Tx, func() *gorm.DB { return inside.Tx.Gorm(ctx, nil) }
		err = inside.BeforeSQL()
		if err == nil {
			err = fn(reading)
		}
	case folding != nil:
		err = reading.on(ctx, folding, session, fn)
	default:
		reading.visible, err = r.visibility(ctx, p)
		if err == nil {
			err = reading.through(ctx, db.DB, session, fn)
		}
	}
	return projectionError(p.Title, err)
}

func (r Reader) throughHandle(ctx context.Context, reading Reading, fn func(Reading) error) (err error) {
	if r.Handle.Error != nil {
		return r.Handle.Error
	}
	ctx = withValuesOf(ctx, r.Handle)
	reading.visible, err = visibilityThrough(ctx, r.Handle, reading.visible.projection)
	if err != nil {
		return err
	}
	if method := reading.visible.Ignored; method != "" {
		return fmt.Errorf("%w: the handle given to In has %s: remove it, as the Query sorts and limits, and children are always loaded", errors.ErrUnsupported, method)
	}
	session := func() *gorm.DB { return r.Handle.Session(&gorm.Session{NewDB: true, Context: ctx}) }
	return reading.through(ctx, reading.visible.Pool, session, fn)
}

// Get returns a pointer to the stored model with the key.
func (r Reader) Get(ctx context.Context, key any) (model any, err error) {
	err = r.Read(ctx, func(reading Reading) error {
		encoded, err := reading.Plan.EncodeKey(ctx, key)
		if err != nil {
			return err
		}
		model, err = reading.load(ctx, encoded)
		if err != nil {
			return err
		}
		if model == nil {
			return fmt.Errorf("key %q: %w", encoded, projection.ErrNotFound)
		}
		return reading.Found(model)
	})
	return model, err
}
