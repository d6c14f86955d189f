package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Table keeps each model in a row of the app's own table.
type Table struct {
	db     *database.DB
	shape  *shape.Shape
	format format
	bound  atomic.Pointer[binding]
}

// format is how a model is laid out in its table: entity or document.
type format interface {
	// migrate creates or alters the tables.
	migrate(ctx context.Context, extent dialect.Extent) error
	// definition returns the statements that create the tables.
	definition(ctx context.Context) ([]string, error)
	// bind looks up the table's columns in the database.
	bind(ctx context.Context, q dialect.Querier) (*binding, error)
	// prepare runs once the table is bound, before it is used.
	prepare(ctx context.Context, b *binding, extent dialect.Extent) error
	// hasColumn reports whether the field has a column that a query can use.
	hasColumn(f *shape.Field) bool
	// keyValues appends the values of the key columns.
	keyValues(values []any, key string) ([]any, error)
	// rowValues appends the values of the written columns.
	rowValues(values []any, b *binding, row Row, evaluate shape.Evaluator) ([]any, error)
	// keyOf returns the key of a row whose values begin with the key columns.
	keyOf(values []any) string
	// decode builds a Row from the values of b.read, or of b.inspected.
	decode(b *binding, values []any) Row
}

// binding maps a model's fields to the columns of its table.
type binding struct {
	dialect.Table                  // the written columns
	read          []dialect.Column // the columns that Load selects, starting with Key
	inspected     []dialect.Column // the columns that Inspect selects: read, then a document's derived columns
	fields        []*shape.Field   // those that are written, in order
	columns       map[*shape.Field]dialect.Column
	children      []*child
	hasTriggers   bool // on an entity's table, or on one of its children's
}

// describe looks up the named columns of the shape's table, and binds the shape to it.
func describe(ctx context.Context, q dialect.Querier, d dialect.Dialect, s *shape.Shape, names []string) ([]dialect.Column, error) {
	table := s.Table
	actual, err := d.Columns(ctx, q, table)
	if err != nil {
		return nil, err
	}
	if len(actual) == 0 {
		return nil, fmt.Errorf("table %s does not exist: if you set ExternalSchema, put the SQL from Engine.ModelsSQL in your own migrations, or else start the engine", table)
	}
	columns := make([]dialect.Column, len(names))
	var missing []string
	for i, name := range names {
		var found bool
		columns[i], found = actual[name]
		if !found {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("table %s lacks the columns %s: add them", table, strings.Join(missing, ", "))
	}
	s.Bind(d, actual)
	return columns, nil
}

// Prepare makes the table ready for writing.
func (t *Table) Prepare(ctx context.Context, extent dialect.Extent) error {
	if extent != dialect.Check {
		if err := t.format.migrate(ctx, extent); err != nil {
			return fmt.Errorf("migrate table %s: %w", t.shape.Table, err)
		}
	}
	t.bound.Store(nil)
	b, err := t.binding(ctx, t.db)
	if err != nil {
		return err
	}
	if err := t.db.Dialect.CheckUpsert(ctx, t.db, b.Table); err != nil {
		return fmt.Errorf("table %s needs a primary key or unique index on (%s), and the right to write; if the model's key has changed, give it another TableName: %w",
			b.Name, dialect.Names(b.Key), err)
	}
	if column := b.columns[t.shape.Tenant]; column.LooseEquality {
		return fmt.Errorf("column %s of table %s takes different names for equal, so it would mix tenants: give it a plain text type and collation", column.Name, b.Name)
	}
	if t.db.Syntax.CoarseTimes && b.hasTimes() {
		return fmt.Errorf("table %s holds times, but the driver would write them without their microseconds: remove the time format from the DSN", b.Name)
	}
	return t.format.prepare(ctx, b, extent)
}

// hasTimes reports whether the table, or one of its children's, has a written column for a time.
func (b *binding) hasTimes() bool {
	return slices.ContainsFunc(b.fields, func(f *shape.Field) bool { return f.Class == shape.Time }) ||
		slices.ContainsFunc(b.children, func(c *child) bool { return c.hasTimes() })
}

// Definition returns the statements that create the table, with its indexes and its children's tables.
func (t *Table) Definition(ctx context.Context) ([]string, error) { return t.format.definition(ctx) }

func (t *Table) binding(ctx context.Context, q dialect.Querier) (*binding, error) {
	if b := t.bound.Load(); b != nil {
		return b, nil
	}
	b, err := t.format.bind(ctx, q)
	if err == nil {
		t.bound.Store(b)
	}
	return b, err
}

func (t *Table) keyValues(keys []string) (values []any, err error) {
	for _, key := range keys {
		values, err = t.format.keyValues(values, key)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Save implements Store.
func (t *Table) Save(ctx context.Context, tx *database.Tx, rows []Row) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	var deleted []any
	for _, row := range rows {
		if row.Model != nil {
			continue
		}
		deleted, err = t.format.keyValues(deleted, row.Key)
		if err != nil {
			return err
		}
	}
	newChildren, err := t.deleteOldChildren(ctx, tx, b, rows)
	if err != nil {
		return err
	}
	for condition, args := range t.db.Dialect.Match(b.Key, deleted) {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+dialect.Quote(b.Name)+" WHERE "+condition, args...); err != nil {
			return fmt.Errorf("delete from table %s: %w", b.Name, err)
		}
	}
	// Updates go first, as one may free a unique value that a new row needs.
	for _, isNew := range []bool{false, true} {
		for chunk := range slices.Chunk(rows, encodedRows) {
			if err := t.write(ctx, tx, b, chunk, isNew); err != nil {
				return err
			}
		}
	}
	for i, c := range b.children {
		if err := c.insert(ctx, tx, newChildren[i]); err != nil {
			return err
		}
	}
	if b.hasTriggers {
		return t.checkUnaltered(ctx, tx, rows)
	}
	return nil
}

// encodedRows is how many rows are encoded at a time, which bounds memory use.
const encodedRows = 10_000

// write saves the rows whose New equals isNew. New rows get a plain INSERT, and the others an upsert.
func (t *Table) write(ctx context.Context, tx *database.Tx, b *binding, rows []Row, isNew bool) (err error) {
	var values []any
	evaluate := Evaluator(ctx, tx, tx.DB.Dialect)
	for i, row := range rows {
		if row.Model == nil || row.New != isNew {
			continue
		}
		if values == nil {
			values = make([]any, 0, (len(rows)-i)*len(b.Columns))
		}
		values, err = t.format.rowValues(values, b, row, evaluate)
		if err != nil {
			return err
		}
	}
	if len(values) == 0 {
		return nil
	}
	target := b.Table
	target.RewriteKey = b.looseKey()
	if isNew {
		target.Key = nil
	}
	if err := t.db.Dialect.Upsert(ctx, tx, target, values); err != nil {
		return fmt.Errorf("write to table %s: %w", b.Name, err)
	}
	return nil
}

// looseKey reports whether the database may consider two different keys equal, as a case-insensitive column
// does.
func (b *binding) looseKey() bool {
	return slices.ContainsFunc(b.Key, func(c dialect.Column) bool { return c.LooseEquality })
}

// Accepts is a dry run of saving rows to s. It returns the error that a real save would, and writes nothing
// to the database.
func Accepts(ctx context.Context, tx *database.Tx, s Store, rows []Row) error {
	return tx.Try(func() error {
		found, err := Inspect(ctx, tx, s, Keys(rows))
		if err != nil {
			return err
		}
		wanted := keySet(rows)
		for _, row := range found {
			if !wanted[row.Key] {
				return KeyMismatch(row.Key)
			}
		}
		replacements := make([]Row, len(rows))
		for i, row := range rows {
			replacements[i] = Row{Key: row.Key, Model: row.Model}
		}
		return s.Save(ctx, tx, replacements)
	})
}

// KeyMismatch returns the error for a lookup that matched a row with a different key, such as "ann" for "Ann"
// in a case-insensitive column.
func KeyMismatch(key string) error {
	return fmt.Errorf("the database finds the row %q under a key that is spelled otherwise, so it %w: spell keys one way", key, dialect.ErrRefused)
}

// HasAtMost reports whether the table has no more than that many rows.
func (t *Table) HasAtMost(ctx context.Context, q dialect.Querier, rows int64) (bool, error) {
	return hasAtMost(ctx, q, t.shape.Table, rows)
}

func hasAtMost(ctx context.Context, q dialect.Querier, table string, rows int64) (few bool, err error) {
	err = dialect.One(ctx, q, fmt.Sprintf("SELECT NOT EXISTS (SELECT 1 FROM %s LIMIT 1 OFFSET %d)", dialect.Quote(table), rows), nil, &few)
	return few, err
}

// Name is the table's name.
func (t *Table) Name() string { return t.shape.Table }
