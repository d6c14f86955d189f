// Package hook adds a commit hook to GORM, which has none, by wrapping its connection pool. The hook keeps
// appended events in commit order, and wakes the engine once they have committed.
package hook

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
)

// Wrap adds the commit hook to a transaction that the engine began itself.
func Wrap(ctx context.Context, db *sql.DB, tx *sql.Tx) *Tx {
	return &Tx{Tx: tx, ctx: context.WithValue(ctx, ownKey{}, true), db: db}
}

type ownKey struct{}

// Own reports whether ctx, as passed to Append.Committed, belongs to a transaction from Wrap rather than to
// one of the app's.
func Own(ctx context.Context) bool { return ctx.Value(ownKey{}) != nil }

// Tx is a transaction that records the appends made in it, and runs their callbacks when it commits.
type Tx struct {
	gorm.Tx
	ctx  context.Context
	db   *sql.DB
	open *atomic.Int32
	// shared is nil while the transaction, which is then the engine's, has not been lent to the app's code for a write.
	shared atomic.Pointer[shared]

	mu           sync.Mutex
	appends      []*Append
	needsRequeue bool  // another statement followed an append
	savepointErr error // a savepoint statement failed
	// bound has its own form of each of the pool's prepared statements that it has used.
	bound map[*sql.Stmt]*sql.Stmt
}

// Append describes one call that appends events. It is passed in the context of that call's statements, so
// it reaches the Tx even if other plugins wrap the transaction.
type Append struct {
	// Rows identifies the outbox rows that the call inserted.
	Rows []int64
	// Requeue moves rows to the end of the outbox. Commit calls it if another statement followed an append.
	Requeue func(ctx context.Context, tx gorm.ConnPool, rows []int64) error
	// Committed is called after the transaction has committed.
	Committed func(ctx context.Context)

	recorded bool // by a Tx
}

type appendKey struct{}

// Context returns the context in which to run the append's statements.
func (a *Append) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, appendKey{}, a)
}

// observe is called before each statement. It records an append, or that another statement has followed
// one.
func (t *Tx) observe(ctx context.Context) {
	a, appending := ctx.Value(appendKey{}).(*Append)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !appending:
		t.needsRequeue = len(t.appends) > 0
	case !a.recorded:
		a.recorded, t.appends = true, append(t.appends, a)
	}
}

// BeginTx fails, as GORM expects of a transaction. Without it, a plugin that wraps the
// connection pool, as gorm.io/sharding does, would take t for a transaction of its own and commit it.
func (t *Tx) BeginTx(context.Context, *sql.TxOptions) (gorm.ConnPool, error) {
	return t, gorm.ErrInvalidTransaction
}

// Commit commits, and then calls Committed if events were appended.
func (t *Tx) Commit() error {
	appends, needsRequeue, savepointErr := t.end()
	if len(appends) == 0 {
		err := t.Tx.Commit()
		if s := t.shared.Load(); s != nil && err == nil {
			s.wrote(t.ctx)
		}
		return err
	}
	if savepointErr != nil {
		return errors.Join(fmt.Errorf("gormproj: not committed, as rolled-back events might be among those stored: %w", savepointErr), t.Tx.Rollback())
	}
	last := appends[len(appends)-1]
	if needsRequeue {
		// A statement after the append may have waited for another transaction's row lock. That transaction
		// committed first, so its events must come before these.
		var rows []int64
		for _, a := range appends {
			rows = append(rows, a.Rows...)
		}
		if err := last.Requeue(t.ctx, t.Tx, rows); err != nil {
			return errors.Join(err, t.Tx.Rollback())
		}
	}
	if err := t.Tx.Commit(); err != nil {
		return err
	}
	last.Committed(t.ctx)
	return nil
}

// Rollback rolls back.
func (t *Tx) Rollback() error {
	_, _, _ = t.end()
	return t.Tx.Rollback()
}

// end counts the transaction as closed, and returns what it recorded. It may be called twice.
func (t *Tx) end() (appends []*Append, needsRequeue bool, savepointErr error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open != nil {
		t.open.Add(-1)
	}
	appends, t.appends, t.open = t.appends, nil, nil
	return appends, t.needsRequeue, t.savepointErr
}

// GetDBConn keeps gorm.DB.DB working.
func (t *Tx) GetDBConn() (*sql.DB, error) { return t.db, nil }

// ExecContext implements gorm.ConnPool.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if query == probeQuery {
		answerProbe(ctx)
		return driver.RowsAffected(0), nil
	}
	if !strings.HasPrefix(query, "SAVEPOINT ") && !strings.HasPrefix(query, "ROLLBACK TO ") {
		t.observe(ctx)
		return t.exec(ctx, query, args)
	}
	// GORM's drivers ignore the errors of savepoint statements, so events that the app rolled back could
	// still be committed. Avoid the usual cause, a cancelled context, and keep any other error for Commit.
	result, err := t.Tx.ExecContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.savepointErr = err
	}
	return result, err
}

// QueryContext implements gorm.ConnPool.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	t.observe(ctx)
	return t.query(ctx, query, args)
}

// QueryRowContext implements gorm.ConnPool.
func (t *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	t.observe(ctx)
	return t.Tx.QueryRowContext(ctx, query, args...)
}

// PrepareContext implements gorm.ConnPool.
func (t *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	t.observe(ctx)
	return t.Tx.PrepareContext(ctx, query)
}

// StmtContext implements gorm.Tx. With GORM's PrepareStmt option, every statement passes through it.
func (t *Tx) StmtContext(ctx context.Context, stmt *sql.Stmt) *sql.Stmt {
	answerProbe(ctx)
	t.observe(ctx)
	return t.Tx.StmtContext(ctx, stmt)
}
