package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
)

// restFactor keeps the listing of many letters, none of which is due, to a small share of the time.
const restFactor = 50

// autoRetry tries the projection's parked keys again as they fall due, until ctx ends.
func (r Repairer) autoRetry(ctx context.Context) {
	var monitor failure.Monitor
	for ctx.Err() == nil {
		next, err := r.retryDue(ctx)
		if err != nil {
			r.p.Reporter.Trouble(ctx, &monitor, state.Live, fmt.Errorf("retry the parked keys: %w", err))
		} else {
			monitor.Clear()
		}
		_ = database.Pause(ctx, time.Until(next))
	}
}

// retryDue returns when to look again.
func (r Repairer) retryDue(ctx context.Context) (next time.Time, err error) {
	next = time.Now().Add(max(r.p.Plan.AutoRetry.First, r.p.Env.PollInterval))
	if undisturbed, err := r.mayAutoRetry(ctx); !undisturbed {
		return next, err
	}
	began := time.Now()
	letters, _, err := deadletter.Retriable(ctx, r.p, deadletter.Selection{})
	if rested := began.Add(restFactor * time.Since(began)); err == nil && rested.After(next) {
		next = rested
	}
	for _, l := range letters {
		if l.Verdict != state.Parked || ctx.Err() != nil {
			continue
		}
		due := repair.DueAt(r.p, l)
		if !due.After(time.Now()) {
			var problem error
			due, problem = r.retryIfUndisturbed(ctx, l)
			err = cmp.Or(err, problem)
		}
		if due.Before(next) {
			next = due
		}
	}
	return next, err
}

// mayAutoRetry is false while a retry would go against a pause. A retry reaches the downstreams too.
func (r Repairer) mayAutoRetry(ctx context.Context) (bool, error) {
	for _, member := range append(r.engine.downstreams(r.p), r.p) {
		s, err := member.View.Read(ctx)
		if err != nil || s.Paused || member == r.p && !r.p.Runs(s, state.Live) {
			return false, err
		}
	}
	return true, nil
}

// retryIfUndisturbed returns when to look at the letter again.
func (r Repairer) retryIfUndisturbed(ctx context.Context, l state.Letter) (time.Time, error) {
	if undisturbed, err := r.mayAutoRetry(ctx); !undisturbed {
		return time.Now().Add(r.p.Env.PollInterval), err
	}
	err := repair.RetryIfDue(ctx, r.p, l)
	if failure.Classify(r.p.Env.DB, err) == failure.Event { // which has been logged, and stored in the letter
		err = nil
	}
	return time.Now().Add(r.p.Plan.AutoRetry.First), err
}
