package store

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
)

// EraseTenant deletes a tenant's models, with their children. keyed describes their keys. before, unless nil, is first given each model.
func EraseTenant(ctx context.Context, tx *database.Tx, s Store, keyed *shape.Shape, name string, before func(Row)) error {
	switch s := s.(type) {
	case *Table:
		return s.eraseTenant(ctx, tx, name, before)
	case *Copies:
		return s.eraseKeys(ctx, tx, keyed.KeysOf(name), before)
	}
	return s.(*Memory).eraseKeys(ctx, tx, keyed.KeysOf(name), before)
}

func (m *Memory) eraseKeys(ctx context.Context, tx *database.Tx, r shape.KeyRange, before func(Row)) error {
	rows, _ := m.Load(ctx, tx, slices.DeleteFunc(slices.Collect(m.Keys()), func(key string) bool { return key < r.From || key > r.Through }))
	for i, row := range rows {
		if before != nil {
			before(row)
		}
		rows[i].Model = nil
	}
	return m.Save(ctx, tx, rows)
}

func (t *Table) eraseTenant(ctx context.Context, tx *database.Tx, name string, before func(Row)) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	ofTenant, err := query.OfTenant(t.shape, name)
	if err != nil {
		return err
	}
	if before != nil {
		rows, err := t.Select(ctx, tx, query.Query{Where: ofTenant})
		if err != nil {
			return err
		}
		for _, row := range rows {
			before(row)
		}
	}
	sql := query.SQL{Syntax: t.db.Syntax, Columns: b.columns}
	condition := sql.Where(ofTenant)
	return t.deleteUnreferenced(ctx, tx, b, condition, sql.Args)
}

func (c *Copies) eraseKeys(ctx context.Context, tx *database.Tx, r shape.KeyRange, before func(Row)) error {
	where, args := "WHERE owner = $1 AND key >= $2 AND key <= $3", []any{c.owner, r.From, r.Through}
	if before != nil {
		rows, err := c.selectRows(ctx, tx, nil, where, args)
		if err != nil {
			return err
		}
		for _, row := range rows {
			before(row)
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies "+where, args...)
	return err
}
