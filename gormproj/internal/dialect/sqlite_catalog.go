package dialect

import (
	"context"
	"strings"
)

// sqliteColumns finds a column's collation in the unique indexes, as no pragma tells the column's own.
const sqliteColumns = `
	SELECT c.name, c.type, EXISTS (
		SELECT 1 FROM pragma_index_list($1) i JOIN pragma_index_xinfo(i.name) k
		WHERE i."unique" AND k.key AND k.name = c.name AND k.coll <> 'BINARY' COLLATE NOCASE)
	FROM pragma_table_xinfo($1) c`

func (sqlite) Columns(ctx context.Context, q Querier, table string) (map[string]Column, error) {
	found := map[string]Column{}
	var row Column
	err := Each(ctx, q, sqliteColumns, []any{table}, []any{&row.Name, &row.Type, &row.LooseEquality}, func() error {
		c := row
		c.declared = strings.ToLower(c.Type)
		if c.declared == "date" { // it can hold a time of day too, and GORM stores one
			c.dates = midnightsAreDates
		}
		found[c.Name] = c
		return nil
	})
	return found, err
}

func (sqlite) References(ctx context.Context, q Querier, table string, _ bool) ([]Reference, error) {
	return references(ctx, q, `
		SELECT m.name || '/' || k.id, '"' || replace(m.name, '"', '""') || '"', k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
		FROM sqlite_master m JOIN pragma_foreign_key_list(m.name) k
		WHERE m.type = 'table' AND k."table" = $1 COLLATE NOCASE ORDER BY m.name, k.id`, table)
}
