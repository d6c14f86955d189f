package postgres

import (
	"context"
	"database/sql"

	"github.com/projections/projections/gormproj/internal/dialect"
)

func (postgres) HasIndex(ctx context.Context, q dialect.Querier, name string) (usable bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid)", []any{name}, &usable)
	return usable, err
}

func (d postgres) BuildIndex(ctx context.Context, db *sql.DB, index dialect.Index) error {
	// A build holds this lock on its table throughout. Without one, an index that is not valid is left from a build that failed.
	var busy bool
	err := dialect.One(ctx, db, `SELECT EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE d.datname = current_database() AND l.relation = to_regclass($1) AND l.mode = 'ShareUpdateExclusiveLock')`, []any{index.Table}, &busy)
	if err != nil || busy {
		return err
	}
	usable, err := d.HasIndex(ctx, db, index.Name)
	if err != nil || usable {
		return err
	}
	return dialect.Exec(ctx, db, "DROP INDEX CONCURRENTLY IF EXISTS "+index.Name, index.Create("CONCURRENTLY"))
}
