// Package store loads and saves read models. There are four kinds of store: an entity's table, a table of
// JSON documents, memory, and private copies that only the engine reads.
package store

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Row is a model with its encoded key.
type Row struct {
	Key   string
	Model any // a pointer
	// New tells Save that Load found no row for the key. It then uses a plain INSERT, which fails if a
	// row exists after all.
	New bool
	// Stored, if set, is the model as the store has it. Save then leaves alone the children that have not changed.
	Stored any
	// Damage is set if a table's row cannot be decoded or is inconsistent, as after an edit by hand. Model
	// then holds the fields that could be read, or is nil if the key could not. Only Pages and Inspect
	// return such rows.
	Damage error
}

// Store holds the models of one type. It is safe for concurrent use. It never shares a model with its
// caller, who is free to change those that it passes or receives.
type Store interface {
	// Load returns the rows that exist for the keys. It fails if one of them is damaged.
	Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error)
	// Save writes the rows, whose keys must be distinct. A row with a nil Model is deleted.
	Save(ctx context.Context, tx *database.Tx, rows []Row) error
	// Pages passes every model to fn, a few at a time. fn may use q.
	Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error
	// Clear deletes every model. It fails if another table has a reference to one.
	Clear(ctx context.Context, tx *database.Tx) error
	// Replace overwrites the store's contents with those of replayed, and empties replayed. replayed must
	// be a Memory if the store is one, and otherwise a Copies.
	Replace(ctx context.Context, tx *database.Tx, replayed Store) error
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

// Missing returns the keys of those rows for which s has no model.
func Missing(ctx context.Context, q dialect.Querier, s Store, rows []Row) ([]string, error) {
	found, err := Inspect(ctx, q, s, Keys(rows))
	return without(Keys(rows), found), err
}

// without returns the keys that none of the rows has.
func without(keys []string, rows []Row) []string {
	present := keySet(rows)
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return present[key] })
}

func keySet(rows []Row) map[string]bool {
	keys := make(map[string]bool, len(rows))
	for _, row := range rows {
		keys[row.Key] = true
	}
	return keys
}
