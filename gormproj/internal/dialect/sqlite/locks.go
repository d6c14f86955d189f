package sqlite

import (
	"context"
	"database/sql"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// LockKey takes the write lock, with a statement that changes nothing.
func (sqlite) LockKey(ctx context.Context, tx dialect.Querier, _ dialect.LockKey, query string, args []any, dest ...any) error {
	if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_locks WHERE false"); err != nil {
		return err
	}
	return dialect.One(ctx, tx, query, args, dest...)
}

// UnawareTransactions finds none, as a transaction that has not seen the latest commit cannot write.
func (sqlite) UnawareTransactions(context.Context, dialect.Querier) ([]string, error) {
	return nil, nil
}

func (sqlite) Contended(err error) bool {
	const busy, locked = 5, 6
	return resultCode(err) == busy || resultCode(err) == locked
}

func (sqlite) HasIndex(ctx context.Context, q dialect.Querier, name string) (usable bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'index' AND name = $1)", []any{name}, &usable)
	return usable, err
}

// BuildIndex holds the write lock throughout, as SQLite has no other way.
func (sqlite) BuildIndex(ctx context.Context, db *sql.DB, index dialect.Index) error {
	return dialect.Exec(ctx, db, index.Create(""))
}
