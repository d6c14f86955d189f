package repair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Debt is what a projection has yet to do for the removals so far. It is zero if there is nothing.
type Debt struct {
	// Since is the number of the first.
	Since int64
	Cause string
	// Refusal, if set, is why that cannot be done now. Quotes is set if that may quote an event.
	Refusal string
	Quotes  bool
	// Failures is set, and keeps rising, if the reason is that a mirror's writes fail.
	Failures int64
}

func (d Debt) String() string {
	if d.Refusal == "" {
		return d.Cause
	}
	return d.Cause + ", but " + d.Refusal
}

// DebtOf returns a projection's, which need not be registered.
func DebtOf(ctx context.Context, p *projection.Projection, s *state.Snapshot) (d Debt, err error) {
	add := func(since int64, owed state.Owed) {
		if since != 0 && (d.Since == 0 || since < d.Since) {
			d = Debt{Since: since, Cause: owed.Cause, Refusal: owed.Refusal, Quotes: owed.Failed}
		}
	}
	for _, name := range []state.Lane{state.Live, state.Rebuild} {
		lane := s.Lanes[name]
		if lane == nil || !lane.Version.Folds() {
			continue
		}
		unserved, err := concerning(ctx, p.Env.DB, p.Name, name, lane, lane.Served, math.MaxInt64)
		if err != nil {
			return d, err
		}
		for _, r := range unserved {
			if Reaches(s, r) {
				add(r.Removal(), state.Owed{Cause: "it has yet to follow a redaction or an erasure"})
			}
		}
		add(lane.OwedRemoval(), *cmp.Or(lane.Owed, &state.Owed{}))
	}
	unsent, err := debtOfMirror(ctx, p, s)
	if err != nil {
		return d, err
	}
	if unsent.Since != 0 && (d.Since == 0 || unsent.Since < d.Since) {
		d = unsent
	}
	if s.Uncleared != nil {
		add(s.Uncleared.Removal, *s.Uncleared)
	}
	if d.Since != 0 && d.Refusal == "" && s.Diverged != "" {
		d.Refusal = s.Diverged
	}
	return d, nil
}

// debtOfMirror is for the removals that a mirror has served, but not sent.
func debtOfMirror(ctx context.Context, p *projection.Projection, s *state.Snapshot) (d Debt, err error) {
	if !mirror.Is(s) {
		return d, nil
	}
	sent, err := mirror.SentBy(ctx, p)
	if err != nil {
		return d, err
	}
	d.Cause = "it has yet to send what a redaction or an erasure has changed"
	switch {
	case s.Paused:
		d.Refusal = "it is paused: resume it"
	case sent.Failures > 0:
		d.Refusal, d.Failures = "its writes keep failing, as its status says", sent.Failures
	}
	live := s.Lanes[state.Live]
	served, err := concerning(ctx, p.Env.DB, p.Name, state.Live, live, sent.Repair, live.Served)
	for _, r := range served {
		if r.Removal() != 0 && Reaches(s, r) {
			d.Since = min(cmp.Or(d.Since, r.Removal()), r.Removal())
		}
	}
	return d, err
}

// Reaches reports whether a projection may have anything that a repair is to remove.
func Reaches(s *state.Snapshot, r state.Repair) bool {
	if r.For != 0 || r.Removal() != 0 && s.HasLeftovers() {
		return true
	}
	for _, lane := range s.Lanes {
		if r.Concerns(lane.Names) || r.Kind == state.Erased && len(lane.Version.Tenanted) > 0 {
			return true
		}
	}
	return false
}

// Outstanding describes what a projection has yet to do for repairs other than removals, unless that is under way or has made it outdated.
func Outstanding(ctx context.Context, p *projection.Projection, s *state.Snapshot) (work []string, err error) {
	live := s.Lanes[state.Live]
	if live == nil || !live.Version.Folds() {
		return nil, nil
	}
	next := live.Due()
	if rebuild := s.Lanes[state.Rebuild]; rebuild != nil {
		next = rebuild.Owed
	}
	for _, owed := range []*state.Owed{next, live.Later} {
		if owed != nil && owed.Removal == 0 {
			work = append(work, "a rebuild, because "+owed.Cause)
		}
	}
	if len(live.Version.Upstreams) == 0 {
		return work, nil
	}
	unserved, err := concerning(ctx, p.Env.DB, p.Name, state.Live, live, live.Served, math.MaxInt64)
	for _, r := range unserved {
		following := fmt.Sprintf("the work that follows from a repair of %q", p.Env.Titles.Of(r.Projection))
		if r.Projection != "" && r.Removal() == 0 && !slices.Contains(work, following) {
			work = append(work, following)
		}
	}
	return work, err
}
