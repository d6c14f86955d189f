package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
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
	for _, p := range projections { // wait for ingesters first, as they add to the log
		if err := bridge.AwaitStream(ctx, p); err != nil {
			return projectionError(p.Title, err)
		}
	}
	if err := e.settle(ctx, withUpstreams(projections)); err != nil {
		return hideCause(ctx, err)
	}
	undecided := slices.ContainsFunc(withUpstreams(projections), e.isUndecided)
	if err := e.awaitIntakes(ctx, projections); err != nil {
		return hideCause(ctx, err)
	}
	if err := e.sync(ctx, projections, true); err != nil || !undecided {
		return err
	}
	if err := e.settle(ctx, withUpstreams(projections)); err != nil {
		return hideCause(ctx, err)
	}
	return e.sync(ctx, projections, true)
}

// isUndecided reports whether the projection must catch up before it shows whether its rows need a rebuild.
func (e *Engine) isUndecided(p *projection.Projection) bool {
	supervisors := e.supervisors.Load()
	return supervisors != nil && (*supervisors)[p] != nil && (*supervisors)[p].Deploy.Undecided.Load()
}

// settle starts the rebuilds that are due because other builds have gone, which the supervisors would notice only at their next poll.
func (e *Engine) settle(ctx context.Context, projections []*projection.Projection) error {
	supervisors := e.supervisors.Load()
	if supervisors == nil {
		return e.recognise(ctx, projections...)
	}
	for _, p := range projections {
		if s := (*supervisors)[p]; s != nil {
			if err := p.Control.Retry(ctx, func() error { _, err := s.Deploy.Settle(ctx); return err }); err != nil {
				return projectionError(p.Title, err)
			}
		}
	}
	return nil
}

// sync is Sync without the ingesters. rebuilds says whether to wait for those that repairs and changes of code need.
func (e *Engine) sync(ctx context.Context, projections []*projection.Projection, rebuilds bool) error {
	head, err := e.Drain(ctx)
	if err != nil {
		return err
	}
	for again := true; again; {
		if err := await(ctx, head, projections...); err != nil {
			return err
		}
		if again, err = e.replayOvertaken(ctx, projections); err != nil {
			return err
		}
	}
	for _, p := range withUpstreams(projections) {
		if p.Tracks() {
			continue
		}
		if err := repair.Await(ctx, p, p.Running.Load(), repair.RebuildsIf(rebuilds)); err != nil {
			return hideCause(ctx, projectionError(p.Title, err))
		}
	}
	for _, p := range projections {
		if err := mirror.Await(ctx, p); err != nil {
			return hideCause(ctx, projectionError(p.Title, err))
		}
	}
	return nil
}

func withUpstreams(projections []*projection.Projection) (all []*projection.Projection) {
	seen := map[*projection.Projection]bool{}
	for _, p := range projections {
		for _, p := range p.WithUpstreams() {
			if !seen[p] {
				seen[p], all = true, append(all, p)
			}
		}
	}
	return all
}

// await waits for the projections to reach the position. It waits for their upstreams too, so that it fails if
// one of those has halted.
func await(ctx context.Context, position int64, projections ...*projection.Projection) error {
	group, waiting := errgroup.WithContext(ctx)
	for _, p := range withUpstreams(projections) {
		group.Go(func() error { return projectionError(p.Title, projection.Await(waiting, p, position)) })
	}
	return hideCause(ctx, group.Wait())
}

// awaitSynchronous blocks the app's commit call until the Synchronous projections have caught up. The
// transaction has already committed, so a failure is only logged.
func (e *Engine) awaitSynchronous(ctx context.Context, concerns func(*projection.Projection) bool) {
	var wanted []*projection.Projection
	for _, p := range e.Projections() {
		if p.Plan.Synchronous && concerns(p) {
			wanted = append(wanted, p)
		}
	}
	if len(wanted) == 0 || hook.Own(ctx) || notInListener(ctx, "") != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, e.config.SynchronousTimeout)
	defer cancel()
	for _, p := range wanted { // one at a time, so that a halted one does not end the wait for the others
		if slices.ContainsFunc(p.Tables, takingIn) { // which may take far longer than any writer should wait
			continue
		}
		if err := e.sync(ctx, []*projection.Projection{p}, false); err != nil {
			e.config.Logger.Warn("committed, but a synchronous projection has yet to apply it", "error", err)
		}
	}
}
