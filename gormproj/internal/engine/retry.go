package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
)

// ErrAfterDiscard marks the error of the work that follows a discard.
var ErrAfterDiscard = errors.New("the letter was discarded, but what followed it failed")

// Resolve retries or discards a dead letter, and then retries the events parked behind it.
func (r Repairer) Resolve(ctx context.Context, id string, discard bool) error {
	if err := r.prepareRetries(ctx); err != nil {
		return err
	}
	letter, err := deadletter.Find(ctx, r.p, id)
	if err != nil {
		return err
	}
	began := time.Now().Truncate(time.Microsecond) // as letters store it
	if discard {
		if err := hideOthersFailure(ctx, repair.Discard(ctx, r.p, letter)); err != nil {
			return err
		}
	}
	err = hideOthersFailure(ctx, repair.Retry(ctx, r.p, letter, nil))
	// Many calls in a row share the rebuilds that they need, so only the last waits for those.
	left, listErr := deadletter.List(ctx, r.p, state.Filter{Pending: true, Limit: 1})
	err = errors.Join(err, listErr, r.follow(ctx, len(left) == 0), r.failedCopies(ctx, letter, began))
	if err != nil && discard {
		return fmt.Errorf("%w: %w", ErrAfterDiscard, err)
	}
	return err
}

// failedCopies returns the errors of the downstreams that could not follow a retry.
func (r Repairer) failedCopies(ctx context.Context, retried state.Letter, since time.Time) (problems error) {
	for _, member := range r.members()[1:] {
		copies, err := deadletter.List(ctx, member, state.Filter{Key: &retried.StageKey, Pending: true, Limit: 1})
		if len(copies) > 0 && copies[0].Failed.After(since) && copies[0].Error != "" {
			copies, err = deadletter.WithoutHeldCopies(ctx, member, copies)
			for _, failed := range copies {
				err = hideOthersFailure(ctx, &failure.Failure{Err: errors.New(failed.Error), Letter: failed})
			}
		}
		problems = errors.Join(problems, r.errorOf(member, err))
	}
	return problems
}

// prepareRetries has the projection follow its upstreams' repairs. A rebuild renews what all its letters have looked up, in one pass.
func (r Repairer) prepareRetries(ctx context.Context) error {
	if err := r.engine.CheckScope(ctx); err != nil {
		return err
	}
	if err := r.p.Env.DB.Retry(ctx, func() error { return r.p.Env.Log.Refresh(ctx) }); err != nil {
		return err
	}
	if r.p.Tracks() {
		return fmt.Errorf("%w: a tracked table has no dead letters", projection.ErrNotFound)
	}
	return follow(ctx, r.p, r.p.Plan.LooksUp())
}

// RetryProgress counts the work of RetryAll.
type RetryProgress struct {
	// These count one for each parked key, and for each skipped event.
	Total, Succeeded, Failed int
	// Letters counts all that are to be retried, and Applied those that are gone.
	Letters, Applied int
}

// RetryAll retries the selected letters, and goes on past those that fail again. It calls progress first, and whenever a count has changed.
func (e *Engine) RetryAll(ctx context.Context, name string, s deadletter.Selection, progress func(RetryProgress)) (done RetryProgress, err error) {
	err = e.OperateRegistered(ctx, "RetryAll", name, func(p *projection.Projection) error {
		return e.Repairer(p).retryAll(ctx, s, &done, progress)
	})
	return done, err
}

func (r Repairer) retryAll(ctx context.Context, s deadletter.Selection, done *RetryProgress, progress func(RetryProgress)) error {
	if err := r.prepareRetries(ctx); err != nil {
		return err
	}
	first, letters, err := deadletter.Retriable(ctx, r.p, s)
	if err != nil {
		return err
	}
	*done = RetryProgress{Total: len(first), Letters: letters}
	progress(*done)
	onApplied := func() {
		done.Applied++
		done.Letters = max(done.Letters, done.Applied) // more may have been parked meanwhile
		progress(*done)
	}
	var obstacle error // the first that was no event's failure, and so is stored in no letter
	for _, l := range first {
		err := hideOthersFailure(ctx, repair.Retry(ctx, r.p, l, onApplied))
		switch {
		case err == nil:
			done.Succeeded++
		case ctx.Err() != nil:
			return err
		default:
			done.Failed++
		}
		if failure.Classify(r.p.Env.DB, err) != failure.Event {
			obstacle = cmp.Or(obstacle, err)
		}
		progress(*done)
	}
	return cmp.Or(obstacle, r.follow(ctx, true))
}
