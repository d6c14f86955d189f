package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Shielded runs queries that may fail, so that q stays usable if they do. q is a Tx, a connection in a Snapshot, or a pool.
func (db *DB) Shielded(ctx context.Context, q dialect.Querier, query func() error) error {
	var transaction dialect.Querier
	switch q := q.(type) {
	case *sql.Conn:
		transaction = q
	case *Tx:
		if q.Opened() {
			opened, err := q.target(false) // as the savepoint is no write
			if err != nil {
				return err
			}
			transaction = opened
		}
	}
	if transaction == nil || db.Dialect.OneWriter() { // where an error undoes only its statement
		return query()
	}
	if _, err := transaction.ExecContext(ctx, "SAVEPOINT gormproj_shield"); err != nil {
		return fmt.Errorf("%w: %w", errTxLost, err)
	}
	result, end := query(), "RELEASE SAVEPOINT gormproj_shield"
	if result != nil {
		end = "ROLLBACK TO SAVEPOINT gormproj_shield; " + end
	}
	if _, err := transaction.ExecContext(ctx, end); err != nil {
		return fmt.Errorf("%w: %w", errTxLost, cmp.Or(result, err))
	}
	return result
}
