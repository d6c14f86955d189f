// Package schema creates and upgrades the library's own tables.
package schema

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// migration takes the schema to the next format. Released ones never change.
type migration struct {
	// oldest is the oldest format whose code can still use the schema afterwards.
	oldest     int
	statements func(dialect.Dialect) []string
}

var migrations = []migration{{oldest: 1, statements: format1}, {oldest: 1, statements: format2}}

// oldestUsable is the oldest format that this release can run on, without what later ones add.
const oldestUsable = 1

const ledger = `CREATE TABLE IF NOT EXISTS gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
)`

// steps returns the statements that lead from the given format to the next. The first
// records the format, so of two processes that race, one fails before it does anything.
func steps(d dialect.Dialect, from int) []string {
	m := migrations[from]
	statements := []string{fmt.Sprintf("INSERT INTO gormproj_migrations (format, oldest) VALUES (%d, %d)", from+1, m.oldest)}
	for _, statement := range m.statements(d) {
		statements = append(statements, d.DDL(statement))
	}
	return statements
}

// Script is the SQL that creates the current format in an empty database.
func Script(d dialect.Dialect) string { return ledger + ";\n\n" + upgrade(d, 0) }

// upgrade is the SQL that leads from the given format to the current one.
func upgrade(d dialect.Dialect, from int) string {
	var statements []string
	for ; from < len(migrations); from++ {
		statements = append(statements, steps(d, from)...)
	}
	return strings.Join(statements, ";\n\n") + ";\n"
}

// Ensure brings the schema up to date unless it is external, and sets db.Format. An app
// that may not upgrade a usable format gets a warning, and goes on at that format.
func Ensure(ctx context.Context, db *database.DB, external bool, logger *slog.Logger) error {
	return db.Persist(ctx, func() error {
		format, err := stored(ctx, db)
		if err != nil {
			return err
		}
		if external && format < len(migrations) {
			err = fmt.Errorf("the library's tables are at format %d and this release needs %d: with ExternalSchema, apply the SQL from gormproj.SchemaSQL in your own migrations", format, len(migrations))
		} else {
			format, err = migrateFrom(ctx, db, format)
		}
		if err != nil && (format < oldestUsable || db.Troubled(err)) {
			return err
		}
		if err != nil {
			logger.Warn("the library's tables need an upgrade; until then, stalls are not shared between processes and rebuilds are not checked for gaps in the log",
				"error", err, "sql", upgrade(db.Dialect, format))
		}
		db.Format = min(format, len(migrations))
		return db.Dialect.CheckPool(ctx, db.DB)
	})
}

// migrateFrom applies the migrations that follow the format, and returns the format reached.
func migrateFrom(ctx context.Context, db *database.DB, format int) (int, error) {
	for format < len(migrations) {
		failure := migrate(ctx, db, format)
		reached, err := stored(ctx, db) // another process may have won the race
		if err != nil {
			return 0, err
		}
		if reached <= format {
			return format, fmt.Errorf("migrate to format %d: %w", format+1, failure)
		}
		format = reached
	}
	return format, nil
}

// stored returns the database's format, if this release can use it.
func stored(ctx context.Context, db *database.DB) (format int, err error) {
	columns, err := db.Dialect.Columns(ctx, db, "gormproj_migrations")
	if len(columns) == 0 {
		return 0, err
	}
	var oldest int
	err = dialect.One(ctx, db, "SELECT coalesce(max(format), 0), coalesce(max(oldest), 0) FROM gormproj_migrations", nil, &format, &oldest)
	if oldest > len(migrations) {
		err = fmt.Errorf("the library's tables are at format %d, which needs a release that knows format %d or later; this one knows %d: upgrade gormproj", format, oldest, len(migrations))
	}
	return format, err
}

func migrate(ctx context.Context, db *database.DB, from int) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := db.Dialect.LockSchema(ctx, tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := dialect.Exec(ctx, tx, append([]string{ledger}, steps(db.Dialect, from)...)...); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
