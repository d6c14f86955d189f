// Package schema creates and upgrades the library's own tables. A format is a numbered version of those
// tables.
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

// migration upgrades the tables by one format. A migration must not change once it is released.
type migration struct {
	// oldest is the oldest format whose code can still use the schema afterwards.
	oldest     int
	statements func(dialect.Dialect) []string
}

var migrations = []migration{{oldest: 1, statements: format1}, {oldest: 1, statements: format2}}

// oldestUsable is the oldest format that this release can run on. Features that need a later one are then
// off.
const oldestUsable = 1

const createMigrationsTable = `CREATE TABLE IF NOT EXISTS gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
)`

// steps returns the statements that upgrade the given format to the next. The first inserts the new
// format's number, so if two processes race, one fails before it changes anything.
func steps(d dialect.Dialect, from int) []string {
	m := migrations[from]
	statements := []string{fmt.Sprintf("INSERT INTO gormproj_migrations (format, oldest) VALUES (%d, %d)", from+1, m.oldest)}
	for _, statement := range m.statements(d) {
		statements = append(statements, d.DDL(statement))
	}
	return statements
}

// Script returns the SQL that leads from a format to the current one, with the log's index. An empty database has format 0.
func Script(d dialect.Dialect, from int) (string, error) {
	switch {
	case from < 0 || from > len(migrations):
		return "", fmt.Errorf("there is no format %d: this release has format %d", from, len(migrations))
	case from == len(migrations):
		return "", nil
	}
	script := upgrade(d, from) + "\n" + UnkeyedEvents.Create("") + ";\n"
	if from == 0 {
		script = createMigrationsTable + ";\n\n" + script
	}
	return script, nil
}

// upgrade is the SQL that leads from the given format to the current one.
func upgrade(d dialect.Dialect, from int) string {
	var statements []string
	for ; from < len(migrations); from++ {
		statements = append(statements, steps(d, from)...)
	}
	return strings.Join(statements, ";\n\n") + ";\n"
}

// Ensure upgrades the tables, unless external says that the app manages them, and sets db.Format. If the
// upgrade is not possible but the current format is usable, it logs a warning and succeeds.
func Ensure(ctx context.Context, db *database.DB, external bool, logger *slog.Logger) error {
	return db.Retry(ctx, func() error {
		format, err := storedFormat(ctx, db)
		if err != nil {
			return err
		}
		if external && format < len(migrations) {
			err = needsScript(format)
		} else {
			format, err = migrateFrom(ctx, db, format)
		}
		if err != nil && (format < oldestUsable || db.Transient(err)) {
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

// needsScript tells an app that manages the tables what to apply.
func needsScript(format int) error {
	if format == 0 {
		return errors.New("the library's tables do not exist: with ExternalSchema, apply the SQL from gormproj.SchemaSQL or the sql command in your own migrations")
	}
	return fmt.Errorf("the library's tables are at format %[1]d and this release needs %[2]d: with ExternalSchema, apply the SQL from gormproj.UpgradeSQL(db, %[1]d) in your own migrations", format, len(migrations))
}

// migrateFrom applies the migrations that follow the format, and returns the format reached.
func migrateFrom(ctx context.Context, db *database.DB, format int) (int, error) {
	for format < len(migrations) {
		failure := migrate(ctx, db, format)
		reached, err := storedFormat(ctx, db) // another process may have won the race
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

// storedFormat returns the database's format, or 0 if it has no tables yet. It fails if the format is too
// new for this release.
func storedFormat(ctx context.Context, db *database.DB) (format int, err error) {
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
	if err := dialect.Exec(ctx, tx, append([]string{db.Syntax.Impatient, createMigrationsTable}, steps(db.Dialect, from)...)...); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
