package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// unclean is a projection that cannot follow a removal now.
type unclean struct {
	title string
	// stale is set if all tenants share it, and it only awaits a rebuild.
	stale bool
	err   error
}

// finish has every projection follow a redaction or an erasure, and returns those that cannot. If the
// call has changed nothing, an earlier one may have been interrupted, so it takes all removals so far.
func (e Eraser) finish(ctx context.Context, made state.Repair) (failed []unclean, err error) {
	var all []*projection.Projection
	err = e.env.DB.Retry(ctx, func() (err error) {
		if err = e.env.Log.Refresh(ctx); err == nil {
			all, err = e.upstreamsFirst(ctx)
		}
		return err
	})
	if err == nil {
		err = e.recognise(ctx, e.Projections()...)
	}
	f := finisher{through: e.env.Log.Tip().Repair}
	if len(made.Names) > 0 {
		f.made = &made
	}
	for i := 0; i < len(all) && err == nil; i++ {
		p := all[i]
		problem := f.finish(ctx, p)
		switch {
		case problem == nil:
		case ctx.Err() != nil:
			err = projectionError(p.Title, problem)
		case errors.Is(problem, errUnfilled):
			failed = append(failed, unclean{p.Title, false, projectionError(p.Title, problem)})
		default:
			problem = fmt.Errorf("it may still hold removed data, which stays owed: %w", problem)
			failed = append(failed, unclean{p.Title, isShared(ctx, p), projectionError(p.Title, problem)})
		}
	}
	return failed, err
}

func isShared(ctx context.Context, p *projection.Projection) bool {
	s, err := p.View.Current(ctx)
	return err == nil && s.Revision != 0 && !mirror.Is(s) && !slices.Contains(s.Lanes[state.Live].Version.Tenanted, p.Name)
}

// upstreamsFirst returns the projections that have records. One that has moved into memory may have stored ones too.
func (e Eraser) upstreamsFirst(ctx context.Context) (ordered []*projection.Projection, err error) {
	all, err := e.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if p.InMemory() {
			all = append(all, projection.Unregistered(e.env, p.Name))
		}
	}
	upstreams := map[*projection.Projection]int{}
	for _, p := range all {
		s, err := p.View.Read(ctx)
		if err != nil {
			return nil, err
		}
		if s.Revision != 0 && (!p.InMemory() || p.Running.Load()) {
			ordered, upstreams[p] = append(ordered, p), max(len(p.Upstreams), len(s.Lanes[state.Live].Version.Upstreams))
		}
	}
	slices.SortStableFunc(ordered, func(a, b *projection.Projection) int { return upstreams[a] - upstreams[b] })
	return ordered, nil
}

// finisher waits for one projection at a time, and does the work of those that are registered here.
type finisher struct {
	// made, if set, is the only removal that matters. Otherwise all do, up to the repair through.
	made    *state.Repair
	through int64
	// failures is the count of a mirror's failed writes that it first saw.
	failures int64
}

func (f *finisher) finish(ctx context.Context, p *projection.Projection) error {
	f.failures = 0
	if err := p.Control.Retry(ctx, func() error { return begin(ctx, p) }); err != nil {
		return hideCause(ctx, err)
	}
	if p.Folds() {
		stopHelping := help(ctx, []*projection.Projection{p})
		defer stopHelping()
	}
	s, err := p.View.Read(ctx)
	if err == nil && s.Revision == 0 {
		return nil
	}
	if err == nil {
		if done, err := f.isDone(ctx, p, s); done || err != nil && !p.Env.DB.Transient(err) {
			return err
		}
	}
	err = projection.Until(ctx, p, nil, func(s *state.Snapshot) (bool, error) { return f.isDone(ctx, p, s) })
	if errors.Is(err, projection.ErrNotFound) { // it was retired meanwhile
		return nil
	}
	return err
}

// begin does what can be done at once.
func begin(ctx context.Context, p *projection.Projection) error {
	movedIntoMemory := slices.ContainsFunc(p.Env.Projections(), func(own *projection.Projection) bool {
		return own.Name == p.Name && own != p && own.Running.Load() // only a started engine takes over
	})
	switch {
	case p.Plan == nil && movedIntoMemory:
		return repair.ClearStored(ctx, p)
	case p.Plan == nil:
		return nil
	}
	if err := repair.RetryRemovals(ctx, p); err != nil {
		return err
	}
	return repair.Serve(ctx, p)
}

// isDone fails if waiting would not help.
func (f *finisher) isDone(ctx context.Context, p *projection.Projection, s *state.Snapshot) (bool, error) {
	debt, err := repair.DebtOf(ctx, p, s)
	f.failures = cmp.Or(f.failures, debt.Failures)
	mayHaveRecovered := debt.Failures > 0 && debt.Failures < f.failures+2 // no write that began in this call has failed yet
	switch {
	case err != nil:
		return false, err
	case !f.awaits(s, debt.Since):
		return f.hasRefilled(ctx, p, s)
	case debt.Refusal != "" && !mayHaveRecovered:
		return false, errors.New(describeDebt(ctx, debt))
	}
	if err := clearWayForRebuild(ctx, p, s); err != nil {
		return false, hideCause(ctx, err)
	}
	if p.Runs(s, state.Live) {
		return false, hideCause(ctx, repair.Serve(ctx, p))
	}
	return false, takeOverOrWait(ctx, p, s)
}

// clearWayForRebuild fails if the rebuild under way has halted, or one of an upstream that it waits for.
func clearWayForRebuild(ctx context.Context, p *projection.Projection, s *state.Snapshot) error {
	if s.Lanes[state.Rebuild] == nil {
		return nil
	}
	for _, upstream := range p.Upstreams {
		theirs, err := upstream.View.Read(ctx)
		if err == nil && theirs.Lanes[state.Rebuild] != nil {
			err = projection.HaltedRebuild(ctx, upstream, theirs)
		}
		if err != nil {
			return fmt.Errorf("upstream %q: %w", upstream.Title, err)
		}
	}
	if err := finishUpstreams(ctx, p); err != nil {
		return err
	}
	return projection.HaltedRebuild(ctx, p, s)
}

// awaits reports whether the call must wait for the work that a projection has owed since the removal with the number.
func (f *finisher) awaits(s *state.Snapshot, since int64) bool {
	onlyEarlier := f.made != nil && since < f.made.Seq && !repair.Reaches(s, *f.made)
	return since != 0 && since <= f.through && !onlyEarlier
}

// errUnfilled marks the error of a projection that holds no removed data, but lacks other rows too.
var errUnfilled = errors.New("it has been emptied for a rebuild in place, which has stopped")

// hasRefilled reports whether any rebuild in place has ended.
func (f *finisher) hasRefilled(ctx context.Context, p *projection.Projection, s *state.Snapshot) (bool, error) {
	live := s.Lanes[state.Live]
	if !f.awaits(s, live.Removal) || s.Applied(state.Live).Full() >= live.Replayed.End() {
		return true, nil
	}
	_, err := projection.Reached(ctx, p, s, live.Replayed.End())
	if err == nil && !p.Runs(s, state.Live) {
		err = takeOverOrWait(ctx, p, s)
	}
	if err != nil && !p.Env.DB.Transient(err) {
		return false, fmt.Errorf("%w: %w", errUnfilled, hideCause(ctx, err))
	}
	return false, nil
}

// takeOverOrWait is for rows that are other code's. It fails unless some process will see to them.
func takeOverOrWait(ctx context.Context, p *projection.Projection, s *state.Snapshot) error {
	if p.Runs(s, state.Rebuild) {
		return nil
	}
	peers, err := p.Peers(ctx, p.Env.DB)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(s.NextLive().Active(), func(a state.Author) bool { return peers.Delivers(a.Build) }):
		return nil
	case p.Running.Load() && s.Refused() != nil: // it waits for someone to ask for the rebuild
		_, err := repair.StartOrJoin(ctx, p, repair.Request{Quiet: !p.Plan.UndoesWrites()})
		return err
	case p.Running.Load() || peers.Running && s.Refused() == nil: // a deploy is about to give it the rows
		return nil
	case peers.Running:
		return errors.New("the process that runs it waits for a rebuild: Rebuild it there")
	case p.Plan != nil:
		return errors.New("other code has its rows, and no process runs it: start one")
	}
	return errors.New("it is not registered here, and no process runs it: start one or, if it is gone for good, Retire it and drop its table")
}

// describeDebt hides from a single tenant a reason that may quote another's event.
func describeDebt(ctx context.Context, d repair.Debt) string {
	if d.Quotes && tenant.ScopeOf(ctx).Confined() {
		d.Refusal = "its rebuild has failed; " + tenant.HiddenCause
	}
	return d.String()
}
