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
	every := func(interval time.Duration, name string, task func(context.Context) error) {
		tasks.Go(func() { e.repeat(ctx, interval, name, task) })
	}
	every(state.Heartbeat, "send the heartbeat", e.beat)
	every(state.Heartbeat, "vacuum the outbox", e.env.Log.Vacuum)
	every(max(e.config.StallAfter()/16, 10*time.Millisecond), "tell other processes of stalls", func(ctx context.Context) error {
		return shareStalls(ctx, supervisors)
	})
	every(min(max(e.config.PublishGrace/2, time.Millisecond), time.Minute), "prune published events", func(ctx context.Context) error {
		return e.env.Log.Prune(ctx, e.config.PublishGrace)
	})
	every(time.Hour, "prune old repairs", func(ctx context.Context) error { return state.PruneRepairs(ctx, e.env.DB) })
}

func (e *Engine) repeat(ctx context.Context, interval time.Duration, name string, task func(context.Context) error) {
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
			e.env.Housekeeping.Note(name, err)
		}
	}
}

// beat has a deadline, as a heartbeat that waits for ever would never be seen to fail.
func (e *Engine) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*state.Heartbeat)
	defer cancel()
	return state.Beat(ctx, e.env.DB, e.env.Process, e.env.Log.Head())
}

func shareStalls(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	var problems []error
	for _, s := range supervisors {
		problems = append(problems, s.ShareStall(ctx))
	}
	return errors.Join(problems...)
}
