package runner

import (
	"context"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
)

// follow keeps an in-memory projection's copies of a stored upstream's dead letters in step
// with those. Whoever retries one can reach the stored downstreams, but only its own memory.
func (p *Projection) follow(ctx context.Context, upstream *Projection) {
	for pace := database.Backoff(); ctx.Err() == nil; {
		revised := upstream.revised.Next()
		if err := p.retryCopies(ctx, upstream); err != nil {
			_ = database.Pause(ctx, pace.NextBackOff())
			continue
		}
		select {
		case <-revised:
			pace.Reset()
		case <-ctx.Done():
		}
	}
}

// retryCopies applies the copies of letters that the upstream no longer holds.
func (p *Projection) retryCopies(ctx context.Context, upstream *Projection) error {
	// A transaction in progress may be about to copy a letter that has just gone.
	if err := p.control(ctx, func(*database.Tx, *book.Sheet) error { return errUnchanged }); err != nil {
		return err
	}
	letters, err := p.Letters(ctx, book.Filter{Pending: true})
	tried := map[book.Slot]bool{}
	for _, l := range letters {
		if l.Stage != upstream.Name || tried[l.Slot] {
			continue
		}
		tried[l.Slot] = l.Verdict == book.Parked // one retry goes through the whole key
		if err := p.Retry(ctx, l, true); err != nil && ctx.Err() == nil {
			p.logger.Warn("cannot follow the upstream's dead letter", "letter", l.ID(), "error", err)
		}
	}
	return err
}
