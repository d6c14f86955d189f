package columns_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// generator makes values for a kind of column.
type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) repeat(most int, separator string, part func() string) string {
	parts := make([]string, g.IntN(most+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (g generator) digits() string {
	return g.pick("", "-") + g.pick("0", "9", "99", "12345678901234567890") +
		g.pick("", ".0", ".5", ".50", ".004", ".005", ".995", fmt.Sprint(".", g.IntN(1e9))) + g.pick("", "", "e2", "E-3", "e+0")
}

func (g generator) number() any {
	return []any{g.digits(), " " + g.digits(), g.NormFloat64() * 100, float64(g.IntN(9)), g.Int64N(200) - 100, "007"}[g.IntN(6)]
}

func (g generator) text() any {
	return g.repeat(5, "", func() string { return g.pick("a", " ", " ", "é", "1", ".", "e") })
}

func (g generator) anything() any {
	return []any{g.number(), g.text(), g.json(2), true, []byte("12")}[g.IntN(5)]
}

func (g generator) time() any {
	return time.UnixMicro((g.Int64N(4e15) - 1e15) / 500 * 500).UTC()
}

func (g generator) json(depth int) string {
	text := func() string {
		return `"` + g.repeat(2, "", func() string {
			return g.pick("a", "b", "é", `\n`, `\u001f`, `\u003c`, `\/`, `\"`, `\\`, `\ud83d\ude00`, "\x7f")
		}) + `"`
	}
	switch g.IntN(3 + 3*min(depth, 1)) {
	case 0:
		return g.pick("true", "false", "null")
	case 1:
		return g.digits()
	case 2:
		return text()
	case 3:
		return "[" + g.repeat(3, " ,", func() string { return g.json(depth - 1) }) + "]"
	}
	return "{" + g.repeat(4, ",", func() string { return text() + ":" + g.json(depth-1) }) + "}"
}

func (g generator) array() any {
	return "{" + g.repeat(3, ",", func() string { return g.pick("a", `"a"`, `""`, "NULL", `"null"`, `"a b"`, `"\\\""`, " b", `"{,}"`) }) + "}"
}

func TestCoercionsAgreeWithTheDatabase(t *testing.T) {
	t.Parallel()
	document := func(g generator) any { return g.json(3) }
	numbers := func(g generator) any { return "{" + g.repeat(3, ",", g.digits) + "}" }
	columns := map[string]map[string]func(generator) any{
		"postgres": {
			"numeric": generator.number, "numeric(4,2)": generator.number, "numeric(3)": generator.number, "numeric(2,2)": generator.number,
			"real": generator.number, "float8": generator.number, "bigint": generator.number,
			"text": generator.anything, "varchar(3)": generator.text, "char(3)": generator.text, "bytea": generator.text,
			"timestamptz(0)": generator.time, "timestamp(3)": generator.time, "date": generator.time,
			"json": document, "jsonb": document, "text[]": generator.array, "char(3)[]": generator.array, "numeric(4,1)[]": numbers,
		},
		"sqlite": {
			"integer": generator.anything, "decimal(20,2)": generator.anything, "real": generator.anything, "varchar(3)": generator.anything,
			"blob": generator.anything, "JSON": generator.anything, "datetime": generator.time, "date": generator.time, "text": generator.time,
		},
	}
	values := 100
	if testing.Short() {
		values = 20
	}
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db, ctx := d.Open(t), testapp.Context(t)
		pool, err := db.DB()
		testapp.Must(t, err)
		spoken, err := dialects.Of(db)
		testapp.Must(t, err)
		for columnType, generate := range columns[d.Name] {
			table := "of " + columnType
			exec(t, db, fmt.Sprintf("CREATE TABLE %q (v %s)", table, columnType))
			described, err := spoken.Columns(ctx, pool, table)
			testapp.Must(t, err)
			column, g := described["v"], generator{rand.New(rand.NewPCG(1, 2))}
			tx, err := pool.BeginTx(ctx, nil)
			testapp.Must(t, err)
			for range values {
				value := generate(g)
				if instant, isTime := value.(time.Time); isTime {
					value = column.WriteTime(instant)
				}
				got, refusal := spoken.Coerce(column, value)
				if errors.Is(refusal, dialect.ErrUnpredictable) {
					got, refusal = spoken.Evaluate(ctx, pool, column, value)
				}
				var want any
				testapp.Must(t, dialect.Exec(ctx, tx, "SAVEPOINT sample"))
				err := spoken.Upsert(ctx, tx, dialect.Table{Name: table, Columns: []dialect.Column{column}}, []any{value})
				if err == nil {
					testapp.Must(t, dialect.One(ctx, tx, "SELECT v FROM "+dialect.Quote(table), nil, &want))
				}
				testapp.Must(t, dialect.Exec(ctx, tx, "ROLLBACK TO SAVEPOINT sample"))
				if refusal != nil && strings.Contains(refusal.Error(), fmt.Sprintf("would keep %v as %v ", value, want)) {
					continue // SQLite takes the number, and loses the digits that were predicted
				}
				if (err == nil) != (refusal == nil) || err == nil && !cmp.Equal(any(got), want) {
					t.Errorf("%#v in %s: predicted %#v, %v; the database gives %#v, %v", value, columnType, got, refusal, want, err)
				}
			}
			testapp.Must(t, tx.Rollback())
		}
	})
}
