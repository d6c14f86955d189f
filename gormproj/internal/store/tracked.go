package store

import (
	"context"
	"errors"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Tracked reads one of the app's own tables. It is no *Table, so that nothing takes it for one to write or migrate.
type Tracked struct {
	Searchable
	// Table is for tests of its rows.
	Table *Table
}

// NewTracked returns the store of a tracked table.
func NewTracked(db *database.DB, s *shape.Shape) Tracked {
	table := Entity(db, s)
	return Tracked{table, table}
}

var errTracked = errors.New("the library never writes a tracked table")

// Save implements Store.
func (Tracked) Save(context.Context, *database.Tx, []Row) error { return errTracked }

// Clear implements Store.
func (Tracked) Clear(context.Context, *database.Tx) error { return errTracked }

// Replace implements Store.
func (Tracked) Replace(context.Context, *database.Tx, Store) error { return errTracked }
