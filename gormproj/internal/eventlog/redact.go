package eventlog

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Redact lets edit rewrite the name, payload and metadata of each of an aggregate's
// events, all in one transaction, and returns their positions.
func (l *Log) Redact(ctx context.Context, aggregate string, edit func(*Event) error) (positions []int64, err error) {
	if _, err := l.Drain(ctx); err != nil {
		return nil, err
	}
	err = l.db.Atomically(ctx, func(tx *database.Tx) error {
		if err := tx.Open(); err != nil {
			return err
		}
		var position int64
		err := dialect.Each(ctx, tx, "SELECT position FROM gormproj_events WHERE aggregate = $1 ORDER BY position"+l.db.Syntax.Lock,
			[]any{aggregate}, []any{&position}, func() error { positions = append(positions, position); return nil })
		if err != nil {
			return err
		}
		for _, position := range positions {
			e, err := At(ctx, tx, position)
			if err != nil {
				return err
			}
			if err := edit(e); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, "UPDATE gormproj_events SET name = $1, aggregate = $2, metadata = $3, payload = $4 WHERE position = $5",
				e.Name, e.Aggregate, e.Metadata, e.Payload, position); err != nil {
				return err
			}
		}
		return nil
	})
	return positions, err
}
