// Package database is the engine's access to the app's database: its transactions,
// its share of the pool, and its manners towards the app's own writers.
package database

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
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
	// Watchdog is the dialect's expression for giving up the locks of a frozen process.
	Watchdog string

	// Format is that of the library's tables, or this release's own if theirs is newer.
	Format int

	root   *gorm.DB
	share  share
	writer *writeLock // nil unless the database has one writer
}

// Open wraps the app's handle.
func Open(root *gorm.DB, pool *hook.Pool, d dialect.Dialect, takeover time.Duration) *DB {
	sqlDB, _ := pool.GetDBConn()
	db := &DB{DB: sqlDB, Dialect: d, Syntax: d.Syntax(), Watchdog: d.Watchdog(takeover), root: root, share: shareOf(sqlDB.Stats().MaxOpenConnections)}
	if db.Dialect.OneWriter() {
		db.writer = &writeLock{turn: semaphore.NewWeighted(1), appWaits: pool.Active}
	}
	return db
}

// Atomically runs fn in a transaction, which begins when fn first needs it.
func (db *DB) Atomically(ctx context.Context, fn func(*Tx) error) error {
	tx := &Tx{DB: db, ctx: ctx}
	err := tx.run(fn)
	db.dropReadOnly(ctx, err)
	return err
}

// Snapshot runs fn on one consistent view of the database.
func (db *DB) Snapshot(ctx context.Context, fn func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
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

// Foreign is an error from the app's code, whose network errors need not be the database's.
type Foreign interface {
	error
	Foreign()
}

// Troubled reports whether err is the database's doing, and will pass.
func (db *DB) Troubled(err error) bool {
	class := db.Dialect.Classify(err)
	if class == dialect.Transient || class == dialect.ReadOnly || errors.Is(err, errBroken) {
		return true
	}
	var foreign Foreign
	var network *net.OpError
	return !errors.As(err, &foreign) &&
		(errors.As(err, &network) || db.Dialect.Disconnected(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, sql.ErrTxDone))
}

// Refused reports whether err means that the data will never be accepted.
func (db *DB) Refused(err error) bool {
	return db.Dialect.Classify(err) == dialect.Refused || errors.Is(err, dialect.ErrRefused)
}

// Backoff paces the retries of work that met trouble.
func Backoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: time.Second}
}

// Persist runs fn until it succeeds, fails for a reason that will not pass, or ctx ends.
func (db *DB) Persist(ctx context.Context, fn func() error) error {
	for pace := Backoff(); ; {
		err := fn()
		if !db.Troubled(err) {
			return err
		}
		if stopped := Pause(ctx, pace.NextBackOff()); stopped != nil {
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
