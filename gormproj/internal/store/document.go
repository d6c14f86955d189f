package store

import (
	"context"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// document keeps a model as JSON, beside copies of its key and indexed fields.
type document struct {
	db       *database.DB
	shape    *shape.Shape
	promoted []*shape.Field
	// layout identifies the promoted fields. A row that was written with others needs back-filling.
	layout int64
}

// JSON returns the store of a model that is kept as a document.
func JSON(db *database.DB, s *shape.Shape) *Table {
	d := &document{db: db, shape: s}
	sum := crc32.NewIEEE()
	for _, f := range s.Fields {
		if (f.Indexed || f.Key) && f.Class != shape.Opaque && !d.isKeyColumn(f) {
			d.promoted = append(d.promoted, f)
			_, _ = sum.Write([]byte(f.Column + ","))
		}
	}
	d.layout = int64(sum.Sum32())
	return &Table{db: db, shape: s, format: d}
}

// isKeyColumn reports whether the field's value is the encoded key itself.
func (d *document) isKeyColumn(f *shape.Field) bool {
	return f.Key && len(d.shape.KeyFields) == 1 && f.Class == shape.String
}

var columnTypes = map[shape.Class]string{
	shape.String: "{text}", shape.Int: "bigint", shape.Float: "{float}", shape.Bool: "boolean", shape.Time: "{time}", shape.Bytes: "{bytes}",
}

func (d *document) migrate(ctx context.Context) error {
	table := dialect.Quote(d.shape.Table)
	return d.db.Atomically(ctx, func(tx *database.Tx) error {
		statements := []string{d.db.Syntax.LockSchema, "CREATE TABLE IF NOT EXISTS " + table +
			d.db.Syntax.Types.Replace(" (_key {text} NOT NULL PRIMARY KEY, _document {json} NOT NULL, _layout bigint NOT NULL)")}
		if err := dialect.Exec(ctx, tx, statements...); err != nil {
			return err
		}
		actual, err := d.db.Dialect.Columns(ctx, tx, d.shape.Table)
		if err != nil {
			return err
		}
		statements = nil
		for _, f := range d.promoted {
			if _, exists := actual[f.Column]; !exists {
				column, index := dialect.Quote(f.Column), d.db.Gorm(ctx).NamingStrategy.IndexName(d.shape.Table, f.Column)
				statements = append(statements,
					fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", table, column, d.db.Syntax.Types.Replace(columnTypes[f.Class])),
					fmt.Sprintf("CREATE INDEX %s ON %s (%s)", dialect.Quote(index), table, column))
			}
		}
		return dialect.Exec(ctx, tx, statements...)
	})
}

func (d *document) bind(ctx context.Context, q dialect.Querier) (*binding, error) {
	names := []string{"_key", "_document", "_layout"}
	for _, f := range d.promoted {
		names = append(names, f.Column)
	}
	columns, err := describe(ctx, q, d.db.Dialect, d.shape.Table, names)
	if err != nil {
		return nil, err
	}
	b := &binding{
		Table: dialect.Table{Name: d.shape.Table, Columns: columns, Key: columns[:1]},
		read:  columns[:2], fields: d.promoted, columns: map[*shape.Field]dialect.Column{},
	}
	for i, f := range d.promoted {
		b.columns[f] = columns[3+i]
	}
	if len(d.shape.KeyFields) > 0 && d.isKeyColumn(d.shape.KeyFields[0]) {
		b.columns[d.shape.KeyFields[0]] = columns[0]
	}
	return b, nil
}

// prepare back-fills the promoted columns, a page to a transaction. Documents stay as they are.
func (d *document) prepare(ctx context.Context, b *binding) error {
	const rows = 500
	for from, more := "", true; more; {
		var values []any
		err := d.db.Atomically(ctx, func(tx *database.Tx) error {
			if err := tx.Open(); err != nil {
				return err
			}
			clauses := fmt.Sprintf("WHERE _layout <> $1 AND _key >= $2 ORDER BY _key LIMIT %d%s", rows, d.db.Syntax.Lock)
			err := scan(ctx, tx, b.Name, b.read, clauses, []any{d.layout, from}, func(read []any) error {
				row, err := d.decode(b, read)
				if err == nil {
					from = row.Key
					values, err = shape.Values(append(values, row.Key, text(read[1]), d.layout), d.promoted, reflect.ValueOf(row.Model).Elem())
				}
				return err
			})
			if err != nil {
				return err
			}
			return d.db.Dialect.Upsert(ctx, tx, b.Table, values)
		})
		if err != nil {
			return fmt.Errorf("back-fill the indexed columns: %w", err)
		}
		more = len(values) == rows*len(b.Columns)
	}
	return nil
}

func (d *document) hasColumn(f *shape.Field) bool {
	return d.isKeyColumn(f) || slices.Contains(d.promoted, f)
}

func (*document) keyValues(values []any, key string) ([]any, error) { return append(values, key), nil }

func (d *document) rowValues(values []any, _ *binding, row Row) ([]any, error) {
	encoded, err := d.shape.Encode(row.Model)
	if err != nil {
		return nil, err
	}
	return shape.Values(append(values, row.Key, string(encoded), d.layout), d.promoted, reflect.ValueOf(row.Model).Elem())
}

func (d *document) decode(_ *binding, values []any) (Row, error) {
	model, err := d.shape.Decode([]byte(text(values[1])))
	return Row{text(values[0]), model}, err
}

// text returns a text column's value, which drivers give as a string or as bytes.
func text(value any) string {
	if bytes, ok := value.([]byte); ok {
		return string(bytes)
	}
	s, _ := value.(string)
	return s
}
