package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/watch"
)

// Wait returns when the projection has applied every event that was committed before the call.
func (r Reader) Wait(ctx context.Context) error {
	p, _, err := r.withEnginesHandle(ctx, "Wait", noKey{})
	if err := cmp.Or(err, notInListener(ctx, "Wait")); err != nil {
		return err
	}
	intakes := slices.DeleteFunc(slices.Clone(p.Tables), func(table *projection.Projection) bool { return table.Tracking.Settled.Load() })
	if err := r.Engine.awaitIntakes(ctx, intakes); err != nil {
		return hideCause(ctx, err)
	}
	return r.Engine.sync(ctx, []*projection.Projection{p}, false)
}

// hub returns the one that serves the watches of the model.
func (r Reader) hub() *watch.Hub {
	if hub, found := r.Engine.hubs.Load(r.Model); found {
		return hub.(*watch.Hub)
	}
	hub, _ := r.Engine.hubs.LoadOrStore(r.Model, watch.NewHub(watch.Source{
		Projection: func() *projection.Projection { return r.Engine.byModel(r.Model) }, // which stays registered
		Load: func(ctx context.Context, modelKeys []string) (rows []store.Row, err error) {
			shared := Reader{Engine: r.Engine, Model: r.Model, Unrestricted: true} // each watcher applies its own restriction
			err = shared.Read(ctx, func(read Reading) error {
				rows, err = store.Inspect(ctx, read.querier, read.store, modelKeys)
				return err
			})
			return rows, err
		},
	}))
	return hub.(*watch.Hub)
}

// Watch calls yield with a pointer to the key's model, or an error, whenever that differs from the last.
func (r Reader) Watch(ctx context.Context, key any, yield func(model any, err error) bool) error {
	p, encoded, err := r.withEnginesHandle(ctx, "Watch", key)
	if err := cmp.Or(err, notInListener(ctx, "Watch")); err != nil {
		return err
	}
	hub := r.hub()
	leave := hub.Join()
	defer leave()
	watcher, unwatch := hub.Watch(encoded)
	defer unwatch()
	var last *watch.State
	for more := true; more; {
		select {
		case <-watcher.Loaded:
		case <-ctx.Done():
			return nil
		}
		newest := r.visibleState(ctx, p, encoded, watcher.Newest.Load())
		switch {
		case ctx.Err() != nil:
			return nil
		case newest.Equal(last):
		case newest.Err != nil:
			more = yield(nil, hideIfShared(ctx, newest))
		case newest.Value == nil:
			more = yield(r.result(ctx, p.Plan, encoded, nil))
		default:
			more = yield(r.result(ctx, p.Plan, encoded, deep.Copy(newest.Value)))
		}
		last = newest
	}
	return nil
}

// visibleState returns what one watcher may see of the state that all have been given.
func (r Reader) visibleState(ctx context.Context, p *projection.Projection, key string, loaded *watch.State) *watch.State {
	if loaded.Err != nil {
		return loaded
	}
	var visible watch.State
	visible.Err = p.Env.DB.Retry(ctx, func() (err error) {
		visible.Value, err = r.visiblePart(ctx, p, key, loaded.Value)
		return err
	})
	return &visible
}

// hideIfShared returns the state's error. One that all watchers get may tell of another tenant.
func hideIfShared(ctx context.Context, s *watch.State) error {
	if s.Shared {
		return hideCause(ctx, s.Err)
	}
	return s.Err
}

// WatchQuery is Watch for the result of find, which returns a pointer. check says whether the query is valid.
func (r Reader) WatchQuery(ctx context.Context, check func(*shape.Shape) error, find func() (any, error), yield func(any, error) bool) error {
	p, _, err := r.withEnginesHandle(ctx, "WatchQuery", noKey{})
	if err := cmp.Or(err, notInListener(ctx, "WatchQuery")); err != nil {
		return err
	}
	if err := check(p.Plan.Shape); err != nil {
		return projectionError(p.Title, err)
	}
	hub := r.hub()
	leave := hub.Join()
	defer leave()
	var last *watch.State
	delays := database.Backoff()
	for {
		changed := hub.Changed.Next()
		var newest watch.State
		newest.Value, newest.Err = find()
		if ctx.Err() == nil && !p.Env.DB.Transient(newest.Err) && !newest.Equal(last) {
			last = &newest
			if more := yield(deep.Copy(newest.Value), newest.Err); !more {
				return nil
			}
		}
		var retry <-chan time.Time
		if newest.Err == nil {
			delays.Reset()
		} else {
			retry = time.After(delays.NextBackOff())
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
	}
}
