package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// AutoMigrate protects the app's indexes, triggers, views and referring rows. To alter a column or a
// constraint, GORM copies the table, drops it and renames the copy. The drop removes the table's indexes
// and triggers, and cascades along foreign keys. The rename fails if a view refers to the table.
func (sqlite) AutoMigrate(db *gorm.DB, extent dialect.Extent, models ...any) error {
	db = keepingKeys(db)
	steps, err := dialect.MigrationSteps(db, extent, columnUpToDate, models)
	if err != nil || len(steps) == 0 {
		return err
	}
	return db.Connection(func(conn *gorm.DB) error {
		conn = conn.Session(&gorm.Session{NewDB: true})
		return withPragma(conn, "foreign_keys", 0, func() error {
			return withPragma(conn, "legacy_alter_table", 1, func() error {
				return conn.Transaction(func(tx *gorm.DB) error { return migrateKeepingObjects(tx, extent, models) })
			})
		})
	})
}

func (sqlite) Migrator(db *gorm.DB) gorm.Migrator { return keepingKeys(db).Migrator() }

// withPragma changes a setting of the connection while fn runs.
func withPragma(conn *gorm.DB, name string, value int, fn func() error) error {
	ctx, q := conn.Statement.Context, conn.Statement.ConnPool
	var before int
	if err := dialect.One(ctx, q, "PRAGMA "+name, nil, &before); err != nil {
		return err
	}
	err := dialect.Exec(ctx, q, fmt.Sprintf("PRAGMA %s = %d", name, value))
	if err == nil {
		err = fn()
	}
	return errors.Join(err, dialect.Exec(context.WithoutCancel(ctx), q, fmt.Sprintf("PRAGMA %s = %d", name, before)))
}

func migrateKeepingObjects(tx *gorm.DB, extent dialect.Extent, models []any) error {
	ctx, q := tx.Statement.Context, tx.Statement.ConnPool
	before, err := indexesAndTriggers(ctx, q)
	if err != nil {
		return err
	}
	if err := dialect.Migrate(tx, extent, columnUpToDate, models); err != nil {
		return err
	}
	after, err := indexesAndTriggers(ctx, q)
	if err != nil {
		return err
	}
	for _, object := range before {
		if slices.ContainsFunc(after, func(o schemaObject) bool { return o.kind == object.kind && o.name == object.name }) {
			continue
		}
		if err := dialect.Exec(ctx, q, object.definition); err != nil {
			return fmt.Errorf("the %s %s does not fit the changed table: change or drop it: %w", object.kind, object.name, err)
		}
	}
	return nil
}

type schemaObject struct{ kind, name, definition string }

func indexesAndTriggers(ctx context.Context, q dialect.Querier) (objects []schemaObject, err error) {
	const query = "SELECT type, name, sql FROM sqlite_master WHERE type IN ('index', 'trigger') AND sql IS NOT NULL ORDER BY rowid"
	var o schemaObject
	err = dialect.Each(ctx, q, query, nil, []any{&o.kind, &o.name, &o.definition}, func() error {
		objects = append(objects, o)
		return nil
	})
	return objects, err
}

// columnUpToDate looks for GORM's definition of the column in the table's, which SQLite keeps word for word.
func columnUpToDate(db *gorm.DB, table string, field *schema.Field) (bool, error) {
	var definition string
	err := dialect.One(db.Statement.Context, db.Statement.ConnPool, "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = $1", []any{table}, &definition)
	if err != nil {
		return false, err
	}
	column := db.Statement.Quote(field.DBName) + " " + db.Migrator().FullDataTypeOf(field).SQL
	return strings.Contains(definition, column+",") || strings.Contains(definition, column+")"), nil
}
