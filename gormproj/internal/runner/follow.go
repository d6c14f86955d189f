package runner

import (
	"context"
	"errors"
	"math"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
)

// follow keeps the projection's copies of an upstream's dead letters in step with those.
// Whoever retries a letter applies the stored copies too, so these need it only after a
// rebuild. Copies in memory are out of another process's reach, and need it after any change.
func (p *Projection) follow(ctx context.Context, upstream *Projection) {
	var followed [2]int64
	for pace, first := database.Backoff(), true; ctx.Err() == nil; {
		ownRevised, upstreamRevised := p.revised.Next(), upstream.revised.Next()
		changes, err := p.changes(ctx, upstream)
		if err == nil && (first || changes != followed) {
			err = p.retryCopies(ctx, upstream)
		}
		if err != nil {
			_ = database.Pause(ctx, pace.NextBackOff())
			continue
		}
		followed, first = changes, false
		pace.Reset()
		select {
		case <-ownRevised:
		case <-upstreamRevised:
		case <-ctx.Done():
		}
	}
}

// changes returns numbers that differ whenever follow may have work.
func (p *Projection) changes(ctx context.Context, upstream *Projection) ([2]int64, error) {
	own, err := p.current(ctx)
	if err != nil {
		return [2]int64{}, err
	}
	theirs, err := upstream.current(ctx)
	if err != nil {
		return [2]int64{}, err
	}
	if p.Volatile() && !upstream.Volatile() {
		return [2]int64{own.Rebuilt, theirs.Revision}, nil
	}
	return [2]int64{own.Rebuilt, theirs.Rebuilt}, nil
}

// FollowUpstreams applies the copies of the letters that the upstreams no longer hold.
func (p *Projection) FollowUpstreams(ctx context.Context) error {
	for _, upstream := range p.upstreams() {
		if !upstream.Plan.Tolerant() {
			continue
		}
		if err := p.retryCopies(ctx, upstream); err != nil {
			return err
		}
	}
	return nil
}

// retryCopies applies the copies of letters that the upstream no longer holds. One that fails stays a dead letter.
func (p *Projection) retryCopies(ctx context.Context, upstream *Projection) error {
	if p.Volatile() { // a transaction in progress may be about to copy a letter that has just gone
		if err := p.control(ctx, func(*database.Tx, *book.Sheet) error { return errUnchanged }); err != nil {
			return err
		}
	}
	sheet, err := p.current(ctx)
	if err != nil || !p.runs(sheet, book.Live) || sheet.Tracks[book.Rebuild] != nil && !p.Volatile() {
		return err // the end of the rebuild brings another call
	}
	letters, err := p.Letters(ctx, book.Filter{Pending: true})
	if err != nil {
		return err
	}
	theirs, err := upstream.Letters(ctx, book.Filter{Pending: true})
	held := map[string]bool{}
	for _, l := range theirs {
		held[l.ID()] = true
	}
	tried := map[book.Slot]bool{}
	for _, l := range letters {
		if err != nil || l.Stage != upstream.Name || tried[l.Slot] {
			continue
		}
		tried[l.Slot] = l.Verdict == book.Parked // one retry goes through the whole key
		if !held[l.ID()] {
			p.retryCopy(ctx, l)
		}
	}
	return err
}

func (p *Projection) retryCopy(ctx context.Context, l book.Letter) (failed bool) {
	err := p.Retry(ctx, l, true)
	if err != nil && ctx.Err() == nil {
		p.logger.Warn("cannot follow the upstream's dead letter", "letter", l.ID(), "error", err)
	}
	return err != nil
}

// lateRetries returns the records of the skipped letters that upstreams retried when they stood
// at or after the position. Their models had that work out of order, and so must the copies.
func (p *Projection) lateRetries(ctx context.Context, q dialect.Querier, position int64) ([]book.Letter, error) {
	var all []book.Letter
	for _, upstream := range p.upstreams() {
		if upstream.Plan.Policy != plan.Skip {
			continue
		}
		records, err := upstream.book.Letters(ctx, q, book.Retried, book.Filter{After: position - 1, Through: math.MaxInt64})
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}

// followLateRetries applies the copies of the letters that upstreams retried when they stood at the position.
func (p *Projection) followLateRetries(ctx context.Context, position int64) error {
	records, err := p.lateRetries(ctx, p.env.DB, position)
	if err != nil || len(records) == 0 || records[0].Position > position && len(p.Upstreams) == 1 {
		return err
	}
	if err := p.following.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.following.Release(1)
	for _, record := range records {
		if record.Position != position {
			continue
		}
		copies, err := p.Letters(ctx, book.Filter{After: record.Skipped - 1, Through: record.Skipped, Pending: true})
		if err != nil {
			return err
		}
		for _, l := range copies {
			if l.Stage == record.Stage && !p.failedCopies[l.ID()] && p.retryCopy(ctx, l) {
				p.failedCopies[l.ID()] = ctx.Err() == nil
			}
		}
	}
	return context.Cause(ctx)
}

// errHeld means that it is too early to apply the copy of an upstream's letter.
var errHeld = errors.New("it is a dead letter of the upstream too, or the projection has yet to reach the place where that was retried: retry or discard it there, and let this one catch up")
