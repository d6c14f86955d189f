package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Operate calls fn with the named projection, and adds the name to its error. It refuses to run inside a
// listener.
func (e *Engine) Operate(ctx context.Context, operation, name string, fn func(*projection.Projection) error) error {
	if err := notInListener(ctx, operation); err != nil {
		return err
	}
	return projectionError(name, fn(e.Find(name)))
}

// OperateRegistered is Operate for an operation that needs the projection registered in this process.
func (e *Engine) OperateRegistered(ctx context.Context, operation, name string, fn func(*projection.Projection) error) error {
	return e.Operate(ctx, operation, name, func(p *projection.Projection) error {
		if p.Plan == nil {
			return fmt.Errorf("%w: %s needs it registered in this process", projection.ErrNotFound, operation)
		}
		return fn(p)
	})
}

// All returns the projections that are registered or recorded in the database, sorted by name.
func (e *Engine) All(ctx context.Context) ([]*projection.Projection, error) {
	s, err := state.TakeSurvey(ctx, e.env.DB, e.env.Log.Tip().Tip)
	if err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	for _, p := range e.Projections() {
		s.Projections[p.Name] = state.Summary{}
	}
	var all []*projection.Projection
	for _, name := range slices.Sorted(maps.Keys(s.Projections)) {
		all = append(all, e.Find(name))
	}
	return all, nil
}

// reachable removes the in-memory projections unless the engine is running, as only then do they have state.
func (e *Engine) reachable(projections []*projection.Projection) []*projection.Projection {
	return slices.DeleteFunc(projections, func(p *projection.Projection) bool { return p.InMemory() && e.phase.Load() != started })
}

// Rebuild rebuilds p and then its downstreams, whose copies of its models would otherwise stay as they were.
func (e *Engine) Rebuild(ctx context.Context, p *projection.Projection, request replay.Request) error {
	if p.Plan.HoldsModels() {
		request.Key = nil // its index and its totals follow the upstreams' copies, which are replaced whole
	}
	chain := append([]*projection.Projection{p}, e.reachable(e.downstreams(p))...)
	requests := make([]replay.Request, len(chain))
	for i, member := range chain {
		requests[i] = request
		if member != p {
			requests[i].Quiet = request.Quiet || member.Plan.Kind == plan.Effects
			if member.Plan.Rekeys() || member.Plan.Kind == plan.Effects {
				requests[i].Key = nil
			}
		}
		if err := replay.Check(member, requests[i]); err != nil {
			return downstreamError(p, member, err)
		}
	}
	ids := make([]int64, len(chain))
	for i, member := range chain {
		var err error
		ids[i], err = replay.StartOrJoin(ctx, member, requests[i])
		if err != nil {
			return downstreamError(p, member, err)
		}
	}

	// The engine may not be running, or may stop, so this call runs rebuild workers of its own.
	stopHelping := help(ctx, chain)
	defer stopHelping()
	for i, member := range chain {
		err := replay.Await(ctx, member, ids[i])
		if errors.Is(err, projection.ErrHalted) {
			for j := len(chain) - 1; j >= i; j-- {
				err = errors.Join(err, replay.Abandon(ctx, chain[j], state.Rebuild, ids[j]))
			}
		}
		if err != nil {
			return downstreamError(p, member, hideCause(ctx, err))
		}
	}
	for _, member := range chain {
		if err := errors.Join(replay.Sweep(ctx, ctx, member), deadletter.FollowOnce(ctx, member)); err != nil {
			return downstreamError(p, member, err)
		}
	}
	return nil
}

// help runs the projections' rebuild workers until ctx ends or stop is called. stop lets them finish the work in
// hand, as Stop does: a COMMIT that is cancelled as it succeeds may fail the next statement on the app's connection.
func help(ctx context.Context, projections []*projection.Projection) (stop func()) {
	working, abort := context.WithCancel(ctx)
	stopping, stopWorkers := context.WithCancel(working)
	var helpers sync.WaitGroup
	for _, p := range projections {
		helpers.Go(func() { supervisor.Help(working, stopping, p) })
	}
	return func() {
		stopWorkers()
		defer abort()
		defer time.AfterFunc(stopGrace, abort).Stop()
		helpers.Wait()
	}
}

// AcceptLoss declares the log complete as it is.
func (e *Engine) AcceptLoss(ctx context.Context) error {
	if err := notInListener(ctx, "AcceptLoss"); err != nil {
		return err
	}
	if tenant.ScopeOf(ctx).Confined() {
		return fmt.Errorf("gormproj: %w: AcceptLoss concerns every tenant's events: call it with AllTenants", errors.ErrUnsupported)
	}
	if err := e.env.DB.Retry(ctx, func() error { return e.env.Log.AcceptLoss(ctx) }); err != nil {
		return fmt.Errorf("gormproj: accept the loss: %w", err)
	}
	e.config.Logger.InfoContext(ctx, "loss of events accepted")
	return nil
}

func downstreamError(p, member *projection.Projection, err error) error {
	if member == p || err == nil {
		return err
	}
	return fmt.Errorf("downstream %q: %w", member.Name, err)
}
