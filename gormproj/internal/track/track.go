// Package track keeps the log equal to one of the app's own tables.
//
// Triggers log each change. Whatever they cannot have seen, as the rows from before them or those that changed while they were gone,
// an intake finds by comparing the table with the log. Compaction removes the changes that nobody needs any more.
// Every step is one transaction on the table's record, which any process may find to be due.
package track

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Obstacle is why the log cannot follow a table until someone acts.
type Obstacle struct{ error }

func obstacle(format string, args ...any) error { return Obstacle{fmt.Errorf(format, args...)} }

func (o Obstacle) Unwrap() error { return o.error }

// Run looks after a tracked table until stopping ends. It then has until ctx ends to store how far it has come.
func Run(ctx, stopping context.Context, p *projection.Projection) {
	follow(ctx, stopping, p)
	_ = forward(ctx, p) // without which its backlog only looks longer
}

func follow(ctx, stopping context.Context, p *projection.Projection) {
	var monitor failure.Monitor
	untrack := p.Reporter.Track(&monitor)
	defer untrack()
	for delays := database.Backoff(); stopping.Err() == nil; {
		revised, delay := p.View.Revised.Next(), p.Env.PollInterval
		err := cmp.Or(settle(stopping, p, func(*view) bool { monitor.Clear(); return false }), forward(ctx, p))
		switch {
		case err == nil || errors.Is(err, projection.ErrPaused):
			monitor.Clear()
			delays.Reset()
		case errors.As(err, new(Obstacle)):
			monitor.Blocked(err)
			_ = state.CollapseWanted(stopping, p.Env.DB, p.Name) // or else the next attempt does
		default:
			p.Reporter.Trouble(stopping, &monitor, state.Live, err)
			delay = delays.NextBackOff()
		}
		select {
		case <-revised:
		case <-time.After(delay):
		case <-stopping.Done():
		}
	}
}

// forward moves the table's checkpoint, which only says from where to count its backlog once no process runs it.
func forward(ctx context.Context, p *projection.Projection) error {
	tip := p.Env.Log.Tip()
	if p.View.Applied() >= tip.Position {
		return nil
	}
	s, err := p.View.Read(ctx)
	if err != nil || s.Revision == 0 || s.Paused {
		return err
	}
	c := s.Partitions(state.Live)[0]
	c.Revision = s.Revision
	moved, err := p.Records.Forward(ctx, &c, tip.Position, tip.Tip)
	if moved {
		p.View.SawCheckpoint(s, c)
	}
	return err
}

// Settle returns once the log has every row of the table as it was at the call. It does
// the work itself, but only a started engine puts the triggers in place. It waits out transient trouble.
func Settle(ctx context.Context, p *projection.Projection) error {
	// Others may keep coming, so it waits only for the end of an intake that nothing before the call has outdated.
	sufficient := false
	enough := func(v *view) bool {
		ended := sufficient && v.record.Intake == nil
		sufficient = sufficient || v.cause == ""
		return ended
	}
	return p.Env.DB.Retry(ctx, func() error { return settle(ctx, p, enough) })
}

// Reconcile is Settle after a new intake.
func Reconcile(ctx context.Context, p *projection.Projection) error {
	err := p.Env.DB.Retry(ctx, func() error {
		record, err := state.ReadTrack(ctx, p.Env.DB, p.Name)
		if record == nil {
			return cmp.Or(err, p.NeverStarted())
		}
		return state.WantIntake(ctx, p.Env.DB, p.Name, "a rebuild was asked for")
	})
	if err != nil {
		return err
	}
	return Settle(ctx, p)
}

// Begin makes one attempt to put the triggers in place, so that the changes after Start are live. If that has to wait, Run makes others.
func Begin(ctx context.Context, p *projection.Projection) error {
	v, err := look(ctx, p)
	p.Tracking.Settled.Store(err == nil && v.settled())
	if err == nil && v.wanted != nil {
		err = v.restart(ctx, longestPatience)
	}
	if p.Env.DB.Transient(err) || isContended(err) || errors.As(err, new(Obstacle)) {
		return nil
	}
	return err
}

func isContended(err error) bool {
	return errors.Is(err, state.ErrTrackLocked) || errors.Is(err, errOvertaken)
}

// settle takes steps until none is due. After each it asks whether what that had found is enough.
func settle(ctx context.Context, p *projection.Projection, enough func(*view) bool) error {
	for pace := newPace(); ; {
		v, err := step(ctx, p, &pace)
		if isContended(err) {
			err = database.Pause(ctx, 2*stepTime)
		}
		if err != nil || v.settled() || enough(v) {
			return err
		}
	}
}

// step does the next thing that is due, and returns what it has found before that.
func step(ctx context.Context, p *projection.Projection, pace *pace) (v *view, err error) {
	if err := p.Tracking.Turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.Tracking.Turn.Release(1)
	v, err = look(ctx, p)
	p.Tracking.Settled.Store(err == nil && v.settled())
	if err != nil || v.settled() {
		return v, err
	}
	s, err := p.View.Current(ctx)
	if err == nil && s.Paused { // another process may just have resumed it
		s, err = p.View.Read(ctx)
	}
	switch {
	case err != nil:
		return v, err
	case v.cause != "":
		return v, v.restart(ctx, patience())
	case s.Paused:
		return v, projection.ErrPaused
	case !v.record.Intake.Swept:
		return v, v.sweep(ctx, pace)
	}
	return v, v.takeIn(ctx, pace)
}
