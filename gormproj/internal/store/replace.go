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

// Replace implements Store. The table itself stays, and with it the app's indexes, views and grants.
func (t *Table) Replace(ctx context.Context, tx *database.Tx, side Store) error {
	// Writing over the old rows keeps what refers to them. But a new row may need
	// a unique value that an old one still has, and then the old ones must go first.
	var copied int
	conflict := tx.Nested(func() (err error) {
		copied, err = t.copyFrom(ctx, tx, side, false)
		return err
	})
	if conflict != nil && !t.db.Refused(conflict) {
		return conflict
	}
	if conflict == nil {
		remaining, err := t.removeStale(ctx, tx, side, copied)
		if err != nil {
			return err
		}
		if remaining == copied {
			return side.Clear(ctx, tx)
		}
		conflict = fmt.Errorf("table %s has %d rows for %d models", t.Name(), remaining, copied)
	}
	if err := t.Clear(ctx, tx); err != nil {
		return fmt.Errorf("%w; and %w", conflict, err)
	}
	// Plain inserts, so that two keys that the database takes as one are refused.
	if _, err := t.copyFrom(ctx, tx, side, true); err != nil {
		return err
	}
	return side.Clear(ctx, tx)
}

func (t *Table) copyFrom(ctx context.Context, tx *database.Tx, side Store, isNew bool) (copied int, err error) {
	err = side.Pages(ctx, tx, func(rows []Row) error {
		copied += len(rows)
		for i := range rows {
			rows[i].New = isNew
		}
		return t.Save(ctx, tx, rows)
	})
	return copied, err
}

// removeStale deletes the rows that side lacks, once its own have been copied. It returns how many remain.
func (t *Table) removeStale(ctx context.Context, tx *database.Tx, side Store, copied int) (remaining int, err error) {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return 0, err
	}
	remaining, err = t.countRows(ctx, tx)
	if err != nil || remaining == copied && !b.looseKey() {
		return remaining, err
	}
	err = t.Pages(ctx, tx, func(rows []Row) error {
		// A row whose key cannot be read stays, for the caller to find by the count.
		stale, err := Missing(ctx, tx, side, slices.DeleteFunc(rows, func(row Row) bool { return row.Model == nil }))
		if err != nil {
			return err
		}
		return t.remove(ctx, tx, b, stale)
	})
	if err != nil {
		return 0, err
	}
	return t.countRows(ctx, tx)
}

func (t *Table) countRows(ctx context.Context, q dialect.Querier) (count int, err error) {
	err = dialect.One(ctx, q, "SELECT count(*) FROM "+dialect.Quote(t.shape.Table), nil, &count)
	return count, err
}

// KeepReferences runs write, and fails if that changed a unique column to which
// another table refers, as the change has then cascaded.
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
		if before[i], err = referred(ctx, tx, b, r); err != nil {
			return err
		}
	}
	if err := write(); err != nil {
		return err
	}
	for i, r := range references {
		if after, err := referred(ctx, tx, b, r); err != nil {
			return err
		} else if after != before[i] {
			return fmt.Errorf("the rebuild %w: it would change values of %s that %s refers to; remove those references first", dialect.ErrRefused, b.Name, r.Table)
		}
	}
	return nil
}

// referred digests the rows that are referred to: their keys, and the values that refer to them.
func referred(ctx context.Context, tx *database.Tx, b *binding, r dialect.Reference) (string, error) {
	digest := sha256.New()
	clauses := fmt.Sprintf("WHERE (%s) IN (SELECT %s FROM %s) ORDER BY %s", dialect.Names(r.To), dialect.Names(r.From), r.Table, dialect.Names(b.Key))
	err := scan(ctx, tx, b.Name, slices.Concat(b.Key, r.To), clauses, nil, func(values []any) error {
		_, err := digest.Write([]byte(identity(values)))
		return err
	})
	return string(digest.Sum(nil)), err
}

// Remove deletes models that no event deleted, unless other tables refer to them.
func (t *Table) Remove(ctx context.Context, tx *database.Tx, keys []string) error {
	b, err := t.binding(ctx, tx)
	if err != nil {
		return err
	}
	// The database may match a key with the row of another, which must stay.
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

// deleteUnreferenced deletes rows with their children, and makes sure that nothing cascades.
func (t *Table) deleteUnreferenced(ctx context.Context, tx *database.Tx, b *binding, condition string, args []any) error {
	for _, c := range b.children {
		if err := c.delete(ctx, tx, c.linked(b, condition), args); err != nil {
			return err
		}
	}
	if err := tx.Open(); err != nil {
		return err
	}
	references, err := t.db.Dialect.References(ctx, tx, b.Name, true)
	if err != nil {
		return err
	}
	table := dialect.Quote(b.Name)
	for _, r := range references {
		var referenced bool
		query := fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE (%s) IN (SELECT %s FROM %s WHERE %s))", r.Table, dialect.Names(r.From), dialect.Names(r.To), table, condition)
		if err := dialect.One(ctx, tx, query, args, &referenced); err != nil {
			return err
		}
		if referenced {
			return fmt.Errorf("the rebuild %w: it would delete rows of %s that %s refers to; remove those references first", dialect.ErrRefused, b.Name, r.Table)
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE "+condition, args...)
	return err
}
