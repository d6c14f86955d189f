package store

import (
	"context"
	"database/sql/driver"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Bind reads the column types of a model's tables and passes them to its shapes, unless they have them
// already. Shape.Settle needs them even for models that are kept elsewhere, as during a replay. A table
// that does not exist yet is skipped.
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

// Evaluator returns a shape.Evaluator that runs its queries on q.
func Evaluator(ctx context.Context, q dialect.Querier, d dialect.Dialect) shape.Evaluator {
	return func(c dialect.Column, value any) (driver.Value, error) {
		return d.Evaluate(ctx, q, c, value)
	}
}
