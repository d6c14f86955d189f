package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
)

// housekeeping runs the periodic tasks until ctx ends. One that fails is tried again at its next tick. Each
// has its own goroutine, so that a slow one does not delay the heartbeat.
func (e *Engine) housekeeping(ctx context.Context, supervisors []*supervisor.Supervisor, sampler *deploy.Sampler) {
	env, publishGrace := e.env, e.config.PublishGrace
	var tasks sync.WaitGroup
	defer tasks.Wait()
	every := func(interval time.Duration, name string, task func(context.Context) error) {
		tasks.Go(func() { repeat(ctx, env, interval, name, task) })
	}
	tasks.Go(func() { e.resumeErasures(ctx) })
	every(state.Heartbeat, "send the heartbeat", func(ctx context.Context) error { return beat(ctx, env) })
	every(state.Heartbeat, "vacuum the outbox", env.Log.Vacuum)
	every(max(env.StallAfter()/16, 10*time.Millisecond), "tell other processes of stalls", func(ctx context.Context) error {
		return shareStalls(ctx, supervisors)
	})
	pruneInterval := min(max(publishGrace/2, time.Millisecond), time.Minute)
	every(pruneInterval, "prune published events", func(ctx context.Context) error { return env.Log.Prune(ctx, publishGrace) })
	every(pruneInterval, "compact the tracked tables' changes", e.compact)
	every(deploy.SampleInterval, "sample the projections' code", sampler.RenewDue)
	every(state.Heartbeat, "check the lock rules", func(ctx context.Context) error { return e.holder.Restore(ctx, plansOf(e.Projections())) })
	every(time.Hour, "prune old repairs", func(ctx context.Context) error { return state.PruneRepairs(ctx, env.DB) })
}

func repeat(ctx context.Context, env *projection.Env, interval time.Duration, name string, task func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := task(ctx)
		if ctx.Err() == nil {
			env.Housekeeping.Note(name, err)
		}
	}
}

// beat has a deadline, as a heartbeat that waits for ever would never be seen to fail.
func beat(ctx context.Context, env *projection.Env) error {
	ctx, cancel := context.WithTimeout(ctx, 2*state.Heartbeat)
	defer cancel()
	err := state.Beat(ctx, env.DB, env.Process, env.Log.Head())
	if err == nil {
		env.Pulse.Beat()
	}
	return err
}

func shareStalls(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	var problems []error
	for _, s := range supervisors {
		problems = append(problems, s.ShareStall(ctx))
	}
	return errors.Join(problems...)
}
