package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// restFactor keeps the listing of many letters, none of which is due, to a small share of the time.
const restFactor = 50

// autoRetry tries the projection's parked keys again as they fall due, until ctx ends.
func (e *Engine) autoRetry(ctx context.Context, p *projection.Projection) {
	var monitor failure.Monitor
	for ctx.Err() == nil {
		next, err := e.retryDue(ctx, p)
		if err != nil {
			p.Reporter.Trouble(ctx, &monitor, state.Live, fmt.Errorf("retry the parked keys: %w", err))
		} else {
			monitor.Clear()
		}
		_ = database.Pause(ctx, time.Until(next))
	}
}

// retryDue returns when to look again.
func (e *Engine) retryDue(ctx context.Context, p *projection.Projection) (next time.Time, err error) {
	next = time.Now().Add(max(p.Plan.AutoRetry.First, e.config.PollInterval))
	if undisturbed, err := e.mayAutoRetry(ctx, p); !undisturbed {
		return next, err
	}
	began := time.Now()
	letters, err := retriable(ctx, p, deadletter.Selection{})
	if rested := began.Add(restFactor * time.Since(began)); err == nil && rested.After(next) {
		next = rested
	}
	for _, l := range letters {
		if l.Verdict != state.Parked || ctx.Err() != nil {
			continue
		}
		due := deadletter.DueAt(p, l)
		if !due.After(time.Now()) {
			var problem error
			due, problem = e.retryIfUndisturbed(ctx, p, l)
			err = cmp.Or(err, problem)
		}
		if due.Before(next) {
			next = due
		}
	}
	return next, err
}

// mayAutoRetry is false while a retry would go against a pause, or restart a replay. A retry reaches the downstreams too.
func (e *Engine) mayAutoRetry(ctx context.Context, p *projection.Projection) (bool, error) {
	for _, member := range append(e.downstreams(p), p) {
		s, err := member.View.Read(ctx)
		if err != nil || s.Paused || s.MovingReplay() || member == p && !p.Runs(s, state.Live) {
			return false, err
		}
	}
	return true, nil
}

// retryIfUndisturbed returns when to look at the letter again.
func (e *Engine) retryIfUndisturbed(ctx context.Context, p *projection.Projection, l state.Letter) (time.Time, error) {
	if undisturbed, err := e.mayAutoRetry(ctx, p); !undisturbed {
		return time.Now().Add(e.config.PollInterval), err
	}
	claimed, err := deadletter.RetryIfDue(ctx, p, l)
	if claimed {
		err = errors.Join(err, e.retryCopies(ctx, p, l))
	}
	if failure.Classify(e.env.DB, err) == failure.Event { // which has been logged, and stored in the letter
		err = nil
	}
	return time.Now().Add(p.Plan.AutoRetry.First), err
}
