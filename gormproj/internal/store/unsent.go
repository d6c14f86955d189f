package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Unsent has the keys that a mirror has yet to send, among its projection's copies. Each has a stamp that changes whenever its model does.
type Unsent struct {
	db *database.DB
	// owner has the keys, and progressOwner the one row of the sender's progress.
	owner, progressOwner string
}

// UnsentKey is one of them.
type UnsentKey struct {
	Key   string
	stamp []byte
}

// NewUnsent returns those of a projection, in its live lane.
func NewUnsent(db *database.DB, projection, lane string) *Unsent {
	prefix := ownerPrefix(projection, lane)
	return &Unsent{db, prefix + quoted("\x00unsent"), prefix + quoted("\x00progress")}
}

func newStamp() []byte { return binary.BigEndian.AppendUint64(nil, rand.Uint64()) } //nolint:gosec // it need only differ from the last

// addChanged adds the rows that differ from what was stored. It does nothing if u is nil, like addWhere.
func (u *Unsent) addChanged(ctx context.Context, tx *database.Tx, rows []Row) error {
	if u == nil {
		return nil
	}
	var keys []string
	for _, row := range rows {
		if row.Stored == nil || !deep.Equal(row.Stored, row.Model) {
			keys = append(keys, row.Key)
		}
	}
	return u.Add(ctx, tx, keys)
}

// Add adds keys, or gives them a new stamp.
func (u *Unsent) Add(ctx context.Context, tx *database.Tx, keys []string) error {
	var owner, stamp any = u.owner, newStamp()
	values := make([]any, 0, 3*len(keys))
	for _, key := range keys {
		values = append(values, owner, key, stamp)
	}
	return u.db.Dialect.Upsert(ctx, tx, copiesTable, values)
}

// addWhere adds the keys of the copies c that meet a condition.
func (u *Unsent) addWhere(ctx context.Context, tx *database.Tx, condition string, args ...any) error {
	if u == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`WITH changed AS (SELECT c.key FROM gormproj_copies c WHERE %s)
		INSERT INTO gormproj_copies (owner, key, model) SELECT $%d, key, $%d FROM changed WHERE true
		ON CONFLICT (owner, key) DO UPDATE SET model = excluded.model`, condition, len(args)+1, len(args)+2), append(args, u.owner, newStamp())...)
	return err
}

// addDiffering adds the keys under which two owners do not have the same model.
func (u *Unsent) addDiffering(ctx context.Context, tx *database.Tx, a, b string) error {
	const lacks = "c.owner = $1 AND NOT EXISTS (SELECT 1 FROM gormproj_copies o WHERE o.owner = $2 AND o.key = c.key"
	if err := u.addWhere(ctx, tx, lacks+" AND o.model = c.model)", a, b); err != nil {
		return err
	}
	return u.addWhere(ctx, tx, lacks+")", b, a)
}

// AddAll adds the key of each of the copies.
func (u *Unsent) AddAll(ctx context.Context, tx *database.Tx, of *Copies) error {
	return u.addWhere(ctx, tx, "c.owner = $1", of.owner)
}

// Page returns the first keys, after one unless that is nil.
func (u *Unsent) Page(ctx context.Context, q dialect.Querier, after *string, limit int) (page []UnsentKey, err error) {
	where, args := "owner = $1", []any{u.owner}
	if after != nil {
		where, args = "owner = $1 AND key > $2", append(args, *after)
	}
	var row UnsentKey
	err = dialect.Each(ctx, q, fmt.Sprintf("SELECT key, model FROM gormproj_copies WHERE %s ORDER BY key LIMIT %d", where, limit), args, []any{&row.Key, &row.stamp}, func() error {
		page = append(page, row)
		return nil
	})
	return page, err
}

// Count returns their number, within a range unless that is nil.
func (u *Unsent) Count(ctx context.Context, q dialect.Querier, keys *shape.KeyRange) (count int64, err error) {
	where, args := "owner = $1", []any{u.owner}
	if keys != nil {
		where, args = where+" AND key >= $2 AND key <= $3", append(args, keys.From, keys.Through)
	}
	err = dialect.One(ctx, q, "SELECT count(*) FROM gormproj_copies WHERE "+where, args, &count)
	return count, err
}

// Remove removes those whose models have not changed since they were read. It waits for none that is changing now.
func (u *Unsent) Remove(ctx context.Context, tx *database.Tx, sent []UnsentKey) (removed int64, err error) {
	values := make([]any, 0, 3*len(sent))
	for _, row := range sent {
		values = append(values, u.owner, row.Key, row.stamp)
	}
	for condition, args := range u.db.Dialect.Match(copiesTable.Columns, values) {
		result, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE (owner, key) IN (SELECT owner, key FROM gormproj_copies WHERE "+condition+" "+u.db.Syntax.TryLock+")", args...)
		if err != nil {
			return 0, err
		}
		count, _ := result.RowsAffected() // which both databases give
		removed += count
	}
	return removed, nil
}

// Progress returns what the sender has stored, or nil, and the database's clock.
func (u *Unsent) Progress(ctx context.Context, q dialect.Querier) (progress []byte, now int64, err error) {
	err = dialect.One(ctx, q, "SELECT (SELECT model FROM gormproj_copies WHERE owner = $1 AND key = ''), "+u.db.Syntax.Now, []any{u.progressOwner}, &progress, &now)
	return progress, now, err
}

// SwapProgress replaces that, and reports whether it was still as given.
func (u *Unsent) SwapProgress(ctx context.Context, tx *database.Tx, was, is []byte) (bool, error) {
	if was == nil {
		return dialect.Changes(ctx, tx, "INSERT INTO gormproj_copies (owner, key, model) VALUES ($1, '', $2) ON CONFLICT DO NOTHING", u.progressOwner, is)
	}
	return dialect.Changes(ctx, tx, "UPDATE gormproj_copies SET model = $1 WHERE owner = $2 AND key = '' AND model = $3", is, u.progressOwner, was)
}
