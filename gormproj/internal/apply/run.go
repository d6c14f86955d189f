package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// run is the progress of one nested transaction: many events if they are pure, or else one.
type run struct {
	failure.Span       // its events
	through      int64 // the position that it has read up to
	class        batchClass
	// writesBefore is the transaction's count of writes when the run began.
	writesBefore int
	// ended is set once it takes no more events, and endsTransaction if no run may follow it.
	ended, endsTransaction bool
	// queried is set if its last event's listeners have sent SQL.
	queried bool
	// unknown is an event without a type, before which it ended.
	unknown *eventlog.Event
}

// beginRun carries on the unsaved run, if there is one.
func (a *Applier) beginRun(t *transaction) *run {
	r := &run{through: t.through, writesBefore: t.tx.Writes()}
	if a.unsaved != nil {
		r.Span, r.through = a.unsaved.Span, max(t.through, a.unsaved.through)
		a.unsaved = nil
	}
	return r
}

// loadAndFoldBatch reads the run's next events, and puts them through the Pipeline.
func (a *Applier) loadAndFoldBatch(t *transaction, r *run) error {
	events, through, err := a.reader.Read(a.Ctx, t.tx, r.through, t.limit)
	if eventlog.IsGap(err) && r.through > t.checkpoint.Position && !t.catchingUp {
		t.limit = r.through // what precedes the gap commits, and the next transaction reports it
		return nil
	}
	if err != nil {
		return err
	}
	batch, through := a.chooseBatch(t, r, events, through)
	defer clear(batch)
	if len(batch) > 0 {
		began := time.Now()
		taken, err := a.Pipeline.Fold(a.session(t, r), batch)
		a.pace.adjustBatch(taken, time.Since(began))
		r.Span = failure.Span{Last: batch[taken-1].Position, Count: r.Count + taken}
		if err != nil {
			return err
		}
		if taken < len(batch) { // so the run has not come to whatever was to end it
			through, r.ended, r.endsTransaction, r.unknown = batch[taken].Position-1, false, false, nil
		}
		if a.Pipeline.queried { // the SQL of this event must not be undone for a later one
			r.queried, r.ended, a.pace.batchEvents = true, true, max(1, r.Count)
		}
	}
	r.through = through
	if a.Lane != state.Live {
		a.Projection.Folded.Store(a.Lane, projection.Folded{Began: a.Snapshot.Lanes[a.Lane].Began, Position: through})
	}
	// After a large save another run would be folded while the write lock is held, or while downstreams wait.
	if a.fillsWriteLock() || a.Pipeline.mustSave() {
		r.ended, r.endsTransaction = true, true
	}
	r.ended = r.ended || a.timeToCommit(t) || a.Stopping.Err() != nil && !t.salvaging
	return nil
}

func (a *Applier) session(t *transaction, r *run) Session {
	return Session{Ctx: a.Ctx, ListenerCtx: a.Stopping, Tx: t.tx, Backlog: max(t.limit, a.liveHead())-r.through > batchTargets/8}
}

// liveHead is where a live lane is bound, though an upstream may hold it back for now. It is 0 for a replay.
func (a *Applier) liveHead() int64 {
	if a.Lane != state.Live {
		return 0
	}
	return a.Tip.Position
}

// chooseBatch picks the events that may join the run, and returns the position that they lead to.
func (a *Applier) chooseBatch(t *transaction, r *run, events []eventlog.Event, through int64) ([]*eventlog.Event, int64) {
	a.batch = a.batch[:0]
	runLimit := a.isolator.RunLimit(r.through)
	if size := a.Projection.Env.BatchSize; size > 0 {
		runLimit = min(runLimit, size)
	}
	for i := range events {
		e := &events[i]
		class := a.Pipeline.classify(e)
		if class == ignored {
			continue
		}
		count := r.Count + len(a.batch)
		isolated := a.isolator.Suspects(e.Position)
		runsAlone := isolated || class > pure
		switch {
		case count > 0 && (runsAlone || count == runLimit):
			r.ended = true
		case class == unknown:
			r.ended, r.unknown = true, &eventlog.Event{Entry: eventlog.Entry{Encoded: e.Encoded}, Position: e.Position}
		case needsNewTransaction(t, r, class, isolated):
			r.ended, r.endsTransaction = true, true
		case len(a.batch) < a.pace.batchEvents:
			a.batch, r.class, r.ended = append(a.batch, e), class, runsAlone
			a.Pipeline.Isolated = isolated
			if runsAlone {
				return a.batch, e.Position
			}
			continue
		}
		return a.batch, e.Position - 1
	}
	return a.batch, through
}

// needsNewTransaction keeps an event that acts outside the database apart from other events' writes: their failure
// would repeat it, and it would hold their locks. An isolated event starts afresh too, to be blamed for the commit.
func needsNewTransaction(t *transaction, r *run, class batchClass, isolated bool) bool {
	if t.catchingUp {
		return false
	}
	afterWrites := r.writesBefore > 0 && (class == external || isolated)
	afterEffects := t.hasEffects && class != external
	return afterWrites || afterEffects
}

// save writes the run's models and dead letters, unless the run may stay unsaved.
func (a *Applier) save(t *transaction, r *run) error {
	nearCutover := a.KeepUnsavedFrom > 0 && r.through >= a.KeepUnsavedFrom
	if nearCutover && r.Count > 0 && !r.ended && a.Pipeline.savesOnlyOwnRows() {
		a.unsaved = r
		return nil
	}
	rows := a.Pipeline.unsavedRows()
	if rows >= minSavedRows && !a.Projection.InMemory() {
		if err := t.tx.Open(); err != nil { // so that waiting for the lock is not timed
			return err
		}
	}
	began := time.Now()
	err := a.Pipeline.Save(a.session(t, r))
	a.pace.adjustRows(rows, time.Since(began))
	return err
}

// endRun adds a run that has succeeded to the transaction.
func (a *Applier) endRun(t *transaction, r *run) {
	a.Pipeline.Verdicts.Keep()
	if a.unsaved != nil {
		t.ended = true
		return
	}
	t.through, t.unknown = r.through, r.unknown
	t.events = failure.Span{Last: max(t.events.Last, r.Last), Count: t.events.Count + r.Count}
	t.applied += a.Pipeline.TakeApplied()
	t.hasEffects = t.hasEffects || r.class == external
	if t.tx.Writes() > r.writesBefore {
		t.writingRuns++
	}
	effectsAndWrites := r.class == external && t.tx.Writes() > 0
	t.ended = r.endsTransaction || r.unknown != nil || effectsAndWrites || a.isolator.Searching(r.through) || a.hasRunLongEnough(t)
}

func (a *Applier) hasRoomForRun(t *transaction) bool {
	return !t.ended && t.through < t.limit && a.Stopping.Err() == nil
}
