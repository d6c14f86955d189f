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
}

// Store holds the models of one type. It is safe for concurrent use, keeps no
// model that it is given, and gives out none that it keeps.
type Store interface {
	// Load returns those of the keys' models that exist.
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

// paginate calls fetch with the last row so far, or nil, until it runs out. Pages
// are sized from the models seen, so that large ones don't exhaust memory.
func paginate(fetch func(after *Row, limit int) ([]Row, error), fn func([]Row) error) error {
	var after *Row
	for limit := firstPage; ; {
		rows, err := fetch(after, limit)
		if err != nil || len(rows) == 0 {
			return err
		}
		// fn may hand the models on, so the cursor has its own.
		after = &Row{rows[len(rows)-1].Key, deep.Copy(rows[len(rows)-1].Model)}
		bytes, sampled := 1, 0
		for i := 0; i < len(rows); i += 1 + len(rows)/firstPage {
			bytes, sampled = bytes+deep.Size(rows[i].Model), sampled+1
		}
		if err := fn(rows); err != nil || len(rows) < limit {
			return err
		}
		limit = max(1, min(pageRows, pageBytes*sampled/bytes))
	}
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
	found, err := s.Load(ctx, q, Keys(rows))
	present := make(map[string]bool, len(found))
	for _, row := range found {
		present[row.Key] = true
	}
	var missing []string
	for _, row := range rows {
		if !present[row.Key] {
			missing = append(missing, row.Key)
		}
	}
	return missing, err
}
