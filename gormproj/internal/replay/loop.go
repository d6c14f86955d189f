// Package replay folds the log again, beside live delivery, into private copies of the models. A
// replay has two endings: a rebuild's cutover replaces the live models, and a verification compares with them.
package replay

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Under steady traffic a replay never catches up. It may leave the last nearEnd positions
// for when the live lane is held still, once its transactions take less than nearTime.
const (
	nearEnd  = 1024
	nearTime = 250 * time.Millisecond
)

// loop is what rebuilds and verifications share.
type loop struct {
	*apply.Applier
	// keepsUp is set if the last transaction reached the live lane, and quickly.
	keepsUp bool
	// counted is set once the log's events have been counted for this replay, and began once no gap was found ahead of it.
	counted, began bool
	// mayKeepUnsaved is set while the ending can take the last run's models straight from memory.
	mayKeepUnsaved bool
	// goal is a position that it must reach even if the live lane does not, which the ending then moves there.
	goal int64
}

// target is where the replay ends.
func (l *loop) target(s *state.Snapshot) int64 { return max(l.goal, s.Applied(state.Live).End()) }

// Adopt implements worker.Loop.
func (l *loop) Adopt(restarted bool) {
	if restarted {
		l.counted, l.began, l.LostUnsavedRun = false, false, false
		l.mayKeepUnsaved = l.Lane == state.Rebuild && l.Projection.Table() != nil
	}
	l.Applier.Adopt(restarted)
}

// stepTowards does the replay's next transaction or, once it is near the live lane, its ending.
func (l *loop) stepTowards(ending func() (worker.Wait, error)) (worker.Wait, error) {
	p := l.Projection
	snapshot, err := p.View.Read(l.Ctx)
	if err != nil {
		return worker.Again, err
	}
	live := max(l.goal, snapshot.Applied(state.Live).Full()) // first, as the lane must know of every repair before there
	if err := p.Env.Log.Refresh(l.Ctx); err != nil {
		return worker.Again, err
	}
	stops, err := repair.Of(p, l.Lane).Serve(l.Stopping)
	if err == nil {
		snapshot, err = p.View.Read(l.Ctx)
	}
	if err != nil {
		return worker.Again, err
	}
	if continues := l.Continue(snapshot); !continues {
		return worker.Again, nil
	}
	checkpoint := snapshot.Partitions(l.Lane)[0]
	l.Halted = checkpoint.Stopped == state.Halted
	if l.Halted {
		return worker.Again, nil
	}
	reached, err := l.reach(live)
	if !reached {
		return worker.Again, err
	}
	behind := live - l.FoldedThrough(checkpoint)
	near := !l.InDoubt(live) && (behind <= 0 || l.keepsUp && behind <= nearEnd)
	l.keepsUp = false
	if !l.began {
		return worker.Again, l.begin(checkpoint.Position, near)
	}
	if near {
		return ending()
	}
	l.keepUnsavedFrom(live, stops)
	began := time.Now()
	next, err := l.Transact(stops.Limit(checkpoint.Position, live))
	l.ExpectsOneRun = l.ExpectsOneRun && l.Position <= 0
	l.keepsUp = (l.Position >= live || l.HasUnsavedRun()) && time.Since(began) < nearTime
	return next, err
}

// reach brings the worker's Tip up to a position that the live lane has applied.
func (l *loop) reach(position int64) (reached bool, err error) {
	log := l.Projection.Env.Log
	if err := log.Reach(l.Ctx, position); err != nil {
		return false, err
	}
	l.Tip = log.Tip()
	l.Horizon = l.Tip.Position // as the live lane may stand between a failure and its cure
	switch {
	case l.Tip.Epoch != l.Snapshot.Epoch:
		return false, nil
	case l.Tip.Position < position:
		return false, projection.HaltIfPastHead(l.Ctx, l.Projection)
	}
	return true, nil
}

// begin fails for as long as the log has a gap after the position.
func (l *loop) begin(position int64, near bool) error {
	env := l.Projection.Env
	if !l.counted {
		if err := env.Log.Recount(l.Ctx); err != nil {
			return err
		}
		l.counted = true
	}
	err := eventlog.CheckGaps(l.Ctx, env.DB, position, eventlog.ToHead)
	if err == nil && l.mayKeepUnsaved && !near {
		const modelBytes = 256 // about the least that the cache takes for one
		l.ExpectsOneRun, err = l.Projection.Table().HasAtMost(l.Ctx, env.DB, env.CacheBytes/modelBytes)
	}
	if err == nil {
		l.began, l.keepsUp = true, near
	}
	return err
}

// keepUnsavedFrom lets the last run stay in memory, unless there are stops: their work is done on the saved models.
func (l *loop) keepUnsavedFrom(position int64, stops repair.Stops) {
	if len(stops) > 0 {
		l.mayKeepUnsaved, l.ExpectsOneRun = false, false
		if l.HasUnsavedRun() {
			l.InvalidateCache()
		}
	}
	l.KeepUnsavedFrom, l.mayKeepUnsaved = 0, l.mayKeepUnsaved && !l.LostUnsavedRun
	if l.mayKeepUnsaved {
		l.KeepUnsavedFrom = position
	}
}

var errNotCaughtUp = errors.New("the replay's last events failed")

// finish holds the live lane still, catches up with it exactly, and calls end, all in one transaction.
// A crash at any point therefore leaves the live models as they were, and the replay where it stood.
func (l *loop) finish(end func(*projection.Change) error) (worker.Wait, error) {
	p, began := l.Projection, time.Now()
	var catchUp apply.CatchUp
	err := p.Control.ExclusiveOnce(l.Ctx, func(c *projection.Change) (err error) {
		p.View.Revise(c.Epoch, c.Revision)
		if continues := l.Continue(c.Clone()); !continues {
			return projection.ErrUnchanged
		}
		if _, err := p.Env.Log.Confirm(l.Ctx, c.Tx, c.Epoch); err != nil {
			return err
		}
		catchUp, err = l.catchUp(c)
		if err != nil || catchUp.Stopped {
			return cmp.Or(err, errNotCaughtUp)
		}
		if l.HasUnsavedRun() { // the app's Valuers have yet to see these rows
			return failure.Protect(func() error { return end(c) })
		}
		return end(c)
	})
	hadUnsavedRun := l.HasUnsavedRun()
	l.InvalidateCache()
	switch {
	case err == nil:
		l.Monitor.Clear()
		p.CountApplied(l.Lane, catchUp.Applied, began)
		return worker.Again, nil
	case catchUp.Stop != "":
		return worker.Wait{Delay: p.Env.PollInterval}, l.stop(catchUp.Stop, catchUp.Reason)
	case catchUp.Failed():
		return l.Decide(catchUp)
	case hadUnsavedRun: // no event can be blamed for its rows, so they are saved the usual way first
		l.mayKeepUnsaved = false
		return worker.Again, nil
	case l.Lane == state.Rebuild && p.Env.DB.Refused(err):
		return worker.Wait{Delay: p.Env.PollInterval}, l.stop(state.Halted, "the rebuilt rows cannot replace the live ones: "+err.Error())
	}
	return worker.Again, err
}

// catchUp has the replay apply exactly what the live lane has, with the repairs so far.
func (l *loop) catchUp(c *projection.Change) (result apply.CatchUp, err error) {
	end, lane, applied := l.target(c.Snapshot), repair.Of(l.Projection, l.Lane).Within(c), 0
	for {
		position, writes := c.Partitions(l.Lane)[0].Position, c.Tx.Writes()
		stops, err := lane.Serve(l.Ctx)
		if err != nil {
			return result, err
		}
		if c.Tx.Writes() > writes {
			l.InvalidateCache()
			l.Projection.Env.Feed.Forget() // in case of a redaction
		}
		if position >= end {
			return result, nil
		}
		l.keepUnsavedFrom(end, stops)
		result, err = l.CatchUp(c.Tx, c.Snapshot, stops.Limit(position, end))
		applied += result.Applied
		result.Applied = applied
		if result.Stopped || l.HasUnsavedRun() {
			return result, err
		}
		c.MoveReplay(l.Lane, result.Through)
	}
}

// stop marks the replay's checkpoint where it stands.
func (l *loop) stop(stop state.Stop, reason string) error {
	l.Projection.Logger.Error("replay stopped", "lane", l.Lane, "reason", reason)
	l.ForgetFailures()
	return l.Projection.Control.ExclusiveOnce(l.Ctx, func(c *projection.Change) error {
		i := slices.IndexFunc(c.Checkpoints, func(checkpoint state.Checkpoint) bool { return checkpoint.Lane == l.Lane })
		if !l.ContinuesUnder(c.Snapshot) || c.Checkpoints[i].Stopped == stop {
			return projection.ErrUnchanged
		}
		c.Checkpoints[i].Stopped, c.Checkpoints[i].Reason = stop, reason
		return nil
	})
}
