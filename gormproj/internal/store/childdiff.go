package store

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// deleteOldChildren deletes the children that a save of the rows removes or changes.
// It returns, for each association, those that must then be inserted.
func (t *Table) deleteOldChildren(ctx context.Context, tx *database.Tx, b *binding, rows []Row) ([][]reflect.Value, error) {
	added := make([][]reflect.Value, len(b.children))
	for i, c := range b.children {
		var parentKeys, childKeys []any
		for _, row := range rows {
			gone, fresh, err := c.diff(row)
			if err != nil {
				return nil, err
			}
			added[i] = append(added[i], fresh...)
			for _, old := range gone {
				childKeys, err = shape.Values(childKeys, c.shape.KeyFields, old)
				if err != nil {
					return nil, err
				}
			}
			if row.Model == nil || row.Stored == nil { // all its children go, as it is not known which it has
				parentKeys, err = t.format.keyValues(parentKeys, row.Key)
			}
			if err != nil {
				return nil, err
			}
		}
		if err := errors.Join(c.deleteMatching(ctx, tx, c.link, parentKeys), c.deleteMatching(ctx, tx, c.Key, childKeys)); err != nil {
			return nil, err
		}
	}
	return added, nil
}

func (c *child) deleteMatching(ctx context.Context, tx *database.Tx, columns []dialect.Column, values []any) error {
	for condition, args := range c.db.Dialect.Match(columns, values) {
		if err := c.delete(ctx, tx, condition, args); err != nil {
			return err
		}
	}
	return nil
}

// diff returns the children that only the stored parent has, and those that only the new one has. Both have theirs in key order.
func (c *child) diff(row Row) (gone, fresh []reflect.Value, err error) {
	if row.Model == nil {
		return nil, nil, nil
	}
	current := slices.Collect(c.association.Of(reflect.ValueOf(row.Model).Elem()))
	if row.Stored == nil {
		return nil, current, nil
	}
	old := slices.Collect(c.association.Of(reflect.ValueOf(row.Stored).Elem()))
	for len(old) > 0 && len(current) > 0 {
		if deep.Equal(old[0].Addr().Interface(), current[0].Addr().Interface()) {
			old, current = old[1:], current[1:]
			continue
		}
		order, err := c.association.CompareKeys(old[0], current[0])
		if err != nil {
			return nil, nil, err
		}
		if order <= 0 {
			gone, old = append(gone, old[0]), old[1:]
		}
		if order >= 0 {
			fresh, current = append(fresh, current[0]), current[1:]
		}
	}
	return append(gone, old...), append(fresh, current...), nil
}
