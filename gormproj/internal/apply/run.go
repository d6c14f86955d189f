package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/workset"
)

// run is the progress of one nested transaction: many events if they are pure, or else one.
type run struct {
	failure.Span       // its events
	through      int64 // the position that it has read up to
	class        batchClass
	isolated     bool
	// writesBefore is the transaction's count of writes when the run began.
	writesBefore int
	end          ending
	// queried is set if its last event's listeners have sent SQL.
	queried bool
	// unknown is an event without a type, before which it ended.
	unknown *eventlog.Event
}

// beginRun carries on the unsaved run, if there is one.
func (t *transaction) beginRun() *run {
	r := &run{through: t.folded(), writesBefore: t.tx.Writes()}
	if t.unsaved != nil {
		r.Span, t.unsaved = t.unsaved.Span, nil
	}
	return r
}

// batch is some of a run's events, and the position that they lead to.
type batch struct {
	events  []*eventlog.Event
	through int64
	// end is what must follow them, and unknown the event that is the reason.
	end     ending
	unknown *eventlog.Event
}

// foldBatch reads the run's next events, and puts them through the Pipeline.
func (t *transaction) foldBatch(r *run) error {
	limit := t.limitBatch(r)
	if r.end != goesOn {
		return nil
	}
	events, through, err := t.reader.Read(t.Ctx, t.tx, r.through, limit)
	if eventlog.IsGap(err) && r.through > t.checkpoint.Position && !t.catchingUp {
		t.limit = r.through // what precedes the gap commits, and the next transaction reports it
		return nil
	}
	if err != nil {
		return err
	}
	b := t.chooseBatch(r, events, through)
	defer clear(b.events)
	if err := t.fold(r, &b); err != nil {
		return err
	}
	r.through, r.unknown, r.end = b.through, b.unknown, max(b.end, t.afterBatch(r))
	if t.Lane != state.Live {
		t.Projection.Folded.Store(t.Lane, projection.Folded{Began: t.Snapshot.Lanes[t.Lane].Began, Position: b.through})
	}
	return nil
}

// limitBatch ends a batch at the next override. One that has failed runs alone, as an event would, though a replay has none there.
func (t *transaction) limitBatch(r *run) int64 {
	overrides := t.Pipeline.Verdicts.OverridesIn(r.through, t.limit)
	if len(overrides) == 0 {
		return t.limit
	}
	next := overrides[0].Position
	switch {
	case !t.isolator.Suspects(next):
	case r.through < next-1:
		return next - 1
	case r.Count > 0:
		r.end = endsRun
	default:
		r.isolated = true
	}
	return next
}

// fold shortens the batch if the Pipeline does not take all of it.
func (t *transaction) fold(r *run, b *batch) error {
	pipeline := t.Pipeline
	if len(b.events) > 0 {
		began, taken := time.Now(), 1
		err := pipeline.Do(t.session(), r.isolated, func() error { return pipeline.fold(b.events, &taken) })
		t.pace.adjustBatch(taken, time.Since(began), t.claimTime)
		r.Span = failure.Span{Last: b.events[taken-1].Position, Count: r.Count + taken}
		if err != nil {
			return err
		}
		if taken < len(b.events) {
			*b = batch{events: b.events[:taken], through: b.events[taken].Position - 1}
		}
		if r.queried = pipeline.Host.Queried; r.queried {
			t.pace.batchEvents = max(1, r.Count)
		}
	}
	if len(pipeline.Verdicts.OverridesIn(r.through, b.through)) == 0 {
		return nil
	}
	err := pipeline.Do(t.session(), r.isolated, func() error { return pipeline.Override(r.through, b.through) })
	r.Span = failure.Span{Last: b.through, Count: max(1, r.Count)}
	return err
}

func (t *transaction) session() host.Session {
	return host.Session{Ctx: t.Ctx, ListenerCtx: t.Stopping, Tx: t.tx}
}

// chooseBatch picks the events that may join the run.
func (t *transaction) chooseBatch(r *run, events []eventlog.Event, through int64) batch {
	b := batch{events: t.batch[:0], through: through}
	runLimit := t.isolator.RunLimit(r.through)
	if size := t.Projection.Env.BatchSize; size > 0 {
		runLimit = min(runLimit, size)
	}
	for i := range events {
		e := &events[i]
		class := t.Pipeline.classify(e)
		if class == ignored {
			continue
		}
		isolated := t.isolator.Suspects(e.Position)
		b.end = t.beforeEvent(r, r.Count+len(b.events), runLimit, class, isolated)
		if class == unknown && b.end == endsTransaction {
			b.unknown = &eventlog.Event{Entry: eventlog.Entry{Encoded: e.Encoded}, Position: e.Position}
		}
		if b.end != goesOn || len(b.events) == t.pace.batchEvents {
			b.through = e.Position - 1
			break
		}
		b.events, r.class, r.isolated = append(b.events, e), class, isolated
		if isolated || class > pure {
			b.through, b.end = e.Position, endsRun
			break
		}
	}
	t.batch = b.events
	return b
}

// save writes the run's models and dead letters, unless the run may stay unsaved.
func (t *transaction) save(r *run) error {
	nearCutover := t.KeepUnsavedFrom > 0 && r.through >= t.KeepUnsavedFrom
	if nearCutover && r.Count > 0 && r.end == goesOn && t.Pipeline.savesOnlyOwnRows() {
		t.unsaved = r
		return nil
	}
	rows := t.unsavedRows()
	if rows >= minSavedRows && t.Projection.Records.NeedWriteLock() {
		if err := t.tx.Open(); err != nil { // so that waiting for the lock is not timed
			return err
		}
	}
	backlog := t.limit - r.through
	if t.Lane == state.Live { // which merges when it is idle, so the last rows need not wait for that
		backlog = max(t.limit, t.Tip.Position) - t.checkpoint.Position
	}
	began := time.Now()
	err := t.Pipeline.Save(t.session(), r.Last, backlog > workset.BatchKeys/8)
	t.pace.adjustRows(rows, time.Since(began))
	return err
}

func (t *transaction) unsavedRows() int {
	rows, _ := t.Pipeline.models.Unsaved()
	return rows + len(t.Pipeline.Letters)
}

// endRun adds a run that has succeeded to the transaction.
func (t *transaction) endRun(r *run) {
	t.Pipeline.Verdicts.Parked.Keep()
	t.last = r
	if t.unsaved != nil {
		return
	}
	t.through, t.unknown = r.through, r.unknown
	t.events = failure.Span{Last: max(t.events.Last, r.Last), Count: t.events.Count + r.Count}
	t.applied += t.Pipeline.TakeApplied()
	t.hasEffects = t.hasEffects || r.class == external
	if t.tx.Writes() > r.writesBefore {
		t.writingRuns++
	}
}
