package store

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Layout yields the table and then its children's, each with the columns that its models have.
func (t *Table) Layout() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		if derived := t.DerivedColumns(); derived != nil {
			yield(t.Name(), append([]string{"_key", shape.DocumentColumn, "_layout"}, derived...))
			return
		}
		for s := range t.shape.Family() {
			columns := make([]string, len(s.Fields))
			for i, f := range s.Fields {
				columns[i] = f.Column
			}
			if !yield(s.Table, columns) {
				return
			}
		}
	}
}

// EmptyFormer deletes the rows of a table that had the columns when a projection last wrote it. It leaves
// alone one that has lost any, as that is another table under the same name. It fails if another table refers to a row.
func EmptyFormer(ctx context.Context, tx *database.Tx, table string, columns []string) error {
	present, err := presentColumns(ctx, tx, table)
	if len(present) == 0 || slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(present, column) }) {
		return err
	}
	return deleteUnreferenced(ctx, tx, table, "true", nil)
}

// NullFormer empties those of the columns that the table still has.
func NullFormer(ctx context.Context, tx *database.Tx, table string, columns []string) error {
	present, err := presentColumns(ctx, tx, table)
	for _, column := range columns {
		if err == nil && slices.Contains(present, column) {
			err = dialect.Exec(ctx, tx, fmt.Sprintf("UPDATE %s SET %s = NULL WHERE %[2]s IS NOT NULL", dialect.Quote(table), dialect.Quote(column)))
		}
	}
	return err
}

func presentColumns(ctx context.Context, tx *database.Tx, table string) ([]string, error) {
	columns, err := tx.DB.Dialect.Columns(ctx, tx, table)
	return slices.Collect(maps.Keys(columns)), err
}
