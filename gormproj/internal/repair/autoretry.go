package repair

import (
	"cmp"
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// DueAt returns when AutoRetry next tries a letter. That follows from what the letter stores, and so outlasts a restart.
func DueAt(p *projection.Projection, l state.Letter) time.Time {
	schedule := p.Plan.AutoRetry
	wait := schedule.First
	for retries := l.Attempts - p.Env.Attempts; retries > 0 && wait < schedule.Longest; retries-- {
		wait += min(wait, schedule.Longest-wait)
	}
	return l.Failed.Add(wait)
}

// RetryIfDue is Retry for AutoRetry. It does nothing if another process has got there first,
// and stops between letters once the projection is paused.
func RetryIfDue(ctx context.Context, p *projection.Projection, l state.Letter) error {
	stamp, err := claimIfDue(ctx, p, l)
	if err != nil || stamp.IsZero() {
		return err
	}
	r := Of(p, state.Live).newRetry(l, &authority{})
	r.holdsOff = func(c *projection.Change, next state.Letter) bool {
		// An attempt that outlasts the wait leaves its letter due until its failure is stored.
		failedSinceClaim := next.ID() == l.ID() && !next.Failed.Equal(stamp)
		return failedSinceClaim || c.Paused
	}
	return r.run(ctx)
}

// claimIfDue stamps a letter with the present time, so that no other process finds it due. The stamp is zero if it is not due.
func claimIfDue(ctx context.Context, p *projection.Projection, l state.Letter) (stamp time.Time, err error) {
	err = p.Control.OnKeys(ctx, l.Keys, func(c *projection.Change) error {
		stamp = time.Time{}
		current, err := c.Letters(state.Live, state.Filter{ID: l.ID(), Pending: true})
		if err != nil || len(current) == 0 || DueAt(p, current[0]).After(time.Now()) {
			return cmp.Or(err, projection.ErrUnchanged)
		}
		stamp = time.Now().UTC().Truncate(time.Microsecond) // as it is stored
		current[0].Failed = stamp
		return c.RecordLetters(state.Live, current[0])
	})
	return stamp, err
}
