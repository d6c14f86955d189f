package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/keys"
)

// Letters returns the live lane's dead letters.
func (p *Projection) Letters(ctx context.Context, f book.Filter) ([]book.Letter, error) {
	if p.Plan == nil { // a mistyped name must not pass for a healthy projection
		if sheet, err := p.read(ctx); err != nil {
			return nil, err
		} else if sheet.Revision == 0 {
			return nil, p.neverStarted()
		}
	}
	return p.book.Letters(ctx, p.env.DB, book.Live, f)
}

// eachLetter reads letters a page at a time, so that fn may write.
func (p *Projection) eachLetter(ctx context.Context, q dialect.Querier, lane book.Lane, f book.Filter, fn func(book.Letter) error) error {
	for f.Limit = 100; ; {
		letters, err := p.book.Letters(ctx, q, lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		for _, l := range letters {
			if err := fn(l); err != nil {
				return err
			}
			f.AfterSeq = l.Seq
		}
	}
}

// Letter returns a letter that is still to be retried or discarded.
func (p *Projection) Letter(ctx context.Context, id string) (book.Letter, error) {
	letters, err := p.Letters(ctx, book.Filter{ID: id, Pending: true})
	if err != nil {
		return book.Letter{}, err
	}
	if len(letters) == 0 || id == "" {
		return book.Letter{}, fmt.Errorf("dead letter %.100q: %w", id, ErrNotFound)
	}
	return letters[0], nil
}

// Discard gives up a letter's work for good.
func (p *Projection) Discard(ctx context.Context, id string) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		letters, err := p.book.Letters(ctx, tx, book.Live, book.Filter{ID: id, Pending: true})
		if err != nil {
			return err
		}
		for _, l := range letters {
			l.Verdict, l.Input = book.Discarded, nil
			if err := p.book.Record(ctx, tx, book.Live, l); err != nil {
				return err
			}
			p.announceLetter(ctx, tx, "dead letter discarded", l)
		}
		return p.restartSides(ctx, tx, sheet)
	})
}

func (p *Projection) announceLetter(ctx context.Context, tx *database.Tx, message string, l book.Letter) {
	p.announce(ctx, tx, message, "letter", l.ID(), "position", l.Position)
}

// Retry applies a skipped letter, or the letters parked under the same key, in order, each in
// a transaction of its own. With follow, it stops quietly at one that the upstream still holds.
func (p *Projection) Retry(ctx context.Context, l book.Letter, follow bool) error {
	filter := book.Filter{ID: l.ID(), Pending: true, Limit: 1}
	if l.Verdict == book.Parked {
		filter = book.Filter{Slot: &l.Slot, Verdict: book.Parked, Limit: 1}
	}
	folder := p.newFolder(book.Live)
	for more := true; more; {
		var tried book.Letter
		applied, began := 0, time.Now()
		err := p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
			defer folder.Reset()
			applied = 0
			letters, err := p.book.Letters(ctx, tx, book.Live, filter)
			if more = len(letters) > 0; err != nil {
				return err
			} else if !more && !follow {
				return errUnchanged
			} else if more {
				tried = letters[0]
				if err := p.redo(ctx, tx, sheet, folder, tried); err != nil {
					return err
				}
			}
			applied = folder.TakeApplied()
			return p.restartSides(ctx, tx, sheet)
		})
		var failure *fold.Failure
		switch {
		case follow && errors.Is(err, errHeld):
			return nil
		case ctx.Err() == nil && (errors.As(err, &failure) || p.env.DB.Refused(err)):
			p.meterFailed(book.Live, cmp.Or(failure, &fold.Failure{Err: err}))
			p.logger.WarnContext(ctx, "dead letter failed again", "letter", tried.ID(), "position", tried.Position, "error", err)
			return errors.Join(err, p.noteFailure(ctx, tried, err))
		case err != nil:
			return err
		}
		p.meterApplied(book.Live, applied, began)
	}
	return nil
}

func (p *Projection) redo(ctx context.Context, tx *database.Tx, sheet *book.Sheet, folder *fold.Folder, l book.Letter) error {
	if !p.runs(sheet, book.Live) {
		return errors.New("another version has the live rows: retry from a process at that version")
	}
	e, err := eventlog.At(ctx, tx, l.Position)
	if err != nil {
		return err
	} else if e == nil {
		return errors.New("its live-only event has been pruned: discard it")
	}
	e.Decode(p.env.Registry)
	held, err := p.book.Tally(ctx, tx, book.Live, book.Parked)
	if err != nil {
		return err
	}
	folder.Scope = fold.Scope{State: &sheet.State, Track: &book.Track{}, Parts: 1, Ceiling: sheet.Applied(book.Live)}
	folder.Careful = true
	folder.Hold(held)
	folder.Forget()
	if _, err := p.consult(ctx, tx, folder, false, l.Position-1, l.Position); err != nil {
		return err
	}
	due := sheet.Applied(book.Live).End()
	if l.Keys != nil {
		due = sheet.Applied(book.Live).At(keys.Hash(l.Key))
	}
	early, err := p.lateRetries(ctx, tx, due+1)
	if err != nil {
		return err
	}
	for _, record := range early {
		folder.Accept(record.AsSkipped())
	}
	switch folder.VerdictOn(l) {
	case book.Discarded:
		l.Verdict, l.Input = book.Discarded, nil
		p.announceLetter(ctx, tx, "dead letter discarded", l)
		return p.book.Record(ctx, tx, book.Live, l)
	case book.Parked, book.Skipped:
		return errHeld
	}
	if err := p.book.Remove(ctx, tx, book.Live, book.Filter{ID: l.ID()}); err != nil {
		return err
	}
	if l.Verdict == book.Skipped && l.Stage == p.Name && p.Plan.Publish {
		record := book.Letter{Position: due, Slot: l.Slot, Work: l.Work, Verdict: book.Skipped, Failed: l.Failed}
		record.Skipped = l.Position
		if err := p.book.Record(ctx, tx, book.Retried, record); err != nil {
			return err
		}
	}
	if err := folder.Redo(ctx, ctx, tx, l, e); err != nil {
		return err
	}
	p.announceLetter(ctx, tx, "dead letter retried", l)
	return folder.Flush(ctx, ctx, tx)
}

// noteFailure updates a letter after a retry that failed.
func (p *Projection) noteFailure(ctx context.Context, l book.Letter, cause error) error {
	return p.control(ctx, func(tx *database.Tx, _ *book.Sheet) error {
		if letters, err := p.book.Letters(ctx, tx, book.Live, book.Filter{ID: l.ID(), Pending: true}); len(letters) == 0 {
			return err
		}
		l.Attempts, l.Failed, l.Error, l.Stack = l.Attempts+1, time.Now().UTC(), cause.Error(), ""
		if failure := (*fold.Failure)(nil); errors.As(cause, &failure) && failure.Event != nil {
			l.Error, l.Stack = failure.Letter.Error, failure.Letter.Stack
		}
		return p.book.Record(ctx, tx, book.Live, l)
	})
}

// Redacted wipes what the projection's dead letters say of the events at the positions,
// and makes its replays and its readers of the log start afresh.
func (p *Projection) Redacted(ctx context.Context, positions []int64) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		for _, position := range positions {
			letters, err := p.book.Letters(ctx, tx, book.Live, book.Filter{After: position - 1, Through: position})
			for i := range letters {
				letters[i].Error, letters[i].Stack, letters[i].Input = "redacted", "", nil
			}
			if err == nil {
				err = p.book.Record(ctx, tx, book.Live, letters...)
			}
			if err != nil {
				return err
			}
			for i := range sheet.Checkpoints {
				if c := &sheet.Checkpoints[i]; c.Stopped == book.Halted && c.Position == position-1 {
					c.Reason = fmt.Sprintf("the event at position %d failed, and has since been redacted", position)
				}
			}
		}
		return p.restartSides(ctx, tx, sheet)
	})
}
