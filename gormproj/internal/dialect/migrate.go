package dialect

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// GORM's AutoMigrate compares a column's definition with its field's as text, and so alters many columns
// that have not changed: to it, default:0.0 differs from "0". This file takes the same steps as
// AutoMigrate, but skips the columns that the dialect finds up to date.

// ColumnCheck reports whether a table's column is what GORM would create for the field.
// It returns KeyTypeError for a key that declares a type which its column lacks, if the database tells the two apart.
type ColumnCheck func(db *gorm.DB, table string, field *schema.Field) (upToDate bool, err error)

// DefinitionOf returns the type and the default with which GORM would create the field's column.
func DefinitionOf(db *gorm.DB, field *schema.Field) (columnType, columnDefault string) {
	columnType, columnDefault, _ = strings.Cut(db.Migrator().FullDataTypeOf(field).SQL, " DEFAULT ")
	return strings.TrimSuffix(columnType, " NOT NULL"), columnDefault
}

// KeyTypeError refuses a key's column. GORM would leave that as it is, and say nothing.
func KeyTypeError(db *gorm.DB, field *schema.Field, actual, wanted string) error {
	fix := "alter it yourself"
	if index := KeyOrderIndex(db, field.Schema.Table); db.Migrator().HasIndex(field.Schema.Table, index) { // whose collation may not suit the new type
		fix = "drop the index " + index + " and " + fix
	}
	return fmt.Errorf("the key's column %s has the type %s, not %s, and GORM never alters a key: %s, or give the model another TableName", field.DBName, actual, wanted, fix)
}

// KeyOrderIndex names the index that the library may add to an entity's table, for pages in key order.
func KeyOrderIndex(db *gorm.DB, table string) string {
	return db.NamingStrategy.IndexName(table, "gormproj_order")
}

// Extent says how much a migration may do.
type Extent int

// The extents. Extend only adds tables and columns, which leaves other code able to use them as before.
const (
	Check Extent = iota
	Extend
	Alter
)

// MigrationSteps returns what would bring the models' tables up to date. It changes nothing.
func MigrationSteps(db *gorm.DB, extent Extent, upToDate ColumnCheck, models []any) (steps []func() error, err error) {
	if !slices.ContainsFunc(models, db.Migrator().HasTable) {
		return []func() error{func() error { return db.AutoMigrate(models...) }}, nil
	}
	for _, model := range models {
		if !db.Migrator().HasTable(model) { // AutoMigrate would also alter the tables that it refers to
			steps = append(steps, func() error { return db.Migrator().CreateTable(model) })
			continue
		}
		statement := &gorm.Statement{DB: db}
		if err := statement.Parse(model); err != nil {
			return nil, err
		}
		m := tableMigration{db: db, model: model, schema: statement.Schema}
		if err := m.planColumns(extent, upToDate); err != nil {
			return nil, err
		}
		if extent == Alter {
			m.planConstraintsAndIndexes()
		}
		steps = append(steps, m.steps...)
	}
	return steps, nil
}

// Migrate runs the MigrationSteps.
func Migrate(db *gorm.DB, extent Extent, upToDate ColumnCheck, models []any) error {
	steps, err := MigrationSteps(db, extent, upToDate, models)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// tableMigration gathers the steps for one table that exists.
type tableMigration struct {
	db     *gorm.DB
	model  any
	schema *schema.Schema
	steps  []func() error
}

func (m *tableMigration) planColumns(extent Extent, upToDate ColumnCheck) error {
	migrator := m.db.Migrator()
	columns, err := migrator.ColumnTypes(m.model)
	if err != nil {
		return err
	}
	for _, name := range m.schema.DBNames {
		field := m.schema.FieldsByDBName[name]
		if field.IgnoreMigration {
			continue
		}
		i := slices.IndexFunc(columns, func(c gorm.ColumnType) bool { return c.Name() == name })
		if i < 0 {
			m.steps = append(m.steps, func() error { return m.add(field) })
			continue
		}
		if extent != Alter && !field.PrimaryKey { // a key is refused at Start, and not when its build takes over
			continue
		}
		unchanged, err := upToDate(m.db, m.schema.Table, field)
		switch {
		case err != nil:
			return err
		case isNumberInText(field, columns[i]):
			return KeyTypeError(m.db, field, columns[i].DatabaseTypeName(), "a number's")
		case extent != Alter:
		case !unchanged:
			m.steps = append(m.steps, func() error { return m.alter(field, columns[i]) })
		case m.uniquenessChanged(field, columns[i]):
			m.steps = append(m.steps, func() error { return migrator.MigrateColumnUnique(m.model, field, columns[i]) })
		}
	}
	return nil
}

// isNumberInText reports whether a key's column would sort its numbers as text.
func isNumberInText(field *schema.Field, column gorm.ColumnType) bool {
	actual := strings.ToLower(column.DatabaseTypeName())
	return field.PrimaryKey && (field.DataType == schema.Int || field.DataType == schema.Uint) && (strings.Contains(actual, "text") || strings.Contains(actual, "char"))
}

func (m *tableMigration) add(field *schema.Field) error {
	err := m.db.Migrator().AddColumn(m.model, field.DBName)
	if err != nil && field.NotNull && !field.HasDefaultValue {
		return fmt.Errorf("the new column %s is not null, so it needs a default for the rows that exist: %w", field.DBName, err)
	}
	return err
}

// alter refuses to shorten texts, as GORM casts them to a column's new size.
func (m *tableMigration) alter(field *schema.Field, column gorm.ColumnType) error {
	var size, longest int
	wanted := strings.ToLower(m.db.Migrator().FullDataTypeOf(field).SQL)
	if _, err := fmt.Sscanf(strings.TrimPrefix(wanted, "var"), "char(%d)", &size); err == nil {
		query := fmt.Sprintf("SELECT coalesce(max(length(CAST(%s AS text))), 0) FROM %s", Quote(field.DBName), m.db.Statement.Quote(m.schema.Table))
		if err := One(m.db.Statement.Context, m.db.Statement.ConnPool, query, nil, &longest); err != nil {
			return err
		}
	}
	if longest > size {
		return fmt.Errorf("column %s has a text of %d characters, which a size of %d would cut short: keep the size, or give the field another column", field.DBName, longest, size)
	}
	if err := m.db.Migrator().MigrateColumn(m.model, field, column); err != nil {
		return fmt.Errorf("alter column %s, which you may drop if the rows are to be rebuilt: %w", field.DBName, err)
	}
	return nil
}

// uniquenessChanged disregards a unique constraint that the app added under a name of its own.
func (m *tableMigration) uniquenessChanged(field *schema.Field, column gorm.ColumnType) bool {
	unique, known := column.Unique()
	if !known || field.PrimaryKey || unique == field.Unique {
		return false
	}
	return field.Unique || m.db.Migrator().HasConstraint(m.model, m.db.NamingStrategy.UniqueName(m.schema.Table, field.DBName))
}

func (m *tableMigration) planConstraintsAndIndexes() {
	migrator := m.db.Migrator()
	constraints := m.foreignKeys()
	for _, check := range m.schema.ParseCheckConstraints() {
		constraints = append(constraints, check.Name)
	}
	for _, name := range constraints {
		if !migrator.HasConstraint(m.model, name) {
			m.steps = append(m.steps, func() error { return migrator.CreateConstraint(m.model, name) })
		}
	}
	for _, index := range m.schema.ParseIndexes() {
		if !migrator.HasIndex(m.model, index.Name) {
			m.steps = append(m.steps, func() error { return migrator.CreateIndex(m.model, index.Name) })
		}
	}
}

// foreignKeys names those that GORM would put on the table.
func (m *tableMigration) foreignKeys() (names []string) {
	if m.db.DisableForeignKeyConstraintWhenMigrating || m.db.IgnoreRelationshipsWhenMigrating {
		return nil
	}
	for _, relation := range m.schema.Relationships.Relations {
		if relation.Field.IgnoreMigration {
			continue
		}
		if constraint := relation.ParseConstraint(); constraint != nil && constraint.Schema == m.schema {
			names = append(names, constraint.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
