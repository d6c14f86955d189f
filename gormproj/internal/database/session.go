package database

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/hook"
)

// Gorm returns a fresh session on the app's handle, whose statements never go to a replica.
func (db *DB) Gorm(ctx context.Context) *gorm.DB { return db.session(hook.OnPrimary(ctx)) }

func (db *DB) session(ctx context.Context) *gorm.DB {
	session := db.root.Session(&gorm.Session{NewDB: true, Context: ctx})
	session.Statement.ConnPool = session.ConnPool // the app's handle may have picked a replica
	session.DisableNestedTransaction = false
	return session
}

// Gorm lends the transaction to the app's code.
func (t *Tx) Gorm(ctx context.Context) (*gorm.DB, error) {
	if _, err := t.pool(true); err != nil {
		return nil, err
	}
	session := t.DB.session(ctx)
	pool := &lent{t.tx, ctx}
	session.ConnPool, session.Statement.ConnPool = pool, pool
	return session, nil
}

// lent is a transaction that its borrower cannot end.
type lent struct {
	*hook.Tx
	borrower context.Context
}

// Borrower returns the context that session's transaction was lent with,
// whatever context the session has now. It reports false if it is not a lent one.
func Borrower(session *gorm.DB) (context.Context, bool) {
	inner := session.ConnPool
	if prepared, ok := inner.(*gorm.PreparedStmtTX); ok {
		inner = prepared.Tx
	}
	pool, ok := inner.(*lent)
	if !ok {
		return nil, false
	}
	return pool.borrower, true
}

var errLent = errors.New("gormproj: the engine ends a listener's transaction: return an error to roll back, or nest with Transaction")

// BeginTx returns l, as the embedded method would return a transaction that can be ended.
func (l *lent) BeginTx(context.Context, *sql.TxOptions) (gorm.ConnPool, error) {
	return l, gorm.ErrInvalidTransaction
}

func (*lent) Commit() error { return errLent }

func (*lent) Rollback() error { return errLent }
