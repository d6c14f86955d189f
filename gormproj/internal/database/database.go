// Package database is the engine's access to the app's database. It runs the engine's transactions, limits
// how much of the app's connection pool they use, and keeps them from starving the app's writers.
package database

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/hook"
)

// DB is the app's database. It is safe for concurrent use.
type DB struct {
	*sql.DB
	Dialect dialect.Dialect
	Syntax  *dialect.Syntax
	// Watchdog is a SQL expression. A transaction that selects it is ended by the server if this process
	// freezes, so that another process can take its locks.
	Watchdog string
	Logger   *slog.Logger
	Hook     *hook.Pool

	root       *gorm.DB
	primary    gorm.ConnPool // root's own, as its Config may be overwritten and its Statement may have picked a replica
	limits     poolLimits
	statements *statements
	// memory is held while a transaction's writes to memory take effect.
	memory sync.RWMutex
	writer *writeLock // nil unless the database has one writer
	// migrating admits one migration at a time.
	migrating *semaphore.Weighted
	format    formatWatch
	// notifyFails is set while Notify does, so that it warns once.
	notifyFails atomic.Bool
}

// Open wraps the app's GORM handle. takeover is how long a frozen process may keep its locks.
func Open(root *gorm.DB, pool *hook.Pool, d dialect.Dialect, takeover time.Duration, logger *slog.Logger) *DB {
	sqlDB, _ := pool.GetDBConn()
	db := &DB{DB: sqlDB, Dialect: d, Syntax: d.Syntax(), Watchdog: d.Watchdog(takeover), root: root, Logger: logger, limits: poolLimitsFor(sqlDB.Stats().MaxOpenConnections)}
	db.Hook, db.primary = pool, hook.Primary(root)
	db.statements = newStatements(sqlDB)
	db.migrating = semaphore.NewWeighted(1)
	if db.Dialect.OneWriter() {
		db.writer = &writeLock{queue: semaphore.NewWeighted(1), appWaits: pool.Active}
	}
	return db
}

// Atomically runs fn in a transaction, and commits if fn returns nil. The transaction begins lazily: see
// Tx.
func (db *DB) Atomically(ctx context.Context, fn func(*Tx) error) error {
	tx := &Tx{DB: db, ctx: ctx}
	err := tx.run(fn)
	db.dropReadOnly(ctx, err)
	if err == nil && tx.notifies {
		db.Notify(ctx, 0)
	}
	return err
}

// AutoMigrate brings the models' tables up to date. Callers take turns here, as each
// would otherwise hold a connection while it waits for the database's schema lock.
func (db *DB) AutoMigrate(ctx context.Context, extent dialect.Extent, models ...any) error {
	if err := db.migrating.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.migrating.Release(1)
	return db.Dialect.AutoMigrate(db.Gorm(ctx), extent, models...)
}

// Snapshot runs fn on one consistent view of the database, with a connection from the pool.
func (db *DB) Snapshot(ctx context.Context, pool *sql.DB, fn func(*sql.Conn) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		// If this fails the connection is broken, and the pool drops it.
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
		_ = conn.Close()
	}()
	if err := db.Dialect.BeginSnapshot(ctx, conn); err != nil {
		return err
	}
	return fn(conn)
}

// ReadMemory is Snapshot for what transactions have written to memory. fn must be quick.
func (db *DB) ReadMemory(fn func() error) error {
	db.memory.RLock()
	defer db.memory.RUnlock()
	return fn()
}

// DryRun returns a handle that sends nothing, for hooks that run on a copy of a model.
func (db *DB) DryRun(ctx context.Context) *gorm.DB {
	return db.Gorm(ctx).Session(&gorm.Session{DryRun: true, SkipDefaultTransaction: true})
}

// AppError marks an error that the app's code returned. A network error inside it may come from any service
// that the app calls, so it is not taken for a database outage.
type AppError interface {
	error
	AppError()
}

// Transient reports whether err is a temporary database failure, such as a lost connection or a deadlock, so
// that the same work should be retried.
func (db *DB) Transient(err error) bool {
	class := db.Dialect.Classify(err)
	if class == dialect.Transient || class == dialect.ReadOnly || errors.Is(err, errTxLost) {
		return true
	}
	var foreign AppError
	var network *net.OpError
	return !errors.As(err, &foreign) &&
		(errors.As(err, &network) || db.Dialect.Disconnected(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, sql.ErrTxDone))
}

// Doubt says whether err may be the fault of either the work or the database.
func (db *DB) Doubt(err error) dialect.Doubt {
	if doubt := db.Dialect.Doubt(err); doubt != dialect.NoDoubt {
		return doubt
	}
	class := db.Dialect.Classify(err)
	if db.Transient(err) && class != dialect.Transient && class != dialect.ReadOnly { // lost, and no code says why
		return dialect.Interrupted
	}
	return dialect.NoDoubt
}

// Refused reports whether err means that the data cannot be stored, so that a retry would fail too.
func (db *DB) Refused(err error) bool {
	return db.Dialect.Classify(err) == dialect.Refused || errors.Is(err, dialect.ErrRefused)
}

// Backoff returns the delays between retries after a temporary database failure.
func Backoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: time.Second}
}

// Retry calls fn, and retries it with backoff after each temporary database failure until ctx ends.
func (db *DB) Retry(ctx context.Context, fn func() error) error {
	delays := Backoff()
	for {
		err := fn()
		if !db.Transient(err) {
			return err
		}
		if stopped := Pause(ctx, delays.NextBackOff()); stopped != nil {
			return errors.Join(stopped, err)
		}
	}
}

// Pause waits for d, or for ctx to end.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
