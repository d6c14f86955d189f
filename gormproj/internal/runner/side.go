package runner

import (
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/store"
)

// Under steady traffic a side lane never draws level. It may leave the last nearEnd positions
// for when the live lane is held still, once its transactions take less than nearTime.
const (
	nearEnd  = 1024
	nearTime = 250 * time.Millisecond
)

// recheckAfter is how long a replay may run before the log is checked for gaps again, at its end.
const recheckAfter = 10 * time.Second

// openRun is a rebuild's last run so far, which has not been flushed. The next transaction
// carries it on, or the switch writes its models straight to the live table, instead of twice.
type openRun struct {
	span
	through int64
}

// leaveOpen keeps a run from being flushed, if the switch may be next.
func (w *worker) leaveOpen(r runState) bool {
	_, table := w.Store().(*store.Table)
	if table && w.lane == book.Rebuild && !w.unhurried && r.through >= w.goal && r.count > 0 && !r.ended && w.folder.Plain() {
		w.open = openRun{r.span, r.through}
	}
	return w.open.count > 0
}

// chase does a side lane's next transaction, unless it is near enough to the live lane.
func (w *worker) chase() (next wait, near bool, err error) {
	sheet, err := w.read(w.ctx)
	if err != nil || !w.follows(sheet) {
		return again, false, err
	}
	live, side := sheet.Applied(book.Live).Full(), sheet.Lane(w.lane)[0]
	if w.halted = side.Stopped == book.Halted; w.halted {
		return again, false, nil
	}
	if side.Stamp != w.stamp {
		w.distrust()
	}
	if err := w.env.Log.Reach(w.ctx, live); err != nil {
		return again, false, err
	}
	w.tip = w.env.Log.Tip()
	if w.tip.Epoch != sheet.Epoch {
		return again, false, nil
	}
	if w.tip.Position < live {
		return again, false, w.haltIfPastHead(w.ctx)
	}
	behind := live - max(side.Position, w.open.through)
	near, w.closing, w.goal = behind <= 0 || w.closing && behind <= nearEnd, false, live
	if w.checked.IsZero() || near && time.Since(w.checked) > recheckAfter {
		var gap eventlog.GapError
		if err := w.env.Log.CheckComplete(w.ctx, w.env.DB); errors.As(err, &gap) {
			return again, false, w.stop(book.Halted, gap.Error())
		} else if err != nil {
			return again, false, err
		}
		w.checked = time.Now()
	}
	if near {
		return again, true, nil
	}
	began := time.Now()
	next, err = w.transact(live)
	w.closing = max(w.position, w.open.through) >= live && time.Since(began) < nearTime
	return next, false, err
}

func (w *worker) rebuildStep() (wait, error) {
	// An upstream's rebuild changes the verdicts that this one must follow.
	for _, upstream := range w.upstreams() {
		progress := upstream.progress.Next()
		if sheet, err := upstream.read(w.ctx); err != nil || sheet.Tracks[book.Rebuild] != nil {
			if err == nil {
				w.monitor.Clear()
			}
			return wait{progress, w.patience.NextBackOff()}, err
		}
	}
	next, near, err := w.chase()
	if !near {
		return next, err
	}
	return w.finale(w.takeOver)
}

// finale holds the live lane still, brings the side lane exactly level with it, and calls then.
func (w *worker) finale(then func(*database.Tx, *book.Sheet) error) (wait, error) {
	var done outcome
	errFailed := errors.New("the last events failed")
	defer func() { w.folder.Ceiling = nil }()
	began := time.Now()
	err := w.controlOnce(w.ctx, func(tx *database.Tx, sheet *book.Sheet) (err error) {
		if !w.follows(sheet) {
			w.revise(sheet.Epoch, sheet.Revision)
			return errUnchanged
		}
		if _, err := w.env.Log.Confirm(w.ctx, tx, sheet.Epoch); err != nil {
			return err
		}
		if w.halt != nil {
			done.through = w.halt.Event.Position - 1
		} else if done, err = w.level(tx, sheet); err != nil {
			return err
		}
		if done.failure != nil || done.unknown != nil || w.halt != nil || w.stopping.Err() != nil {
			return errFailed
		}
		if w.open.count > 0 { // the app's Valuers have yet to see these rows
			done.applied += w.folder.TakeApplied()
			return fold.Protect(func() error { return then(tx, sheet) })
		}
		return then(tx, sheet)
	})
	if err == nil {
		w.monitor.Clear()
		w.meterApplied(w.lane, done.applied, began)
	}
	hurried := w.open.count > 0
	w.distrust()
	stop, reason := w.stopFor(done)
	switch {
	case stop != "":
	case done.failure != nil:
		return w.blame(done, nil)
	case hurried && err != nil:
		w.unhurried = true
		return again, nil
	case w.lane == book.Rebuild && w.env.DB.Refused(err):
		stop, reason = book.Halted, "the rebuilt rows cannot replace the live ones: "+err.Error()
	default:
		return again, err
	}
	return wait{delay: w.env.PollInterval}, w.stop(stop, reason)
}

// level applies to the side lane whatever else the live lane has applied.
func (w *worker) level(tx *database.Tx, sheet *book.Sheet) (done outcome, err error) {
	w.folder.Ceiling = sheet.Applied(book.Live)
	c := sheet.Lane(w.lane)[0]
	w.goal = w.folder.Ceiling.End()
	w.monitor.Busy()
	defer w.monitor.Clear() // the cutover may take long, and cannot be divided
	limit, err := w.brief(tx, c, w.goal)
	for done.through = c.Position; err == nil && max(done.through, w.open.through) < w.goal && done.failure == nil && done.unknown == nil && w.stopping.Err() == nil; {
		if done.through == limit {
			limit, err = w.consult(w.ctx, tx, w.folder, true, limit, w.goal)
		} else {
			_, err = w.run(tx, &done, limit, func() bool { return false })
		}
	}
	return done, err
}

// stop marks the side lane's checkpoint where it stands.
func (w *worker) stop(stop book.Stop, reason string) error {
	w.logger.Error("replay stopped", "lane", w.lane, "reason", reason)
	w.inquiry = inquiry{}
	return w.controlOnce(w.ctx, func(_ *database.Tx, sheet *book.Sheet) error {
		for i := range sheet.Checkpoints {
			if c := &sheet.Checkpoints[i]; c.Lane == w.lane && w.follows(sheet) && c.Stopped != stop {
				c.Stopped, c.Reason = stop, reason
				return nil
			}
		}
		return errUnchanged
	})
}
