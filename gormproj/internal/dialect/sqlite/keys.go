package sqlite

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"
)

// keepingKeys returns a session whose migrator gives a table the primary key that its model declares.
//
// GORM takes an integer ID to auto-increment, even in a composite key. SQLite allows that only for
// a table's whole key, so its drivers make that column the key, and leave the other parts out.
func keepingKeys(db *gorm.DB) *gorm.DB {
	session := db.Session(&gorm.Session{})
	session.Dialector = keyDialector{db.Dialector}
	return session
}

type keyDialector struct{ gorm.Dialector }

func (d keyDialector) DataTypeOf(field *schema.Field) string {
	plain := *field // the original is shared with the app
	plain.AutoIncrement = field.AutoIncrement && field.PrimaryKey && len(field.Schema.PrimaryFields) == 1
	return d.Dialector.DataTypeOf(&plain)
}

func (d keyDialector) Migrator(db *gorm.DB) gorm.Migrator {
	return keyMigrator{d.Dialector.Migrator(db), migrator.Migrator{Config: migrator.Config{DB: db, Dialector: d, CreateIndexAfterCreateTable: true}}}
}

// SavePoint and RollbackTo keep nested transactions working, in which the drivers alter a table.

func (d keyDialector) SavePoint(tx *gorm.DB, name string) error {
	return tx.Exec("SAVEPOINT " + name).Error
}

func (d keyDialector) RollbackTo(tx *gorm.DB, name string) error {
	return tx.Exec("ROLLBACK TO SAVEPOINT " + name).Error
}

// keyMigrator is the driver's migrator, but for two methods that it inherits from GORM's, and that would ask the driver for types.
type keyMigrator struct {
	gorm.Migrator
	generic migrator.Migrator
}

func (m keyMigrator) CreateTable(models ...any) error { return m.generic.CreateTable(models...) }

func (m keyMigrator) FullDataTypeOf(field *schema.Field) clause.Expr {
	return m.generic.FullDataTypeOf(field)
}
