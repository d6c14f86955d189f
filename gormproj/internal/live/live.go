// Package live is the loop that delivers the log's events to a projection's live models.
package live

import (
	"fmt"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Loop implements worker.Loop for one partition of the live lane.
type Loop struct {
	*apply.Applier
	// replayOnly keeps it to the events that a rebuild in place replays.
	replayOnly bool
	// heldBack is set while the loop waits for an upstream, and upstreamAt is where that last stood.
	heldBack   bool
	upstreamAt int64
}

// New returns a loop for the worker. With replayOnly it does only what a rebuild in place needs.
func New(w *worker.Worker, replayOnly bool) *Loop {
	return &Loop{Applier: apply.New(w), replayOnly: replayOnly}
}

// Step implements worker.Loop.
func (l *Loop) Step() (worker.Wait, error) {
	if l.Position >= l.Tip.Position && l.OwesMerge() {
		return l.Merge()
	}
	// The limit comes first, as the lane must know of every repair that took effect before there.
	limit, idle, err := l.limit()
	if err != nil {
		return worker.Again, err
	}
	stops, err := repair.Of(l.Projection, state.Live).Serve(l.Stopping)
	if err != nil || l.Position >= limit {
		return idle, err
	}
	if l.heldBack { // the wait is over, and does not count towards a stall of the work that follows
		l.heldBack = false
		l.Monitor.Clear()
	}
	l.Horizon = limit
	if wait, awaits := l.AwaitsCure(); awaits {
		l.Idle()
		l.Monitor.Clear()
		return wait, nil
	}
	return l.ForwardOrTransact(stops.Limit(l.Position, limit))
}

// limit returns how far the loop may go, and what to wait for if it is there already.
func (l *Loop) limit() (limit int64, idle worker.Wait, err error) {
	limit = l.Tip.Position
	if l.replayOnly {
		limit = l.Snapshot.Lanes[state.Live].Replayed.End()
	}
	if l.Position >= limit {
		l.Idle()
		l.Monitor.Clear()
		return limit, worker.Wait{Signal: l.LogGrew}, nil
	}
	for _, table := range l.Projection.Tables {
		revised := table.View.Revised.Next()
		theirs, err := table.View.Current(l.Ctx)
		if err == nil && theirs.Paused {
			l.heldBack = true
			l.Monitor.Blocked(fmt.Errorf("it waits for its upstream %q, which is paused", table.Title))
		}
		if err != nil || theirs.Paused {
			return l.Position, l.Backoff(revised), err
		}
	}
	// A downstream never runs ahead of an upstream, whose verdicts it must follow.
	for _, upstream := range l.Projection.Upstreams {
		if !upstream.Reachable() {
			continue
		}
		progress := upstream.View.Progress.Next()
		applied, err := l.appliedBy(upstream, limit)
		if err != nil {
			return 0, worker.Again, err
		}
		limit = min(limit, applied)
		if l.Position >= limit {
			l.heldBack = true
			return limit, l.Backoff(progress), nil
		}
		if learned, err := l.learnFrom(upstream); learned || err != nil {
			return l.Position, worker.Again, err
		}
	}
	return limit, worker.Again, nil
}
