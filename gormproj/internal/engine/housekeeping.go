package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
)

// housekeeping runs the periodic tasks until ctx ends. One that fails is tried again at its next tick. Each
// has its own goroutine, so that a slow one does not delay the heartbeat.
func (e *Engine) housekeeping(ctx context.Context, supervisors []*supervisor.Supervisor) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	every := func(interval time.Duration, task func(context.Context) error) {
		tasks.Go(func() { e.repeat(ctx, interval, task) })
	}
	every(state.Heartbeat, func(ctx context.Context) error { return state.Beat(ctx, e.env.DB, e.env.Process, e.env.Log.Head()) })
	every(state.Heartbeat, e.env.Log.Vacuum)
	every(max(e.config.StallAfter()/16, 10*time.Millisecond), func(ctx context.Context) error { return shareStalls(ctx, supervisors) })
	every(min(max(e.config.PublishGrace/2, time.Millisecond), time.Minute), func(ctx context.Context) error {
		return e.env.Log.Prune(ctx, e.config.PublishGrace)
	})
}

func (e *Engine) repeat(ctx context.Context, interval time.Duration, task func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := task(ctx); err != nil && ctx.Err() == nil {
			e.config.Logger.Debug("housekeeping failed", "error", err)
		}
	}
}

func shareStalls(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	var problems []error
	for _, s := range supervisors {
		problems = append(problems, s.ShareStall(ctx))
	}
	return errors.Join(problems...)
}
