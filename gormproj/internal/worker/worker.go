// Package worker has what the live, replay and bridge loops share: following
// the projection's revisions, claiming a checkpoint, and sleeping between steps.
package worker

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Loop is the work on one checkpoint. Its methods are called from one goroutine.
type Loop interface {
	// Adopt readies the loop for the worker's Snapshot. restarted is set unless
	// the lane merely goes on under a new revision, so that what failed before no longer counts.
	Adopt(restarted bool)
	// Step does at most one transaction, and says what to wait for before the next.
	Step() (Wait, error)
	// Recover is called after Step has failed. The loop drops what it remembers of the database.
	Recover()
	// Release frees what Adopt and Step have taken. It may be called at any time between them, and repeatedly.
	Release()
}

// Wait is what a worker waits for before its next step: whichever comes first. A new revision always wakes it.
type Wait struct {
	Signal <-chan struct{}
	Delay  time.Duration
}

// Again does not wait. UntilRevised waits for nothing but a new revision.
var (
	Again        = Wait{}
	UntilRevised = Wait{Signal: make(chan struct{})}
)

// Worker drives a Loop for one partition of one lane. Every process has a worker for
// each, and whichever claims the checkpoint does the next transaction. There is no leader.
type Worker struct {
	Projection *projection.Projection
	Lane       state.Lane
	Part       int
	// Ctx is for the database. Stopping is for listeners and waits, and ends first so that work in hand can commit.
	Ctx, Stopping context.Context
	Monitor       failure.Monitor

	// Snapshot is the revision that the worker works under.
	Snapshot *state.Snapshot
	// Tip is the end of the log that the step relies on. LogGrew fires when there is a later one.
	Tip     eventlog.Tip
	LogGrew <-chan struct{}
	// Position is the checkpoint's as last seen under Snapshot, or -1.
	Position int64
	// Halted makes the worker sleep until the next revision.
	Halted bool

	// mustRecount is set while the log has yet to be counted for a first catch-up.
	mustRecount bool
	backoff     *backoff.ExponentialBackOff
}

// New returns a worker that is not yet running.
func New(ctx, stopping context.Context, p *projection.Projection, lane state.Lane, part int) *Worker {
	w := &Worker{Projection: p, Lane: lane, Part: part, Ctx: ctx, Stopping: stopping, backoff: database.Backoff()}
	w.backoff.MaxInterval = min(w.backoff.MaxInterval, p.Env.PollInterval)
	return w
}

// Run takes the loop's steps until Stopping ends.
func (w *Worker) Run(loop Loop) {
	untrack := w.Projection.Reporter.Track(&w.Monitor)
	defer untrack()
	defer loop.Release()
	for w.Stopping.Err() == nil {
		revised := w.Projection.View.Revised.Next()
		next, err := w.step(loop)
		if err != nil {
			next = w.handleError(loop, err)
		}
		w.sleep(next, revised)
	}
}

func (w *Worker) step(loop Loop) (Wait, error) {
	// The tip is taken before the snapshot, as an event that needs a newer revision is numbered after that revision.
	log := w.Projection.Env.Log
	w.LogGrew = log.Grew.Next()
	w.Tip = log.Tip()
	snapshot, err := w.Projection.View.Current(w.Ctx)
	if err != nil || snapshot.Epoch != w.Tip.Epoch {
		return Again, err
	}
	switch {
	case !w.hasWorkUnder(snapshot):
		w.Snapshot = nil
	case !snapshot.SameRevision(w.Snapshot):
		loop.Release()
		restarted := w.laneRestarted(snapshot)
		w.Snapshot, w.Position, w.Halted = snapshot, -1, false
		w.mustRecount = (restarted || w.mustRecount) && w.inFirstCatchUp()
		loop.Adopt(restarted)
	}
	if w.Snapshot == nil || w.Halted {
		loop.Release()
		w.Monitor.Clear()
		return UntilRevised, nil
	}
	if w.mustRecount {
		if err := log.Recount(w.Ctx); err != nil {
			return Again, err
		}
		w.mustRecount = false
	}
	return loop.Step()
}

// inFirstCatchUp reports whether the worker has yet to deliver events that are older than its projection.
func (w *Worker) inFirstCatchUp() bool {
	return w.Lane == state.Live && !w.Projection.Ingests() && w.Snapshot.Partitions(w.Lane)[w.Part].Position < w.Snapshot.History
}

// ContinuesUnder reports whether the worker's partition goes on as it is under a later snapshot.
func (w *Worker) ContinuesUnder(s *state.Snapshot) bool {
	return w.hasWorkUnder(s) && !w.laneRestarted(s) && len(s.Partitions(w.Lane)) == len(w.Snapshot.Partitions(w.Lane))
}

func (w *Worker) hasWorkUnder(s *state.Snapshot) bool {
	suspended := w.Lane == state.Live && (s.Paused || s.Diverged != "")
	return !suspended && w.Projection.Runs(s, w.Lane) && w.Part < len(s.Partitions(w.Lane)) && !w.Projection.HoldsLostEvents()
}

func (w *Worker) laneRestarted(s *state.Snapshot) bool {
	old := w.Snapshot
	return old == nil || old.Epoch != s.Epoch || old.History != s.History || old.Lanes[w.Lane].Began != s.Lanes[w.Lane].Began
}

// handleError turns a step's error into a wait.
func (w *Worker) handleError(loop Loop, err error) Wait {
	next := Again
	switch {
	case errors.Is(err, errClaimedElsewhere):
		next.Delay = min(w.backoff.NextBackOff(), maxClaimWait)
		err = w.watchHolder()
	case errors.Is(err, ErrRevised):
		_, err = w.Projection.View.Read(w.Ctx)
	}
	if err == nil {
		return next
	}
	loop.Recover()
	if failure.IsConflict(err) {
		err = w.Projection.Env.Log.Refresh(w.Ctx)
	}
	if err != nil {
		w.Projection.Reporter.Trouble(w.Stopping, &w.Monitor, w.Lane, err)
	}
	return w.Backoff(nil)
}

// Backoff waits for the signal, which may be nil, or for a delay that grows with each call.
func (w *Worker) Backoff(signal <-chan struct{}) Wait { return Wait{signal, w.backoff.NextBackOff()} }

// ResetBackoff makes the next Backoff short again.
func (w *Worker) ResetBackoff() { w.backoff.Reset() }

func (w *Worker) sleep(next Wait, revised <-chan struct{}) {
	if next == Again {
		return
	}
	var timeout <-chan time.Time
	if next.Delay > 0 {
		timeout = time.After(next.Delay)
	}
	select {
	case <-next.Signal:
	case <-timeout:
	case <-revised:
	case <-w.Stopping.Done():
	}
}
