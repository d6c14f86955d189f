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

// Gorm opens the transaction, and returns a GORM session on it for the app's code. The session cannot
// commit or roll back.
func (t *Tx) Gorm(ctx context.Context) (*gorm.DB, error) {
	if _, err := t.target(true); err != nil {
		return nil, err
	}
	session := t.DB.session(ctx)
	pool := &listenerTx{t.tx, ctx}
	session.ConnPool, session.Statement.ConnPool = pool, pool
	return session, nil
}

// listenerTx is the engine's transaction as a listener sees it: Commit and Rollback fail.
type listenerTx struct {
	*hook.Tx
	listenerCtx context.Context
}

// ListenerContext returns the context that was passed to Tx.Gorm for this session, even if the app has since given
// the session another. It reports false if the session did not come from Tx.Gorm.
func ListenerContext(session *gorm.DB) (context.Context, bool) {
	inner := session.ConnPool
	if prepared, ok := inner.(*gorm.PreparedStmtTX); ok {
		inner = prepared.Tx
	}
	pool, ok := inner.(*listenerTx)
	if !ok {
		return nil, false
	}
	return pool.listenerCtx, true
}

var errListenerEndsTx = errors.New("gormproj: the engine ends a listener's transaction: return an error to roll back, or nest with Transaction")

// BeginTx hides the embedded method, which would hand out a transaction that the listener could end.
func (l *listenerTx) BeginTx(context.Context, *sql.TxOptions) (gorm.ConnPool, error) {
	return l, gorm.ErrInvalidTransaction
}

func (*listenerTx) Commit() error { return errListenerEndsTx }

func (*listenerTx) Rollback() error { return errListenerEndsTx }
