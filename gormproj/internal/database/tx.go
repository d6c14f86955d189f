package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/hook"
)

var errTxLost = errors.New("the transaction was lost")

// Tx is a lazy transaction. It begins at its first write, or at Open, and until then its reads go to the
// pool. Work that only reads, or waits for another service, therefore holds no lock.
type Tx struct {
	DB *DB
	// OnStatement, if set, is called before each of the engine's statements.
	OnStatement func()

	ctx       context.Context
	tx        *hook.Tx
	end       func()
	nested    bool // a call of Nested is running
	savepoint bool // that call has created its savepoint
	writes    int
	deferred  []Deferred
	// mayHaveFailed is set after a write of the app's whose outcome the engine has not seen, and lost once
	// such a write has ended the transaction.
	mayHaveFailed, lost atomic.Bool
	notifies            bool
}

// Open begins the transaction now.
func (t *Tx) Open() error {
	if t.tx != nil {
		return nil
	}
	db := t.DB
	if err := db.CheckFormat(t.ctx, db); err != nil {
		return err
	}
	unlock, err := db.waitToBegin(t.ctx)
	if err != nil {
		return err
	}
	tx, end, err := db.Dialect.Begin(t.ctx, db.DB, db.writer != nil && db.writer.isBehind())
	if db.writer != nil {
		db.writer.startHold()
	}
	if err != nil {
		unlock()
		return err
	}
	t.tx, t.end = hook.Wrap(t.ctx, db.DB, tx), func() { end(); unlock() }
	return nil
}

// waitToBegin waits until a transaction may begin. done must be called once it has ended.
func (db *DB) waitToBegin(ctx context.Context) (done func(), err error) {
	if db.writer != nil {
		return db.writer.release, db.writer.acquire(ctx)
	}
	if err := db.limits.transactions.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := db.limits.connections.Acquire(ctx, 1); err != nil {
		db.limits.transactions.Release(1)
		return nil, err
	}
	return func() {
		db.limits.connections.Release(1)
		db.limits.transactions.Release(1)
	}, nil
}

// Borrow implements dialect.Pool.
func (t *Tx) Borrow(ctx context.Context, use func(dialect.Querier) error) error {
	pool, err := t.target(false)
	if err != nil {
		return err
	}
	if t.tx == nil {
		return t.DB.Borrow(ctx, use)
	}
	return use(pool)
}

// ReadBulk implements dialect.Pool.
func (t *Tx) ReadBulk(ctx context.Context, read func(context.Context, dialect.Querier) error) error {
	if t.tx == nil {
		return t.DB.ReadBulk(ctx, read)
	}
	return read(t.DB.bulkContext(ctx), t)
}

// Opened reports whether the transaction holds a connection.
func (t *Tx) Opened() bool { return t.tx != nil }

// Writes counts the calls that may have changed something. Compare two results to learn whether the code
// between them wrote.
func (t *Tx) Writes() int { return t.writes }

// Deferred is a change to in-memory state that is applied only if its transaction commits.
type Deferred interface{ Commit() }

// Func adapts a function to Deferred.
type Func func()

// Commit calls f.
func (f Func) Commit() { f() }

// Defer schedules write to be applied after the commit. A rollback discards it.
func (t *Tx) Defer(write Deferred) {
	t.writes++
	t.deferred = append(t.deferred, write)
}

// Deferred returns the in-memory changes that are waiting for the commit.
func (t *Tx) Deferred() []Deferred { return t.deferred }

// Nested runs fn under a savepoint, and undoes its writes if it fails. fn must not call Nested.
func (t *Tx) Nested(fn func() error) error {
	t.nested = true
	pending := len(t.deferred)
	defer func() { t.nested, t.savepoint = false, false }()
	err := fn()
	if err == nil && t.savepoint {
		// On PostgreSQL this fails if a listener ignored a SQL error, which aborted the transaction.
		_, err = t.tx.Tx.ExecContext(t.ctx, "RELEASE SAVEPOINT gormproj")
	}
	if err == nil {
		return nil
	}
	t.deferred = t.deferred[:pending]
	if t.savepoint {
		if _, rollbackErr := t.tx.Tx.ExecContext(t.ctx, "ROLLBACK TO SAVEPOINT gormproj; RELEASE SAVEPOINT gormproj"); rollbackErr != nil {
			return fmt.Errorf("%w: %w", errTxLost, err)
		}
	}
	return err
}

// Try is a dry run: it returns fn's error, and rolls back fn's SQL writes in either case.
func (t *Tx) Try(fn func() error) error {
	if _, err := t.ExecContext(t.ctx, "SAVEPOINT gormproj_try"); err != nil {
		return err
	}
	result := fn()
	if _, err := t.ExecContext(t.ctx, "ROLLBACK TO SAVEPOINT gormproj_try; RELEASE SAVEPOINT gormproj_try"); err != nil {
		return fmt.Errorf("%w: %w", errTxLost, err)
	}
	return result
}

// target returns where the next statement must run: the pool if the transaction has not begun, and
// otherwise the transaction. It begins the transaction for a write, and creates the savepoint of a running
// Nested call.
func (t *Tx) target(write bool) (gorm.ConnPool, error) {
	if t.OnStatement != nil {
		t.OnStatement()
	}
	if write {
		t.writes++
		if err := t.Open(); err != nil {
			return nil, err
		}
	}
	if t.tx == nil {
		return t.DB.Reusing(t.DB.DB), nil
	}
	if err := t.checkNotLost(); err != nil {
		return nil, err
	}
	if t.nested && !t.savepoint {
		if _, err := t.tx.Tx.ExecContext(t.ctx, "SAVEPOINT gormproj"); err != nil {
			return nil, fmt.Errorf("%w: %w", errTxLost, err)
		}
		t.savepoint = true
	}
	return t.DB.Reusing(t.tx), nil
}

// checkNotLost keeps a statement from committing on its own, after a listener has hidden an error that ended the transaction.
func (t *Tx) checkNotLost() error {
	mayHaveFailed := t.mayHaveFailed.Swap(false)
	if mayHaveFailed && t.DB.Dialect.RolledBack(t.ctx, t.tx.Tx) {
		t.lost.Store(true)
	}
	if t.lost.Load() {
		return errTxLost
	}
	return nil
}

// ExecContext runs a statement, and begins the transaction if it has not begun.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	pool, err := t.target(true)
	if err != nil {
		return nil, err
	}
	return pool.ExecContext(ctx, query, args...)
}

// PrepareContext prepares a statement, and begins the transaction if it has not begun.
func (t *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	pool, err := t.target(true)
	if err != nil {
		return nil, err
	}
	return pool.PrepareContext(ctx, query)
}

// QueryContext runs a query without beginning the transaction. Call Open first if the query writes or
// locks.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	pool, err := t.target(false)
	if err != nil {
		return nil, err
	}
	return pool.QueryContext(ctx, query, args...)
}

// Lock begins the transaction, so that a following query can lock rows. On a database with one writer it
// does nothing, as that would block all other writers. The caller must therefore guard its later write with
// a compare-and-set.
func (t *Tx) Lock() error {
	if t.DB.Dialect.OneWriter() {
		return nil
	}
	return t.Open()
}

// NoWait makes the rest of the transaction fail, with a transient error, where it would wait for a lock.
func (t *Tx) NoWait() error {
	if err := t.Lock(); err != nil {
		return err
	}
	return dialect.One(t.ctx, t, "SELECT "+t.DB.Syntax.NoWait, nil, new(string))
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
		// Cancellation may roll the transaction back asynchronously, and the commit must not race with
		// that.
		if err := t.ctx.Err(); err != nil {
			return fmt.Errorf("%w: %w", errTxLost, err)
		}
		if err := t.checkNotLost(); err != nil {
			return err
		}
		err := t.tx.Commit()
		if t.DB.Refused(err) {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errTxLost, err)
		}
	}
	if len(t.deferred) == 0 {
		return nil
	}
	t.DB.memory.Lock()
	defer t.DB.memory.Unlock()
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
