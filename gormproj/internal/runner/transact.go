package runner

import (
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
)

// transact is the core: claim the checkpoint, apply events, and advance it, in one transaction.
func (w *worker) transact(limit int64) (wait, error) {
	var done outcome
	var claimed time.Time
	began := time.Now()
	c, next, err := w.claim(func(tx *database.Tx, c *book.Checkpoint) (err error) {
		if c.Stopped == book.Halted || c.Position >= limit {
			return nil
		}
		w.monitor.Busy()
		claimed = time.Now()
		if done, err = w.apply(tx, *c, limit); err != nil {
			return err
		}
		if done.failure != nil && w.env.DB.Dialect.OneWriter() {
			// Nothing locked the checkpoint, so an insert may have met the row of a process that got there first.
			current, _, err := w.book.Claim(w.ctx, tx, w.lane, w.part, w.tip.Tip)
			if err != nil {
				return err
			}
			if current.Stamp != c.Stamp {
				return book.ErrOvertaken
			}
		}
		stop, reason := w.stopFor(done)
		if done.through == c.Position && (stop == "" || stop == c.Stopped) {
			return nil
		}
		if stop == book.Blocked && c.Stopped != stop {
			w.logger.Error("unknown event; halting", "lane", w.lane, "reason", reason)
		}
		c.Position, c.Stopped, c.Reason = done.through, stop, reason
		return w.book.Advance(w.ctx, tx, c)
	})
	if !claimed.IsZero() {
		w.adjustBudget(time.Since(claimed), w.env.DB.Troubled(err))
	}
	if err != nil {
		return w.blame(done, err)
	} else if c == nil {
		return next, nil
	}
	w.meterApplied(w.lane, done.applied, began)
	w.settle(*c, done)
	for _, record := range w.lateRetriesAhead {
		if record.Position == c.Position && !w.followed[record.ID()] {
			w.retriesDue = append(w.retriesDue, record)
		}
	}
	if done.unknown != nil {
		return wait{delay: w.patience.NextBackOff()}, nil
	}
	w.patience.Reset()
	return w.blame(done, nil)
}

// claim runs work in a transaction that holds the checkpoint, and returns that as it was committed.
// If another process has it, or the sheet has been revised, it returns nil and what to wait for.
func (w *worker) claim(work func(*database.Tx, *book.Checkpoint) error) (*book.Checkpoint, wait, error) {
	if err := w.connections.Acquire(w.stopping, 1); err != nil {
		return nil, again, err
	}
	defer w.connections.Release(1)
	if err := w.gate.Acquire(w.stopping, 1); err != nil {
		return nil, again, err
	}
	defer w.gate.Release(1)
	var c book.Checkpoint
	var claimed bool
	err := w.env.DB.Atomically(w.ctx, func(tx *database.Tx) (err error) {
		if c, claimed, err = w.book.Claim(w.ctx, tx, w.lane, w.part, w.tip.Tip); !claimed || c.Revision != w.sheet.Revision {
			return err
		}
		w.monitor.at(c.Position)
		return work(tx, &c)
	})
	switch {
	case err != nil:
		return nil, again, err
	case !claimed:
		return nil, wait{delay: min(w.patience.NextBackOff(), maxClaimWait)}, w.awaitHolder()
	case c.Revision != w.sheet.Revision:
		_, err := w.read(w.ctx)
		return nil, again, err
	}
	return &c, again, nil
}

var errHeldElsewhere = errors.New("another process holds its checkpoint, and does not move it")

// awaitHolder notes that another process has the checkpoint, and now and then looks whether that makes progress.
func (w *worker) awaitHolder() error {
	w.monitor.unblock()
	w.monitor.wait(errHeldElsewhere)
	if w.monitor.idleFor() < w.env.StallAfter()/2 {
		return nil
	}
	sheet, err := w.read(w.ctx)
	if err != nil {
		return err
	}
	checkpoints := sheet.Lane(w.lane)
	if len(sheet.Tracks) > 1 || w.part >= len(checkpoints) || checkpoints[w.part].Position >= w.tip.Position {
		w.monitor.Clear() // a cutover may be holding it, or there is nothing to do
	} else {
		w.monitor.at(checkpoints[w.part].Position)
	}
	return nil
}

// maxClaimWait bounds how long a dead process's partition lies idle.
const maxClaimWait = 250 * time.Millisecond

// settle takes note of a checkpoint as it stands after a transaction.
func (w *worker) settle(c book.Checkpoint, done outcome) {
	if w.position, w.halted = c.Position, c.Stopped == book.Halted; done.began {
		w.stamp = c.Stamp
	} else if c.Stamp != w.stamp {
		w.distrust()
	}
	if w.passed(c.Position); w.halted {
		w.inquiry = inquiry{} // whoever resumes gets fresh attempts
	}
	w.monitor.at(c.Position)
	w.mu.Lock()
	if w.lane == book.Live && w.follows(w.Projection.sheet) {
		w.positions[w.part] = c.Position
	}
	w.mu.Unlock()
	if w.lane == book.Live && c.Position >= w.history.Load() && w.sheet.Epoch == w.env.Log.Tip().Epoch {
		w.warm.Store(true)
	}
	w.progress.Fire()
}
