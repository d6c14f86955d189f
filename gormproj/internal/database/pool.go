package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// maxShare bounds the engine's connections when the app's pool is large or unbounded.
const maxShare = 16

// share is the part of the app's pool that the engine may use. Each limit leaves room in the
// one before it, so that slow listeners starve neither numbering nor other projections.
type share struct {
	connections   *semaphore.Weighted // for any purpose
	transactions  *semaphore.Weighted
	perProjection int64
}

// shareOf divides a pool of the given size, which is 0 if it has no limit.
func shareOf(poolSize int) share {
	connections := int64(maxShare)
	if poolSize > 0 {
		connections = min(maxShare, max(2, int64(poolSize)/2))
	}
	transactions := connections - (connections+5)/8
	if poolSize == 1 || poolSize == 2 {
		transactions = 1
	}
	return share{
		connections:   semaphore.NewWeighted(connections),
		transactions:  semaphore.NewWeighted(transactions),
		perProjection: max(1, transactions-max(1, transactions/4)),
	}
}

// ProjectionLimit is how many of a projection's workers may be in a transaction at once.
func (db *DB) ProjectionLimit() int64 {
	if db.Dialect.OneWriter() {
		return math.MaxInt32 // a transaction takes its connection only to write, and they take turns at that
	}
	return db.share.perProjection
}

// Borrow implements dialect.Pool.
func (db *DB) Borrow(ctx context.Context, use func(dialect.Querier) error) error {
	if err := db.share.connections.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.share.connections.Release(1)
	err := use(db.DB)
	db.dropReadOnly(ctx, err)
	return err
}

// ExecContext runs a statement within the engine's share of the pool.
func (db *DB) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = db.Borrow(ctx, func(q dialect.Querier) (err error) {
		result, err = q.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

// WithConn runs use on one connection, within the engine's share of the pool.
func (db *DB) WithConn(ctx context.Context, use func(*sql.Conn)) error {
	return db.Borrow(ctx, func(dialect.Querier) error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		use(conn)
		return nil
	})
}

// dropReadOnly closes the idle connections that refuse writes, if cause came from such a one.
// The pool would keep them for ever, though new ones may reach a primary.
func (db *DB) dropReadOnly(ctx context.Context, cause error) {
	if cause == nil || db.Dialect.Classify(cause) != dialect.ReadOnly {
		return
	}
	// The pool hands out the connection that was returned last, so the first writable one ends the search.
	for range db.Stats().Idle {
		conn, err := db.Conn(ctx)
		if err != nil {
			return
		}
		readOnly, _ := db.Dialect.ReachesReadOnlyServer(ctx, conn) // the pool drops a broken one by itself
		if !readOnly {
			_ = conn.Close()
			return
		}
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // this is how to discard one
	}
}
