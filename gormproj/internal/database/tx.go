package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/hook"
)

var errBroken = errors.New("the transaction was lost")

// Tx is a transaction that begins with its first write, and reads from the pool until then.
// So work that only reads, or waits on the outside world, holds no lock.
type Tx struct {
	DB *DB

	ctx       context.Context
	tx        *hook.Tx
	end       func()
	nested    bool // inside Nested
	savepoint bool // and its savepoint is set
	writes    int
	deferred  []Deferred
}

// Open begins the transaction now.
func (t *Tx) Open() error {
	if t.tx != nil {
		return nil
	}
	db := t.DB
	unlock, err := db.admit(t.ctx)
	if err != nil {
		return err
	}
	tx, end, err := db.Dialect.Begin(t.ctx, db.DB)
	if db.writer != nil {
		db.writer.granted()
	}
	if err != nil {
		unlock()
		return err
	}
	t.tx, t.end = hook.Wrap(t.ctx, db.DB, tx), func() { end(); unlock() }
	return nil
}

// admit waits until a transaction may begin. done must be called once it has ended.
func (db *DB) admit(ctx context.Context) (done func(), err error) {
	if db.writer != nil {
		return db.writer.release, db.writer.acquire(ctx)
	}
	if err := db.share.transactions.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := db.share.connections.Acquire(ctx, 1); err != nil {
		db.share.transactions.Release(1)
		return nil, err
	}
	return func() {
		db.share.connections.Release(1)
		db.share.transactions.Release(1)
	}, nil
}

// Borrow implements dialect.Pool.
func (t *Tx) Borrow(ctx context.Context, use func(dialect.Querier) error) error {
	if t.tx == nil {
		return t.DB.Borrow(ctx, use)
	}
	pool, err := t.pool(false)
	if err != nil {
		return err
	}
	return use(pool)
}

// Opened reports whether the transaction holds a connection.
func (t *Tx) Opened() bool { return t.tx != nil }

// Writes counts the occasions on which the transaction may have changed something.
func (t *Tx) Writes() int { return t.writes }

// Deferred is a write to memory, which takes effect if its transaction commits.
type Deferred interface{ Commit() }

// Func is a Deferred that is a function.
type Func func()

// Commit calls f.
func (f Func) Commit() { f() }

// Defer makes a write to memory part of the transaction.
func (t *Tx) Defer(write Deferred) {
	t.writes++
	t.deferred = append(t.deferred, write)
}

// Deferred returns the writes to memory so far.
func (t *Tx) Deferred() []Deferred { return t.deferred }

// Nested runs fn in a nested transaction, and undoes its work if it fails. It does not nest further.
func (t *Tx) Nested(fn func() error) error {
	t.nested = true
	pending := len(t.deferred)
	defer func() { t.nested, t.savepoint = false, false }()
	err := fn()
	if err == nil && t.savepoint {
		// This fails if a listener met a SQL error and hid it.
		_, err = t.tx.Tx.ExecContext(t.ctx, "RELEASE SAVEPOINT gormproj")
	}
	if err == nil {
		return nil
	}
	t.deferred = t.deferred[:pending]
	if t.savepoint {
		if _, lost := t.tx.Tx.ExecContext(t.ctx, "ROLLBACK TO SAVEPOINT gormproj; RELEASE SAVEPOINT gormproj"); lost != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
	}
	return err
}

// Try tells whether the database would accept fn's writes, and undoes them.
func (t *Tx) Try(fn func() error) error {
	if _, err := t.ExecContext(t.ctx, "SAVEPOINT gormproj_try"); err != nil {
		return err
	}
	verdict := fn()
	if _, err := t.ExecContext(t.ctx, "ROLLBACK TO SAVEPOINT gormproj_try; RELEASE SAVEPOINT gormproj_try"); err != nil {
		return fmt.Errorf("%w: %w", errBroken, err)
	}
	return verdict
}

// pool returns where the next statement goes.
func (t *Tx) pool(write bool) (gorm.ConnPool, error) {
	if write {
		t.writes++
		if err := t.Open(); err != nil {
			return nil, err
		}
	}
	if t.tx == nil {
		return t.DB.DB, nil
	}
	if t.nested && !t.savepoint {
		if _, err := t.tx.Tx.ExecContext(t.ctx, "SAVEPOINT gormproj"); err != nil {
			return nil, fmt.Errorf("%w: %w", errBroken, err)
		}
		t.savepoint = true
	}
	return t.tx, nil
}

// ExecContext writes.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	pool, err := t.pool(true)
	if err != nil {
		return nil, err
	}
	return pool.ExecContext(ctx, query, args...)
}

// PrepareContext prepares a write.
func (t *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	pool, err := t.pool(true)
	if err != nil {
		return nil, err
	}
	return pool.PrepareContext(ctx, query)
}

// QueryContext reads. Call Open first for a query that writes or locks.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	pool, err := t.pool(false)
	if err != nil {
		return nil, err
	}
	return pool.QueryContext(ctx, query, args...)
}

// Lock prepares for a query that locks rows. Where locks are the whole database's,
// it leaves the transaction unopened: the writer must then compare and set.
func (t *Tx) Lock() error {
	if t.DB.Dialect.OneWriter() {
		return nil
	}
	return t.Open()
}

func (t *Tx) run(fn func(*Tx) error) error {
	defer t.release()
	if err := fn(t); err != nil {
		return err
	}
	return t.commit()
}

func (t *Tx) commit() error {
	if t.tx != nil {
		if err := t.ctx.Err(); err != nil { // SQLite's transaction hears of it a moment later
			return fmt.Errorf("%w: %w", errBroken, err)
		}
		if err := t.tx.Commit(); t.DB.Refused(err) {
			return err
		} else if err != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
	}
	for _, write := range t.deferred {
		write.Commit()
	}
	return nil
}

func (t *Tx) release() {
	if t.tx != nil {
		t.end()
	}
	t.tx, t.end = nil, nil
}
