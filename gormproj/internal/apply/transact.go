// Package apply is the transaction that brings events to their rows: claim the
// checkpoint, load the models, fold the events into them, save them, and advance.
//
// A transaction is made of runs. A run is a nested transaction over neighbouring
// events, which are folded in batches and whose models are saved once, at its end.
package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Transact applies the events after the checkpoint, up to limit or until it is time to commit.
// The models and the checkpoint commit together, which is what makes delivery exactly once.
func (a *Applier) Transact(limit int64) (worker.Wait, error) {
	t := &transaction{limit: limit, requested: time.Now()}
	a.planConfirmation(t)
	defer t.bystander.Close()
	err := a.Atomically(func(tx *database.Tx) (err error) {
		t.tx = tx
		t.checkpoint, err = a.Claim(tx)
		if err != nil || t.checkpoint.Stopped == state.Halted || t.checkpoint.Position >= t.limit {
			return err
		}
		if err := a.prepareRuns(t); err != nil {
			return err
		}
		for a.hasRoomForRun(t) {
			if err := a.applyRun(t); err != nil {
				return err
			}
		}
		if err := a.salvage(t); err != nil {
			return err
		}
		return a.advance(t)
	})
	return a.conclude(t, err)
}

// applyRun loads, folds and saves neighbouring events. If one of them fails, the run
// is rolled back and noted in t, and the transaction's earlier runs still commit.
func (a *Applier) applyRun(t *transaction) error {
	r := a.beginRun(t)
	err := t.tx.Nested(func() error {
		for !r.ended && r.through < t.limit {
			if err := a.loadAndFoldBatch(t, r); err != nil {
				return err
			}
		}
		return a.save(t, r)
	})
	if err != nil {
		return a.failRun(t, r, err)
	}
	a.endRun(t, r)
	return nil
}

// salvage applies the events before one that Stop has interrupted, from the results that their listeners gave.
func (a *Applier) salvage(t *transaction) error {
	if t.interrupted <= t.through+1 {
		return nil
	}
	t.limit, t.salvaging = t.interrupted-1, true
	return a.applyRun(t)
}

// advance moves the checkpoint past the runs, and marks it if it must stop there.
func (a *Applier) advance(t *transaction) error {
	c := &t.checkpoint
	if t.failure != nil { // the failure may be a clash with the rows of a process that got there first
		if err := a.ConfirmClaim(t.tx, *c); err != nil {
			return err
		}
	}
	stop, reason := a.stopFor(t)
	if t.through == c.Position && (stop == "" || stop == c.Stopped) {
		return nil
	}
	if stop == state.Blocked && c.Stopped != stop {
		a.Projection.Logger.Error("unknown event; halting", "lane", a.Lane, "reason", reason)
	}
	c.Position, c.Stopped, c.Reason = t.through, stop, reason
	return a.Advance(t.tx, c)
}

// transaction is the progress of one transaction.
type transaction struct {
	tx         *database.Tx
	checkpoint state.Checkpoint
	limit      int64
	// requested is when it asked for the checkpoint, and claimed when it began to work.
	requested, claimed time.Time
	// catchingUp is set in a cutover, which must reach its limit in this one transaction.
	catchingUp bool
	// bystander is set if it is to confirm a failure.
	bystander *database.Bystander

	through     int64        // the position that its runs have reached
	events      failure.Span // of those runs
	applied     int          // how many of them were this partition's, and not withheld
	writingRuns int
	hasEffects  bool // it has acted outside the database
	cacheValid  bool // the cached models match the rows, if it commits
	knowsParked bool // so do the Pipeline's parked keys
	ended       bool // it takes no further run

	// interrupted is the position of an event that failed while the engine was stopping, in a run that
	// had listeners with results to keep. salvaging is set while the events before it are applied again.
	interrupted int64
	salvaging   bool

	// touched is nil unless the projection is being watched.
	touched *touchedKeys

	// At most one of these says why it ended early.
	failure *failure.Failure
	unknown *eventlog.Event
	// failedEvents are those of the run that failed.
	failedEvents failure.Span
}
