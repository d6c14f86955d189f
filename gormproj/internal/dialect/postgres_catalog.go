package dialect

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

func (postgres) Columns(ctx context.Context, q Querier, table string) (map[string]Column, error) {
	return columns(ctx, q, `
		SELECT attname, format_type(CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END, -1),
			attcollation <> 0 AND NOT (attcollation = 'pg_catalog.default'::regcollation AND EXISTS (
				SELECT FROM pg_database d WHERE datname = current_database() AND datcollate IN ('C', 'POSIX')
				AND to_jsonb(d) ->> 'datlocprovider' IS DISTINCT FROM 'i'))
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
		WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`, Quote(table))
}

func (postgres) References(ctx context.Context, q Querier, table string, freeze bool) ([]Reference, error) {
	found, err := references(ctx, q, `
		SELECT c.oid::text, c.conrelid::regclass::text, f.attname, t.attname
		FROM pg_constraint c CROSS JOIN unnest(c.conkey, c.confkey) AS k(f, t)
		JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, k.f)
		JOIN pg_attribute t ON (t.attrelid, t.attnum) = (c.confrelid, k.t)
		WHERE c.contype = 'f' AND c.confrelid = to_regclass($1) ORDER BY c.oid`, Quote(table))
	if err == nil && freeze && len(found) > 0 {
		_, err = q.ExecContext(ctx, "LOCK TABLE "+Quote(table)+" IN EXCLUSIVE MODE") // readers go on
	}
	return found, err
}

func (p postgres) AutoMigrate(db *gorm.DB, models ...any) error {
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec(p.Syntax().LockSchema).Error; err != nil {
			return err
		}
		return tx.AutoMigrate(models...)
	}, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
}
