package projection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// maxReadInterval bounds how late a waiter learns of another process's progress.
const maxReadInterval = 50 * time.Millisecond

// Until waits for a condition. It asks known, which may be nil, whenever this process makes
// progress. It asks check at intervals, with the records as they are then, and returns check's error.
func Until(ctx context.Context, p *Projection, known func() bool, check func(*state.Snapshot) (bool, error)) error {
	intervals := database.Backoff()
	intervals.MaxInterval = maxReadInterval
	timer := time.NewTimer(intervals.NextBackOff())
	defer timer.Stop()
	refreshed := time.Now()
	readNow := !p.Running.Load()
	for {
		progress, revised := p.View.Progress.Next(), p.View.Revised.Next()
		if known != nil && known() {
			return nil
		}
		if !p.Running.Load() && time.Since(refreshed) > p.Env.PollInterval {
			_ = p.Env.Log.Refresh(ctx) // nothing else would notice a failover; the read below reports errors
			refreshed = time.Now()
		}
		if readNow {
			if done, err := p.checkOnce(ctx, check); done || err != nil {
				return err
			}
			timer.Reset(intervals.NextBackOff())
		}
		select {
		case <-progress:
			readNow = false
		case <-revised:
			readNow = true
		case <-timer.C:
			readNow = true
		case <-ctx.Done():
			trouble, stall := p.Reporter.Condition()
			return errors.Join(context.Cause(ctx), cmp.Or(stall, trouble))
		}
	}
}

// checkOnce leaves out the errors that waiting may cure.
func (p *Projection) checkOnce(ctx context.Context, check func(*state.Snapshot) (bool, error)) (done bool, err error) {
	if err := p.Env.DB.Superseded(); err != nil || p.HoldsLostEvents() {
		return false, err
	}
	snapshot, err := p.View.Read(ctx)
	if err == nil && snapshot.Revision == 0 {
		return false, p.NeverStarted()
	}
	if err == nil {
		done, err = check(snapshot)
	}
	if ctx.Err() != nil || p.Env.DB.Transient(err) && !errors.Is(err, ErrHalted) {
		return done, nil
	}
	return done, err
}

// Await returns when the live lane has applied the log up to target. It waits for a cutover only if
// nothing keeps the rows that this process reads up to date.
func Await(ctx context.Context, p *Projection, target int64) error {
	if p.Ingests() || p.Tracks() {
		return nil // it does not read the log
	}
	goal := func() int64 { return min(target, p.Env.Log.Head()) } // the log may lose events meanwhile
	return Until(ctx, p, func() bool { return p.SeenApplied() >= goal() }, func(s *state.Snapshot) (bool, error) {
		if end, ingests := s.StreamEnd(); ingests { // another process's ingester
			return Reached(ctx, p, s, end)
		}
		if s.Tracks() {
			return true, nil
		}
		reached, err := Reached(ctx, p, s, goal())
		if !reached && err == nil {
			err = p.PausedTable(ctx)
		}
		moved := p.Warmup.Moved.Load() && p.Elsewhere(s) && !p.Runs(s, state.Live)
		switch {
		case p.Replacing(s) && (moved || errors.Is(err, ErrHalted) || len(s.Lanes[state.Live].Active()) == 0):
			return false, HaltedRebuild(ctx, p, s)
		case moved:
			return false, cmp.Or(err, Undeliverable(s))
		}
		return reached, err
	})
}

// PausedTable returns an ErrPaused if one of the Tables is.
func (p *Projection) PausedTable(ctx context.Context) error {
	for _, table := range p.Tables {
		if err := table.pausedUpstream(ctx); err != nil {
			return err
		}
	}
	return nil
}

// pausedUpstream returns an ErrPaused for a downstream's caller, if the projection is paused.
func (p *Projection) pausedUpstream(ctx context.Context) error {
	s, err := p.View.Read(ctx)
	if err == nil && s.Paused {
		return fmt.Errorf("its upstream %q is %w", p.Title, ErrPaused)
	}
	return err
}

// SeenApplied is View.Applied, but for models that are about to be replayed.
func (p *Projection) SeenApplied() int64 {
	if p.HoldsLostEvents() {
		return -1
	}
	return p.View.Applied()
}

// Reached reports whether the live lane has come to target. Its error says why it will not.
func Reached(ctx context.Context, p *Projection, s *state.Snapshot, target int64) (bool, error) {
	switch {
	case s.Diverged != "":
		return false, Undeliverable(s)
	case s.Applied(state.Live).Full() >= target:
		return true, nil
	case s.Paused:
		return false, ErrPaused
	}
	return false, cmp.Or(Undeliverable(s), halted(ctx, p, s, state.Live, target))
}

// Undeliverable returns an ErrHalted if the rows need a rebuild that does not start by itself, and no code delivers to them meanwhile.
func Undeliverable(s *state.Snapshot) error {
	if s.Diverged != "" {
		return fmt.Errorf("%w: %s", ErrHalted, s.Diverged)
	}
	if owed := s.Refused(); owed != nil && owed.Fit == state.Unfit {
		return fmt.Errorf("%w: %s", ErrHalted, s.Outdated())
	}
	return nil
}

// HaltedRebuild is Halted for the rebuild, unless that has started by itself, and so is about to be given up.
func HaltedRebuild(ctx context.Context, p *Projection, s *state.Snapshot) error {
	if _, halted := s.Stopped(state.Rebuild, state.Halted); halted && s.Lanes[state.Rebuild].WasOwed {
		return nil
	}
	return Halted(ctx, p, s, state.Rebuild)
}

// Halted returns an ErrHalted if the lane will not move by itself, and an ErrPaused if a pause keeps it from its cutover.
func Halted(ctx context.Context, p *Projection, s *state.Snapshot, lane state.Lane) error {
	err := halted(ctx, p, s, lane, eventlog.ToHead)
	if err == nil && lane == state.Rebuild {
		return p.pausedIntake(ctx)
	}
	return err
}

// pausedIntake is PausedTable for those with an intake under way.
func (p *Projection) pausedIntake(ctx context.Context) error {
	for _, table := range p.Tables {
		paused := table.pausedUpstream(ctx)
		if paused == nil {
			continue
		}
		record, err := state.ReadTrack(ctx, p.Env.DB, table.Name)
		if err != nil || record != nil && record.Intake != nil {
			return cmp.Or(err, paused)
		}
	}
	return nil
}

// HeldByGap returns an ErrHalted if a gap in the log lies between the lane and the target.
// That is not stored in a checkpoint, so it ends as soon as the gap does.
func HeldByGap(ctx context.Context, p *Projection, s *state.Snapshot, lane state.Lane, target int64) error {
	if s.Ingests() {
		return nil
	}
	err := eventlog.CheckGaps(ctx, p.Env.DB, s.Applied(lane).Full(), target)
	if eventlog.IsGap(err) {
		return fmt.Errorf("%w: %w", ErrHalted, err)
	}
	return err
}

func halted(ctx context.Context, p *Projection, s *state.Snapshot, lane state.Lane, target int64) error {
	c, stopped := s.AnyStopped(lane)
	if !stopped {
		return HeldByGap(ctx, p, s, lane, target)
	}
	if c.AwaitsCure() && !c.HaltsThrough(target) { // whoever runs it is about to look at the newer events
		peers, err := p.Peers(ctx, p.Env.DB)
		if err != nil || peers.Running || p.Running.Load() {
			return err
		}
	}
	if c.Stopped == state.Blocked && s.Lanes[lane].Version.Folds() {
		// Some process lacks an event's type, but this one or another may have it.
		lacksType := slices.ContainsFunc(s.Lanes[lane].Names, p.Env.Registry.Lacks)
		if !lacksType {
			return nil
		}
		if peers, err := p.Peers(ctx, p.Env.DB); err != nil || peers.Running {
			return err
		}
	}
	return fmt.Errorf("%w: %w", ErrHalted, p.Reporter.Cause(c))
}

// Peers describes the other processes that run the projection.
func (p *Projection) Peers(ctx context.Context, q dialect.Querier) (state.Peers, error) {
	return p.Records.Peers(ctx, q, p.Env.Process)
}
