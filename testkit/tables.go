package testkit

import (
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// createTables migrates the tracked tables that the database lacks, as the app would have.
func (a *app) createTables() error {
	a.tables = gormproj.InferTables(a.all)
	var missing []any
	for _, t := range a.tables {
		if row := reflect.New(t).Interface(); !a.db.Migrator().HasTable(row) {
			missing = append(missing, row)
		}
	}
	return a.db.AutoMigrate(missing...)
}

// isRow reports whether the value is, or points to, the struct of a tracked table.
func (a *app) isRow(value any) bool {
	v := reflect.Indirect(reflect.ValueOf(value))
	return v.IsValid() && slices.Contains(a.tables, v.Type())
}

// store saves the rows among the values and writes the others as events, in order and in one transaction.
func (a *app) store(db *gorm.DB, write writer, values []any) error {
	if !slices.ContainsFunc(values, a.isRow) {
		return write(db, values...)
	}
	now := *a.now.Load()
	return db.Session(&gorm.Session{NowFunc: func() time.Time { return now }}).Transaction(func(tx *gorm.DB) (err error) {
		for _, value := range values {
			switch {
			case err != nil:
			case a.isRow(value):
				row := reflect.Indirect(reflect.ValueOf(value))
				addressable := reflect.New(row.Type())
				addressable.Elem().Set(row)
				err = tx.Unscoped().Save(addressable.Interface()).Error
			default:
				err = write(tx, value)
			}
		}
		return err
	})
}
