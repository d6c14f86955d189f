package natsbridge

import (
	"cmp"
	"context"
	"sync"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// receiver is an ingester's session. It moves what is in its inbox into the log.
type receiver struct {
	inbox
	subset subset
	anchor store.Note[anchor]
	env    *projection.Env
}

// batch is what one transaction adds to the log.
type batch struct {
	arrivals   []eventlog.Arrival
	redactions []redaction
	anchor     *anchor // nil unless the source's position rose
}

func (r *receiver) Carry(ctx context.Context, tx *database.Tx, c *state.Checkpoint, history int64) error {
	r.skipTo(c.Position)
	if r.obstacle != nil && r.through == c.Position {
		c.End.V = max(c.End.V, r.end)
		return r.obstacle
	}
	b, obstacle := r.collect(ctx, tx, c, history)
	if obstacle != nil {
		r.reset() // read the stream again on the next attempt
		if !bridge.IsObstacle(obstacle) {
			return obstacle
		}
	}
	c.End.V = max(c.End.V, r.end)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { r.readAhead(ctx) })
	if b.anchor != nil {
		if err := r.anchor.Save(ctx, tx, *b.anchor); err != nil {
			return err
		}
	}
	taken, err := r.subset.place(ctx, tx, b.arrivals)
	if err != nil {
		return err
	}
	if err := lockable.RefuseUnlocked(ctx, tx, eventlog.EntriesOf(taken)); err != nil {
		return err
	}
	if err := r.env.Log.Extend(ctx, tx, taken); err != nil {
		return err
	}
	if err := r.redact(ctx, tx, b.redactions); err != nil {
		return err
	}
	return obstacle
}

// collect advances the checkpoint over the buffered messages, and returns their events. If a message fails its
// checks, it returns the events before that one, with the error.
func (r *receiver) collect(ctx context.Context, tx *database.Tx, c *state.Checkpoint, history int64) (b batch, err error) {
	if r.consumer.running() && !r.verified {
		if err := r.verifyStream(ctx, tx, c); err != nil {
			return b, err
		}
		r.verified = true
	}
	var gap error
	for _, a := range r.arrived {
		switch {
		case a.isMarker() && a.sequence > c.Position+1:
			gap = r.expired(c.Position+1, a.sequence-1)
		case a.isMarker():
			c.Position = a.sequence
		case b.anchor != nil && a.err == nil && a.After < c.Mark:
			return b, nil // a repeat is compared with the log, so what it repeats must be stored first
		case b.anchor != nil && a.erases():
			return b, nil // the events before it must be stored first too
		default:
			if err := r.checkOrder(ctx, tx, a, c.Mark); err != nil {
				return b, err
			}
			if a.last().Position > c.Mark {
				if err := cmp.Or(r.checkUpcasts(ctx, tx, a), r.erase(ctx, tx, a)); err != nil {
					return b, err
				}
			}
			r.add(&b, a, c, history)
			gap = nil
		}
	}
	return b, gap
}

// checkOrder checks that a message is well formed, and continues from the given position in the source's log
// without a gap.
func (r *receiver) checkOrder(ctx context.Context, tx *database.Tx, a arrival, position int64) error {
	switch {
	case a.err != nil:
		return bridge.Obstructed("message %d in stream %q is malformed: %w: if no relay sent it, delete it", a.sequence, r.name, a.err)
	case a.After > position:
		return bridge.Obstructed("stream %q lacks the source's positions %d to %d before message %d, as they expired or were deleted unread: %s",
			r.name, position+1, a.After, a.sequence, startOver)
	case a.After < position:
		return r.verifyRepeat(ctx, tx, a, position)
	}
	return nil
}

// add puts a message's events in the batch, and moves the checkpoint past it.
func (r *receiver) add(b *batch, a arrival, c *state.Checkpoint, history int64) {
	for i := range a.Events {
		e := &a.Events[i]
		switch {
		case e.Position <= c.Mark:
		case e.notice != nil && e.notice.Event != nil:
			redacted, _ := e.notice.Event.arrival(a.Source, false)
			b.redactions = append(b.redactions, redaction{e.notice.Notice, redacted})
		case e.notice == nil && r.subset.hasName(e.Name):
			if arrival, wanted := e.arrival(a.Source, a.sequence <= history); wanted {
				b.arrivals = append(b.arrivals, arrival)
			}
		}
	}
	c.Position = a.sequence
	if a.last().Position > c.Mark {
		newest := newAnchor(a.sequence, a.message, r.created)
		c.Mark, b.anchor = newest.Position, &newest
	}
}
