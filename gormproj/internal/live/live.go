// Package live is the loop that delivers the log's events to a projection's live models.
package live

import (
	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Loop implements worker.Loop for one partition of the live lane.
type Loop struct {
	*apply.Applier
	// replayOnly keeps it to the events that a rebuild in place replays.
	replayOnly bool
	late       lateRetries
	// heldBack is set while the loop waits for an upstream, and upstreamAt is where that last stood.
	heldBack   bool
	upstreamAt int64
}

// New returns a loop for the worker. With replayOnly it does only what a rebuild in place needs.
func New(w *worker.Worker, replayOnly bool) *Loop {
	l := &Loop{Applier: apply.New(w), replayOnly: replayOnly}
	l.BeforeRuns = l.planLateRetries
	return l
}

// Adopt implements worker.Loop.
func (l *Loop) Adopt(restarted bool) {
	if restarted {
		l.late = lateRetries{followed: map[string]bool{}}
	}
	l.Applier.Adopt(restarted)
}

// Step implements worker.Loop.
func (l *Loop) Step() (worker.Wait, error) {
	if due := l.late.dueAt(l.Position); len(due) > 0 {
		return worker.Again, l.followLateRetries(due)
	}
	limit := l.Tip.Position
	if l.replayOnly {
		limit = l.Snapshot.Lanes[state.Live].Replayed.End()
	}
	if l.Position >= limit {
		l.Idle()
		l.Monitor.Clear()
		return worker.Wait{Signal: l.LogGrew}, nil
	}
	// A downstream never runs ahead of an upstream, whose verdicts it must follow.
	for _, upstream := range l.Projection.ReachableUpstreams() {
		progress := upstream.View.Progress.Next()
		applied, err := l.appliedBy(upstream, limit)
		if err != nil {
			return worker.Again, err
		}
		limit = min(limit, applied)
		if l.Position >= limit {
			l.heldBack = true
			return l.Backoff(progress), nil
		}
		learned, err := l.learnNames(upstream)
		if learned || err != nil {
			return worker.Again, err
		}
	}
	if l.heldBack { // the wait is over, and does not count towards a stall of the work that follows
		l.heldBack = false
		l.Monitor.Clear()
	}
	if l.followsLateRetries() {
		return l.Transact(limit)
	}
	return l.ForwardOrTransact(limit)
}
