package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
)

// maxLookWait bounds how late a waiter learns of another process's progress.
const maxLookWait = 50 * time.Millisecond

// Await returns when the live lane has applied the log up to target, at this process's version or a later one.
func (p *Projection) Await(ctx context.Context, target int64) error {
	if p.inbound() != nil {
		return nil // it does not read the log
	}
	goal := func() int64 { return min(target, p.env.Log.Head()) } // the log may lose events meanwhile
	err := p.await(ctx, func() bool { return p.seenUpTo() >= goal() }, func(sheet *book.Sheet) (bool, error) {
		if end, inbound := sheet.StreamEnd(); inbound { // another process's ingester
			return p.reached(ctx, sheet, end)
		}
		if p.runs(sheet, book.Rebuild) && !p.runs(sheet, book.Live) {
			return false, p.stuck(ctx, sheet, book.Rebuild)
		}
		return p.reached(ctx, sheet, goal())
	})
	if err != nil || !p.running.Load() {
		return err
	}
	return p.followLateRetries(ctx, goal()) // the worker may not have got to it yet
}

// FirstCatchUp reports whether the store has yet to be filled, as it is in memory or the
// projection has just moved there, and how far the log must be applied for that.
func (p *Projection) FirstCatchUp() (position int64, waiting bool) {
	if p.holdsLostEvents() {
		return p.env.Log.Head(), true
	}
	return p.history.Load(), (p.Volatile() || p.moved.Load()) && !p.warm.Load()
}

// await asks known whenever this process makes progress, and look at intervals.
func (p *Projection) await(ctx context.Context, known func() bool, look func(*book.Sheet) (bool, error)) error {
	pace := database.Backoff()
	pace.MaxInterval = maxLookWait
	timer := time.NewTimer(pace.NextBackOff())
	defer timer.Stop()
	refreshed := time.Now()
	for due := !p.running.Load(); ; {
		progress, revised := p.progress.Next(), p.revised.Next()
		if known() {
			return nil
		}
		if !p.running.Load() && time.Since(refreshed) > p.env.PollInterval {
			_ = p.env.Log.Refresh(ctx) // nothing else would notice a failover; the read below reports errors
			refreshed = time.Now()
		}
		if due && !p.holdsLostEvents() {
			sheet, err := p.read(ctx)
			done := false
			if err == nil && sheet.Revision == 0 {
				err = p.neverStarted()
			} else if err == nil {
				done, err = look(sheet)
			}
			if done || err != nil && (errors.Is(err, ErrHalted) || !p.env.DB.Troubled(err)) && ctx.Err() == nil {
				return err
			}
		}
		if due {
			timer.Reset(pace.NextBackOff())
		}
		select {
		case <-progress:
			due = false
		case <-revised:
			due = true
		case <-timer.C:
			due = true
		case <-ctx.Done():
			trouble, stall := p.condition()
			return errors.Join(context.Cause(ctx), cmp.Or(stall, trouble))
		}
	}
}

// seenUpTo is the position that this process has seen every live partition reach, or -1.
func (p *Projection) seenUpTo() int64 {
	if p.holdsLostEvents() {
		return -1
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cached() == nil || len(p.positions) == 0 {
		return -1
	}
	lowest := p.positions[0]
	for _, c := range p.sheet.Checkpoints {
		if position, seen := p.positions[c.Part]; c.Lane == book.Live && !seen {
			return -1
		} else if c.Lane == book.Live {
			lowest = min(lowest, position)
		}
	}
	return lowest
}

// appliedUpTo lowers limit to what the live lane has applied. If that is less, it returns the sheet too.
func (p *Projection) appliedUpTo(ctx context.Context, limit int64) (applied int64, sheet *book.Sheet, err error) {
	if p.seenUpTo() >= limit {
		return limit, nil, nil
	}
	lost := p.holdsLostEvents()
	sheet, err = p.read(ctx)
	if err != nil || lost {
		return 0, sheet, err
	}
	return min(limit, sheet.Applied(book.Live).Full()), sheet, nil
}

// reached reports whether the live lane has come to target, or why it will not.
func (p *Projection) reached(ctx context.Context, sheet *book.Sheet, target int64) (bool, error) {
	switch {
	case sheet.Diverged != "":
		return false, fmt.Errorf("%w: %s", ErrHalted, sheet.Diverged)
	case sheet.Applied(book.Live).Full() >= target:
		return true, nil
	case sheet.Paused:
		return false, ErrPaused
	}
	return false, p.stuck(ctx, sheet, book.Live)
}

// stuck tells why a lane will not move by itself.
func (p *Projection) stuck(ctx context.Context, sheet *book.Sheet, lane book.Lane) error {
	c, stopped := sheet.Stopped(lane, book.Halted)
	if !stopped {
		c, stopped = sheet.Stopped(lane, book.Blocked)
	}
	if !stopped {
		return nil
	} else if c.Stopped == book.Blocked && sheet.Tracks[lane].Version.Route == "" {
		if !p.lacksNames(sheet, lane) {
			return nil
		}
		if peers, err := book.FindPeers(ctx, p.env.DB, p.env.DB, p.env.Process, p.Name); err != nil || peers.Running {
			return err // one of them may have the type
		}
	}
	return fmt.Errorf("%w: %w", ErrHalted, p.cause(c))
}

func (p *Projection) lacksNames(sheet *book.Sheet, lane book.Lane) bool {
	for _, name := range sheet.Tracks[lane].Names {
		if p.env.Registry.Named(name) == nil {
			return true
		}
	}
	return false
}

// cause returns the error itself if the checkpoint stopped in this process.
func (p *Projection) cause(c book.Checkpoint) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cause := p.causes[book.Text(c.Reason)]; cause != nil {
		return cause
	}
	return errors.New(c.Reason)
}
