package postgres

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// trackedQuery describes the table $1 and the trigger function $2.
//
// The stamp has what changes rows without a trigger: a rewrite, a column that is replaced, an enum's label. It also has the
// transactions that last wrote the triggers and their function, so it shows one that was disabled only for a while.
const trackedQuery = `
WITH columns AS (SELECT attnum, attname, atttypid, atttypmod, attnotnull FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped),
triggers AS (SELECT xmin, tgrelid, tgenabled FROM pg_trigger WHERE tgfoid = to_regproc($2)::oid AND tgrelid = to_regclass($1))
SELECT CASE
    WHEN c.relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)
      THEN 'has partitions or children, which can be truncated, attached and dropped without a trigger: track those one by one'
    WHEN c.relkind <> 'r' THEN 'is a view or a foreign table, which changes without a trigger: track the tables behind it'
    WHEN c.relpersistence <> 'p' THEN 'is unlogged or temporary, so a crash would empty it without a trigger: make it an ordinary table'
    WHEN row_security_active(c.oid) THEN 'has row-level security, which hides rows from the engine: connect as a role with BYPASSRLS, or as its owner without FORCE'
    ELSE '' END,
  (SELECT json_agg(attname) FROM columns)::text,
  coalesce((SELECT json_agg(json_build_object('immediate', indimmediate, 'columns',
      (SELECT json_agg(attname ORDER BY n) FROM unnest(indkey::int2[]) WITH ORDINALITY k (attnum, n) JOIN columns USING (attnum) WHERE n <= indnkeyatts)))
    FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL)::text, '[]'),
  coalesce((SELECT prosrc FROM pg_proc WHERE oid = to_regproc($2)::oid AND prosecdef
    AND (SELECT count(*) FROM triggers WHERE tgenabled IN ('O', 'A')) = 2), ''),
  concat_ws(' ', c.oid, c.relfilenode, (SELECT xmin FROM pg_proc WHERE oid = to_regproc($2)::oid), (SELECT string_agg(xmin::text, ' ' ORDER BY xmin::text) FROM triggers),
    (SELECT string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod), ' ' ORDER BY attnum) FROM columns WHERE $3::jsonb ? attname),
    (SELECT string_agg(enumlabel, ' ' ORDER BY e.oid) FROM columns JOIN pg_type t ON t.oid = atttypid JOIN pg_enum e ON enumtypid IN (t.oid, t.typelem, t.typbasetype) WHERE $3::jsonb ? attname))
FROM pg_class c WHERE c.oid = to_regclass($1)`

func (p capturer) InspectTracked(ctx context.Context, q dialect.Querier, c dialect.Capture) (dialect.TrackedTable, error) {
	table, err := p.inspect(ctx, q, c)
	if err == nil && table.Installed != nil && !slices.Equal(table.Installed.Columns, c.Columns) { // every build must get the same stamp
		return p.inspect(ctx, q, *table.Installed)
	}
	return table, err
}

func (p capturer) inspect(ctx context.Context, q dialect.Querier, c dialect.Capture) (table dialect.TrackedTable, err error) {
	var columnsJSON, indexesJSON []byte
	var source string
	logged, _ := json.Marshal(c.Columns) //nolint:errchkjson // strings always encode
	args := []any{dialect.Quote(c.Table), dialect.CapturePrefix(c.Name), string(logged)}
	err = dialect.One(ctx, q, trackedQuery, args, &table.Refusal, &columnsJSON, &indexesJSON, &source, &table.Stamp)
	if errors.Is(err, sql.ErrNoRows) {
		return dialect.TrackedTable{Refusal: dialect.NoTable}, nil
	}
	if err != nil || table.Refusal != "" {
		return table, err
	}
	var columns []string
	var indexes []struct {
		Immediate bool
		Columns   []string
	}
	if err := errors.Join(json.Unmarshal(columnsJSON, &columns), json.Unmarshal(indexesJSON, &indexes)); err != nil {
		return table, err
	}
	table.Has = func(column string) bool { return slices.Contains(columns, column) }
	table.Refusal = dialect.NoIndex
	for _, index := range indexes {
		switch {
		case table.Key != nil || !dialect.SameColumns(index.Columns, c.Key):
		case index.Immediate:
			table.Key, table.Refusal = index.Columns, ""
		default:
			table.Refusal = "has a deferrable key, which two rows may share for a while: make it NOT DEFERRABLE"
		}
	}
	if installed := dialect.CaptureIn(source); installed != nil && installed.Table == c.Table && source == p.body(*installed) {
		table.Installed = installed
	}
	sum := sha256.Sum256([]byte(table.Stamp))
	table.Stamp = hex.EncodeToString(sum[:8])
	return table, nil
}
