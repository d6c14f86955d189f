package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// owe has the lane rebuilt. A replay starts again, but a rebuild does so only once: it
// then ends, whatever repairs follow, and leaves the next rebuild owed.
func (l Lane) owe(c *projection.Change, owed state.Owed) error {
	lane := c.Lanes[l.name]
	begun := c.Applied(l.name).End() > 0 || l.name != state.Live && l.p.ReplayedThrough(c.Snapshot, l.name) > 0
	switch {
	case l.name == state.Live && !begun:
		return nil
	case l.name == state.Live || l.within != nil || l.name == state.Rebuild && begun && lane.Restarts > 0:
		lane.Owe(owed)
		return nil
	case begun:
		lane.Restarts++
		c.Announce("replay sent back to its start, as the past has changed", "lane", l.name, "cause", owed.Cause)
	}
	lane.Repairing = lane.Repairing && !owed.Asked
	return c.RestartReplay(l.name)
}

// startOwed starts the rebuild that the live lane owes, or says why it does not.
func (l Lane) startOwed(ctx context.Context) error {
	s, err := l.snapshot(ctx, false)
	if err == nil && s.Lanes[state.Live].Later != nil {
		s, err = l.snapshot(ctx, true)
	}
	if err != nil || !startsRebuild(s) {
		return err
	}
	return l.amend(ctx, func(c *projection.Change, live *state.LaneState) error {
		if !startsRebuild(c.Snapshot) {
			return projection.ErrUnchanged
		}
		if later := live.Later; later != nil && later.After <= c.Applied(state.Live).Full() {
			live.Owe(state.Owed{Cause: later.Cause, Asked: later.Asked})
			live.Later = nil
		}
		refusal, err := l.obstacle(c, nil)
		if err != nil {
			return err
		}
		if refusal == "" || live.Owed.Asked && !l.p.Plan.WritesModelsDirectly() {
			_, err = Start(c, Request{Quiet: true, repairing: !live.Owed.Asked, cause: live.Owed.Cause})
			return err
		}
		refuse(c, refusal)
		return nil
	})
}

func refuse(c *projection.Change, reason string) {
	c.Lanes[state.Live].Owed.Refusal = reason
	c.AfterCommit(func() { c.Projection.Logger.Error("outdated", "reason", c.Outdated()) })
}

// GiveUp ends a rebuild that has started by itself and halted. The live rows stay as they are, and count as outdated.
func GiveUp(ctx context.Context, p *projection.Projection) error {
	return Of(p, state.Rebuild).amend(ctx, func(c *projection.Change, lane *state.LaneState) error {
		checkpoint, halted := c.Stopped(state.Rebuild, state.Halted)
		live := c.Lanes[state.Live]
		switch {
		case !halted || !lane.WasOwed:
			return projection.ErrUnchanged
		case live.Owed == nil || live.Owed.Optional:
			live.Owed = nil
			c.AfterCommit(func() { p.Logger.Warn(historyLost, "error", checkpoint.Reason) })
		default:
			live.Owed.Failed = true
			refuse(c, "the rebuild has failed ("+checkpoint.Reason+")")
		}
		return c.EndReplay(state.Rebuild)
	})
}

const historyLost = "the retried model has its upstreams as they are now, but its history cannot be replayed"

func startsRebuild(s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	due := s.AwaitsRebuild() || live.Later != nil && live.Later.After <= s.Applied(state.Live).Full()
	return due && s.Lanes[state.Rebuild] == nil && s.Diverged == ""
}

// obstacle says what a replay that nobody asked for would lose, in all of the lane or in one key.
func (l Lane) obstacle(c *projection.Change, key *string) (string, error) {
	stages := l.p.Plan.Chain
	switch {
	case l.name != state.Live:
		return "", nil
	case l.p.Plan.WritesModelsDirectly():
		return "its listeners write through *gorm.DB, so it can only be rebuilt in place", nil
	case stages.Any(func(of *listener.Listener) bool { return of.Model != nil && of.LiveOnly() }):
		return "a rebuild would lose what live-only listeners did to the models", nil
	case c.Lanes[state.Live].Unrecorded:
		return "a rebuild might lose what published events did to the models before the upgrade", nil
	case c.Lanes[state.Live].LostEvents:
		return "a rebuild might lose what events did that have since been deleted from the log", nil
	}
	looksUp := slices.ContainsFunc(stages, (*plan.Plan).LooksUp)
	for _, of := range append(slices.Clip(l.p.Upstreams), l.p) {
		f := state.Filter{Verdict: state.Override, Limit: 1}
		if key != nil && !looksUp {
			f.Key = &state.StageKey{Stage: of.Name, Key: *key}
		}
		overrides, err := of.Records.Letters(c.Ctx, c.Tx, state.Live, f)
		if err != nil {
			return "", err
		}
		// An override is enough for joins and totals, if its own model has no upstream whose repair it would undo.
		if len(overrides) > 0 && (looksUp || len(of.Upstreams) > 0) {
			return fmt.Sprintf("a rebuild would lose what published events did to the models of %q", of.Name), nil
		}
	}
	return "", nil
}

// AllRebuilds is as many as one repair can need: the one under way, which may have missed it, its own,
// and one for the letters which that keeps. Any more are for later repairs, and might never end.
const AllRebuilds = 3

// Await returns when the live lane has followed the repairs so far, after its upstreams have. serves says whether this
// process may do that itself. It also waits for up to so many owed rebuilds, unless they do not start by themselves.
func Await(ctx context.Context, p *projection.Projection, serves bool, rebuilds int) error {
	for ; ; rebuilds-- {
		s, err := awaitServed(ctx, p, serves)
		if err != nil || rebuilds == 0 || !owes(p, s) {
			return err
		}
		err = projection.Until(ctx, p, nil, func(now *state.Snapshot) (bool, error) {
			if !owes(p, now) || now.Rebuilt != s.Rebuilt {
				return true, nil
			}
			if _, halted := now.Stopped(state.Rebuild, state.Halted); halted && now.Lanes[state.Rebuild].WasOwed {
				return false, nil // it is about to be given up
			}
			return false, projection.Halted(ctx, p, now, state.Rebuild)
		})
		if err != nil {
			return err
		}
	}
}

// RebuildsIf is AllRebuilds, or none.
func RebuildsIf(wanted bool) int {
	if wanted {
		return AllRebuilds
	}
	return 0
}

func owes(p *projection.Projection, s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return live != nil && live.Owed != nil && s.AwaitsRebuild() && s.Diverged == "" && (p.Plan == nil || p.Runs(s, state.Live))
}

func awaitServed(ctx context.Context, p *projection.Projection, serves bool) (s *state.Snapshot, err error) {
	env := p.Env
	err = p.Control.Retry(ctx, func() error {
		for _, upstream := range p.Upstreams {
			theirs, err := upstream.View.Current(ctx)
			if err != nil {
				return err
			}
			if err := env.Log.ReachRepair(ctx, theirs.LastRepair); err != nil {
				return err
			}
		}
		if serves {
			err = Serve(ctx, p)
		}
		if err == nil {
			s, err = p.View.Current(ctx)
		}
		return err
	})
	if err != nil || serves || s.Lanes[state.Live] == nil || len(s.Lanes[state.Live].Version.Upstreams) == 0 {
		return s, err
	}
	through := env.Log.Tip().Repair
	err = projection.Until(ctx, p, nil, func(now *state.Snapshot) (bool, error) {
		s = now
		left, err := concerning(ctx, env.DB, p.Name, state.Live, s.Lanes[state.Live], s.Lanes[state.Live].Served, through)
		return !slices.ContainsFunc(left, func(r state.Repair) bool { return r.Projection != "" }), err
	})
	return s, err
}

// Behind reports whether the live lane has yet to serve a repair that a verification has served, or the verification must start again.
func Behind(c *projection.Change) (bool, error) {
	live, verify := c.Lanes[state.Live], c.Lanes[state.Verify]
	left, err := concerning(c.Ctx, c.Tx, c.Projection.Name, state.Live, live, live.Served, verify.Served)
	return len(left) > 0 || verify.Owed != nil, err
}
