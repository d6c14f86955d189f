package gormproj

import (
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/engine"
)

// Repository reads the models of the projection whose model type is M, in whichever store.
// What it returns is the caller's own. Given a listener's context, it joins that listener's
// transaction. It is safe for concurrent use.
type Repository[M any] struct {
	engine *engine.Engine
}

// NewRepository returns the repository of M. It may come before the projection
// is registered; [Engine.Start] fails if that has not happened by then.
func NewRepository[M any](e *Engine) *Repository[M] {
	e.core().CheckAtStart(func() error {
		_, err := e.core().Owner(reflect.TypeFor[M]())
		return err
	})
	return &Repository[M]{e.core()}
}

// Get returns the model with the key, or an error that wraps [ErrNotFound].
// A composite key is a struct. The key of a [Global] model is the projection's name.
func (r *Repository[M]) Get(ctx context.Context, key any) (model M, err error) {
	err = r.engine.Read(ctx, reflect.TypeFor[M](), func(read engine.Reading) error {
		encoded, err := read.Plan.EncodeKey(key)
		if err != nil {
			return err
		}
		rows, err := read.Store.Load(ctx, read.Querier, []string{encoded})
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return fmt.Errorf("key %q: %w", encoded, ErrNotFound)
		}
		model = *rows[0].Model.(*M)
		return read.Found(&model)
	})
	return model, err
}
