package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/carrier"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
)

// worker drives one partition of one lane. Every process has one for it, and
// whichever claims the checkpoint does the next transaction's work.
type worker struct {
	*Projection
	ctx      context.Context // for the database
	stopping context.Context // for the listeners; ends first
	lane     book.Lane
	part     int
	// replayOnly keeps a live worker to what a rebuild in place replays.
	replayOnly bool

	sheet  *book.Sheet // the revision that it works under
	folder *fold.Folder
	reader *eventlog.Reader
	// session is a carrier's stand-in for both, and blocked is set while it meets an obstacle.
	session carrier.Session
	blocked bool
	// position and stamp are the checkpoint's, as last seen. The cache is good while the stamp is.
	position, stamp int64
	halted          bool
	// closing is set when a side lane's last transaction came level with the live lane, and quickly.
	closing bool
	// goal is where a side lane must come to, and open its run that ended there.
	goal int64
	open openRun

	// tip is the end of the log that the next transaction relies on.
	tip eventlog.Tip
	// checked is when a side lane last found the log complete.
	checked time.Time
	// retriesDue is set when upstreams retried letters at the checkpoint's position, and
	// followed holds the IDs of those that have been seen to.
	retriesDue       []book.Letter
	followed         map[string]bool
	lateRetriesAhead []book.Letter

	monitor Monitor
	untrack func()

	pace
	inquiry
	patience *backoff.ExponentialBackOff
}

// wait is what a worker waits for before its next step. A new revision always wakes it.
type wait struct {
	signal <-chan struct{}
	delay  time.Duration
}

var (
	again   = wait{}
	forever = wait{delay: math.MaxInt64}
)

func (p *Projection) newWorker(ctx, stopping context.Context, lane book.Lane, part int) *worker {
	w := &worker{Projection: p, ctx: ctx, stopping: stopping, lane: lane, part: part, folder: p.newFolder(lane), patience: database.Backoff()}
	w.patience.MaxInterval = min(w.patience.MaxInterval, p.env.PollInterval)
	w.monitor.listener, w.budget = w.folder.RunningListener, math.MaxInt64/2
	w.untrack = p.track(&w.monitor)
	return w
}

func (p *Projection) newFolder(lane book.Lane) *fold.Folder {
	l := fold.Lane{
		Name: lane, Plan: p.Plan, Book: p.book, Stores: p.stores[lane], Budget: &p.env.budget,
		Timeout: p.env.ListenerTimeout, Overrun: p.env.TakeoverAfter, MaxParked: p.env.MaxParked, Tracer: p.env.Tracer,
	}
	if lane == book.Rebuild && !p.Volatile() {
		l.Probe = p.Store()
	}
	return fold.New(l)
}

func (w *worker) work() {
	defer w.retire()
	for w.stopping.Err() == nil {
		revised := w.revised.Next()
		w.sleep(revised, w.try(w.step))
	}
}

// try runs a step, and turns trouble into a wait.
func (w *worker) try(step func() (wait, error)) wait {
	next, err := step()
	if err == nil {
		return next
	}
	w.distrust()
	w.batch, w.rows = 1, 0
	if errors.Is(err, book.ErrOvertaken) || errors.Is(err, eventlog.ErrRewound) {
		err = w.env.Log.Refresh(w.ctx)
	}
	if err != nil {
		w.reportTrouble(w.stopping, &w.monitor, w.lane, err)
	}
	return wait{delay: w.patience.NextBackOff()}
}

func (w *worker) sleep(revised <-chan struct{}, next wait) {
	if next == again {
		return
	}
	var timeout <-chan time.Time
	if next.delay > 0 && next != forever {
		timeout = time.After(next.delay)
	}
	select {
	case <-next.signal:
	case <-timeout:
	case <-revised:
	case <-w.stopping.Done():
	}
}

// distrust drops what the worker remembers of the database.
func (w *worker) distrust() {
	w.folder.Reset()
	w.stamp, w.open = 0, openRun{}
}

// rest frees all that the worker holds.
func (w *worker) rest() {
	w.distrust()
	if w.reader != nil {
		w.reader.Close()
		w.reader = nil
	}
	if w.session != nil {
		w.session.Close()
		w.session = nil
	}
}

func (w *worker) retire() {
	w.rest()
	w.untrack()
}

// follows reports whether the sheet is the revision that the worker works under.
func (w *worker) follows(sheet *book.Sheet) bool {
	return w.sheet != nil && sheet.Revision == w.sheet.Revision && sheet.Epoch == w.sheet.Epoch
}

// adopt makes the worker follow a sheet, and reports whether it has work under it.
func (w *worker) adopt(sheet *book.Sheet) bool {
	checkpoints := sheet.Lane(w.lane)
	active := w.runs(sheet, w.lane) && w.part < len(checkpoints) && (w.lane != book.Live || !sheet.Paused && sheet.Diverged == "")
	if !w.follows(sheet) {
		w.rest()
		if !active || w.folder.Track == nil || w.folder.Track.Began != sheet.Tracks[w.lane].Began || sheet.Epoch != w.sheet.Epoch || sheet.History != w.sheet.History {
			w.inquiry, w.checked, w.followed = inquiry{}, time.Time{}, map[string]bool{} // the lane has started over
		}
		w.sheet, w.position, w.halted = sheet, -1, false
		w.folder.Scope = fold.Scope{State: &sheet.State, Track: sheet.Tracks[w.lane], Part: w.part, Parts: len(checkpoints)}
	}
	switch {
	case !active || w.halted || w.reader != nil || w.session != nil:
	case w.Carries():
		w.session = w.Plan.Carrier.Open(w.env.Log)
	default:
		w.reader = w.env.Feed.Follow(w.stopping, sheet.Epoch, union(w.Plan.Names(), sheet.Tracks[w.lane].Names), checkpoints[w.part].Position)
	}
	return active && !w.halted
}

// step does one transaction's work, if there is any.
func (w *worker) step() (wait, error) {
	// The head comes before the sheet: an event that needs a newer revision follows that revision.
	grew := w.env.Log.Grew.Next()
	w.tip = w.env.Log.Tip()
	limit := w.tip.Position
	sheet, err := w.current(w.ctx)
	if err != nil {
		return again, err
	}
	if sheet.Epoch != w.tip.Epoch {
		return again, nil
	}
	if w.holdsLostEvents() || !w.adopt(sheet) {
		w.rest()
		w.monitor.Clear()
		return forever, nil
	}
	if w.lane != book.Live {
		return w.rebuildStep()
	} else if w.Carries() {
		next, err := w.carry()
		if err == nil {
			w.monitor.Clear()
		}
		return next, err
	}
	if len(w.retriesDue) > 0 {
		return again, w.followRetriesDue()
	}
	if w.replayOnly {
		limit = sheet.Tracks[book.Live].Replayed.End()
	}
	if w.position >= limit {
		w.folder.Reset() // someone may edit the rows while it is idle
		w.reader.Passed(w.position)
		w.monitor.Clear()
		return wait{signal: grew}, nil
	}
	// A downstream never runs ahead of an upstream, whose verdicts it must follow.
	for _, upstream := range w.upstreams() {
		progress := upstream.progress.Next()
		var theirs *book.Sheet
		if limit, theirs, err = upstream.appliedUpTo(w.ctx, limit); err != nil {
			return again, err
		}
		if w.position >= limit {
			w.awaitUpstream(upstream.Name, theirs)
			return wait{progress, w.patience.NextBackOff()}, nil
		}
		if learned, err := w.learnNames(w.ctx, sheet, upstream); learned || err != nil {
			return again, err
		}
	}
	return w.transact(limit)
}

// awaitUpstream notes why the worker has nothing to do.
func (w *worker) awaitUpstream(name string, theirs *book.Sheet) {
	_, halted := theirs.Stopped(book.Live, book.Halted)
	_, blocked := theirs.Stopped(book.Live, book.Blocked)
	switch {
	case halted || blocked || theirs.Diverged != "":
		w.monitor.block(fmt.Errorf("it waits for its upstream %q, which has halted", name))
	case theirs.Paused:
		w.monitor.block(fmt.Errorf("it waits for its upstream %q, which is paused", name))
	case len(theirs.Tracks) > 1: // a cutover may be holding it
		w.monitor.Clear()
	default:
		w.monitor.unblock()
		w.monitor.wait(fmt.Errorf("it waits for its upstream %q", name))
	}
}

// followRetriesDue applies the work that upstreams applied late, at the checkpoint's position.
func (w *worker) followRetriesDue() error {
	if err := w.followLateRetries(w.stopping, w.retriesDue[0].Position); err != nil {
		return err
	}
	for _, record := range w.retriesDue {
		w.followed[record.ID()] = true
	}
	w.retriesDue = nil
	return nil
}

// upstreams leaves out those that cannot be asked, as they live in a process that has started.
func (p *Projection) upstreams() (upstreams []*Projection) {
	for _, upstream := range p.Upstreams {
		if !upstream.Volatile() || upstream.started() {
			upstreams = append(upstreams, upstream)
		}
	}
	return upstreams
}
