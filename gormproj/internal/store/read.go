package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Load implements Store.
func (t *Table) Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return nil, err
	}
	rows, err := t.selectKeys(ctx, q, b, b.read, keys)
	if err != nil {
		return nil, err
	}
	return b.readable(rows)
}

func (t *Table) inspect(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return nil, err
	}
	return t.selectKeys(ctx, q, b, b.inspected, keys)
}

func (t *Table) selectKeys(ctx context.Context, q dialect.Querier, b *binding, columns []dialect.Column, keys []string) ([]Row, error) {
	values, err := t.keyValues(keys)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, 0, len(keys))
	err = b.scanMatches(ctx, q, columns, t.db.Dialect.Match(b.Key, values), func(values []any) error {
		rows = append(rows, t.format.decode(b, values))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, b.loadChildren(ctx, q, rows)
}

// readable returns the rows, or an error if one of them is damaged.
func (b *binding) readable(rows []Row) ([]Row, error) {
	for _, row := range rows {
		if row.Damage != nil {
			return nil, b.unreadable(row)
		}
	}
	return rows, nil
}

func (b *binding) unreadable(row Row) error {
	return unreadableError{fmt.Errorf("row %q of table %s cannot be read, and RebuildKey would replace it: %w", row.Key, b.Name, row.Damage)}
}

// unreadableError matches dialect.ErrRefused, as a retry would find the same damaged row.
type unreadableError struct{ error }

func (e unreadableError) Unwrap() []error { return []error{e.error, dialect.ErrRefused} }

// Pages implements Store.
func (t *Table) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	return t.pagesWhere(ctx, q, "true", nil, fn)
}

func (t *Table) pagesWhere(ctx context.Context, q dialect.Querier, condition string, args []any, fn func([]Row) error) error {
	b, err := t.binding(ctx, q)
	if err != nil {
		return err
	}
	var last []any // the last row's key columns as read, since a damaged row's key may not decode
	return paginate(func(limit int) (rows []Row, err error) {
		where := condition
		if last != nil {
			where += fmt.Sprintf(" AND (%s) > (%s)", dialect.Names(b.Key), dialect.Params(len(args)+1, len(b.Key)))
		}
		clauses := fmt.Sprintf("WHERE %s ORDER BY %s LIMIT %d", where, dialect.Names(b.Key), limit)
		err = scan(ctx, q, b.Name, b.read, clauses, slices.Concat(args, last), func(values []any) error {
			rows = append(rows, t.format.decode(b, values))
			last = append(last[:0], values[:len(b.Key)]...)
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i, value := range last {
			if read, isTime := value.(time.Time); isTime {
				last[i] = b.Key[i].WriteTime(b.Key[i].ReadTime(read))
			}
		}
		return rows, b.loadChildren(ctx, q, rows)
	}, fn)
}

// scanMatches scans the rows that meet any of the conditions.
func (b *binding) scanMatches(ctx context.Context, q dialect.Querier, columns []dialect.Column, conditions iter.Seq2[string, []any], row func([]any) error) error {
	for condition, args := range conditions {
		if err := scan(ctx, q, b.Name, columns, "WHERE "+condition, args, row); err != nil {
			return err
		}
	}
	return nil
}

func scan(ctx context.Context, q dialect.Querier, table string, columns []dialect.Column, clauses string, args []any, row func([]any) error) error {
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	read := func(ctx context.Context, q dialect.Querier) error {
		return selection{dialect.Names(columns), table, clauses, args}.each(ctx, q, targets, func() error { return row(values) })
	}
	const manyKeys = 64
	if pool, engines := q.(dialect.Pool); engines && len(args) > manyKeys {
		return pool.ReadBulk(ctx, read)
	}
	return read(ctx, q)
}
