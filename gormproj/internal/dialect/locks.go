package dialect

import (
	"context"
)

// Locks keeps transactions that concern the same key of a lockable projection apart. A key's lock lasts until
// its transaction ends. If a transaction works on a snapshot, taking a lock that another has held since is a
// serialisation failure. On a database with one writer, the write lock stands for every key.
type Locks interface {
	// LockKey takes a key's lock, and a shared one on its projection's row of gormproj_lock_rules. It is a
	// serialisation failure if tx's snapshot has an outdated version of that row. It scans the one row of the
	// query, which may see the database as it was before the wait. Its parameters are numbered from $1.
	LockKey(ctx context.Context, tx Querier, key LockKey, query string, args []any, dest ...any) error
	// LockRules waits for the transactions that have called LockKey for the projection. From the start of
	// that wait until tx ends, other transactions' calls wait for tx. tx may change the row, but not delete it.
	LockRules(ctx context.Context, tx Querier, projection string) error
	// LockIDs takes the locks of keys that stand for events' ids, in their order.
	LockIDs(ctx context.Context, tx Querier, keys []LockKey) error
	// TryLockAllIDs is LockIDs for every key there could be, and writes nothing. It reports false, at once, if another
	// transaction holds any of them. tx must come from Begin.
	TryLockAllIDs(ctx context.Context, tx Querier) (bool, error)
	// UnawareTransactions identifies the open transactions that may commit events without having seen a change to
	// gormproj_lock_rules that has just committed: they have written to the outbox, or work on a snapshot.
	UnawareTransactions(ctx context.Context, q Querier) ([]string, error)
	// Contended reports whether err says that a transaction lost a conflict with another, and
	// has certainly not committed: a deadlock, a serialisation failure or a busy database.
	Contended(err error) bool
}

// LockKey is one key of a lockable projection.
type LockKey struct{ Projection, Key string }

// Guard is the condition of an Enqueue. Its zero value is none.
type Guard struct {
	// Stamps, unless nil, must include every stamp in gormproj_lock_rules. Otherwise no event is inserted.
	Stamps []int64
	// Keys are locked, in this order, before the events get their place in the outbox. They need Stamps.
	Keys []LockKey
}
