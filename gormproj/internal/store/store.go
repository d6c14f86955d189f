// Package store keeps read models: in an entity's table, as JSON documents, in
// memory, or as private copies that only the engine reads.
package store

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Row is a model under its encoded key.
type Row struct {
	Key   string
	Model any // a pointer
	// New tells Save that no row was found for the key. A table refuses it if there is one after all.
	New bool
	// Damage is why a table's row is not what a Save would have left. Model then has what could
	// be read, and is nil if that does not include the key. Only Pages and Inspect give such rows.
	Damage error
}

// Store holds the models of one type. It is safe for concurrent use, keeps no
// model that it is given, and gives out none that it keeps.
type Store interface {
	// Load returns those of the keys' models that exist. It refuses a row that it cannot read.
	Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error)
	// Save writes the rows, whose keys differ. A row without a model is deleted.
	Save(ctx context.Context, tx *database.Tx, rows []Row) error
	// Pages passes every model to fn, a few at a time. fn may use q.
	Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error
	// Clear removes every model, unless other tables refer to them.
	Clear(ctx context.Context, tx *database.Tx) error
	// Replace makes the models equal to those in side, and empties side.
	// The side of a Memory is a Memory; that of any other store is a Copies.
	Replace(ctx context.Context, tx *database.Tx, side Store) error
}

const (
	firstPage = 32
	pageRows  = 8192
	pageBytes = 4 << 20
)

// paginate calls fetch for one page after another, until it runs out. Pages
// are sized from the models seen, so that large ones don't exhaust memory.
func paginate(fetch func(limit int) ([]Row, error), fn func([]Row) error) error {
	for limit := firstPage; ; {
		rows, err := fetch(limit)
		if err != nil || len(rows) == 0 {
			return err
		}
		bytes, sampled := 1, 1
		for i := 0; i < len(rows); i += 1 + len(rows)/firstPage {
			if rows[i].Model != nil {
				bytes, sampled = bytes+deep.Size(rows[i].Model), sampled+1
			}
		}
		if err := fn(rows); err != nil || len(rows) < limit {
			return err
		}
		limit = max(1, min(pageRows, pageBytes*sampled/bytes))
	}
}

// Inspect is Load, but it also returns damaged rows.
func Inspect(ctx context.Context, q dialect.Querier, s Store, keys []string) ([]Row, error) {
	if table, ok := s.(*Table); ok {
		return table.inspect(ctx, q, keys)
	}
	return s.Load(ctx, q, keys)
}

// Keys returns the rows' keys.
func Keys(rows []Row) []string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return keys
}

// Missing returns the keys of those rows that s has no model for.
func Missing(ctx context.Context, q dialect.Querier, s Store, rows []Row) ([]string, error) {
	found, err := Inspect(ctx, q, s, Keys(rows))
	present := keySet(found)
	var missing []string
	for _, row := range rows {
		if !present[row.Key] {
			missing = append(missing, row.Key)
		}
	}
	return missing, err
}

func keySet(rows []Row) map[string]bool {
	keys := make(map[string]bool, len(rows))
	for _, row := range rows {
		keys[row.Key] = true
	}
	return keys
}
