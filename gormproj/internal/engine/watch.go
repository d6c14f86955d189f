package engine

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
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
func (e *Engine) watch(ctx context.Context) {
	poll := time.NewTicker(e.config.PollInterval)
	defer poll.Stop()
	for pace, failing := database.Backoff(), false; ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-e.wake:
			_, err = e.env.Log.Drain(ctx)
		case <-e.look:
			err = e.survey(ctx)
		case <-poll.C:
			err = e.survey(ctx)
		}
		if err != nil && ctx.Err() == nil {
			if !failing {
				e.config.Logger.Warn("cannot read the log; retrying", "error", err)
			}
			_ = database.Pause(ctx, pace.NextBackOff())
			signal(e.look)
		} else {
			pace.Reset()
		}
		failing = err != nil
	}
}

func (e *Engine) survey(ctx context.Context) error {
	s, err := book.Look(ctx, e.env.DB)
	if err != nil {
		return err
	}
	for _, p := range e.Projections() {
		if !p.Volatile() {
			p.Revise(s.Revisions[p.Name])
		}
	}
	if e.env.Log.Saw(s.Head); s.Waiting {
		_, err = e.env.Log.Drain(ctx)
	}
	return err
}

// listen hears of other processes' commits sooner than a poll would.
func (e *Engine) listen(ctx context.Context) {
	pace := database.Backoff()
	pace.MaxInterval = 10 * time.Second
	for {
		err := e.env.DB.Dialect.Listen(ctx, e.env.DB.DB, func(head int64) {
			if pace.Reset(); head == 0 {
				signal(e.look)
			}
			e.env.Log.Saw(head)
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
	if e.env.DB.Syntax.Notify == "" || !e.notifying.CompareAndSwap(false, true) {
		return
	}
	time.AfterFunc(notifyEvery, func() {
		e.notifying.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), e.config.PollInterval)
		defer cancel()
		_ = dialect.Exec(ctx, e.env.DB, e.env.DB.Syntax.Notify) // their poll is the net
	})
}

// keepHouse does what can wait, and is simply done next time if it fails.
func (e *Engine) keepHouse(ctx context.Context) {
	beat := time.NewTicker(book.Heartbeat)
	defer beat.Stop()
	prune := time.NewTicker(min(max(e.config.PublishGrace/2, time.Millisecond), time.Minute))
	defer prune.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
			if err = book.Beat(ctx, e.env.DB, e.env.Process, e.env.Log.Head()); err == nil {
				err = e.env.Log.Vacuum(ctx)
			}
		case <-prune.C:
			err = e.env.Log.Prune(ctx, e.config.PublishGrace)
		}
		if err != nil && ctx.Err() == nil {
			e.config.Logger.Debug("housekeeping failed", "error", err)
		}
	}
}
