package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Applier applies events for one worker, and keeps their models cached between
// transactions. It is the part of a worker.Loop that live delivery and replays share.
type Applier struct {
	*worker.Worker
	Pipeline *Pipeline
	// BeforeRuns, if set, may give the Pipeline more verdicts, and lower the limit of a transaction that starts at position.
	BeforeRuns func(tx *database.Tx, position, limit int64) (int64, error)
	// KeepUnsavedFrom, if set, is a position from which a run may end without being saved. The
	// checkpoint then stays before it. That lets a cutover write the run's models once instead of twice.
	KeepUnsavedFrom int64

	// ExpectsOneRun lets a run grow however long saving it would hold the write lock, as it will probably stay unsaved.
	ExpectsOneRun bool

	isolator failure.Isolator
	pace     pace
	reader   reader
	// stamp is the checkpoint's when the cache last matched the rows.
	stamp int64
	// parkedStamp is the same for the Pipeline's parked keys, which outlast a failure.
	parkedStamp int64
	// committed is the checkpoint as the last transaction left it.
	committed state.Checkpoint
	unsaved   *run
	batch     []*eventlog.Event // reused
}

// New returns an Applier for the worker.
func New(w *worker.Worker) *Applier {
	env := w.Projection.Env
	return &Applier{
		Worker: w, Pipeline: NewPipeline(w.Projection, w.Lane, &w.Monitor), pace: newPace(),
		isolator: failure.Isolator{Attempts: env.Attempts, Backoff: env.Backoff},
	}
}

// Adopt implements worker.Loop.
func (a *Applier) Adopt(restarted bool) {
	if restarted {
		a.isolator.Reset()
	}
	lane, partitions := a.Snapshot.Lanes[a.Lane], a.Snapshot.Partitions(a.Lane)
	a.Pipeline.SetScope(Scope{Control: &a.Snapshot.Control, LaneState: lane, Part: a.Part, Parts: len(partitions)})
	a.reader = a.openReader(lane, partitions[a.Part].Position)
}

// Recover implements worker.Loop.
func (a *Applier) Recover() {
	a.InvalidateCache()
	a.pace.startSlow()
}

// Release implements worker.Loop.
func (a *Applier) Release() {
	a.InvalidateCache()
	if a.reader != nil {
		a.reader.Close()
		a.reader = nil
	}
}

// Idle frees the cache of a worker that has nothing to do. Someone may edit the rows meanwhile.
func (a *Applier) Idle() {
	a.Pipeline.Reset()
	a.reader.Passed(a.Position)
}

// InvalidateCache drops what the Applier remembers of the database.
func (a *Applier) InvalidateCache() {
	a.Pipeline.Reset()
	a.stamp, a.unsaved = 0, nil
}

// FoldedThrough returns how far events have been folded. That lies past the checkpoint if a run is unsaved.
func (a *Applier) FoldedThrough(c state.Checkpoint) int64 {
	if a.unsaved == nil || c.Stamp != a.stamp {
		return c.Position
	}
	return max(c.Position, a.unsaved.through)
}

// HasUnsavedRun reports whether some models are only in the Pipeline.
func (a *Applier) HasUnsavedRun() bool { return a.unsaved != nil }

// ForgetFailures gives every event all its attempts again.
func (a *Applier) ForgetFailures() { a.isolator.Reset() }

// prepareRuns checks the cache, and gives the Pipeline what it must know of earlier failures. It may lower the limit.
func (a *Applier) prepareRuns(t *transaction) (err error) {
	c, pipeline := t.checkpoint, a.Pipeline
	a.Monitor.Busy()
	t.claimed, t.through = time.Now(), c.Position
	a.noteWatches(t)
	if t.bystander != nil {
		if err := t.tx.NoWait(); err != nil {
			return err
		}
	}
	movedElsewhere := c.Stamp != a.stamp
	if movedElsewhere {
		a.InvalidateCache()
		a.isolator.Passed(c.Position)
	}
	// Other partitions' letters count towards MaxParked too, and leave this one's stamp alone.
	if c.Stamp != a.parkedStamp || pipeline.scope.Parts > 1 && pipeline.Verdicts.AnyParked() {
		if err := pipeline.LoadParked(a.Ctx, t.tx); err != nil {
			return err
		}
	}
	a.parkedStamp, t.knowsParked = 0, true
	if c.Position == 0 && a.unsaved == nil && len(pipeline.scope.Floors) == 0 {
		pipeline.emptyCaches(true)
	}
	pipeline.Verdicts.Forget()
	replaying := a.Lane != state.Live || c.Position < pipeline.scope.Replayed.End()
	t.limit, err = pipeline.LoadDeadLetters(a.Ctx, t.tx, replaying, c.Position, t.limit, a.pace.letters())
	if err == nil && a.BeforeRuns != nil {
		t.limit, err = a.BeforeRuns(t.tx, c.Position, t.limit)
	}
	for _, letter := range a.isolator.Letters() {
		pipeline.Verdicts.Accept(letter)
	}
	if halt := a.isolator.Halting(); halt != nil {
		t.limit = min(t.limit, halt.Event.Position-1)
	}
	t.cacheValid = err == nil
	return err
}
