package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// document is the table format that stores a model as JSON. Key fields and fields tagged proj:"index" are
// also copied to columns of their own, so that SQL can search them.
type document struct {
	db           *database.DB
	shape        *shape.Shape
	indexColumns []*shape.Field
	// columnsChecksum identifies the set of indexColumns, and is stored in each row's _layout. A row with
	// another value was written before the set changed, and needs back-filling.
	columnsChecksum int64
	// unfilled has those of them that some rows may have wrong. Queries then go by the documents.
	unfilled atomic.Pointer[[]*shape.Field]
}

// JSON returns the store of a model that is kept as a document.
func JSON(db *database.DB, s *shape.Shape) *Table {
	d := &document{db: db, shape: s}
	sum := crc32.NewIEEE()
	for _, f := range s.Fields {
		if (f.Indexed || f.Key) && f.Class != shape.Opaque && !d.isKeyColumn(f) {
			d.indexColumns = append(d.indexColumns, f)
			_, _ = sum.Write([]byte(f.Column + ","))
		}
	}
	d.columnsChecksum = int64(sum.Sum32())
	d.unfilled.Store(new([]*shape.Field))
	return &Table{db: db, shape: s, format: d}
}

// isKeyColumn reports whether the field's value equals the encoded key, so that _key can serve as its
// column.
func (d *document) isKeyColumn(f *shape.Field) bool {
	return f.Key && len(d.shape.KeyFields) == 1 && f.Class == shape.String
}

var columnTypes = map[shape.Class]string{
	shape.String: "{text}", shape.Int: "bigint", shape.Float: "{float}", shape.Bool: "boolean", shape.Time: "{time}", shape.Bytes: "{bytes}",
}

func (d *document) migrate(ctx context.Context, _ dialect.Extent) error {
	return d.db.Atomically(ctx, func(tx *database.Tx) error {
		if err := tx.Open(); err != nil {
			return err
		}
		if err := d.db.Dialect.LockSchema(ctx, tx); err != nil {
			return err
		}
		actual, err := d.db.Dialect.Columns(ctx, tx, d.shape.Table)
		if err != nil {
			return err
		}
		return dialect.Exec(ctx, tx, d.additionsTo(ctx, actual)...)
	})
}

func (d *document) definition(ctx context.Context) ([]string, error) {
	return d.additionsTo(ctx, nil), nil
}

// additionsTo returns the statements that complete a table with these columns, or create it if there are none.
func (d *document) additionsTo(ctx context.Context, actual map[string]dialect.Column) (statements []string) {
	table := dialect.Quote(d.shape.Table)
	if len(actual) == 0 {
		statements = append(statements, "CREATE TABLE "+table+
			d.db.Dialect.DDL(" (_key {text} NOT NULL PRIMARY KEY, _document {json} NOT NULL, _layout bigint NOT NULL)"))
	}
	for _, f := range d.indexColumns {
		if _, exists := actual[f.Column]; !exists {
			column, index := dialect.Quote(f.Column), d.db.Gorm(ctx).NamingStrategy.IndexName(d.shape.Table, f.Column)
			statements = append(statements,
				fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", table, column, d.db.Dialect.DDL(columnTypes[f.Class])),
				fmt.Sprintf("CREATE INDEX %s ON %s (%s)", dialect.Quote(index), table, column))
		}
	}
	return statements
}

func (d *document) bind(ctx context.Context, q dialect.Querier) (*binding, error) {
	names := []string{"_key", shape.DocumentColumn, "_layout"}
	for _, f := range d.indexColumns {
		names = append(names, f.Column)
	}
	columns, err := describe(ctx, q, d.db.Dialect, d.shape, names)
	if err != nil {
		return nil, err
	}
	b := &binding{
		Table: dialect.Table{Name: d.shape.Table, Columns: columns, Key: columns[:1]},
		read:  columns[:2], inspected: columns, fields: d.indexColumns, columns: map[*shape.Field]dialect.Column{},
	}
	for i, f := range d.indexColumns {
		b.columns[f] = columns[3+i]
	}
	if len(d.shape.KeyFields) > 0 && d.isKeyColumn(d.shape.KeyFields[0]) {
		b.columns[d.shape.KeyFields[0]] = columns[0]
	}
	return b, nil
}

// prepare back-fills the index columns of older rows, one page in each transaction. It does not change the
// documents.
func (d *document) prepare(ctx context.Context, b *binding, _ dialect.Extent) error {
	const rows = 500
	for from, more := "", true; more; {
		var values []any
		err := d.db.Atomically(ctx, func(tx *database.Tx) error {
			if err := tx.Open(); err != nil {
				return err
			}
			clauses := fmt.Sprintf("WHERE _layout <> $1 AND _key >= $2 ORDER BY _key LIMIT %d%s", rows, d.db.Syntax.Lock)
			err := scan(ctx, tx, b.Name, b.read, clauses, []any{d.columnsChecksum, from}, func(read []any) (err error) {
				row := d.decode(b, read)
				if row.Damage != nil {
					return fmt.Errorf("row %q: %w", row.Key, row.Damage)
				}
				from = row.Key
				values, err = shape.Values(append(values, row.Key, text(read[1]), d.columnsChecksum), d.indexColumns, reflect.ValueOf(row.Model).Elem())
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
	return d.isKeyColumn(f) || slices.Contains(d.indexColumns, f) && !slices.Contains(*d.unfilled.Load(), f)
}

// DerivedColumns returns the columns that repeat a JSON document's fields. It is nil for an entity.
func (t *Table) DerivedColumns() []string {
	d, isDocument := t.format.(*document)
	if !isDocument {
		return nil
	}
	columns := []string{}
	for _, f := range d.indexColumns {
		columns = append(columns, f.Column)
	}
	return columns
}

// Trust says which of those every row has right. Nil stands for all.
func (t *Table) Trust(columns []string) {
	if d, isDocument := t.format.(*document); isDocument {
		d.unfilled.Store(new(slices.DeleteFunc(slices.Clone(d.indexColumns), func(f *shape.Field) bool { return columns == nil || slices.Contains(columns, f.Column) })))
	}
}

// CheckRestriction fails if the queries, as for Restrict, may depend on a column that is not trusted.
func (t *Table) CheckRestriction(queries map[string]dialect.Expression) error {
	d, isDocument := t.format.(*document)
	if !isDocument {
		return nil
	}
	for _, f := range *d.unfilled.Load() {
		if strings.Contains(strings.ToLower(queries[t.Name()].SQL), strings.ToLower(f.Column)) {
			return fmt.Errorf(`the GORM handle has a condition on column %s, which is not filled while processes without its proj:"index" run: deploy the index first`, f.Column)
		}
	}
	return nil
}

func (*document) keyValues(values []any, key string) ([]any, error) { return append(values, key), nil }

func (d *document) rowValues(values []any, _ *binding, row Row, _ shape.Evaluator) ([]any, error) {
	encoded, err := d.shape.Encode(row.Model)
	if err != nil {
		return nil, err
	}
	return shape.Values(append(values, row.Key, string(encoded), d.columnsChecksum), d.indexColumns, reflect.ValueOf(row.Model).Elem())
}

func (*document) keyOf(values []any) string { return text(values[0]) }

func (d *document) decode(b *binding, values []any) Row {
	key := text(values[0])
	model, err := d.shape.Decode([]byte(text(values[1])))
	if err != nil {
		return Row{Key: key, Model: d.shape.New(), Damage: err}
	}
	row := Row{Key: key, Model: model}
	if len(values) > len(b.read) {
		row.Damage = d.checkIndexColumns(b, reflect.ValueOf(model).Elem(), values[len(values)-len(d.indexColumns):])
	}
	return row
}

// checkIndexColumns fails if an index column disagrees with the document.
func (d *document) checkIndexColumns(b *binding, model reflect.Value, values []any) error {
	for i, f := range d.indexColumns {
		written, err := f.Get(model)
		if err != nil {
			return err
		}
		column := b.columns[f]
		expected, err := d.db.Dialect.Coerce(column, written)
		if errors.Is(err, dialect.ErrUnpredictable) {
			continue
		}
		if err != nil || !deep.Equal(plainValue(column, expected), plainValue(column, values[i])) {
			return fmt.Errorf("column %s holds %v, but the document has %v", f.Column, values[i], written)
		}
	}
	return nil
}

// plainValue normalises a value for comparison, as drivers return times, text and booleans in different
// forms.
func plainValue(c dialect.Column, value any) any {
	switch v := value.(type) {
	case time.Time:
		return c.ReadTime(v).UnixMicro()
	case []byte:
		return string(v)
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	}
	return value
}

// text returns a text column's value, which drivers give as a string or as bytes.
func text(value any) string {
	if bytes, ok := value.([]byte); ok {
		return string(bytes)
	}
	s, _ := value.(string)
	return s
}
