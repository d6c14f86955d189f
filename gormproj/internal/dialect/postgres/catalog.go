package postgres

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

const defaultIsBytewise = `EXISTS (SELECT FROM pg_database d WHERE datname = current_database() AND datcollate IN ('C', 'POSIX')
	AND to_jsonb(d) ->> 'datlocprovider' IS DISTINCT FROM 'i')`

func (postgres) Collates(ctx context.Context, q dialect.Querier) (collates bool, err error) {
	err = dialect.One(ctx, q, "SELECT NOT "+defaultIsBytewise, nil, &collates)
	return collates, err
}

// columnsQuery describes a table's columns. For a domain it gives the base type.
const columnsQuery = `
	SELECT attname, format_type(base.oid, -1),
		format_type(base.oid, CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE atttypmod END),
		base.typtype = 'e' OR EXISTS (SELECT FROM pg_type e WHERE e.oid = base.typelem AND e.typtype = 'e'),
		attcollation <> 0 AND NOT (attcollation = 'pg_catalog.default'::regcollation AND ` + defaultIsBytewise + `),
		base.typname IN ('citext', 'interval') OR EXISTS (SELECT FROM pg_collation c WHERE c.oid = attcollation AND NOT collisdeterministic)
	FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
	JOIN pg_type base ON base.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END
	WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`

var typeModifiers = regexp.MustCompile(`\((\d+)(?:,(-?\d+))?\)`)

func (postgres) Columns(ctx context.Context, q dialect.Querier, table string) (map[string]dialect.Column, error) {
	found := map[string]dialect.Column{}
	var row dialect.Column
	targets := []any{&row.Name, &row.Type, &row.Declared, &row.Enum, &row.Collate, &row.LooseEquality}
	err := dialect.Each(ctx, q, columnsQuery, []any{dialect.Quote(table)}, targets, func() error {
		c := row
		if modifiers := typeModifiers.FindStringSubmatch(c.Declared); modifiers != nil {
			c.Sized = true
			c.Size, _ = strconv.Atoi(modifiers[1])
			c.Scale, _ = strconv.Atoi(modifiers[2]) // 0 if there is none
		}
		if c.Type == "date" {
			c.Dates = dialect.AllAreDates
		}
		found[c.Name] = c
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, findZones(ctx, q, found)
}

const zonelessSample = "timestamp '2000-01-01'"

// findZones learns the zone in which the driver reads a timestamp. GORM takes it from the DSN's TimeZone.
func findZones(ctx context.Context, q dialect.Querier, columns map[string]dialect.Column) error {
	var sample time.Time
	for name, c := range columns {
		if c.Type != pgTimestamp {
			continue
		}
		if sample.IsZero() {
			if err := dialect.One(ctx, q, "SELECT "+zonelessSample, nil, &sample); err != nil {
				return err
			}
		}
		if sample.Location() != time.UTC {
			c.Zone = sample.Location()
			columns[name] = c
		}
	}
	return nil
}

func (postgres) References(ctx context.Context, q dialect.Querier, table string, freeze bool) ([]dialect.Reference, error) {
	found, err := dialect.ScanReferences(ctx, q, `
		SELECT c.oid::text, c.conrelid::regclass::text, f.attname, t.attname
		FROM pg_constraint c CROSS JOIN unnest(c.conkey, c.confkey) AS k(f, t)
		JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, k.f)
		JOIN pg_attribute t ON (t.attrelid, t.attnum) = (c.confrelid, k.t)
		WHERE c.contype = 'f' AND c.confrelid = to_regclass($1) ORDER BY c.oid`, dialect.Quote(table))
	if err == nil && freeze && len(found) > 0 {
		_, err = q.ExecContext(ctx, "LOCK TABLE "+dialect.Quote(table)+" IN EXCLUSIVE MODE") // this mode still allows reads
	}
	return found, err
}

func (postgres) HasTriggers(ctx context.Context, q dialect.Querier, table string) (has bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = to_regclass($1) AND NOT tgisinternal)", []any{dialect.Quote(table)}, &has)
	return has, err
}

func (postgres) HasIndex(ctx context.Context, q dialect.Querier, table, name string) (has bool, err error) {
	err = dialect.One(ctx, q, `SELECT EXISTS (SELECT FROM pg_index JOIN pg_class c ON c.oid = indexrelid
		WHERE indrelid = to_regclass($1) AND relname = CAST($2 AS name) AND indisvalid)`, []any{dialect.Quote(table), name}, &has)
	return has, err
}
