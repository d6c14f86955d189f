package gormproj

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Repository reads the models of the projection whose model type is M, in whichever store.
// The caller may modify what it returns. Given a listener's context, it joins that listener's
// transaction. It is safe for concurrent use.
//
// Except in a listener and in package admin,
// reads obey the conditions that a GORM plugin adds to a query through the handle that was given to [New], with the call's context; Lock obeys
// its transaction. The query callbacks run until GORM has built the SQL, so one that works on the result has no effect. Latest, Lock, History, At
// and Watch test the conditions with one query for the model and for each child. On a JSON model, conditions can use only `proj:"index"` fields,
// and for an [InMemory] one they are an error.
type Repository[M any] struct {
	reader engine.Reader
}

// NewRepository returns the repository of M. It may come before the projection
// is registered; [Engine.Start] fails if that has not happened by then.
func NewRepository[M any](e *Engine) *Repository[M] {
	e.core().CheckAtStart(func() error {
		_, err := e.core().Owner(reflect.TypeFor[M]())
		return err
	})
	return &Repository[M]{engine.Reader{Engine: e.core(), Model: reflect.TypeFor[M]()}}
}

// In returns a repository whose Get and queries go through the handle: the app's transaction, a replica,
// or a role under row-level security. They give the rows that GORM would, under the handle's conditions, scopes,
// plugins, Table and Unscoped. Its other methods fail, as do all for an [InMemory] projection.
//
// It reads stored models, so it does not see that transaction's events. It follows dbresolver, and plugins get the values of the handle's context
// and then the call's. A handle with Select, Omit, Distinct, Group, Order, Limit, Offset or Preload is refused.
func (r *Repository[M]) In(db *gorm.DB) *Repository[M] {
	through := *r
	through.reader.Handle = db
	if db == nil { // falling back to the engine's own handle could bypass row-level security
		through.reader.Handle = &gorm.DB{Error: errors.New("a nil *gorm.DB was given to In")}
	}
	return &through
}

// Get returns the model with the key, or an error that wraps [ErrNotFound].
// A composite key is a struct. The key of a [Global] model is the projection's name.
func (r *Repository[M]) Get(ctx context.Context, key any) (model M, err error) {
	return modelOf[M](r.reader.Get(ctx, key))
}

// Find returns the models that the query selects.
func (r *Repository[M]) Find(ctx context.Context, q Query) ([]M, error) {
	page, err := r.page(ctx, q, false)
	return page.Items, err
}

// Page returns up to q.Limit models, and a cursor for the next page. The cursor holds the last model's sort
// values, so inserts and deletes do not shift the pages.
func (r *Repository[M]) Page(ctx context.Context, q Query) (Page[M], error) {
	return r.page(ctx, q, true)
}

func (r *Repository[M]) page(ctx context.Context, q Query, lookAhead bool) (page Page[M], err error) {
	err = r.reader.Read(ctx, func(read engine.Reading) error {
		bound, err := q.bind(ctx, read.Plan.Shape)
		if err != nil {
			return err
		}
		if lookAhead && 0 < bound.Limit && bound.Limit < math.MaxInt {
			bound.Limit++
		}
		rows, err := read.Select(ctx, bound)
		if err != nil {
			return err
		}
		if q.Limit > 0 && len(rows) > q.Limit {
			rows = rows[:q.Limit]
			page.Next = bound.Cursor(rows[q.Limit-1].Model)
		}
		page.Items = make([]M, len(rows))
		for i, row := range rows {
			if err := read.Found(row.Model); err != nil {
				return err
			}
			page.Items[i] = *row.Model.(*M)
		}
		return nil
	})
	if err != nil {
		return Page[M]{}, err
	}
	return page, nil
}

// All streams the models that the query selects. It reads a page at a time, and holds no
// connection while the loop's body runs, so a long iteration may see changes made meanwhile.
func (r *Repository[M]) All(ctx context.Context, q Query) iter.Seq2[M, error] {
	const firstPage, largestPage = 256, 8192
	return func(yield func(M, error) bool) {
		q, remaining := q, cmp.Or(q.Limit, math.MaxInt)
		size := firstPage
		if !r.storeSorts(ctx, q) {
			size = remaining // every page would read all the models again
		}
		for ; ; size = min(2*size, largestPage) {
			q.Limit = min(size, remaining)
			page, err := r.Page(ctx, q)
			if err != nil {
				yield(*new(M), err)
				return
			}
			for _, model := range page.Items {
				if !yield(model, nil) {
					return
				}
			}
			q.After = page.Next
			remaining -= len(page.Items)
			if q.After == "" || remaining == 0 {
				return
			}
		}
	}
}

// storeSorts reports whether the store can return a page in q's order without reading every model.
func (r *Repository[M]) storeSorts(ctx context.Context, q Query) bool {
	p, err := r.reader.Engine.Owner(reflect.TypeFor[M]())
	if err != nil {
		return false
	}
	bound, err := q.bind(ctx, p.Plan.Shape)
	return err == nil && p.Store(state.Live).(store.Searchable).Sorts(bound)
}

// Count counts the models that meet the predicate.
func (r *Repository[M]) Count(ctx context.Context, where Predicate) (count int64, err error) {
	err = r.reader.Read(ctx, func(read engine.Reading) error {
		bound, err := Query{Where: where}.bind(ctx, read.Plan.Shape)
		if err == nil {
			count, err = read.Count(ctx, bound.Where)
		}
		return err
	})
	return count, err
}
