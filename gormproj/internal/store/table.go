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

// format is how a model is laid out in its table.
type format interface {
	// migrate creates or alters the tables.
	migrate(ctx context.Context) error
	// bind finds the columns in the database.
	bind(ctx context.Context, q dialect.Querier) (*binding, error)
	// prepare runs once the table is bound, before it is used.
	prepare(ctx context.Context, b *binding) error
	// hasColumn reports whether SQL can see the field.
	hasColumn(f *shape.Field) bool
	// keyValues appends the values of the key columns.
	keyValues(values []any, key string) ([]any, error)
	// rowValues appends the values of the written columns.
	rowValues(values []any, b *binding, row Row) ([]any, error)
	// decode builds a row from the values of the read columns.
	decode(b *binding, values []any) (Row, error)
}

// binding joins a model's fields to the columns that the database has.
type binding struct {
	dialect.Table // the written columns
	read          []dialect.Column
	fields        []*shape.Field // those that are written, in order
	columns       map[*shape.Field]dialect.Column
	children      []*child
}

// describe looks up the named columns.
func describe(ctx context.Context, q dialect.Querier, d dialect.Dialect, table string, names []string) ([]dialect.Column, error) {
	actual, err := d.Columns(ctx, q, table)
	if err != nil {
		return nil, err
	}
	if len(actual) == 0 {
		return nil, fmt.Errorf("table %s does not exist: create it in your own migrations if you set ExternalSchema, or else start the engine", table)
	}
	columns := make([]dialect.Column, len(names))
	var missing []string
	for i, name := range names {
		var found bool
		if columns[i], found = actual[name]; !found {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("table %s lacks the columns %s: add them", table, strings.Join(missing, ", "))
	}
	return columns, nil
}

// Prepare makes the table ready for writing. Without migrate it only checks the table.
func (t *Table) Prepare(ctx context.Context, migrate bool) error {
	if migrate {
		if err := t.format.migrate(ctx); err != nil {
			return fmt.Errorf("migrate table %s: %w", t.shape.Table, err)
		}
	}
	t.bound.Store(nil)
	b, err := t.binding(ctx, t.db)
	if err != nil {
		return err
	}
	if err := b.Check(ctx, t.db); err != nil {
		return fmt.Errorf("table %s needs a primary key or unique index on (%s), and the right to write: %w", b.Name, dialect.Names(b.Key), err)
	}
	return t.format.prepare(ctx, b)
}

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
		if values, err = t.format.keyValues(values, key); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Load implements Store.
func (t *Table) Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return nil, err
	}
	values, err := t.keyValues(keys)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, 0, len(keys))
	for condition, args := range t.db.Dialect.Match(b.Key, values) {
		if rows, err = t.selectRows(ctx, q, b, rows, "WHERE "+condition, args); err != nil {
			return nil, err
		}
	}
	return rows, t.loadChildren(ctx, q, b, rows)
}

// selectRows appends the rows that the clauses select, without their children.
func (t *Table) selectRows(ctx context.Context, q dialect.Querier, b *binding, rows []Row, clauses string, args []any) ([]Row, error) {
	err := scan(ctx, q, b.Name, b.read, clauses, args, func(values []any) error {
		row, err := t.format.decode(b, values)
		rows = append(rows, row)
		return err
	})
	return rows, err
}

func scan(ctx context.Context, q dialect.Querier, table string, columns []dialect.Column, clauses string, args []any, row func([]any) error) error {
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	query := fmt.Sprintf("SELECT %s FROM %s %s", dialect.Names(columns), dialect.Quote(table), clauses)
	if err := dialect.Each(ctx, q, query, args, targets, func() error { return row(values) }); err != nil {
		return fmt.Errorf("read table %s: %w", table, err)
	}
	return nil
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
		if deleted, err = t.format.keyValues(deleted, row.Key); err != nil {
			return err
		}
	}
	if err := t.deleteChildren(ctx, tx, b, rows); err != nil {
		return err
	}
	for condition, args := range t.db.Dialect.Match(b.Key, deleted) {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+dialect.Quote(b.Name)+" WHERE "+condition, args...); err != nil {
			return fmt.Errorf("delete from table %s: %w", b.Name, err)
		}
	}
	for chunk := range slices.Chunk(rows, encodedRows) {
		if err := t.upsert(ctx, tx, b, chunk); err != nil {
			return err
		}
	}
	return t.insertChildren(ctx, tx, b, rows)
}

// encodedRows bounds the memory that rows take on their way to the database.
const encodedRows = 10_000

func (t *Table) upsert(ctx context.Context, tx *database.Tx, b *binding, rows []Row) (err error) {
	values := make([]any, 0, len(rows)*len(b.Columns))
	for _, row := range rows {
		if row.Model == nil {
			continue
		}
		if values, err = t.format.rowValues(values, b, row); err != nil {
			return err
		}
	}
	if err := t.db.Dialect.Upsert(ctx, tx, b.Table, values); err != nil {
		return fmt.Errorf("write to table %s: %w", b.Name, err)
	}
	return nil
}

// Pages implements Store.
func (t *Table) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	b, err := t.binding(ctx, q)
	if err != nil {
		return err
	}
	return paginate(func(after *Row, limit int) (rows []Row, err error) {
		where, args := "true", []any(nil)
		if after != nil {
			where = fmt.Sprintf("(%s) > (%s)", dialect.Names(b.Key), dialect.Params(1, len(b.Key)))
			if args, err = t.format.keyValues(args, after.Key); err != nil {
				return nil, err
			}
		}
		if rows, err = t.selectRows(ctx, q, b, nil, fmt.Sprintf("WHERE %s ORDER BY %s LIMIT %d", where, dialect.Names(b.Key), limit), args); err != nil {
			return nil, err
		}
		return rows, t.loadChildren(ctx, q, b, rows)
	}, fn)
}

// Empty reports whether the table has no rows.
func (t *Table) Empty(ctx context.Context, q dialect.Querier) (empty bool, err error) {
	err = dialect.One(ctx, q, "SELECT NOT EXISTS (SELECT 1 FROM "+dialect.Quote(t.shape.Table)+")", nil, &empty)
	return empty, err
}

// Name is the table's name.
func (t *Table) Name() string { return t.shape.Table }
