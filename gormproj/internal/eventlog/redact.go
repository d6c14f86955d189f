package eventlog

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Redact calls edit for each event that has one of the aggregate ids or one of the names, all in one
// transaction. If edit returns true, the event's name, aggregate id, payload and metadata are written back.
// It returns the positions of those events and, if there are any, first passes them to finish.
// tenantName, if set, is the only tenant whose events count.
func (l *Log) Redact(ctx context.Context, tenantName string, aggregates, names []string, edit func(*Event) (accepted bool, err error), finish func(*database.Tx, []int64) error) (positions []int64, err error) {
	if _, err := l.Drain(ctx); err != nil {
		return nil, err
	}
	err = l.db.Atomically(ctx, func(tx *database.Tx) error {
		candidates, err := l.lockCandidates(ctx, tx, tenantName, aggregates, names)
		if err != nil {
			return err
		}
		for _, position := range candidates {
			e, err := At(ctx, tx, position)
			if err != nil {
				return err
			}
			original := e.Entry
			accepted, err := edit(e)
			if err != nil {
				return err
			}
			if !accepted {
				continue
			}
			e.Fingerprint = original.fingerprintAfter(&e.Entry)
			if _, err := tx.ExecContext(ctx, "UPDATE gormproj_events SET name = $1, aggregate = $2, metadata = $3, payload = $4, tenant = $5, fingerprint = $6 WHERE position = $7",
				e.Name, e.Aggregate, e.Metadata, e.Payload, tenantColumn(e.Tenant()), e.Fingerprint, position); err != nil {
				return err
			}
			positions = append(positions, position)
		}
		if len(positions) == 0 {
			return nil
		}
		return finish(tx, positions)
	})
	return positions, err
}

func (l *Log) lockCandidates(ctx context.Context, tx *database.Tx, tenantName string, aggregates, names []string) (positions []int64, err error) {
	if err := tx.Open(); err != nil {
		return nil, err
	}
	var args arguments
	where := in(&args, "aggregate", aggregates)
	if len(names) > 0 {
		where += " OR " + in(&args, "name", names)
	}
	where = "(" + where + ") AND " + ofTenant(&args, "tenant || ''", tenantName)
	var position int64
	err = dialect.Each(ctx, tx, "SELECT position FROM gormproj_events WHERE "+where+" ORDER BY position + 0"+l.db.Syntax.Lock,
		args, []any{&position}, func() error {
			positions = append(positions, position)
			return nil
		})
	return positions, err
}
