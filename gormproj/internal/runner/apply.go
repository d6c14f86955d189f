package runner

import (
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
)

const (
	// A transaction commits by time, as each commit writes every model that it touched.
	commitAfter     = 2 * time.Second
	commitAfterRow  = 50 * time.Microsecond  // more for each row to write, which is several times its cost
	commitAfterLock = 100 * time.Millisecond // when it holds the database's only write lock
	// maxWritingRuns stays within the 64 subtransactions that PostgreSQL tracks cheaply.
	maxWritingRuns = 32
	batchTime      = 100 * time.Millisecond
)

// outcome is what a transaction did.
type outcome struct {
	began   bool
	effects bool  // it has acted outside the database
	through int64 // the position reached
	all     span  // the events gone through
	applied int   // those of them that were this partition's, and not withheld
	// At most one of these says why it ended early.
	failed  span
	failure *fold.Failure
	unknown *eventlog.Event
}

// span is some consecutive events.
type span struct {
	last  int64
	count int
}

// pace keeps batches and writes short in time, whatever they cost an event.
type pace struct {
	batch int // events folded between looks at the clock
	rows  int // written at once, where that takes the only write lock
	// budget is how long a transaction may fold, for the sake of a limit on its length.
	budget time.Duration
	slice  []*eventlog.Event
}

// adjustBudget makes transactions shorter after one was lost, which may have been for its length, and slowly longer again.
func (p *pace) adjustBudget(took time.Duration, lost bool) {
	if lost {
		p.budget = max(min(p.budget, took)/4, time.Microsecond)
	} else if p.budget < time.Minute {
		p.budget += p.budget / 8
	}
}

// scale returns the size that would take about target, when size took elapsed.
func scale(size int, elapsed, target time.Duration) int {
	return max(1, min(4*size, int(int64(size)*int64(target)/int64(elapsed+1)), 1<<20))
}

// apply runs events after the checkpoint, up to limit or until it is time to commit.
func (w *worker) apply(tx *database.Tx, c book.Checkpoint, limit int64) (done outcome, err error) {
	done.through = c.Position
	if limit, err = w.brief(tx, c, limit); err != nil {
		return done, err
	}
	done.began = true
	began, writing := time.Now(), 0
	if w.halt != nil {
		limit = min(limit, w.halt.Event.Position-1)
	}
	for done.through < limit && w.stopping.Err() == nil {
		writes := tx.Writes()
		more, err := w.run(tx, &done, limit, func() bool { return w.due(began) })
		if tx.Writes() > writes {
			writing++
		}
		hogging := tx.Opened() && w.env.DB.Dialect.OneWriter() && time.Since(began) > commitAfterLock
		if err != nil || !more || writing == maxWritingRuns || hogging || w.due(began) {
			return done, err
		}
	}
	return done, nil
}

// due reports whether it is time to commit a transaction. While it folds it may send
// nothing, so it must end well before the database would take the process for frozen.
func (w *worker) due(began time.Time) bool {
	return time.Since(began) > min(commitAfter+time.Duration(w.folder.Dirty())*commitAfterRow, w.env.TakeoverAfter/4, w.budget)
}

// run applies neighbouring events in one nested transaction: many if they are pure, or else one.
// It reports whether the transaction may go on to another run.
func (w *worker) run(tx *database.Tx, done *outcome, limit int64, due func() bool) (more bool, err error) {
	r := runState{
		span: w.open.span, through: max(done.through, w.open.through),
		more: true, afterWrites: tx.Writes() > 0, afterEffects: done.effects,
	}
	w.open = openRun{}
	err = tx.Nested(func() error {
		for r.through < limit && !r.ended {
			if err := w.feed(tx, &r, limit); err != nil {
				return err
			}
			if w.fillsLock() { // another run would be folded while the lock is held
				r.ended, r.more = true, false
			}
			r.ended = r.ended || w.folder.Full() || due() || w.stopping.Err() != nil
		}
		if w.leaveOpen(r) {
			return nil
		}
		return w.flush(tx)
	})
	if w.open.count > 0 {
		return false, err
	}
	if err != nil {
		var failure *fold.Failure
		if !errors.As(err, &failure) && w.env.DB.Refused(err) && r.count == 1 { // a listener hid a SQL error
			err = w.folder.BlameLatest(err)
		}
		w.folder.Reset()
		done.failed, done.began = r.span, false
		troubled := w.env.DB.Troubled(err)
		var unproven fold.Unproven
		if errors.As(err, &unproven) && !troubled && !w.folder.StoresWork(w.ctx, tx) {
			return false, unproven.Err // it would be the same for any event
		}
		if errors.As(err, &failure) && (failure.Overran || !troubled) && w.stopping.Err() == nil {
			done.failure = failure
		}
		if failure != nil && !troubled {
			return false, nil // the earlier runs commit
		}
		return false, err
	}
	done.through, done.unknown, done.effects = r.through, r.unknown, done.effects || r.nature == fold.External
	done.all = span{max(done.all.last, r.last), done.all.count + r.count}
	done.applied += w.folder.TakeApplied()
	// An event that acts outside the database shares its transaction with no other's writes:
	// their failure would repeat it, and it would hold their locks.
	return r.more && r.unknown == nil && (r.nature != fold.External || tx.Writes() == 0) && !w.narrowed(r.through), nil
}

// runState is a run in progress.
type runState struct {
	span
	through int64
	nature  fold.Nature
	// These tell of the transaction's earlier runs.
	afterWrites, afterEffects bool
	ended, more               bool
	unknown                   *eventlog.Event
}

// feed folds the next batch of a run.
func (w *worker) feed(tx *database.Tx, r *runState, limit int64) error {
	events, through, err := w.reader.Read(w.ctx, tx, r.through, limit)
	if err != nil {
		return err
	}
	batch, through := w.choose(r, events, through)
	defer clear(batch)
	began, taken := time.Now(), 0
	if len(batch) > 0 {
		if taken, err = w.folder.Apply(w.ctx, w.stopping, tx, batch); taken < len(batch) {
			through, r.ended, r.more, r.unknown = batch[taken].Position-1, false, true, nil
		}
		r.span = span{batch[taken-1].Position, r.count + taken}
	}
	if elapsed, target := time.Since(began), min(batchTime, w.budget); taken >= w.batch || elapsed > target {
		w.batch = scale(max(1, taken), elapsed, target)
	}
	r.through = through
	return err
}

// choose picks the events that may join the run, and returns the position that they lead to.
func (w *worker) choose(r *runState, events []eventlog.Event, through int64) ([]*eventlog.Event, int64) {
	batch := w.slice[:0]
	defer func() { w.slice = batch }()
	most := w.most(r.through)
	for i := range events {
		e := &events[i]
		nature := w.folder.Nature(e)
		if nature == fold.Ignored {
			continue
		}
		count := r.count + len(batch)
		careful := e.Position == w.suspect || w.folder.Doubts(e.Position)
		alone := careful || nature > fold.Pure
		switch {
		case count > 0 && (alone || count == most):
			r.ended = true
		case nature == fold.Unknown:
			r.ended, r.unknown = true, &eventlog.Event{Entry: eventlog.Entry{Encoded: e.Encoded}, Position: e.Position}
		case w.folder.Ceiling == nil && (r.afterWrites && (nature == fold.External || careful) || r.afterEffects && nature != fold.External):
			r.ended, r.more = true, false
		case len(batch) < max(1, w.batch):
			batch, r.nature, w.folder.Careful = append(batch, e), nature, careful
			if r.ended = alone; alone {
				return batch, e.Position
			}
			continue
		}
		return batch, e.Position - 1
	}
	return batch, through
}

// fillsLock reports whether writing the run will take the only write lock for long enough.
// A rebuild is exempt: its switch writes all the rows at once in any case.
func (w *worker) fillsLock() bool {
	return w.env.DB.Dialect.OneWriter() && !w.Volatile() && w.lane != book.Rebuild && w.folder.Dirty() >= max(w.rows, minRows)
}

// minRows is written within a few tens of milliseconds on any machine.
const minRows = 4096

func (w *worker) flush(tx *database.Tx) error {
	rows := w.folder.Dirty()
	if rows >= minRows && !w.Volatile() {
		if err := tx.Open(); err != nil { // so that waiting for the lock is not timed
			return err
		}
	}
	began := time.Now()
	err := w.folder.Flush(w.ctx, w.stopping, tx)
	if rows >= minRows {
		w.rows = scale(rows, time.Since(began), commitAfterLock)
	}
	return err
}

// maxLetters bounds the verdicts that one transaction reads.
const maxLetters = 10_000

// brief gives the folder what it must know of earlier failures. It may lower the limit.
func (w *worker) brief(tx *database.Tx, c book.Checkpoint, limit int64) (int64, error) {
	if stale := c.Stamp != w.stamp; stale || w.folder.Holds() {
		if stale {
			w.distrust()
			w.passed(c.Position)
		}
		held, err := w.book.Tally(w.ctx, tx, w.lane, book.Parked)
		if err != nil {
			return 0, err
		}
		w.folder.Hold(held)
	}
	if c.Position == 0 && w.open.count == 0 && len(w.folder.Track.Floors) == 0 {
		w.folder.Empty()
	}
	w.folder.Forget()
	replay := w.lane != book.Live || c.Position < w.folder.Track.Replayed.End()
	limit, err := w.consult(w.ctx, tx, w.folder, replay, c.Position, limit)
	if err == nil && w.lane == book.Live {
		limit, err = w.planLateRetries(tx, c.Position, limit)
	}
	for _, l := range w.verdicts {
		w.folder.Accept(l)
	}
	return limit, err
}

// planLateRetries has the folder skip what upstreams skipped, though they have retried it since.
// It lowers the limit to the first position at which they did.
func (w *worker) planLateRetries(tx *database.Tx, position, limit int64) (int64, error) {
	records, err := w.lateRetries(w.ctx, tx, position)
	for _, record := range records {
		if record.Position > position {
			limit = min(limit, record.Position)
		} else if !w.followed[record.ID()] {
			limit = position
		}
		w.folder.Accept(record.AsSkipped())
	}
	w.lateRetriesAhead = records
	return limit, err
}
