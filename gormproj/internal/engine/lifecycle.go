package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
	"github.com/projections/projections/gormproj/internal/track"
)

// CheckAtStart makes Start fail if check does.
func (e *Engine) CheckAtStart(check func() error) {
	e.checksMu.Lock()
	defer e.checksMu.Unlock()
	if e.phase.Load() == created {
		e.checks = append(e.checks, check)
	}
}

// Start readies the projections and sets them running. It does not wait for them to catch up.
func (e *Engine) Start(ctx context.Context) error {
	e.lifecycle.Lock()
	defer e.lifecycle.Unlock()
	if e.phase.Load() == started {
		return errors.New("gormproj: the engine has already been started")
	}
	if e.phase.Load() == stopped {
		// Recreate the projections, so that in-memory ones replay the log as at a first start.
		projections, err := e.compile(e.definitions)
		if err != nil {
			return err
		}
		e.adopt(projections)
	}
	if err := e.declareLockRules(ctx, e.Projections()); err != nil { // again, in case a rollback was suspected meanwhile
		return err
	}
	if err := e.prepare(ctx); err != nil {
		return err
	}
	if err := e.env.DB.Retry(ctx, func() error { return e.env.Log.ReviewGaps(ctx) }); err != nil {
		return fmt.Errorf("gormproj: %w", err)
	}
	head, err := e.Drain(ctx)
	if err != nil {
		return err
	}
	supervisors, err := e.join(ctx, head)
	if err != nil {
		for _, p := range e.Projections() {
			p.Joined.Store(false)
		}
		_ = state.Leave(ctx, e.env.DB, e.env.Process, head) // if this fails, the heartbeat expires
		return err
	}
	e.launch(supervisors)
	return nil
}

// join makes the process one of those that run the projections, and has it take over those for which that is due.
func (e *Engine) join(ctx context.Context, head int64) (supervisors []*supervisor.Supervisor, err error) {
	e.env.Pulse.Begin()
	var problems []error
	for _, p := range e.Projections() {
		s, err := supervisor.Join(ctx, p, head)
		supervisors, problems = append(supervisors, s), append(problems, projectionError(p.Title, err))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	for _, table := range tablesOf(e.Projections()) {
		problems = append(problems, projectionError(table.Title, track.Begin(ctx, table)))
	}
	deadline := samplingDeadline(ctx)
	for i, p := range e.Projections() {
		err := p.Control.Retry(ctx, func() error {
			if p.Plan.Former != "" {
				if err := e.env.Titles.Record(ctx, e.env.DB, p.Title, p.Name); err != nil {
					return err
				}
			}
			if supervisors[i].JoinedSettled {
				return nil
			}
			return supervisors[i].Deploy.Begin(ctx, deadline)
		})
		problems = append(problems, projectionError(p.Title, err))
	}
	if err := e.env.DB.Retry(ctx, func() error { return e.holder.Restore(ctx, plansOf(e.Projections())) }); err != nil {
		problems = append(problems, fmt.Errorf("gormproj: %w", err))
	}
	return supervisors, errors.Join(problems...)
}

// samplingDeadline leaves Start half of its time for other work. It also comes before the process would count as gone, as that sends no heartbeat yet.
func samplingDeadline(ctx context.Context) time.Time {
	patience := 5 * time.Second
	if deadline, limited := ctx.Deadline(); limited {
		patience = min(patience, time.Until(deadline)/2)
	}
	return time.Now().Add(patience)
}

func (e *Engine) prepare(ctx context.Context) error {
	e.checksMu.Lock()
	checks := slices.Clone(e.checks)
	e.checksMu.Unlock()
	problems := []error{requestEvents(ctx, e.env, e.Projections())}
	for _, check := range checks {
		problems = append(problems, check())
	}
	for _, p := range e.Projections() {
		problems = append(problems, projectionError(p.Title, supervisor.Prepare(ctx, p)))
	}
	return errors.Join(problems...)
}

// stopGrace is how long Stop lets open transactions commit before it rolls them back.
const stopGrace = 5 * time.Second

func (e *Engine) launch(supervisors []*supervisor.Supervisor) {
	working, abort := context.WithCancel(context.Background())
	stopping, stop := context.WithCancel(working)
	var running sync.WaitGroup
	e.env.Housekeeping.Reset()
	running.Go(func() {
		defer stop() // it also ends on finding a newer format
		e.poller.run(stopping, supervisors)
	})
	running.Go(func() { e.poller.listen(stopping) })
	sampler := deploy.NewSampler(e.env, e.Projections())
	running.Go(func() { e.housekeeping(stopping, supervisors, sampler) })
	byProjection := map[*projection.Projection]*supervisor.Supervisor{}
	for i, s := range supervisors {
		s.Launch(working, stopping, &running)
		byProjection[e.Projections()[i]] = s
	}
	e.supervisors.Store(&byProjection)
	for _, p := range e.Projections() {
		if p.Plan.AutoRetry.First > 0 {
			running.Go(func() { e.Repairer(p).autoRetry(stopping) })
		}
	}
	e.phase.Store(started)
	e.installed.subscribe(e, true)
	signal(e.poller.wake)

	e.stop = func(ctx context.Context) error {
		e.installed.subscribe(e, false)
		e.supervisors.Store(nil)
		stop()
		defer abort()
		defer time.AfterFunc(stopGrace, abort).Stop()
		ended := make(chan struct{})
		go func() { running.Wait(); close(ended) }()
		select {
		case <-ended:
		case <-ctx.Done():
			return fmt.Errorf("gormproj: stop: work in hand is being rolled back, or a listener ignores its context: %w", context.Cause(ctx))
		}
		renewSamples(ctx, e.env, sampler)
		// Record the head at which this process stopped: events up to it count as live at the next start. If
		// this fails, the head in the last heartbeat is used.
		_, _ = e.env.Log.Drain(working)
		_ = state.Leave(working, e.env.DB, e.env.Process, e.env.Log.Head())
		return nil
	}
}

// renewSamples leaves the next build something to compare itself with. What that can do without gets less time, and no warning.
func renewSamples(ctx context.Context, env *projection.Env, sampler *deploy.Sampler) {
	needed, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	spare, cancel := context.WithTimeout(ctx, stopGrace/2)
	defer cancel()
	err := sampler.RenewUnfit(needed)
	if err == nil {
		_ = sampler.AddLatest(spare)
	} else if env.DB.Superseded() == nil {
		env.Logger.Warn("cannot renew the samples of the projections' code: if the next release changes that, raise their Version", "error", err)
	}
}

// Stop ends the engine's work, if it is running, and its holds on lock rules.
func (e *Engine) Stop(ctx context.Context) error {
	if err := notInListener(ctx, "Stop"); err != nil {
		return err
	}
	e.lifecycle.Lock()
	defer e.lifecycle.Unlock()
	defer func() {
		brief, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		e.holder.Release(brief)
	}()
	wasRunning := e.phase.CompareAndSwap(started, stopped)
	if !wasRunning {
		return nil
	}
	return e.stop(ctx)
}
