package store

import (
	"context"
	"database/sql/driver"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Bind tells a shape the columns of its tables, unless it knows them. Wherever its models
// are kept, they then settle as they would in those tables. A table need not exist yet.
func Bind(ctx context.Context, q dialect.Querier, d dialect.Dialect, root *shape.Shape) error {
	for s := range root.Family() {
		if !s.Unbound() {
			continue
		}
		columns, err := d.Columns(ctx, q, s.Table)
		if err != nil {
			return err
		}
		if len(columns) > 0 {
			s.Bind(d, columns)
		}
	}
	return nil
}

// Evaluator returns the shape.Evaluator that works in tx.
func Evaluator(ctx context.Context, tx *database.Tx) shape.Evaluator {
	return func(c dialect.Column, value any) (driver.Value, error) {
		return tx.DB.Dialect.Evaluate(ctx, tx, c, value)
	}
}
