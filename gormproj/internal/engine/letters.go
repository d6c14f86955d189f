package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// ErrAfterDiscard marks the error of the work that follows a discard.
var ErrAfterDiscard = errors.New("the letter was discarded, but what followed it failed")

// Resolve retries or discards a dead letter. It then retries the events parked behind it, and the downstreams'
// copies of the letter.
func (e *Engine) Resolve(ctx context.Context, p *projection.Projection, id string, discard bool) error {
	letter, err := deadletter.Find(ctx, p, id)
	if err != nil {
		return err
	}
	if !discard {
		return e.retry(ctx, p, letter)
	}
	if err := deadletter.Discard(ctx, p, letter); err != nil {
		return err
	}
	if err := e.retry(ctx, p, letter); err != nil {
		return fmt.Errorf("%w: %w", ErrAfterDiscard, err)
	}
	return nil
}

func (e *Engine) retry(ctx context.Context, p *projection.Projection, letter state.Letter) error {
	err := hideOthersFailure(ctx, deadletter.Retry(ctx, p, letter))
	return errors.Join(err, e.retryCopies(ctx, p, letter))
}

// retryCopies has the downstreams follow a retry.
func (e *Engine) retryCopies(ctx context.Context, p *projection.Projection, letter state.Letter) error {
	var problems []error
	for _, downstream := range e.reachable(e.downstreams(p)) {
		err := deadletter.RetryCopy(ctx, downstream, letter)
		neverStarted := errors.Is(err, projection.ErrNotFound) && !errors.As(err, new(*failure.Failure))
		if !neverStarted {
			problems = append(problems, downstreamError(p, downstream, hideOthersFailure(ctx, err)))
		}
	}
	return errors.Join(problems...)
}

// retriable returns each skipped letter in the selection, and the first of each parked key. It leaves out the
// copies of letters that an upstream still holds. Any other copy has failed here, and nobody else will retry it.
func retriable(ctx context.Context, p *projection.Projection, s deadletter.Selection) (letters []state.Letter, err error) {
	seen := map[state.StageKey]bool{}
	err = deadletter.Each(ctx, p, s, math.MaxInt, func(l state.Letter) bool {
		parked := l.Verdict == state.Parked
		if !parked || !seen[l.StageKey] {
			l.Input, l.Error, l.Stack = nil, "", "" // a retry reads them again
			letters, seen[l.StageKey] = append(letters, l), seen[l.StageKey] || parked
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return deadletter.WithoutHeldCopies(ctx, p, letters)
}

// RetryAll retries the selected letters, and goes on past those that fail again.
func (e *Engine) RetryAll(ctx context.Context, p *projection.Projection, s deadletter.Selection, progress func(total, succeeded, failed int)) error {
	letters, err := retriable(ctx, p, s)
	if err != nil {
		return err
	}
	progress(len(letters), 0, 0)
	failed := 0
	var obstacle error // the first that was no event's failure, and so is stored in no letter
	for i, l := range letters {
		err := e.retry(ctx, p, l)
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			failed++
		}
		if failure.Classify(e.env.DB, err) != failure.Event {
			obstacle = cmp.Or(obstacle, err)
		}
		progress(len(letters), i+1-failed, failed)
	}
	return obstacle
}
