package dialect

import (
	"context"
	"strings"

	"gorm.io/gorm"
)

func (sqlite) Columns(ctx context.Context, q Querier, table string) (map[string]Column, error) {
	return columns(ctx, q, "SELECT name, type, false FROM pragma_table_xinfo($1)", table)
}

func (sqlite) References(ctx context.Context, q Querier, table string, _ bool) ([]Reference, error) {
	return references(ctx, q, `
		SELECT m.name || '/' || k.id, '"' || replace(m.name, '"', '""') || '"', k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
		FROM sqlite_master m JOIN pragma_foreign_key_list(m.name) k
		WHERE m.type = 'table' AND k."table" = $1 COLLATE NOCASE ORDER BY m.name, k.id`, table)
}

// AutoMigrate cannot lock. To alter a column GORM recreates the table with foreign keys
// switched off, which works only outside a transaction and on one connection. A process
// that loses a race to create something finds it there on its next try.
func (sqlite) AutoMigrate(db *gorm.DB, models ...any) error {
	return db.Connection(func(conn *gorm.DB) (err error) {
		for range 10 {
			err = conn.Session(&gorm.Session{NewDB: true}).AutoMigrate(models...)
			if err == nil || !strings.Contains(err.Error(), "already exists") && !strings.Contains(err.Error(), "duplicate column") {
				break
			}
		}
		return err
	})
}
