package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/projection"
)

// Sync waits for the named projections and their chains, or for all that are registered.
func (e *Engine) Sync(ctx context.Context, names []string) error {
	if err := notInListener(ctx, "Sync"); err != nil {
		return err
	}
	projections := e.Projections()
	if len(names) > 0 {
		projections = nil
		for _, name := range names {
			p := e.Find(name)
			projections = append(append(projections, p), e.downstreams(p)...)
		}
	}
	for _, p := range projections { // first, as they add to the log
		if err := bridge.AwaitStream(ctx, p); err != nil {
			return about(p.Name, err)
		}
	}
	return e.sync(ctx, projections)
}

func (e *Engine) sync(ctx context.Context, projections []*projection.Projection) error {
	head, err := e.drain(ctx)
	if err != nil {
		return err
	}
	return await(ctx, head, projections...)
}

// await waits for the projections to reach the position. It watches their upstreams too,
// since one that has halted holds them back.
func await(ctx context.Context, position int64, projections ...*projection.Projection) error {
	group, ctx := errgroup.WithContext(ctx)
	watched := map[*projection.Projection]bool{}
	for _, p := range projections {
		for _, p := range append(slices.Clip(p.Upstreams), p) {
			if !watched[p] {
				watched[p] = true
				group.Go(func() error { return about(p.Name, awaitOne(ctx, p, position)) })
			}
		}
	}
	return group.Wait()
}

func awaitOne(ctx context.Context, p *projection.Projection, position int64) error {
	if err := projection.Await(ctx, p, position); err != nil || !p.Running.Load() {
		return err
	}
	return deadletter.FollowLateRetries(ctx, p, min(position, p.Env.Log.Head())) // the worker may not have got to them yet
}

// awaitSynchronous holds up a commit call. The commit is good whatever happens here.
func (e *Engine) awaitSynchronous(ctx context.Context) {
	var wanted []*projection.Projection
	for _, p := range e.Projections() {
		if p.Plan.Synchronous {
			wanted = append(wanted, p)
		}
	}
	if len(wanted) == 0 || hook.Own(ctx) || notInListener(ctx, "") != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, e.config.SynchronousTimeout)
	defer cancel()
	for _, p := range wanted { // one at a time, so that one's halt does not end the wait for the rest
		if err := e.sync(ctx, []*projection.Projection{p}); err != nil {
			e.config.Logger.Warn("committed, but a synchronous projection has yet to apply it", "error", err)
		}
	}
}
