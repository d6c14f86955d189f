package database

import (
	"context"
	"database/sql"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// maxConnections bounds the engine's connections when the app's pool is large or unbounded.
const maxConnections = 16

// poolLimits caps the engine's use of the app's connection pool. Where the pool is large enough, each limit
// is lower than the one before it. Slow listeners then cannot take the connections that are needed to
// number events, and one projection cannot take every transaction.
type poolLimits struct {
	connections   *semaphore.Weighted // for any purpose
	transactions  *semaphore.Weighted
	perProjection int64
}

// poolLimitsFor returns the limits for a pool of the given size. Size 0 means an unlimited pool.
func poolLimitsFor(poolSize int) poolLimits {
	connections := int64(maxConnections)
	if poolSize > 0 {
		connections = min(maxConnections, max(2, int64(poolSize)/2))
	}
	transactions := connections - (connections+5)/8
	if poolSize == 1 || poolSize == 2 {
		transactions = 1
	}
	return poolLimits{
		connections:   semaphore.NewWeighted(connections),
		transactions:  semaphore.NewWeighted(transactions),
		perProjection: max(1, transactions-max(1, transactions/4)),
	}
}

// ProjectionLimit is how many of a projection's workers may be in a transaction at once.
func (db *DB) ProjectionLimit() int64 {
	if db.Dialect.OneWriter() {
		// No limit is needed: a transaction takes a connection only to write, and writeLock queues the
		// writers.
		return math.MaxInt32
	}
	return db.limits.perProjection
}

// Borrow implements dialect.Pool.
func (db *DB) Borrow(ctx context.Context, use func(dialect.Querier) error) error {
	return db.withinLimit(ctx, func() error {
		var pool dialect.Querier = db.Reusing(db.DB)
		if db.Syntax.CancelLingers {
			leased := &lease{db: db}
			defer leased.end(ctx)
			pool = leased
		}
		if err := db.CheckFormat(ctx, pool); err != nil {
			return err
		}
		return use(pool)
	})
}

// withinLimit runs work that needs one connection at a time.
func (db *DB) withinLimit(ctx context.Context, work func() error) error {
	if err := db.limits.connections.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.limits.connections.Release(1)
	err := work()
	db.dropReadOnly(ctx, err)
	return err
}

// ExecContext runs a statement, within the engine's connection limit.
func (db *DB) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = db.Borrow(ctx, func(q dialect.Querier) (err error) {
		result, err = q.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

// ReadBulk implements dialect.Pool.
func (db *DB) ReadBulk(ctx context.Context, read func(context.Context, dialect.Querier) error) error {
	// A pool without a limit never makes read wait, and unlike a connection it keeps statements prepared.
	if db.Syntax.Recompiles && db.Stats().MaxOpenConnections == 0 {
		return db.Borrow(ctx, func(q dialect.Querier) error { return read(db.bulkContext(ctx), q) })
	}
	return db.withinLimit(ctx, func() error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer db.giveBack(ctx, conn)
		if err := db.CheckFormat(ctx, conn); err != nil {
			return err
		}
		return read(db.bulkContext(ctx), conn)
	})
}

func (db *DB) bulkContext(ctx context.Context) context.Context {
	if db.Syntax.CostlyToCancel {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// dropReadOnly closes the pool's idle read-only connections if cause is a read-only error. After a failover
// they still reach the old primary, and the pool would keep them although a new connection may reach the
// new one.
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
		discard(conn)
	}
}
