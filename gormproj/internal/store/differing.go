package store

import (
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Comparable reports whether Differing can tell which of the table's rows a save would leave as they are.
func (t *Table) Comparable(ctx context.Context, q dialect.Querier) (bool, error) {
	b, err := t.binding(ctx, q)
	return err == nil && len(b.children) == 0 && !b.looseKey(), err
}

// Differing returns the keys of the rows that a save might change. It compares the columns' values rather than
// the models, as a NULL, a field that has since been removed or an old encryption key all give the same model.
func (t *Table) Differing(ctx context.Context, q dialect.Querier, rows []Row) (differing []string, err error) {
	b, err := t.binding(ctx, q)
	if err != nil {
		return nil, err
	}
	keyValues, err := t.keyValues(Keys(rows))
	if err != nil {
		return nil, err
	}
	unconfirmed := make(map[string]Row, len(rows))
	for _, row := range rows {
		unconfirmed[row.Key] = row
	}
	var wanted []any
	err = b.scanMatches(ctx, q, b.Columns, t.db.Dialect.Match(b.Key, keyValues), func(stored []any) (err error) {
		row, found := unconfirmed[t.format.keyOf(stored)]
		if !found {
			return nil
		}
		wanted, err = t.format.rowValues(wanted[:0], b, row, nil)
		if err == nil && holds(t.db.Dialect, b.Columns, stored, wanted) {
			delete(unconfirmed, row.Key)
		}
		return nil
	})
	return slices.Collect(maps.Keys(unconfirmed)), err
}

// holds reports whether the stored values are surely what writing the wanted ones would leave.
func holds(coercer dialect.Coercer, columns []dialect.Column, stored, wanted []any) bool {
	for i, column := range columns {
		expected, err := coercer.Coerce(column, wanted[i])
		if err != nil || !deep.Equal(plainValue(column, expected), plainValue(column, stored[i])) {
			return false
		}
	}
	return true
}
