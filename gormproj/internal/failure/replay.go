package failure

import (
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Replay decides what a replay does with the live lane's dead letters.
type Replay struct {
	Plan *plan.Plan
	// Quiet and Repairing are the lane's, and Removing is set if that has a Removal. InPlace is set if it works on the live models.
	Quiet, Repairing, Removing, InPlace bool
}

// ReplayOf returns that of a lane.
func ReplayOf(p *plan.Plan, lane *state.LaneState) Replay {
	return Replay{Plan: p, Quiet: lane.Quiet, Repairing: lane.Repairing, Removing: lane.Removal != 0}
}

// Keeps reports whether a pending letter outlasts the replay as it is.
func (r Replay) Keeps(l state.Letter) bool {
	if l.Stage == r.Plan.Name {
		return r.Quiet
	}
	return !r.InPlace && r.SkipsListenerOf(l)
}

// SkipsListenerOf reports whether retrying the letter would call a listener that the replay leaves out.
func (r Replay) SkipsListenerOf(letter state.Letter) bool {
	return r.Plan.Any(func(l *listener.Listener) bool {
		return letter.Mode < l.SkipFrom && (l.SkipFrom <= listener.Repeated || l.Model == nil && r.Quiet)
	})
}

// mustRetry reports whether only a retry can give one of the listeners the letter's event. A replay
// may be abandoned or repeated, so it makes up only for effects that happen at least once anyway.
func (r Replay) mustRetry(letter state.Letter) bool {
	return r.Plan.Any(func(l *listener.Listener) bool {
		return letter.Mode < l.SkipFrom && (l.LiveOnly() || l.Gorm && l.SkipFrom == listener.Repeated)
	})
}

// Review gives v what a letter of the live lane means for the replay.
func (r Replay) Review(v *Verdicts, l state.Letter) {
	changesSeenStates := l.Verdict == state.Skipped && r.Plan.FeedsEffects
	switch {
	case l.Verdict == state.Override && r.Removing:
	case l.Verdict == state.Discarded || r.Repairing && !l.Verdict.Pending():
		v.Accept(l)
	case !l.Verdict.Pending():
	case r.Keeps(l):
		v.Retain(l)
	case l.Stage != r.Plan.Name: // it is a copy, and the upstream's own letter decides
	case r.mustRetry(l) || changesSeenStates: // a listener would miss the event, or effects have seen states without it
		v.Accept(l)
	default:
		v.tryAgain(l)
	}
}
