package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Replace implements Store. It changes only rows, so the app's indexes, views and grants are kept.
func (t *Table) Replace(ctx context.Context, tx *database.Tx, replayed Store) error {
	// First try to upsert over the old rows, which keeps foreign keys into them valid. That fails if a new
	// row needs a unique value that an old row still has. The fallback deletes all old rows first.
	var copied int
	conflict := tx.Nested(func() (err error) {
		copied, err = copyAll(ctx, tx, replayed, t, false)
		return err
	})
	if conflict != nil && !t.db.Refused(conflict) {
		return conflict
	}
	if conflict == nil {
		remaining, err := t.removeStale(ctx, tx, replayed, copied)
		if err != nil {
			return err
		}
		if remaining == copied {
			return replayed.Clear(ctx, tx)
		}
		conflict = fmt.Errorf("table %s has %d rows for %d models", t.Name(), remaining, copied)
	}
	if err := t.Clear(ctx, tx); err != nil {
		return fmt.Errorf("%w; and %w", conflict, err)
	}
	// Use plain INSERTs, so that two keys which the database considers equal fail instead of merging.
	if _, err := copyAll(ctx, tx, replayed, t, true); err != nil {
		return err
	}
	return replayed.Clear(ctx, tx)
}

func copyAll(ctx context.Context, tx *database.Tx, from, to Store, isNew bool) (copied int, err error) {
	err = from.Pages(ctx, tx, func(rows []Row) error {
		copied += len(rows)
		for i := range rows {
			rows[i].New = isNew
		}
		return to.Save(ctx, tx, rows)
	})
	return copied, err
}

// removeStale deletes the rows that replayed does not have, after all that it has were copied. It returns
// how many rows remain.
func (t *Table) removeStale(ctx context.Context, tx *database.Tx, replayed Store, copied int) (remaining int, err error) {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return 0, err
	}
	remaining, err = b.countRows(ctx, tx)
	if err != nil || remaining == copied && !b.looseKey() {
		return remaining, err
	}
	err = t.Pages(ctx, tx, func(rows []Row) error {
		// A row whose key cannot be read is left. The caller notices it, as the count is then too high.
		stale, err := Missing(ctx, tx, replayed, slices.DeleteFunc(rows, func(row Row) bool { return row.Model == nil }))
		if err != nil {
			return err
		}
		return t.remove(ctx, tx, b, stale)
	})
	if err != nil {
		return 0, err
	}
	return b.countRows(ctx, tx)
}

func (b *binding) countRows(ctx context.Context, q dialect.Querier) (count int, err error) {
	err = dialect.One(ctx, q, "SELECT count(*) FROM "+dialect.Quote(b.Name), nil, &count)
	return count, err
}

// KeepReferences runs write, and fails if write changed a non-key column that another table's foreign key
// refers to. Such a change would cascade into data that the projection does not own.
func (t *Table) KeepReferences(ctx context.Context, tx *database.Tx, write func() error) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	references, err := t.db.Dialect.References(ctx, tx, b.Name, false)
	if err != nil {
		return err
	}
	references = slices.DeleteFunc(references, func(r dialect.Reference) bool {
		return dialect.Names(r.To) == dialect.Names(b.Key) || strings.Trim(r.Table, `"`) == b.Name
	})
	before := make([]string, len(references))
	for i, r := range references {
		before[i], err = digestReferenced(ctx, tx, b, r)
		if err != nil {
			return err
		}
	}
	if err := write(); err != nil {
		return err
	}
	for i, r := range references {
		after, err := digestReferenced(ctx, tx, b, r)
		if err != nil {
			return err
		}
		if after != before[i] {
			return fmt.Errorf("the rebuild %w: it would change values of %s that %s refers to; remove those references first", dialect.ErrRefused, b.Name, r.Table)
		}
	}
	return nil
}

// digestReferenced hashes the keys and the referenced columns of the rows that r refers to.
func digestReferenced(ctx context.Context, tx *database.Tx, b *binding, r dialect.Reference) (string, error) {
	digest := sha256.New()
	clauses := fmt.Sprintf("WHERE (%s) IN (SELECT %s FROM %s) ORDER BY %s", dialect.Names(r.To), dialect.Names(r.From), r.Table, dialect.Names(b.Key))
	err := scan(ctx, tx, b.Name, slices.Concat(b.Key, r.To), clauses, nil, func(values []any) error {
		_, err := digest.Write([]byte(keyString(values)))
		return err
	})
	return string(digest.Sum(nil)), err
}

// Remove deletes models for a reason other than an event, such as a rebuild. It fails if another table
// refers to one of them.
func (t *Table) Remove(ctx context.Context, tx *database.Tx, keys []string) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	// Under a case-insensitive collation, a key can match another key's row. Delete exact matches only.
	found, err := t.inspect(ctx, tx, keys)
	if err != nil {
		return err
	}
	present := keySet(found)
	return t.remove(ctx, tx, b, slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !present[key] }))
}

func (t *Table) remove(ctx context.Context, tx *database.Tx, b *binding, keys []string) error {
	values, err := t.keyValues(keys)
	if err != nil {
		return err
	}
	for condition, args := range t.db.Dialect.Match(b.Key, values) {
		if err := t.deleteUnreferenced(ctx, tx, b, condition, args); err != nil {
			return err
		}
	}
	return nil
}

// Clear implements Store.
func (t *Table) Clear(ctx context.Context, tx *database.Tx) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	return t.deleteUnreferenced(ctx, tx, b, "true", nil)
}

// deleteUnreferenced deletes the rows that meet condition, with their children. It fails if another table
// refers to one of them, so that the delete never cascades.
func (t *Table) deleteUnreferenced(ctx context.Context, tx *database.Tx, b *binding, condition string, args []any) error {
	for _, c := range b.children {
		if err := c.delete(ctx, tx, c.linked(b, condition), args); err != nil {
			return err
		}
	}
	return deleteUnreferenced(ctx, tx, b.Name, condition, args)
}

func deleteUnreferenced(ctx context.Context, tx *database.Tx, name, condition string, args []any) error {
	if err := tx.Open(); err != nil {
		return err
	}
	references, err := tx.DB.Dialect.References(ctx, tx, name, true)
	if err != nil {
		return err
	}
	table := dialect.Quote(name)
	for _, r := range references {
		var referenced bool
		query := fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE (%s) IN (SELECT %s FROM %s WHERE %s))", r.Table, dialect.Names(r.From), dialect.Names(r.To), table, condition)
		if err := dialect.One(ctx, tx, query, args, &referenced); err != nil {
			return err
		}
		if referenced {
			return fmt.Errorf("the change %w: it would delete rows of %s that %s refers to; remove those references first", dialect.ErrRefused, name, r.Table)
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE "+condition, args...)
	return err
}
