package store

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
)

// EraseTenant deletes the tenant's models, with their children. before, unless nil, is first given each model.
func (t *Table) EraseTenant(ctx context.Context, tx *database.Tx, name string, before func(Row)) error {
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

// EraseKeys deletes the models in a range. before, unless nil, is first given each.
func (c *Copies) EraseKeys(ctx context.Context, tx *database.Tx, r shape.KeyRange, before func(Row)) error {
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
