// Package supervisor runs one projection in one process. It records the process's arrival,
// starts a worker for every checkpoint, and repairs the shared records when they need it.
package supervisor

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/live"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Supervisor lasts from one Start of the engine to its Stop.
type Supervisor struct {
	p      *projection.Projection
	Deploy *deploy.Deploy
	// JoinedSettled is set if Deploy had nothing to do when this process joined.
	JoinedSettled bool

	joinedEpoch int64 // the log's, when the process last recorded its presence
	// pastHead is set when a checkpoint seems to lie beyond the end of the log.
	pastHead atomic.Bool
	// arrivals counts how often the record of presence was written, which clears the stall in it.
	arrivals atomic.Int64
	// compaction is for a projection in memory.
	compaction   projection.CompactionWatch
	compactionMu sync.Mutex

	sharedStall sharedStall
	loggedStall string
}

// Launch runs the projection in the group until stopping ends. The
// workers then finish the work in hand, for which they have until ctx ends.
func (s *Supervisor) Launch(ctx, stopping context.Context, group *sync.WaitGroup) {
	p := s.p
	// If Help has the lock, the projection is a stored one, whose checkpoints keep the two sets of workers apart.
	locked := p.WorkerLock.TryAcquire(1)
	p.Running.Store(true)
	untrack := p.Reporter.Track(&p.Env.Numbering)
	group.Go(func() {
		if p.Tracks() {
			track.Run(ctx, stopping, p)
		} else {
			runWorkers(ctx, stopping, p, false)
		}
		untrack()
		p.Running.Store(false)
		p.Joined.Store(false)
		if locked {
			p.WorkerLock.Release(1)
		}
	})
	group.Go(func() { s.maintain(stopping) })
}

// Help does a rebuild's work, and a mirror's sending, whenever the engine is not running to do it. Its contexts are as for Launch.
func Help(ctx, stopping context.Context, p *projection.Projection) {
	if p.Tracks() {
		return
	}
	if err := p.WorkerLock.Acquire(stopping, 1); err != nil {
		return
	}
	defer p.WorkerLock.Release(1)
	runWorkers(ctx, stopping, p, true)
}

// runWorkers starts a worker for each checkpoint that appears. A worker sleeps
// while its checkpoint is gone, or is for other code, so none need ever be replaced.
func runWorkers(ctx, stopping context.Context, p *projection.Projection, rebuildOnly bool) {
	var workers sync.WaitGroup
	defer workers.Wait()
	if p.Plan.Mirror != nil {
		workers.Go(func() { mirror.Send(ctx, stopping, p, !rebuildOnly) })
	}
	type checkpointID struct {
		lane state.Lane
		part int
	}
	started := map[checkpointID]bool{}
	var monitor failure.Monitor
	untrack := p.Reporter.Track(&monitor)
	defer untrack()
	delays := database.Backoff()
	for stopping.Err() == nil {
		revised := p.View.Revised.Next()
		snapshot, err := p.View.Current(stopping)
		if err != nil {
			if len(started) == 0 { // or else the workers report it
				p.Reporter.Trouble(stopping, &monitor, state.Live, err)
			}
			_ = database.Pause(stopping, delays.NextBackOff())
			continue
		}
		monitor.Clear()
		for _, c := range snapshot.Checkpoints {
			id := checkpointID{c.Lane, c.Part}
			if c.Lane == state.Verify || started[id] { // the caller of Verify runs that lane
				continue
			}
			started[id] = true
			w := worker.New(ctx, stopping, p, c.Lane, c.Part)
			workers.Go(func() { w.Run(loopFor(w, rebuildOnly)) })
		}
		select {
		case <-revised:
		case <-stopping.Done():
		}
	}
}

func loopFor(w *worker.Worker, rebuildOnly bool) worker.Loop {
	switch {
	case w.Lane == state.Rebuild:
		return replay.NewRebuild(w)
	case w.Projection.Bridges():
		return bridge.NewLoop(w)
	}
	return live.New(w, rebuildOnly)
}

// sharedStall is what the process last stored in its record of presence.
type sharedStall struct {
	cause   string
	arrival int64
}

// ShareStall tells the other processes if the projection has stalled here, is in a long
// transaction, or has come out of either. One goroutine calls it.
func (s *Supervisor) ShareStall(ctx context.Context) error {
	p := s.p
	current := sharedStall{cause: s.logStall(), arrival: s.arrivals.Load()}
	// Those who wait for the checkpoint look at half of StallAfter.
	if current.cause == "" && p.Reporter.AtWorkFor(p.Env.StallAfter()/4) {
		current.cause = state.AtWork
	}
	if current == s.sharedStall || current.cause == "" && s.sharedStall.cause == "" {
		return nil
	}
	if err := p.Records.ShareStall(ctx, p.Env.Process, current.cause); err != nil {
		return err
	}
	s.sharedStall = current
	return nil
}

// logStall returns why the projection is stalled, or "". It logs a cause that is new.
func (s *Supervisor) logStall() (cause string) {
	if _, stall := s.p.Reporter.Condition(); stall != nil {
		cause = stall.Error()
	}
	if cause != "" && cause != s.loggedStall {
		s.p.Logger.Error("stalled", "cause", cause)
	}
	s.loggedStall = cause
	return cause
}
