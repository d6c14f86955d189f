package repair

import (
	"context"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// retryCured retries the letters of a derived projection whose upstreams have changed so that they can be made again.
func (l Lane) retryCured(ctx context.Context, f *projection.Following, s *state.Snapshot) error {
	if !l.p.Plan.Derived() || l.p.Plan.Policy == plan.Halt || s.Paused {
		return nil
	}
	sweptSince := f.CuresSwept.Swap(s.Revision) == s.Revision
	if sweptSince {
		return nil
	}
	letters, err := deadletter.List(ctx, l.p, state.Filter{Pending: true, DueFrom: 1})
	for _, letter := range letters {
		if err == nil {
			err = l.retryUnasked(ctx, letter)
		}
	}
	if err != nil {
		f.CuresSwept.Store(0)
	}
	return err
}

// retryUnasked returns only the errors that are worth another attempt. The letter keeps any other.
func (l Lane) retryUnasked(ctx context.Context, letter state.Letter) error {
	if err := Retry(ctx, l.p, letter, nil); ctx.Err() != nil || l.p.Env.DB.Transient(err) {
		return err
	}
	return nil
}
