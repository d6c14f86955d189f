package sqlite

import (
	"context"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

func (sqlite) Collates(context.Context, dialect.Querier) (bool, error) { return false, nil }

// columnsQuery finds a column's collation in the unique indexes, as no pragma tells the column's own.
const columnsQuery = `
	SELECT c.name, c.type, EXISTS (
		SELECT 1 FROM pragma_index_list($1) i JOIN pragma_index_xinfo(i.name) k
		WHERE i."unique" AND k.key AND k.name = c.name AND k.coll <> 'BINARY' COLLATE NOCASE)
	FROM pragma_table_xinfo($1) c`

func (sqlite) Columns(ctx context.Context, q dialect.Querier, table string) (map[string]dialect.Column, error) {
	found := map[string]dialect.Column{}
	var row dialect.Column
	err := dialect.Each(ctx, q, columnsQuery, []any{table}, []any{&row.Name, &row.Type, &row.LooseEquality}, func() error {
		c := row
		c.Declared = strings.ToLower(c.Type)
		if c.Declared == "date" { // it can hold a time of day too, and GORM stores one
			c.Dates = dialect.MidnightsAreDates
		}
		found[c.Name] = c
		return nil
	})
	return found, err
}

func (sqlite) References(ctx context.Context, q dialect.Querier, table string, _ bool) ([]dialect.Reference, error) {
	return dialect.ScanReferences(ctx, q, `
		SELECT m.name || '/' || k.id, '"' || replace(m.name, '"', '""') || '"', k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
		FROM sqlite_master m JOIN pragma_foreign_key_list(m.name) k
		WHERE m.type = 'table' AND k."table" = $1 COLLATE NOCASE ORDER BY m.name, k.id`, table)
}

func (sqlite) HasTriggers(ctx context.Context, q dialect.Querier, table string) (has bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE)", []any{table}, &has)
	return has, err
}

func (sqlite) HasIndex(ctx context.Context, q dialect.Querier, table, name string) (has bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM pragma_index_list($1) WHERE name = $2)", []any{table, name}, &has)
	return has, err
}
