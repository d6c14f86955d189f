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

// Repairer retries and discards one projection's dead letters, and has its downstreams follow.
type Repairer struct {
	engine *Engine
	p      *projection.Projection
}

// Repairer returns that of a registered projection.
func (e *Engine) Repairer(p *projection.Projection) Repairer { return Repairer{e, p} }

// Resolve retries or discards a dead letter. It then retries the events parked behind it, and the downstreams'
// copies of the letter.
func (r Repairer) Resolve(ctx context.Context, id string, discard bool) error {
	letter, err := deadletter.Find(ctx, r.p, id)
	if err != nil {
		return err
	}
	if !discard {
		return r.retry(ctx, letter)
	}
	if err := deadletter.Discard(ctx, r.p, letter); err != nil {
		return err
	}
	if err := r.retry(ctx, letter); err != nil {
		return fmt.Errorf("%w: %w", ErrAfterDiscard, err)
	}
	return nil
}

func (r Repairer) retry(ctx context.Context, letter state.Letter) error {
	err := hideOthersFailure(ctx, deadletter.Retry(ctx, r.p, letter))
	return errors.Join(err, r.retryCopies(ctx, letter))
}

// retryCopies has the downstreams follow a retry.
func (r Repairer) retryCopies(ctx context.Context, letter state.Letter) error {
	var problems []error
	for _, downstream := range r.engine.reachable(r.engine.downstreams(r.p)) {
		err := deadletter.RetryCopy(ctx, downstream, letter)
		neverStarted := errors.Is(err, projection.ErrNotFound) && !errors.As(err, new(*failure.Failure))
		if !neverStarted {
			problems = append(problems, downstreamError(r.p, downstream, hideOthersFailure(ctx, err)))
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
func (r Repairer) RetryAll(ctx context.Context, s deadletter.Selection, progress func(total, succeeded, failed int)) error {
	letters, err := retriable(ctx, r.p, s)
	if err != nil {
		return err
	}
	progress(len(letters), 0, 0)
	failed := 0
	var obstacle error // the first that was no event's failure, and so is stored in no letter
	for i, l := range letters {
		err := r.retry(ctx, l)
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			failed++
		}
		if failure.Classify(r.p.Env.DB, err) != failure.Event {
			obstacle = cmp.Or(obstacle, err)
		}
		progress(len(letters), i+1-failed, failed)
	}
	return obstacle
}
