package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Rows are sent as one text array for each column. The statement is then the same for any number of rows,
// has no limit on parameters, and needs only strings from the driver.

const arrayRows = 10_000

func (bulk) Upsert(ctx context.Context, q dialect.Querier, t dialect.Table, values []any) error {
	statement := t.Insert(unnest(t.Columns))
	for chunk := range dialect.Chunks(values, len(t.Columns), arrayRows) {
		if _, err := q.ExecContext(ctx, statement, arrays(t.Columns, chunk)...); err != nil {
			return err
		}
	}
	return nil
}

func (bulk) CheckUpsert(ctx context.Context, q dialect.Querier, t dialect.Table) error {
	return t.ExplainInsert(ctx, q)
}

func (bulk) UsingIndexes(ctx context.Context, tx dialect.Querier, read func() error) error {
	var before string
	err := dialect.One(ctx, tx, `WITH old AS MATERIALIZED (SELECT current_setting('enable_seqscan') AS setting)
		SELECT setting, set_config('enable_seqscan', 'off', true) FROM old`, nil, &before, new(string))
	if err != nil {
		return err
	}
	readErr := read()
	_, err = tx.ExecContext(context.WithoutCancel(ctx), "SELECT set_config('enable_seqscan', $1, true)", before) // tx may be the app's
	return cmp.Or(readErr, err)
}

// plannedAnew is a true condition that makes a generic plan look costly, and that a custom plan leaves out. PostgreSQL would otherwise keep
// the plan that it made for a small table, and read all of the table for each batch until autovacuum has seen it grow.
const plannedAnew = "($1::text[] IS NOT NULL OR (SELECT count(*) FROM generate_series(1, 7000000)) = 0)"

func (bulk) Match(columns []dialect.Column, values []any) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		condition := fmt.Sprintf("(%s) IN (%s) AND %s", dialect.Names(columns), unnest(columns), plannedAnew)
		if len(values) == len(columns) { // a single tuple needs no join
			condition = fmt.Sprintf("(%s) = (%s)", dialect.Names(columns), dialect.List(len(columns), func(i int) string {
				return fmt.Sprintf("($%d::text[])[1]::%s", i+1, castType(columns[i]))
			}))
		}
		for chunk := range dialect.Chunks(values, len(columns), arrayRows) {
			if !yield(condition, arrays(columns, chunk)) {
				return
			}
		}
	}
}

// castType is the type to which an array's text is cast for the column.
func castType(c dialect.Column) string {
	if c.Type == dialect.BytesType {
		return "bytea"
	}
	return c.Type
}

func unnest(columns []dialect.Column) string {
	n := len(columns)
	return fmt.Sprintf("SELECT %s FROM unnest(%s) AS u(%s)",
		dialect.List(n, func(i int) string { return fmt.Sprintf("u.c%d::%s", i, castType(columns[i])) }),
		dialect.List(n, func(i int) string { return fmt.Sprintf("$%d::text[]", i+1) }),
		dialect.List(n, func(i int) string { return fmt.Sprint("c", i) }))
}

func arrays(columns []dialect.Column, values []any) []any {
	args := make([]any, len(columns))
	var array []byte
	for c, column := range columns {
		array = append(array[:0], '{')
		for i := c; i < len(values); i += len(columns) {
			array = append(appendElement(array, values[i], castType(column) == "bytea"), ',')
		}
		array[len(array)-1] = '}'
		args[c] = string(array)
	}
	return args
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendElement writes a driver.Value as an element of an array literal.
func appendElement(array []byte, value any, binary bool) []byte {
	switch v := value.(type) {
	case []byte:
		if binary {
			return hex.AppendEncode(append(array, `\\x`...), v)
		}
		return appendElement(array, string(v), binary)
	case string:
		if binary {
			return appendElement(array, []byte(v), binary)
		}
		if strings.ContainsAny(v, `\"`) {
			v = elementEscaper.Replace(v)
		}
		return append(append(append(array, '"'), v...), '"')
	default:
		return appendScalar(array, value)
	}
}

// appendScalar writes a driver.Value that is neither text nor bytes.
func appendScalar(text []byte, value any) []byte {
	switch v := value.(type) {
	case int64:
		return strconv.AppendInt(text, v, 10)
	case float64:
		return strconv.AppendFloat(text, v, 'f', -1, 64)
	case bool:
		return strconv.AppendBool(text, v)
	case time.Time:
		if v.Year() < 1 { // PostgreSQL has no year 0
			return fmt.Appendf(text, "%04d%s BC", 1-v.Year(), v.Format("-01-02T15:04:05.999999999Z07:00"))
		}
		return v.AppendFormat(text, time.RFC3339Nano)
	default:
		return append(text, "NULL"...)
	}
}
