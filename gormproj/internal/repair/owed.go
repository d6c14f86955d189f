package repair

import (
	"cmp"
	"context"
	"slices"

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
	lane.Repairing, lane.Removal = lane.Repairing && !owed.Asked, cmp.Or(lane.Removal, owed.Removal, lane.OwedRemoval())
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
	if waits, err := l.waitsToReset(ctx); waits || err != nil {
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
		return StartOwed(c)
	})
}

// waitsToReset reports whether an upstream's rebuild has yet to end. A rebuild in place would only be repeated after that.
func (l Lane) waitsToReset(ctx context.Context) (bool, error) {
	if !l.p.Plan.UndoesWrites() {
		return false, nil
	}
	for _, upstream := range l.p.Upstreams {
		theirs, err := upstream.View.Read(ctx)
		if err != nil || theirs.Lanes[state.Live].OwedRemoval() != 0 && theirs.AwaitsRebuild() && theirs.Diverged == "" {
			return err == nil, err
		}
	}
	return false, nil
}

// owedRequest returns the request for the rebuild that the live lane owes. Only a removal has effects undone and repeated.
func owedRequest(c *projection.Change) Request {
	live := c.Lanes[state.Live]
	r := Request{Quiet: true, Cause: live.Debts()[0].Cause, owed: true, repairing: live.Owed == nil || !live.Owed.Asked}
	if live.OwedRemoval() != 0 { // without which it might not start
		r.Quiet, r.Cause = !c.Projection.Plan.UndoesWrites(), live.Owed.Cause
	}
	return r
}

// StartOwed starts the rebuild that the live lane owes, if that is due, or records why it does not.
func StartOwed(c *projection.Change) error {
	live := c.Lanes[state.Live]
	if live.Due() == nil || c.Lanes[state.Rebuild] != nil || c.Diverged != "" {
		return nil
	}
	if err := ReviewOwed(c); err != nil || live.Due() == nil {
		return err
	}
	if err := c.LockCheckpoints(); err != nil {
		return err
	}
	request := owedRequest(c)
	err := c.Nested(func() error { _, err := Start(c, request); return err })
	if err != nil && request.inPlace(c.Projection.Plan) && c.Ctx.Err() == nil && !c.Tx.DB.Transient(err) { // as when OnReset fails
		refuse(c, failedRebuild(err.Error()))
		return nil
	}
	return err
}

// ReviewOwed records why the rebuild that the live lane owes does not start by itself, if it does not.
func ReviewOwed(c *projection.Change) error {
	refusal, manual, err := refusalOfOwed(c)
	if err == nil && refusal != "" {
		refuse(c, state.Owed{Refusal: refusal, Manual: manual})
	}
	return err
}

func failedRebuild(reason string) state.Owed {
	return state.Owed{Refusal: "the rebuild has failed (" + reason + ")", Failed: true}
}

// refuse gives all that the live lane owes the verdict.
func refuse(c *projection.Change, verdict state.Owed) {
	for _, owed := range c.Lanes[state.Live].Debts() {
		owed.Refusal, owed.Manual, owed.Failed = verdict.Refusal, verdict.Manual, verdict.Failed
	}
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
		case live.Changed == nil && (live.Owed == nil || live.Owed.Optional):
			live.Waive()
			c.AfterCommit(func() { p.Logger.Warn(historyLost, "error", checkpoint.Reason) })
		default:
			refuse(c, failedRebuild(checkpoint.Reason))
			p.Following(state.Live).GaveUp.Store(checkpoint.Position + 1)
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

// allRebuilds is as many as one repair can need: the one under way, which may have missed it, its own,
// and one for the letters which that keeps. Any more are for later repairs, and might never end.
const allRebuilds = 3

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
			return false, projection.HaltedRebuild(ctx, p, now)
		})
		if err != nil {
			return err
		}
	}
}

// RebuildsIf is allRebuilds, or none.
func RebuildsIf(wanted bool) int {
	if wanted {
		return allRebuilds
	}
	return 0
}

func owes(p *projection.Projection, s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	owed := live != nil && len(live.Debts()) > 0 && s.AwaitsRebuild() && s.Diverged == "" && (p.Plan == nil || p.Runs(s, state.Live))
	return owed || p.Replacing(s)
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
			p.Following(state.Live).CuresSwept.Store(0) // another process may have found one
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
