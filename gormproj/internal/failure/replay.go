package failure

import (
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Replay decides what a replay does with the live lane's dead letters.
type Replay struct {
	Plan *plan.Plan
	// Quiet is set if it runs no listener without a model, and InPlace if it works on the live models.
	Quiet, InPlace bool
}

// Keeps reports whether a pending letter outlasts the replay as it is.
func (r Replay) Keeps(l state.Letter) bool {
	if l.Stage == r.Plan.Name {
		return r.Quiet
	}
	return !r.InPlace && r.skipsListenerOf(l)
}

// skipsListenerOf reports whether retrying the letter would call a listener that the replay leaves out.
func (r Replay) skipsListenerOf(letter state.Letter) bool {
	return r.Plan.Any(func(l *listener.Listener) bool {
		return letter.Mode < l.SkipFrom && (l.LiveOnly() || l.Model == nil && r.Quiet)
	})
}

// triesAgain reports whether the replay applies the letter's work in its place in the log.
// It does not if a listener would miss the event, or if effects downstream have seen states without it.
func (r Replay) triesAgain(l state.Letter) bool {
	changesSeenStates := l.Verdict == state.Skipped && r.Plan.FeedsEffects
	return l.Verdict != state.Discarded && !r.Keeps(l) && !r.skipsListenerOf(l) && !changesSeenStates
}
