package repair

import (
	"cmp"
	"context"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// A removal is a redaction or an erasure. A lane serves it as it does any repair, but it counts as asking for the rebuild that it needs.

// needRebuild has the lane owe one for the removal that a repair is, or is for.
func (q *consequences) needRebuild(r state.Repair, cause string) {
	if q.owed.Removal == 0 {
		q.owed.Cause, q.owed.Removal = cause, r.Removal()
	}
}

// hasOthersRows reports whether other code has made some of the live rows, and so may have put an event's data under any key.
func (l Lane) hasOthersRows(s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return l.name == state.Live && (!live.Version.Equal(l.p.Version()) || l.p.Plan.HasRows() && (live.Changed != nil || live.Accepted))
}

// serveUpstreamsFirst comes before a removal is served. Until they have served it too, their overrides and errors would bring the data back.
func (l Lane) serveUpstreamsFirst(ctx context.Context, repairs []state.Repair) error {
	var last int64
	for _, r := range repairs {
		last = max(last, r.Removal())
	}
	for _, upstream := range l.p.Upstreams {
		switch {
		case last == 0:
		case l.within == nil:
			if _, err := Of(upstream, state.Live).Serve(ctx); err != nil {
				return err
			}
		default: // a cutover may hold what the upstream needs, so it starts again
			theirs, err := upstream.Records.Read(ctx, l.within.Tx)
			if err != nil || upstream.Runs(theirs, state.Live) && theirs.Lanes[state.Live].Served < last {
				return cmp.Or(err, state.ErrOvertaken)
			}
		}
	}
	return nil
}

// remove does what a redaction or an erasure needs besides replays.
func (q *consequences) remove(c *projection.Change, r state.Repair) error {
	lane := c.Lanes[q.name]
	if r.Concerns(lane.Names) { // the error of a halt, or of a failed rebuild, may quote the data. Otherwise it comes back.
		c.Resume(q.name)
		lane.Reconsider()
		lane.LastRemoval = r.Seq
	}
	if err := q.removeBeside(c, r); err != nil {
		return err
	}
	if r.Kind == state.Erased {
		return q.eraseTenant(c, r)
	}
	return q.redactLetters(c, r)
}

// removeBeside has the live lane see to what no other may be there to serve.
func (q *consequences) removeBeside(c *projection.Change, r state.Repair) error {
	if q.name != state.Live {
		return nil
	}
	if verify := c.Lanes[state.Verify]; verify != nil && verify.Served < r.Seq && r.Concerns(verify.Names) { // its caller may have died
		if err := c.RestartReplay(state.Verify); err != nil {
			return err
		}
	}
	oweClearing(c, r.Seq)
	return nil
}

// HandOverRemovals is for a cutover. The live lane's letters and former tables have not had the removals that only the
// rebuild has served, as when the rows were other code's. So it serves those again, which leaves the rows as they are.
func HandOverRemovals(c *projection.Change) error {
	rebuilt := c.Lanes[state.Rebuild]
	missed, err := firstUnserved(c, rebuilt.Served)
	if missed != 0 {
		rebuilt.Served = missed - 1
	}
	return err
}

// firstUnserved returns the number of the first removal, up to a repair, that the live lane has not served, or 0.
func firstUnserved(c *projection.Change, through int64) (int64, error) {
	repairs, err := state.Repairs(c.Ctx, c.Tx, nil, c.Lanes[state.Live].Served, through)
	for _, r := range repairs {
		if r.Removal() != 0 {
			return r.Seq, nil
		}
	}
	return 0, err
}

// releaseKeys retries the keys of a shared model whose failed letter has gone with its tenant, as Discard would have.
func (l Lane) releaseKeys(ctx context.Context, f *projection.Following, s *state.Snapshot) error {
	removal := s.Lanes[state.Live].LastRemoval
	if f.Released == removal || l.p.Plan.Tenanted() || s.Paused || s.AwaitsRebuild() {
		return nil
	}
	parked, err := deadletter.List(ctx, l.p, state.Filter{Verdict: state.Parked})
	seen := map[state.StageKey]bool{}
	for _, letter := range parked {
		first := !seen[letter.StageKey]
		seen[letter.StageKey] = true
		if err == nil && first && letter.Stage == l.p.Name && letter.Attempts == 0 {
			err = l.retryUnasked(ctx, letter)
		}
	}
	if err == nil {
		f.Released = removal
	}
	return err
}

// reviewRemovals tries again what holds up a removal, once for each revision. So that is done as soon as it can be.
func (l Lane) reviewRemovals(ctx context.Context, f *projection.Following) error {
	s, err := l.snapshot(ctx, false)
	if err != nil || f.Reviewed == s.Revision || !refusesRemoval(s) && s.Uncleared == nil {
		return err
	}
	if err := l.amend(ctx, func(c *projection.Change, _ *state.LaneState) error { return review(c, false) }); err != nil {
		return err
	}
	f.Reviewed = s.Revision
	return nil
}

// RetryRemovals tries again what holds up a removal, even a rebuild that has failed.
func RetryRemovals(ctx context.Context, p *projection.Projection) error {
	s, err := p.View.Read(ctx)
	if err != nil || !refusesRemoval(s) && s.Uncleared == nil {
		return err
	}
	return Of(p, state.Live).amend(ctx, func(c *projection.Change, _ *state.LaneState) error { return review(c, true) })
}

func refusesRemoval(s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return live.OwedRemoval() != 0 && live.Owed.Refusal != ""
}

// review returns ErrUnchanged unless it gets further.
func review(c *projection.Change, evenFailed bool) error {
	changed := false
	if owed := c.Lanes[state.Live].Owed; refusesRemoval(c.Snapshot) && (evenFailed || !owed.Failed) {
		refusal, _, err := refusalOfOwed(c)
		if err != nil {
			return err
		}
		changed, owed.Refusal, owed.Failed = refusal != owed.Refusal, refusal, false
	}
	cleared, err := clearLeftovers(c)
	if err == nil && !changed && !cleared {
		return projection.ErrUnchanged
	}
	return err
}
