package deadletter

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

// ClaimIfDue stamps a letter with the present time, so that no other process finds it due, unless one has got there first.
func ClaimIfDue(ctx context.Context, p *projection.Projection, l state.Letter) (claimed bool, err error) {
	err = p.Control.OnKeys(ctx, l.Keys, func(c *projection.Change) error {
		current, err := c.Letters(state.Filter{ID: l.ID(), Pending: true})
		claimed = len(current) > 0 && !DueAt(p, current[0]).After(time.Now())
		if !claimed {
			return cmp.Or(err, projection.ErrUnchanged)
		}
		current[0].Failed = time.Now().UTC()
		return c.RecordLetters(current[0])
	})
	return claimed && err == nil, err
}
