package repair

import (
	"context"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// A lane keeps a letter for all the work that it has left out. Where another lane decides on that
// work, the letter is a copy: of an upstream's or, in a replay, of the live lane's. It follows once that has been resolved.

// authority has what the deciding lanes say of the work at one position. Many copies may share that.
type authority struct {
	position int64
	letters  map[*projection.Projection][]state.Letter
}

// on returns the letter that decides on a lane's, or a zero one. It gives v the verdicts on the work that follows from it.
func (a *authority) on(c *projection.Change, lane Lane, l state.Letter, v *failure.Verdicts) (ruling state.Letter, err error) {
	deciding := lane.p.Upstreams
	if lane.name != state.Live {
		deciding = lane.p.WithUpstreams()
	} else if l.Stage == lane.p.Name {
		return ruling, nil
	}
	if a.position != l.Position {
		letters := map[*projection.Projection][]state.Letter{}
		for _, of := range deciding {
			if letters[of], err = of.Records.Letters(c.Ctx, c.Tx, state.Live, state.Filter{After: l.Position - 1, Through: l.Position}); err != nil {
				return ruling, err
			}
		}
		*a = authority{l.Position, letters}
	}
	replay := failure.ReplayOf(lane.p.Plan, c.Lanes[lane.name])
	for _, of := range deciding {
		for _, theirs := range a.letters[of] {
			switch own := of == lane.p; {
			case theirs.Verdict == state.Override || own && theirs.Verdict == state.Late && !replay.Repairing:
			case theirs.SharesWork(l) && !ruling.Verdict.Pending():
				ruling = theirs
			case theirs.Stage == l.Stage:
			case own:
				replay.Review(v, theirs)
			case theirs.Stage == of.Name:
				v.Accept(theirs)
			}
		}
	}
	if ruling.Verdict == state.Late {
		_, err = deadletter.Load(c.Ctx, c.Tx, lane.p, v, deadletter.Range{After: ruling.Due - 1, Through: ruling.Due, OnlyOverrides: true})
	}
	return ruling, err
}

// follow applies those of the lane's letters that nobody holds any more. It returns the ones that failed, which stay.
func (l Lane) follow(ctx context.Context, letters []state.Letter) (failed []state.Letter, err error) {
	var decided authority
	parked := map[state.StageKey]bool{} // one retry goes through all of a key's
	for _, letter := range letters {
		if letter.Stage == l.p.Name && l.name == state.Live || letter.Verdict == state.Parked && parked[letter.StageKey] {
			continue
		}
		parked[letter.StageKey] = parked[letter.StageKey] || letter.Verdict == state.Parked
		err := l.newRetry(letter, &decided).run(ctx)
		switch {
		case err == nil || errors.Is(err, errHeld):
		case ctx.Err() != nil || l.p.Env.DB.Transient(err) || failure.IsConflict(err):
			return nil, err
		default:
			l.p.Logger.Warn("cannot follow the upstream's dead letter", "lane", l.name, "letter", letter.ID(), "error", err)
			failed = append(failed, letter)
		}
	}
	return failed, nil
}

// followWhere is follow for the letters that any of the filters selects.
func (l Lane) followWhere(ctx context.Context, filters []state.Filter) error {
	var letters []state.Letter
	for _, f := range filters {
		found, err := l.p.Records.Letters(ctx, l.querier(), l.name, f)
		if err != nil {
			return err
		}
		letters = append(letters, found...)
	}
	failed, err := l.follow(ctx, letters)
	if slices.ContainsFunc(failed, mayBeEarly) {
		l.p.Following(l.name).Orphans.Store(true)
	}
	return err
}

// mayBeEarly reports whether a copy that has failed may succeed once the lane has come further, as a fill's or a tally's may.
func mayBeEarly(failed state.Letter) bool { return failed.Role != "" }

// followResolved follows the letters that the repairs name.
func (l Lane) followResolved(ctx context.Context, repairs []state.Repair) error {
	var filters []state.Filter
	seen := map[any]bool{}
	for _, r := range repairs {
		key := state.StageKey{Stage: r.Stage, Key: r.Key}
		switch {
		case r.Kind != state.Resolved:
		case r.Was == state.Parked && !seen[key]:
			seen[key], filters = true, append(filters, deadletter.FirstParked(key))
		case r.Was == state.Skipped && !seen[r.Position]:
			seen[r.Position], filters = true, append(filters, state.Filter{After: r.Position - 1, Through: r.Position, Verdict: state.Skipped})
		}
	}
	if len(filters) == 0 {
		return nil
	}
	// A worker may be about to copy a letter that has just gone. An empty change waits for it, or makes it start again.
	if err := l.amend(ctx, func(*projection.Change, *state.LaneState) error { return nil }); err != nil {
		return err
	}
	return l.followWhere(ctx, filters)
}

// followLate follows the skipped letters that were retried where the lane stands. It returns those that lie ahead.
func (l Lane) followLate(ctx context.Context, f *projection.Following, s *state.Snapshot) (ahead []state.Letter, err error) {
	if err := l.readLate(ctx, f, s); err != nil || len(f.Late) == 0 {
		return nil, err
	}
	if s, err = l.snapshot(ctx, true); err != nil {
		return nil, err
	}
	applied := s.Applied(l.name)
	var due []state.Letter
	for _, late := range f.Late {
		if late.Due > applied.Full() {
			ahead = append(ahead, late)
		}
		if late.Due > applied.End() {
			continue
		}
		copies, err := deadletter.SkippedCopies(ctx, l.querier(), l.p, l.name, late)
		if err != nil {
			return nil, err
		}
		due = append(due, copies...)
	}
	if _, err := l.follow(ctx, due); err != nil {
		return nil, err
	}
	f.Late = ahead
	return ahead, nil
}

// readLate adds to f.Late the late letters that are new, and not behind the lane.
func (l Lane) readLate(ctx context.Context, f *projection.Following, s *state.Snapshot) (err error) {
	deciding := l.p.Upstreams
	if s.Lanes[l.name].Repairing {
		deciding = l.p.WithUpstreams()
	}
	for _, of := range deciding {
		theirs := s
		if of != l.p && l.within == nil {
			if theirs, err = of.View.Current(ctx); err != nil {
				return err
			}
		}
		seen := f.Seen[of.Name]
		if seen.Revision == theirs.Revision && l.within == nil {
			continue
		}
		letters, err := of.Records.Letters(ctx, l.querier(), state.Live, state.Filter{Verdict: state.Late, AfterSeq: seen.Seq, DueFrom: s.Applied(l.name).Full()})
		if err != nil {
			return err
		}
		for _, late := range letters {
			f.Late, seen.Seq = append(f.Late, late), late.Seq
		}
		f.Seen[of.Name] = projection.Seen{Revision: theirs.Revision, Seq: seen.Seq}
	}
	slices.SortStableFunc(f.Late, failure.ByDue)
	return nil
}

// followOrphans follows the copies that no repair will name: those that a rebuild has kept, or that failed here though not upstream.
func (l Lane) followOrphans(ctx context.Context, f *projection.Following, s *state.Snapshot) error {
	if len(l.p.Upstreams) == 0 || s.AwaitsRebuild() { // whose copies may be sounder
		return nil
	}
	now := projection.Sweep{Rebuilt: s.Rebuilt, Outdated: s.Outdated() != ""}
	anyNew := f.Orphans.Swap(false)
	if anyNew || f.Swept != nil && f.Swept.Position > 0 {
		fresh, err := l.snapshot(ctx, true)
		if err != nil {
			f.Swept = nil
			return err
		}
		now.Position = fresh.Applied(l.name).Full()
	}
	if !anyNew && f.Swept != nil && *f.Swept == now {
		return nil
	}
	f.Swept = nil
	letters, err := deadletter.List(ctx, l.p, state.Filter{Pending: true})
	if err == nil {
		letters, err = deadletter.WithoutHeldCopies(ctx, l.p, letters)
	}
	if err == nil {
		letters, err = l.follow(ctx, letters)
	}
	if err != nil {
		return err
	}
	now.Position = max(1, now.Position)
	if !slices.ContainsFunc(letters, mayBeEarly) {
		now.Position = 0
	}
	f.Swept = &now
	return nil
}
