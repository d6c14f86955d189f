package sqlite

import (
	"context"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// LockIDs takes the write lock, with a statement that changes nothing.
func (locks) LockIDs(ctx context.Context, tx dialect.Querier, _ []dialect.LockKey) error {
	return dialect.Exec(ctx, tx, "DELETE FROM gormproj_locks WHERE false")
}

// TryLockAllIDs has nothing to do, as Begin has taken the write lock.
func (locks) TryLockAllIDs(context.Context, dialect.Querier) (bool, error) { return true, nil }

func (l locks) LockKey(ctx context.Context, tx dialect.Querier, _ dialect.LockKey, query string, args []any, dest ...any) error {
	if err := l.LockIDs(ctx, tx, nil); err != nil {
		return err
	}
	return dialect.One(ctx, tx, query, args, dest...)
}

// LockRules has nothing to do, as tx has the write lock.
func (locks) LockRules(context.Context, dialect.Querier, string) error { return nil }

// UnawareTransactions finds none, as a transaction that has not seen the latest commit cannot write.
func (locks) UnawareTransactions(context.Context, dialect.Querier) ([]string, error) {
	return nil, nil
}

func (locks) Contended(err error) bool {
	const busy, locked = 5, 6
	return resultCode(err) == busy || resultCode(err) == locked
}
