// Package apply is the transaction that brings events to their rows: claim the
// checkpoint, load the models, fold the events into them, save them, and advance.
//
// A transaction is made of runs. A run is a nested transaction over neighbouring
// events, which are folded in batches and whose models are saved once, at its end.
package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Transact applies the events after the checkpoint, up to limit or until it is time to commit.
// The models and the checkpoint commit together, which is what makes delivery exactly once.
func (a *Applier) Transact(limit int64) (worker.Wait, error) {
	t := &transaction{Applier: a, limit: limit, requested: time.Now()}
	t.planConfirmation()
	defer t.bystander.Close()
	err := a.Atomically(func(tx *database.Tx) (err error) {
		t.tx = tx
		began := time.Now()
		t.checkpoint, err = a.claim(tx)
		t.claimTime = time.Since(began)
		if err != nil || t.checkpoint.HaltsThrough(t.Horizon) || t.checkpoint.Position >= t.limit {
			return err
		}
		if err := t.prepare(); err != nil {
			return err
		}
		for t.takesAnotherRun() {
			if err := t.applyRun(); err != nil {
				return err
			}
		}
		if err := t.salvage(); err != nil {
			return err
		}
		return t.advance()
	})
	return t.conclude(err)
}

// transaction is the progress of one transaction.
type transaction struct {
	*Applier
	tx         *database.Tx
	checkpoint state.Checkpoint
	limit      int64
	// requested is when it asked for the checkpoint, and claimed when it began to work.
	requested, claimed time.Time
	claimTime          time.Duration
	// catchingUp is set in a cutover, which must reach its limit in this one transaction.
	catchingUp bool
	// bystander is set if it is to confirm a failure.
	bystander *database.Bystander

	through     int64        // the position that its runs have reached
	last        *run         // of those runs
	events      failure.Span // of those runs
	applied     int          // how many of them were this partition's, and not withheld
	writingRuns int
	hasEffects  bool // it has acted outside the database
	cacheValid  bool // the cached models match the rows, if it commits
	knowsParked bool // so do the Pipeline's parked keys

	// interrupted is the position of an event that failed while the engine was stopping, in a run that had listeners with results to keep.
	interrupted int64
	// touched is nil unless the projection is being watched.
	touched *touchedKeys

	// At most one of these says why it ended early.
	failure *failure.Failure
	unknown *eventlog.Event
	// failedEvents are those of the run that failed.
	failedEvents failure.Span
}

// prepare checks the cache, and gives the Pipeline what it must know of earlier failures. It may lower the limit.
func (t *transaction) prepare() error {
	c, pipeline := t.checkpoint, t.Pipeline
	t.Monitor.Busy()
	t.claimed, t.through = time.Now(), c.Position
	t.noteWatches()
	if t.bystander != nil {
		if err := t.tx.NoWait(); err != nil {
			return err
		}
	}
	if movedElsewhere := c.Stamp != t.stamp; movedElsewhere {
		t.InvalidateCache()
		t.isolator.Passed(c.Position)
	}
	// Other partitions' letters count towards MaxParked too, and leave this one's stamp alone.
	if c.Stamp != t.parkedStamp || pipeline.Scope().Parts > 1 && pipeline.Verdicts.Parked.Any() {
		if err := pipeline.loadParked(t.Ctx, t.tx); err != nil {
			return err
		}
	}
	t.parkedStamp, t.knowsParked = 0, true
	if c.Position == 0 && t.unsaved == nil && len(pipeline.Scope().Floors) == 0 {
		pipeline.models.Empty(true)
	}
	through, err := t.loadVerdicts(t.pace.letters())
	if err != nil {
		return err
	}
	t.limit = through
	for _, late := range pipeline.Verdicts.Late { // which is applied between two transactions
		t.limit = min(t.limit, late.Due)
	}
	if halt := t.isolator.Halting(); halt != nil {
		t.limit = min(t.limit, halt.Event.Position-1)
	}
	t.cacheValid = true
	return nil
}

// loadVerdicts returns how far they reach. most is as in a deadletter.Range.
func (t *transaction) loadVerdicts(most int) (through int64, err error) {
	verdicts := &t.Pipeline.Verdicts
	verdicts.Forget()
	wanted := deadletter.Range{After: min(t.folded(), t.limit), Through: t.limit, Most: most}
	if t.Lane != state.Live || t.through < t.Pipeline.Scope().Replayed.End() {
		wanted.Own = t.Replay().Review
	}
	through, err = deadletter.Load(t.Ctx, t.tx, t.Projection, verdicts, wanted)
	for _, letter := range t.isolator.Letters() {
		verdicts.Accept(letter)
	}
	return through, err
}

// folded is the position that the runs have reached, saved or not.
func (t *transaction) folded() int64 {
	if t.unsaved != nil {
		return max(t.through, t.unsaved.through)
	}
	return t.through
}

// applyRun loads, folds and saves neighbouring events. If one of them fails, the run
// is rolled back and noted, and the transaction's earlier runs still commit.
func (t *transaction) applyRun() error {
	r := t.beginRun()
	err := t.tx.Nested(func() error {
		for r.end == goesOn && r.through < t.limit {
			if err := t.foldBatch(r); err != nil {
				return err
			}
		}
		return t.save(r)
	})
	if err != nil {
		return t.failRun(r, err)
	}
	t.endRun(r)
	return nil
}

// salvage applies the events before one that Stop has interrupted, from the results that their listeners gave.
func (t *transaction) salvage() error {
	if t.interrupted <= t.through+1 {
		return nil
	}
	t.limit = t.interrupted - 1
	return t.applyRun()
}

// advance moves the checkpoint past the runs, and marks it if it must stop there.
func (t *transaction) advance() error {
	c := &t.checkpoint
	if t.failure != nil { // the failure may be a clash with the rows of a process that got there first
		if err := t.ConfirmClaim(t.tx, *c); err != nil {
			return err
		}
	}
	stop, reason := t.stop()
	var sought int64
	if stop == state.Halted && t.Lane == state.Live {
		sought = t.isolator.Halting().Sought
	}
	if t.through == c.Position && (stop == "" || stop == c.Stopped && sought == c.Mark) {
		return nil
	}
	if stop == state.Blocked && c.Stopped != stop {
		t.Projection.Logger.Error("unknown event; halting", "lane", t.Lane, "reason", reason)
	}
	c.Position, c.Stopped, c.Reason, c.Mark = t.through, stop, reason, sought
	return t.Advance(t.tx, c)
}
