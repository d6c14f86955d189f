package eventlog

import (
	"context"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Redaction rewrites some events, all in one transaction.
type Redaction struct {
	// Candidates has the events that may be wanted. Wants tells, and may decode the event.
	Candidates Cursor
	Wants      func(*Event) (bool, error)
	// Edit follows Wants. It changes the event's Encoded and Metadata.
	Edit func(*Event) error
	// Finish gets their positions within the transaction, if there are any.
	Finish func(*database.Tx, []int64) error
}

// Redact returns the positions of the events that it has rewritten.
func (l *Log) Redact(ctx context.Context, r Redaction) (positions []int64, err error) {
	head, err := l.Drain(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := r.find(ctx, l.db, head)
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	if err := l.UpdateCatalog(ctx, 0); err != nil { // or else the rewritten events' spans would mark those before them as catalogued
		return nil, err
	}
	err = l.db.Atomically(ctx, func(tx *database.Tx) error {
		var spans Catalog
		for _, position := range wanted {
			e, err := r.rewrite(ctx, tx, position)
			if err != nil {
				return err
			}
			if e != nil {
				positions, spans = append(positions, position), spans.with(e)
			}
		}
		if len(positions) == 0 {
			return nil
		}
		slices.SortFunc(spans, func(a, b Span) int { return strings.Compare(a.Name, b.Name) }) // as others lock them
		if err := addSpans(ctx, tx, spans); err != nil {
			return err
		}
		return r.Finish(tx, positions)
	})
	return positions, err
}

func (r Redaction) find(ctx context.Context, q dialect.Querier, head int64) (positions []int64, err error) {
	err = r.Candidates.Each(ctx, q, 0, head, func(page []Event) (bool, error) {
		for i := range page {
			wanted, err := r.Wants(&page[i])
			if err != nil {
				return false, err
			}
			if wanted {
				positions = append(positions, page[i].Position)
			}
		}
		return true, nil
	})
	return positions, err
}

// rewrite returns nil if the event has gone, or been redacted so that it is no longer wanted.
func (r Redaction) rewrite(ctx context.Context, tx *database.Tx, position int64) (*Event, error) {
	if _, err := tx.ExecContext(ctx, "SELECT 1 FROM gormproj_events WHERE position = $1"+tx.DB.Syntax.Lock, position); err != nil {
		return nil, err
	}
	e, err := At(ctx, tx, position)
	if e == nil {
		return nil, err
	}
	original := e.Entry
	if wanted, err := r.Wants(e); !wanted || err != nil {
		return nil, err
	}
	if err := r.Edit(e); err != nil {
		return nil, err
	}
	e.Fingerprint = original.fingerprintAfter(&e.Entry)
	_, err = tx.ExecContext(ctx, "UPDATE gormproj_events SET name = $1, aggregate = $2, metadata = $3, payload = $4, tenant = $5, fingerprint = $6, form = $7 WHERE position = $8",
		e.Name, e.Aggregate, e.Metadata, e.Payload, tenantColumn(e.Tenant()), e.Fingerprint, e.Form, position)
	return e, err
}

// with adds an event that follows those which the catalog has.
func (c Catalog) with(e *Event) Catalog {
	own := Span{Name: e.Name, Form: e.Form, Published: e.Kind == Published, First: e.Position, Last: e.Position}
	i := slices.IndexFunc(c, func(s Span) bool { return s.Form == own.Form && s.Published == own.Published })
	if i < 0 {
		return append(c, own)
	}
	c[i].Last = e.Position
	return c
}
