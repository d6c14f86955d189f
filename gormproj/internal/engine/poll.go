package engine

import (
	"context"
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
)

// signal wakes the poll loop without blocking. A signal is only a hint, as the loop also polls.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pollLoop numbers committed events, and tells the supervisors what has changed in the database. When idle it
// costs one query per poll, for any number of projections.
func (e *Engine) pollLoop(ctx context.Context, supervisors []*supervisor.Supervisor) {
	survey := func(ctx context.Context) error { return e.survey(ctx, supervisors) }
	poll := time.NewTicker(e.config.PollInterval)
	defer poll.Stop()
	monitor := &e.env.Numbering
	defer monitor.Clear()
	for backoff := database.Backoff(); ; {
		var step func(context.Context) error
		select {
		case <-ctx.Done():
			return
		case <-e.wake:
			step = e.number
		case <-e.env.Log.Hints():
			step = e.env.Log.FollowHint
		case <-e.pollNow:
			step = survey
		case <-poll.C:
			step = survey
		}
		monitor.Busy()
		err := step(ctx)
		if err == nil || ctx.Err() != nil {
			monitor.Clear()
			backoff.Reset()
			continue
		}
		if errors.Is(err, database.ErrNewerFormat) {
			e.config.Logger.Error("stopped, as a later release has upgraded the database", "error", err)
			return
		}
		shouldLog := monitor.Failed(err)
		if shouldLog {
			e.config.Logger.Warn("cannot read the log; retrying", "error", err)
		}
		_ = database.Pause(ctx, backoff.NextBackOff())
		signal(e.pollNow)
	}
}

func (e *Engine) number(ctx context.Context) error {
	_, err := e.env.Log.Drain(ctx)
	return err
}

// survey is one poll. It reads the log's head and the projections' revisions, passes them to the
// supervisors, and numbers any events in the outbox.
func (e *Engine) survey(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	tip := e.env.Log.Tip()
	s, err := state.TakeSurvey(ctx, e.env.DB, tip.Tip)
	if err != nil {
		return err
	}
	if !s.KeepsTip {
		// The log went back, or the server changed. Handle that before numbering, which may fail.
		if err := e.env.Log.Refresh(ctx); err != nil {
			return err
		}
	}
	if err := e.env.Log.ReachRepair(ctx, s.Repair); err != nil {
		return err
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

// listen receives the database's notifications, which report other processes' commits before the next poll.
func (e *Engine) listen(ctx context.Context) {
	const task = "listen for other processes' commits"
	backoff := database.Backoff()
	backoff.MaxInterval = 10 * time.Second
	for {
		err := e.env.DB.Dialect.Listen(ctx, e.env.DB.DB, func(head int64) {
			backoff.Reset()
			if head == 0 { // as at the first call
				e.env.Housekeeping.Note(task, nil)
				signal(e.pollNow)
			} else {
				e.env.Log.Hint(head)
			}
		})
		if ctx.Err() != nil {
			return
		}
		e.env.Housekeeping.Note(task, err)
		if err == nil {
			return
		}
		if err := database.Pause(ctx, backoff.NextBackOff()); err != nil {
			return
		}
	}
}

// notifyEvery is how long notify waits, so that many commits share one notification.
const notifyEvery = 10 * time.Millisecond

// notify tells other processes of a commit. It is used when no engine is running in this one.
func (e *Engine) notify() {
	alreadyScheduled := e.notifying.Swap(true)
	if alreadyScheduled {
		return
	}
	time.AfterFunc(notifyEvery, func() {
		e.notifying.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), e.config.PollInterval)
		defer cancel()
		_ = e.env.DB.Dialect.Notify(ctx, e.env.DB, 0) // if it fails, as on a pool that was closed meanwhile, their next poll finds the commit
	})
}
