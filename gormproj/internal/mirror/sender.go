package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// firstTerm is that of a lease, and so how long a process that dies holds up the others.
const firstTerm = 3 * time.Second

// errMustWait is no failure. The lane is catching up, or another process or transaction is in the way.
var errMustWait = errors.New("the mirror cannot send yet")

// sender decides when to send, in one process.
type sender struct {
	p *projection.Projection
	// ctx is for the database, and stopping for the app's code and for waits, as in a worker.
	ctx, stopping context.Context
	monitor       failure.Monitor
	writing       atomic.Bool
	term          time.Duration
	// delivering is set if this process applies events. goal is then how far the lane must come before the next round, or 0.
	delivering bool
	goal       int64
	// size is the number of keys in the next batch. After a failure, the next round starts at resumeAfter.
	size        int
	resumeAfter *string
	// refused has some of the keys that have failed in a batch of their own.
	refused map[string]bool
	// accepted is set if a write has succeeded since a single key last failed. hurries is set
	// if the last failure is no sign of an outage, so that the other keys need not wait.
	accepted, hurries bool
	delays            *backoff.ExponentialBackOff
}

// Send sends a mirror's changes until stopping ends. delivering is unset if the engine is not running.
func Send(ctx, stopping context.Context, p *projection.Projection, delivering bool) {
	s := &sender{
		p: p, ctx: ctx, stopping: stopping, delivering: delivering,
		term: min(firstTerm, p.Env.TakeoverAfter), size: firstBatch, refused: map[string]bool{}, delays: database.Backoff(),
	}
	s.monitor.RunningListener = func() string {
		if s.writing.Load() {
			return p.Plan.Site
		}
		return ""
	}
	untrack := p.Reporter.Track(&s.monitor)
	defer untrack()
	for stopping.Err() == nil {
		moved := p.View.Progress.Next()
		sent, err := s.step()
		switch {
		case errors.Is(err, errMustWait):
			s.sleep(moved, min(s.delays.NextBackOff(), 250*time.Millisecond))
		case err != nil:
			p.Reporter.Trouble(stopping, &s.monitor, state.Live, err)
			if !s.hurries {
				s.sleep(nil, s.delays.NextBackOff())
			}
		case !sent:
			s.monitor.Clear()
			s.delays.Reset()
			s.sleep(moved, p.Env.PollInterval) // as another process may have died
		}
	}
}

func (s *sender) sleep(signal <-chan struct{}, delay time.Duration) {
	select {
	case <-signal:
	case <-time.After(delay):
	case <-s.stopping.Done():
	}
}

// step does one round, if there is anything to do.
func (s *sender) step() (sent bool, err error) {
	s.hurries = false
	due, err := s.isDue()
	if !due || err != nil {
		return false, err
	}
	if err := s.checkCaughtUp(); err != nil {
		return false, err
	}
	l, err := takeLease(s.ctx, s.stopping, s.p, s.term)
	if err != nil {
		return false, err
	}
	r := &round{sender: s, lease: l}
	err = r.run()
	if errors.Is(context.Cause(l.held), errLeaseLost) { // a write may itself keep the database from renewing it
		s.term = min(2*s.term, s.p.Env.TakeoverAfter)
	}
	failed := err != nil && !errors.Is(err, errMustWait) && s.stopping.Err() == nil
	if releaseErr := l.release(s.ctx, func(pr *progress) { r.record(pr, failed) }); err != nil || releaseErr != nil {
		return true, cmp.Or(err, releaseErr)
	}
	if r.complete {
		s.monitor.Clear()
	}
	if r.sent > 0 && r.settled == 0 { // a long transaction may hold them
		return true, errMustWait
	}
	switch {
	case r.complete:
		s.delays.Reset()
	case len(s.refused) > 0: // before they are all tried again
		s.sleep(nil, s.delays.NextBackOff())
	}
	return true, nil
}

func (s *sender) mayWrite(snapshot *state.Snapshot) bool {
	return Is(snapshot) && s.p.Runs(snapshot, state.Live) && !snapshot.Paused && snapshot.Diverged == ""
}

func (s *sender) isDue() (bool, error) {
	p := s.p
	snapshot, err := p.View.Current(s.ctx)
	if err != nil || !s.mayWrite(snapshot) {
		return false, err
	}
	if unsent, err := p.Unsent().Page(s.ctx, p.Env.DB, nil, 1); len(unsent) > 0 || err != nil {
		return true, err
	}
	s.goal, s.resumeAfter = 0, nil
	clear(s.refused)
	pr, err := readProgress(s.ctx, p.Env.DB, p)
	return pr.Resent < snapshot.Resend || pr.Served < appliedRepairs(snapshot) || pr.Failures > 0, err
}

// appliedRepairs returns the last repair whose removals the copies have had.
func appliedRepairs(s *state.Snapshot) int64 {
	live := s.Lanes[state.Live]
	if owed := live.OwedRemoval(); owed != 0 {
		return min(live.Served, owed-1)
	}
	return live.Served
}

// checkCaughtUp keeps states from being sent that the log has replaced already, unless the lane cannot get that far.
func (s *sender) checkCaughtUp() error {
	p, head := s.p, s.p.Env.Log.Head()
	s.goal = min(cmp.Or(s.goal, head), head)
	if s.delivering && p.SeenApplied() < s.goal {
		snapshot, err := p.View.Read(s.ctx)
		if err != nil {
			return err
		}
		_, stopped := snapshot.AnyStopped(state.Live)
		if _, stall := p.Reporter.Condition(); snapshot.Applied(state.Live).Full() < s.goal && !stopped && stall == nil {
			return errMustWait
		}
	}
	s.goal = 0
	return nil
}

// call runs the app's code, with a context that ends before the lease does.
func (s *sender) call(l *lease, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(l.held, s.p.Env.ListenerTimeout)
	defer cancel()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.writing.Store(true)
	defer s.writing.Store(false)
	defer s.monitor.Step()
	err := fold.ProtectFromGoexit(func() error { return fn(ctx) })
	if err != nil && errors.Is(context.Cause(ctx), errLeaseLost) {
		return fmt.Errorf("%w: %w", errLeaseLost, err)
	}
	return err
}
