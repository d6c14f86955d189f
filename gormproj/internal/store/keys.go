package store

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
)

// ReplaceKeys gives the keys the rows' models, and deletes those that have no row. Unlike Save, it fails rather than cascade a deletion.
func ReplaceKeys(ctx context.Context, tx *database.Tx, s Store, keys []string, rows []Row) error {
	gone := without(keys, rows)
	if table, ok := s.(*Table); ok {
		if err := table.Remove(ctx, tx, gone); err != nil {
			return err
		}
		gone = nil
	}
	for _, key := range gone {
		rows = append(rows, Row{Key: key})
	}
	return s.Save(ctx, tx, rows)
}

// KeepReferences is that of a Table, and otherwise just calls write.
func KeepReferences(ctx context.Context, tx *database.Tx, s Store, write func() error) error {
	if table, ok := s.(*Table); ok {
		return table.KeepReferences(ctx, tx, write)
	}
	return write()
}
