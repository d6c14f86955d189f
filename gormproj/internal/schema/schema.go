// Package schema creates and upgrades the library's own tables.
package schema

import (
	"context"
	"errors"
	"fmt"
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

var migrations = []migration{{oldest: 1, statements: format1}}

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
		statements = append(statements, d.Syntax().Types.Replace(statement))
	}
	return statements
}

// Script is the SQL that creates the current format in an empty database.
func Script(d dialect.Dialect) string {
	statements := []string{ledger}
	for from := range migrations {
		statements = append(statements, steps(d, from)...)
	}
	return strings.Join(statements, ";\n\n") + ";\n"
}

// Ensure brings the schema up to date or, if it is external, checks that it is.
func Ensure(ctx context.Context, db *database.DB, external bool) error {
	return db.Persist(ctx, func() error {
		for {
			format, err := stored(ctx, db)
			switch {
			case err != nil:
				return err
			case format >= len(migrations):
				return shared(ctx, db)
			case external:
				return fmt.Errorf("the library's tables are at format %d and this release needs %d: with ExternalSchema, apply the SQL from gormproj.SchemaSQL in your own migrations", format, len(migrations))
			}
			if err := migrate(ctx, db, format); err != nil {
				if now, _ := stored(ctx, db); now <= format {
					return fmt.Errorf("migrate to format %d: %w", format+1, err)
				}
			}
		}
	})
}

// shared fails if the pool's connections do not all see the same tables.
func shared(ctx context.Context, db *database.DB) error {
	if !db.Syntax.OneWriter || db.Stats().MaxOpenConnections == 1 {
		return nil
	}
	first, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = first.Close() }()
	for _, q := range []dialect.Querier{first, db} {
		if columns, err := db.Dialect.Columns(ctx, q, "gormproj_migrations"); err != nil {
			return err
		} else if len(columns) == 0 {
			return errors.New("each connection has a database of its own, as with SQLite's :memory:, so events would be lost: use a file, or SetMaxOpenConns(1)")
		}
	}
	return nil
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
	if err := dialect.Exec(ctx, tx, append([]string{db.Syntax.LockSchema, ledger}, steps(db.Dialect, from)...)...); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
