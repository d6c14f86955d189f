package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Redacted has a projection follow a redaction at once. A lane that is for other code only has its letters
// wiped, or starts again, and serves the repair later. The new revision makes its readers of the log start afresh.
func Redacted(ctx context.Context, p *projection.Projection, positions []int64) error {
	s, err := p.View.Read(ctx)
	if err == nil && p.Plan != nil {
		err = p.Control.Retry(ctx, func() error { return Serve(ctx, p) })
	}
	if err != nil || p.Runs(s, state.Live) && !s.Replaying() {
		return err
	}
	return p.Control.Exclusive(ctx, func(c *projection.Change) (err error) {
		for lane := range c.Lanes {
			switch {
			case err != nil || lane != state.Verify && p.Runs(c.Snapshot, lane):
			case lane == state.Live:
				err = redactLetters(c, lane, positions)
			default:
				err = Of(p, lane).owe(c, state.Owed{Cause: "events were redacted after it had replayed them"})
			}
		}
		return err
	})
}

// redactLetters wipes what a lane's dead letters and halts say of the events at the positions.
func redactLetters(c *projection.Change, lane state.Lane, positions []int64) error {
	for i := range c.Checkpoints {
		if checkpoint := &c.Checkpoints[i]; checkpoint.Stopped == state.Halted && slices.Contains(positions, checkpoint.Position+1) {
			checkpoint.Reason = fmt.Sprintf("the event at position %d failed, and has since been redacted", checkpoint.Position+1)
		}
	}
	for chunk := range slices.Chunk(positions, 1000) {
		letters, err := c.Letters(lane, state.Filter{Positions: chunk})
		if err != nil {
			return err
		}
		letters = slices.DeleteFunc(letters, func(l state.Letter) bool { return l.Verdict == state.Override }) // a model keeps its data until it is rebuilt
		for i := range letters {
			letters[i].Error, letters[i].Stack, letters[i].Input = "redacted", "", nil
		}
		if err := c.RecordLetters(lane, letters...); err != nil {
			return err
		}
	}
	return nil
}
