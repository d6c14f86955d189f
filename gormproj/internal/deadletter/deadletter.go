// Package deadletter has the operations on a projection's dead letters: listing,
// retrying and discarding them, and keeping a downstream's copies of them in step.
package deadletter

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// List returns the live lane's dead letters.
func List(ctx context.Context, p *projection.Projection, f state.Filter) ([]state.Letter, error) {
	if p.Plan == nil { // a mistyped name must not pass for a healthy projection
		snapshot, err := p.View.Read(ctx)
		if err != nil {
			return nil, err
		}
		if snapshot.Revision == 0 {
			return nil, p.NeverStarted()
		}
	}
	return p.Records.Letters(ctx, p.Env.DB, state.Live, f)
}

// Find returns a letter that is still to be retried or discarded.
func Find(ctx context.Context, p *projection.Projection, id string) (state.Letter, error) {
	letters, err := Select(ctx, p, Selection{ID: id}, 1)
	if err != nil {
		return state.Letter{}, err
	}
	if len(letters) == 0 || id == "" {
		return state.Letter{}, fmt.Errorf("dead letter %.100q: %w", id, projection.ErrNotFound)
	}
	return letters[0], nil
}

// Discard gives up a letter's work for good.
func Discard(ctx context.Context, p *projection.Projection, l state.Letter) error {
	return p.Control.OnKeys(ctx, l.Keys, func(c *projection.Change) error {
		pending, err := c.Letters(state.Filter{ID: l.ID(), Pending: true})
		if err != nil {
			return err
		}
		for _, l := range pending {
			if err := markDiscarded(c, l); err != nil {
				return err
			}
		}
		return c.RestartReplays()
	})
}

func markDiscarded(c *projection.Change, l state.Letter) error {
	l.Verdict, l.Input = state.Discarded, nil
	c.Announce("dead letter discarded", "letter", l.ID(), "position", l.Position)
	return c.RecordLetters(l)
}

// Redact wipes what the projection's dead letters and halts say of the events at the
// positions. The new revision also makes its replays and its readers of the log start afresh.
func Redact(ctx context.Context, p *projection.Projection, positions []int64) error {
	return p.Control.Exclusive(ctx, func(c *projection.Change) error {
		for _, position := range positions {
			if err := redactPosition(c, position); err != nil {
				return err
			}
		}
		return c.RestartReplays()
	})
}

func redactPosition(c *projection.Change, position int64) error {
	for i := range c.Checkpoints {
		if checkpoint := &c.Checkpoints[i]; checkpoint.Stopped == state.Halted && checkpoint.Position == position-1 {
			checkpoint.Reason = fmt.Sprintf("the event at position %d failed, and has since been redacted", position)
		}
	}
	letters, err := c.Letters(state.Filter{After: position - 1, Through: position})
	if err != nil {
		return err
	}
	for i := range letters {
		letters[i].Error, letters[i].Stack, letters[i].Input = "redacted", "", nil
	}
	return c.RecordLetters(letters...)
}
