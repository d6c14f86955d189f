package runner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/carrier"
	"github.com/projections/projections/gormproj/internal/database"
)

// carry is a carrier's step.
func (w *worker) carry() (wait, error) {
	seen := w.position
	if seen >= 0 {
		due, err := w.session.Await(w.stopping, seen)
		if err != nil {
			return again, err
		}
		if !due && !w.blocked {
			_, err := w.read(w.stopping) // which notices if the checkpoint has gone back
			return again, err
		}
	}
	var before book.Checkpoint
	began := time.Now()
	c, next, err := w.claim(func(tx *database.Tx, c *book.Checkpoint) error {
		if before = *c; seen < 0 || seen != c.Position && c.End.Valid {
			return nil // its session must first await what follows the checkpoint
		}
		c.Stopped, c.Reason = "", ""
		if err := w.session.Carry(w.ctx, tx, c, w.sheet.History); carrier.IsObstacle(err) {
			c.Stopped, c.Reason = book.Blocked, book.Text(err.Error())
		} else if err != nil {
			return err
		}
		if *c == before {
			return nil
		}
		return w.book.Advance(w.ctx, tx, c)
	})
	if c == nil {
		return next, err
	}
	w.meterApplied(w.lane, int(c.Passed()-before.Passed()), began)
	w.settle(*c, outcome{})
	if w.blocked = c.Stopped != ""; w.blocked && c.Reason != before.Reason {
		w.logger.Error("obstructed; retrying", "error", c.Reason)
	}
	if c.Position == seen && c.Mark == before.Mark {
		return wait{delay: w.patience.NextBackOff()}, nil
	}
	w.patience.Reset()
	return again, nil
}

// Carries reports whether the projection is a relay or an ingester that is registered here.
func (p *Projection) Carries() bool { return p.Plan != nil && p.Plan.Carrier != nil }

// inbound is nil unless the projection is an ingester that is registered here.
func (p *Projection) inbound() (in carrier.Inbound) {
	if p.Carries() {
		in, _ = p.Plan.Carrier.(carrier.Inbound)
	}
	return in
}

// AwaitStream returns when an ingester has taken all that its stream now holds. Others return at once.
func (p *Projection) AwaitStream(ctx context.Context) error {
	if p.inbound() == nil {
		return nil
	}
	end, err := p.streamEnd(ctx)
	if carrier.IsObstacle(err) {
		return fmt.Errorf("%w: %w", ErrHalted, err)
	} else if err != nil {
		return err
	}
	return p.await(ctx, func() bool { return p.seenUpTo() == end }, func(sheet *book.Sheet) (bool, error) {
		if err := p.stuck(ctx, sheet, book.Live); err != nil { // even past the end, as the stream may have shrunk
			return false, err
		}
		return p.reached(ctx, sheet, end)
	})
}

// streamEnd asks for the end of an ingester's stream until it has that or an obstacle, or ctx ends.
func (p *Projection) streamEnd(ctx context.Context) (int64, error) {
	for pace := database.Backoff(); ; {
		end, err := p.inbound().End(ctx)
		if err == nil || carrier.IsObstacle(err) {
			return end, err
		}
		if stopped := database.Pause(ctx, pace.NextBackOff()); stopped != nil {
			return 0, errors.Join(stopped, err)
		}
	}
}

// firstEnd is the end of the stream of an ingester that has never run, and otherwise null.
// It is asked for outside any transaction, as the broker may be slow.
func (p *Projection) firstEnd(ctx context.Context) (end sql.Null[int64], err error) {
	if p.inbound() == nil || p.started() { // as Prepare found it
		return end, nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.env.TakeoverAfter)
	defer cancel()
	if end.V, err = p.streamEnd(ctx); err != nil {
		return end, fmt.Errorf("its first start needs the stream: %w", err)
	}
	end.Valid = true
	return end, nil
}

// reportStream gives an ingester's backlog: the broker's word if it can be had, or else the last that was stored.
func (p *Projection) reportStream(ctx context.Context, r *Report) {
	var c book.Checkpoint
	if len(r.Checkpoints) > 0 {
		c = r.Checkpoints[0]
	}
	r.Position, r.Lag = c.Passed(), max(0, c.End.V-c.Position)
	if in := p.inbound(); in != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		lag, oldest, err := in.Backlog(ctx, c)
		if r.Lag, r.Oldest = max(r.Lag, lag), oldest; err != nil {
			r.Trouble = err
		}
	}
}

// checkRoute refuses a start under the name of a carrier that did something else, as it would miss or repeat events.
func (p *Projection) checkRoute(sheet *book.Sheet) error {
	was, is := sheet.Tracks[book.Live].Version, p.version()
	if was.Route == is.Route {
		return nil
	}
	return fmt.Errorf("it has run as %s, and is now %s: give it a new name, and retire this one", was, is)
}
