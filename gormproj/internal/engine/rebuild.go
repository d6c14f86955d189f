package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/gormproj/internal/track"
)

// Repairer repairs one registered projection. The engine need not be running, as it does the work of the downstreams that are registered here too.
type Repairer struct {
	engine *Engine
	p      *projection.Projection
}

// Repairer returns that of a registered projection.
func (e *Engine) Repairer(p *projection.Projection) Repairer { return Repairer{e, p} }

// members returns the projection and its downstreams, each after its upstreams. The in-memory ones have state only while the engine runs.
func (r Repairer) members() []*projection.Projection {
	idle := func(p *projection.Projection) bool { return p.InMemory() && r.engine.phase.Load() != started }
	downstreams := slices.DeleteFunc(r.engine.downstreams(r.p), idle)
	if r.p.Tracks() { // which has no models of its own
		return downstreams
	}
	return slices.Insert(downstreams, 0, r.p)
}

func (r Repairer) errorOf(member *projection.Projection, err error) error {
	if member == r.p || err == nil {
		return err
	}
	if member.Tracks() {
		return fmt.Errorf("upstream %q: %w", member.Title, err)
	}
	return fmt.Errorf("downstream %q: %w", member.Title, err)
}

// Rebuild rebuilds the projection, and then its downstreams.
func (r Repairer) Rebuild(ctx context.Context) error {
	members := r.members()
	requests := map[*projection.Projection]repair.Request{}
	for _, member := range members {
		err := member.Env.DB.Retry(ctx, func() error {
			s, err := member.View.Read(ctx)
			if err != nil {
				return err
			}
			actsOutside := member.Plan.Kind == plan.Effects && !repair.NeedsReset(member, s) || member.Plan.Kind == plan.Mirror
			requests[member] = repair.Request{Quiet: member != r.p && actsOutside}
			return repair.Refusal(ctx, member.Env.DB, member, s, requests[member])
		})
		if err != nil {
			return r.errorOf(member, err)
		}
	}
	for _, table := range tablesOf([]*projection.Projection{r.p}) {
		if err := track.Reconcile(ctx, table); err != nil {
			return hideCause(ctx, r.errorOf(table, err))
		}
	}
	stopHelping := help(ctx, members)
	defer stopHelping()
	for _, member := range members {
		if err := finishUpstreams(ctx, member); err != nil {
			return r.errorOf(member, err)
		}
		id, err := repair.StartOrJoin(ctx, member, requests[member])
		if err == nil {
			err = awaitRebuild(ctx, member, id)
		}
		if err != nil {
			return r.errorOf(member, err)
		}
	}
	return hideCause(ctx, mirror.Await(ctx, r.p))
}

// awaitRebuild abandons one that halts.
func awaitRebuild(ctx context.Context, p *projection.Projection, id int64) error {
	err := repair.AwaitRebuild(ctx, p, id)
	if errors.Is(err, projection.ErrHalted) {
		err = errors.Join(err, repair.Abandon(ctx, p, state.Rebuild, id))
	}
	if err == nil {
		err = repair.Await(ctx, p, true, 1) // for the letters that it has kept
	}
	if err != nil {
		return hideCause(ctx, err)
	}
	return replay.Sweep(ctx, ctx, p)
}

// RebuildKey rebuilds one model, and what that changes downstream.
func (r Repairer) RebuildKey(ctx context.Context, key string) error {
	if r.p.Tracks() {
		return fmt.Errorf("%w: its rows are the app's own: call Rebuild, which compares them with the log", errors.ErrUnsupported)
	}
	id, err := repair.RebuildKey(ctx, r.p, key)
	if errors.As(err, new(*failure.Failure)) {
		return hideCause(ctx, err)
	}
	if id != 0 && err == nil {
		stopHelping := help(ctx, []*projection.Projection{r.p})
		defer stopHelping()
		if err = finishUpstreams(ctx, r.p); err == nil {
			err = awaitRebuild(ctx, r.p, id)
		}
	}
	if err == nil {
		err = r.follow(ctx, true)
	}
	if err != nil {
		return err
	}
	for _, member := range r.members()[1:] {
		s, err := member.View.Current(ctx)
		if err == nil && s.Outdated() != "" {
			err = outdatedError(ctx, s)
		}
		if err != nil {
			return r.errorOf(member, err)
		}
	}
	return nil
}

// outdatedError hides the reason from a single tenant, as that of a failed rebuild may quote another's event.
func outdatedError(ctx context.Context, s *state.Snapshot) error {
	if tenant.ScopeOf(ctx).Confined() {
		return errors.New("it is outdated; " + tenant.HiddenCause)
	}
	return errors.New("it is outdated, as " + s.Outdated())
}

// follow has the members follow the repairs so far. With rebuilds set, it also waits for the rebuilds that those need.
func (r Repairer) follow(ctx context.Context, rebuilds bool) error {
	for _, member := range r.members() {
		var err error
		if rebuilds {
			err = finishUpstreams(ctx, member)
		}
		if err == nil {
			err = follow(ctx, member, rebuilds)
		}
		if err != nil {
			return r.errorOf(member, err)
		}
	}
	return nil
}

// finishUpstreams does the rebuilds that the upstreams owe, unless the engine runs. The projection's own waits for those, and no other process may be there.
func finishUpstreams(ctx context.Context, p *projection.Projection) error {
	for _, upstream := range p.Upstreams {
		if upstream.Running.Load() || upstream.InMemory() {
			continue
		}
		s, err := upstream.View.Current(ctx)
		if err == nil && s.AwaitsRebuild() {
			if err = sample.Recognise(ctx, p.Env.DB, upstream); err == nil {
				err = follow(ctx, upstream, true)
			}
		}
		if err != nil {
			return fmt.Errorf("upstream %q: %w", upstream.Title, err)
		}
	}
	return nil
}

func follow(ctx context.Context, p *projection.Projection, rebuilds bool) error {
	if rebuilds {
		stopHelping := help(ctx, []*projection.Projection{p})
		defer stopHelping()
	}
	return hideCause(ctx, repair.Await(ctx, p, true, repair.RebuildsIf(rebuilds)))
}

// help runs the projections' rebuild workers, unless the engine does, until ctx ends or stop is called. stop lets them finish
// the work in hand, as Stop does: a COMMIT that is cancelled as it succeeds may fail the next statement on the app's connection.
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
