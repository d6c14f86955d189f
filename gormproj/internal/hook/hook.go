// Package hook gives GORM the commit hook that it lacks, by wrapping its connection pool.
package hook

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
)

// Wrap gives a transaction of the engine's own the same hook.
func Wrap(ctx context.Context, db *sql.DB, tx *sql.Tx) *Tx {
	return &Tx{Tx: tx, ctx: context.WithValue(ctx, ownKey{}, true), db: db}
}

type ownKey struct{}

// Own reports whether the context of a Committed call is that of the engine's own transaction.
func Own(ctx context.Context) bool { return ctx.Value(ownKey{}) != nil }

// Tx is a transaction that knows what was appended in it.
type Tx struct {
	gorm.Tx
	ctx  context.Context
	db   *sql.DB
	open *atomic.Int32

	mu        sync.Mutex
	appends   []*Append
	overtaken bool  // another statement followed an append
	undone    error // a savepoint statement failed
}

// Append tells a transaction about an append. It travels in the context of the
// append's statements, and so passes through whatever else wraps the transaction.
type Append struct {
	// Rows are the outbox rows that it wrote.
	Rows []int64
	// Requeue sends outbox rows to the back of the queue.
	Requeue func(ctx context.Context, tx gorm.ConnPool, rows []int64) error
	// Committed is called after the transaction has committed.
	Committed func(ctx context.Context)
	// Hooked is set once a Tx has seen the append.
	Hooked bool
}

type appendKey struct{}

// Context marks the statements that belong to a.
func (a *Append) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, appendKey{}, a)
}

func (t *Tx) observe(ctx context.Context) {
	a, appending := ctx.Value(appendKey{}).(*Append)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !appending:
		t.overtaken = len(t.appends) > 0
	case !a.Hooked:
		a.Hooked, t.appends = true, append(t.appends, a)
	}
}

// BeginTx fails, as GORM expects of a transaction. Without it, a plugin that wraps the
// connection pool, as gorm.io/sharding does, would take t for a transaction of its own and commit it.
func (t *Tx) BeginTx(context.Context, *sql.TxOptions) (gorm.ConnPool, error) {
	return t, gorm.ErrInvalidTransaction
}

// Commit commits, and then fires the hook.
func (t *Tx) Commit() error {
	appends, overtaken, undone := t.end()
	if len(appends) == 0 {
		return t.Tx.Commit()
	}
	if undone != nil {
		return errors.Join(fmt.Errorf("gormproj: not committed, as rolled-back events might be among those stored: %w", undone), t.Tx.Rollback())
	}
	last := appends[len(appends)-1]
	if overtaken {
		// The later statement may have waited for a row lock, whose holder must come first.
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

func (t *Tx) end() (appends []*Append, overtaken bool, undone error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open != nil {
		t.open.Add(-1)
	}
	appends, t.appends, t.open = t.appends, nil, nil
	return appends, t.overtaken, t.undone
}

// GetDBConn keeps gorm.DB.DB working.
func (t *Tx) GetDBConn() (*sql.DB, error) { return t.db, nil }

// ExecContext implements gorm.ConnPool.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if !strings.HasPrefix(query, "SAVEPOINT ") && !strings.HasPrefix(query, "ROLLBACK TO ") {
		t.observe(ctx)
		return t.Tx.ExecContext(ctx, query, args...)
	}
	// GORM's drivers drop these statements' errors, and a cancelled context is the usual one.
	result, err := t.Tx.ExecContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.undone = err
	}
	return result, err
}

// QueryContext implements gorm.ConnPool.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	t.observe(ctx)
	return t.Tx.QueryContext(ctx, query, args...)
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

// StmtContext is how statements arrive under GORM's PrepareStmt.
func (t *Tx) StmtContext(ctx context.Context, stmt *sql.Stmt) *sql.Stmt {
	t.observe(ctx)
	return t.Tx.StmtContext(ctx, stmt)
}
