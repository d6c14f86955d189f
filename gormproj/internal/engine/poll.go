package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/supervisor"
)

// poller finds what this process and others have committed.
type poller struct {
	env       *projection.Env
	wake      chan struct{} // signalled when this process commits events
	now       chan struct{} // signalled to poll the database before the next tick
	abandoned chan struct{} // signalled when a poll finds an erasure that nobody is working on
	notifying atomic.Bool
	writes    struct {
		sync.Mutex
		wakesAt time.Time
	}
}

func newPoller(env *projection.Env) *poller {
	return &poller{env: env, wake: make(chan struct{}, 1), now: make(chan struct{}, 1), abandoned: make(chan struct{}, 1)}
}

// signal wakes the poll loop without blocking. A signal is only a hint, as the loop also polls.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// writesEvery lets a stream of commits that may have changed a tracked table be numbered and applied in batches.
const writesEvery = 25 * time.Millisecond

// wakeForWrite signals wake, at once unless it has just done so.
func (p *poller) wakeForWrite() {
	p.writes.Lock()
	defer p.writes.Unlock()
	if pending := time.Now().Before(p.writes.wakesAt); pending {
		return
	}
	delay := max(0, writesEvery-time.Since(p.writes.wakesAt))
	p.writes.wakesAt = time.Now().Add(delay)
	time.AfterFunc(delay, func() { signal(p.wake) })
}

// run numbers committed events, and tells the supervisors what has changed in the database. When idle it
// costs one query per poll, for any number of projections.
func (p *poller) run(ctx context.Context, supervisors []*supervisor.Supervisor) {
	survey := func(ctx context.Context) error { return p.survey(ctx, supervisors) }
	poll := time.NewTicker(p.env.PollInterval)
	defer poll.Stop()
	monitor := &p.env.Numbering
	defer monitor.Clear()
	for backoff := database.Backoff(); ; {
		var step func(context.Context) error
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
			step = p.numberAndRest
		case <-p.env.Log.Hints():
			step = p.env.Log.FollowHint
		case <-p.now:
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
			p.env.Logger.Error("stopped, as a later release has upgraded the database", "error", err)
			return
		}
		shouldLog := monitor.Failed(err)
		if shouldLog {
			p.env.Logger.Warn("cannot read the log; retrying", "error", err)
		}
		_ = database.Pause(ctx, backoff.NextBackOff())
		signal(p.now)
	}
}

func (p *poller) number(ctx context.Context) error {
	_, err := p.env.Log.Drain(ctx)
	return err
}

// streamPause lets commits that come faster than they are numbered share a transaction, there and in each worker.
const streamPause = 20 * time.Millisecond

func (p *poller) numberAndRest(ctx context.Context) error {
	err := p.number(ctx)
	if err != nil || len(p.wake) == 0 {
		return err
	}
	return database.Pause(ctx, streamPause)
}

// survey is one poll. It reads the log's head and the projections' revisions, passes them to the
// supervisors, and numbers any events in the outbox.
func (p *poller) survey(ctx context.Context, supervisors []*supervisor.Supervisor) error {
	tip := p.env.Log.Tip()
	s, err := state.TakeSurvey(ctx, p.env.DB, tip.Tip)
	if err != nil {
		return err
	}
	if !s.KeepsTip {
		// The log went back, or the server changed. Handle that before numbering, which may fail.
		if err := p.env.Log.Refresh(ctx); err != nil {
			return err
		}
	}
	if err := p.env.Log.ReachRepair(ctx, s.Repair); err != nil {
		return err
	}
	if s.Abandoned {
		signal(p.abandoned)
	}
	for _, supervised := range supervisors {
		if err := supervised.Surveyed(ctx, tip.Epoch, s); err != nil {
			return err
		}
	}
	if err := p.env.Log.Reach(ctx, s.Head); err != nil || !s.Waiting {
		return err
	}
	return p.number(ctx)
}

// listen receives the database's notifications, which report other processes' commits before the next poll.
func (p *poller) listen(ctx context.Context) {
	const task = "listen for other processes' commits"
	backoff := database.Backoff()
	backoff.MaxInterval = 10 * time.Second
	for {
		err := p.env.DB.Dialect.Listen(ctx, p.env.DB.DB, func(head int64) {
			backoff.Reset()
			if head == 0 { // as at the first call
				p.env.Housekeeping.Note(task, nil)
				signal(p.now)
			} else {
				p.env.Log.Hint(head)
			}
		})
		if ctx.Err() != nil {
			return
		}
		p.env.Housekeeping.Note(task, err)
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
func (p *poller) notify() {
	alreadyScheduled := p.notifying.Swap(true)
	if alreadyScheduled {
		return
	}
	time.AfterFunc(notifyEvery, func() {
		p.notifying.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), p.env.PollInterval)
		defer cancel()
		_ = p.env.DB.Dialect.Notify(ctx, p.env.DB, 0) // if it fails, as on a pool that was closed meanwhile, their next poll finds the commit
	})
}
