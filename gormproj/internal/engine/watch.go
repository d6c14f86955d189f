package engine

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
)

// signal never blocks. It is only a hint: without it the news arrives at the next poll.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watch numbers committed events, and tells the projections what has changed.
// When nothing has, it costs one query a poll, however many they are.
func (e *Engine) watch(ctx context.Context, supervisors []*supervisor.Supervisor) {
	survey := func(ctx context.Context) error { return e.survey(ctx, supervisors) }
	poll := time.NewTicker(e.config.PollInterval)
	defer poll.Stop()
	monitor := &e.env.Numbering
	defer monitor.Clear()
	for pace := database.Backoff(); ; {
		var step func(context.Context) error
		select {
		case <-ctx.Done():
			return
		case <-e.wake:
			step = e.number
		case <-e.env.Log.Hints():
			step = e.env.Log.FollowHint
		case <-e.look:
			step = survey
		case <-poll.C:
			step = survey
		}
		monitor.Busy()
		err := step(ctx)
		if err == nil || ctx.Err() != nil {
			monitor.Clear()
			pace.Reset()
			continue
		}
		if monitor.Failed(err) {
			e.config.Logger.Warn("cannot read the log; retrying", "error", err)
		}
		_ = database.Pause(ctx, pace.NextBackOff())
		signal(e.look)
	}
}

func (e *Engine) number(ctx context.Context) error {
	_, err := e.env.Log.Drain(ctx)
	return err
}

func (e *Engine) survey(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	tip := e.env.Log.Tip()
	s, err := state.TakeSurvey(ctx, e.env.DB, tip.Tip)
	if err != nil {
		return err
	}
	if !s.KeepsTip { // first, as numbering may fail
		if err := e.env.Log.Refresh(ctx); err != nil {
			return err
		}
	}
	for _, supervised := range supervisors {
		if err := supervised.Surveyed(ctx, tip.Epoch, s); err != nil {
			return err
		}
	}
	if err := e.env.Log.Reach(ctx, s.Head); err != nil || !s.Waiting {
		return err
	}
	return e.number(ctx)
}

// listen hears of other processes' commits sooner than a poll would.
func (e *Engine) listen(ctx context.Context) {
	pace := database.Backoff()
	pace.MaxInterval = 10 * time.Second
	for {
		err := e.env.DB.Dialect.Listen(ctx, e.env.DB.DB, func(head int64) {
			pace.Reset()
			if head == 0 {
				signal(e.look)
			} else {
				e.env.Log.Hint(head)
			}
		})
		if err == nil || database.Pause(ctx, pace.NextBackOff()) != nil {
			return
		}
		e.config.Logger.Debug("not listening for commits; polling meanwhile", "error", err)
	}
}

// notifyEvery gathers the commits of a process that only appends into one notification.
const notifyEvery = 10 * time.Millisecond

// notify tells the processes that run projections of a commit, when this one runs none.
func (e *Engine) notify() {
	if !e.notifying.CompareAndSwap(false, true) {
		return
	}
	time.AfterFunc(notifyEvery, func() {
		e.notifying.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), e.config.PollInterval)
		defer cancel()
		_ = e.env.DB.Dialect.Notify(ctx, e.env.DB) // if it fails, their next poll finds the commit
	})
}
