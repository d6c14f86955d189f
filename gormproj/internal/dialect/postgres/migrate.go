package postgres

import (
	"cmp"
	"database/sql"
	"fmt"
	"reflect"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/dialect"
)

func (postgres) AutoMigrate(db *gorm.DB, extent dialect.Extent, models ...any) error {
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec(lockSchema).Error; err != nil {
			return err
		}
		return dialect.Migrate(tx, extent, columnUpToDate, models)
	}, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
}

func (postgres) Migrator(db *gorm.DB) gorm.Migrator { return db.Migrator() }

func columnUpToDate(tx *gorm.DB, table string, field *schema.Field) (bool, error) {
	var actualType, actualDefault, comment string
	var notNull bool
	err := dialect.One(tx.Statement.Context, tx.Statement.ConnPool, `
		SELECT format_type(atttypid, atttypmod), coalesce(pg_get_expr(adbin, adrelid), ''), attnotnull,
			coalesce(col_description(attrelid, attnum), '')
		FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		WHERE attrelid = to_regclass($1) AND attname = $2`,
		[]any{dialect.Quote(table), field.DBName}, &actualType, &actualDefault, &notNull, &comment)
	if err != nil {
		return false, err
	}
	sameComment := comment == strings.Trim(field.Comment, `'"`)
	if field.PrimaryKey { // GORM changes only its comment
		return sameComment, checkKeyType(tx, field, actualType)
	}
	if !sameComment || notNull != field.NotNull {
		return false, nil
	}
	wantedType, wantedDefault := dialect.DefinitionOf(tx, field)
	wanted, err := canonicalDefinition(tx, wantedType, wantedDefault)
	if err != nil || wanted == "" {
		return false, err
	}
	actual, err := canonicalDefinition(tx, actualType, actualDefault)
	return wanted == actual, err
}

// checkKeyType lets a key that declares no type, by a tag or by GormDBDataType, use whatever column the app has given it.
func checkKeyType(tx *gorm.DB, field *schema.Field, actualType string) error {
	_, byMethod := reflect.New(field.IndirectFieldType).Interface().(migrator.GormDataTypeInterface)
	if !byMethod && field.TagSettings["TYPE"] == "" {
		return nil
	}
	wantedType, _ := dialect.DefinitionOf(tx, field)
	wanted, err := canonicalDefinition(tx, wantedType, "")
	if err != nil || wanted == "" {
		return err
	}
	actual, err := canonicalDefinition(tx, actualType, "")
	if err != nil || actual == wanted {
		return err
	}
	return dialect.KeyTypeError(tx, field, actualType, wantedType)
}

// canonicalDefinition normalises a column's type and default by running EXPLAIN on a cast, so that
// equivalent definitions give equal text. It returns "" if they are not valid in a cast, as for serial and
// generated columns.
func canonicalDefinition(tx *gorm.DB, columnType, columnDefault string) (string, error) {
	ctx, q := tx.Statement.Context, tx.Statement.ConnPool
	if err := dialect.Exec(ctx, q, "SAVEPOINT gormproj_definition"); err != nil {
		return "", err
	}
	query := fmt.Sprintf("EXPLAIN (VERBOSE, COSTS false, FORMAT json) SELECT CAST(NULL AS %[1]s), CAST((%[2]s) AS %[1]s)",
		columnType, cmp.Or(columnDefault, "NULL"))
	var plan string
	if dialect.One(ctx, q, query, nil, &plan) != nil {
		return "", dialect.Exec(ctx, q, "ROLLBACK TO SAVEPOINT gormproj_definition", "RELEASE SAVEPOINT gormproj_definition")
	}
	// Drop the query identifier, which depends on the original text.
	plan, _, _ = strings.Cut(plan, `"Query Identifier"`)
	return plan, dialect.Exec(ctx, q, "RELEASE SAVEPOINT gormproj_definition")
}
