package database

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/hook"
)

// Gorm returns a fresh session on the app's handle, whose statements never go to a replica.
func (db *DB) Gorm(ctx context.Context) *gorm.DB { return db.session(hook.OnPrimary(ctx)) }

// Root returns the app's handle as it was given, with any conditions. Derive a session before using it.
func (db *DB) Root() *gorm.DB { return db.root }

func (db *DB) session(ctx context.Context) *gorm.DB {
	session := db.root.Session(&gorm.Session{NewDB: true, Context: ctx})
	session.ConnPool, session.Statement.ConnPool = db.primary, db.primary
	session.DisableNestedTransaction = false
	return session
}

// Gorm returns a GORM session on the transaction, for the app's code. The session cannot commit or roll back.
// It costs the database nothing until its first statement, and tells user of its statements, unless that is nil.
func (t *Tx) Gorm(ctx context.Context, user User) *gorm.DB {
	session := t.DB.session(ctx)
	pool := &listenerTx{engines: t, listenerCtx: ctx, user: user}
	session.ConnPool, session.Statement.ConnPool = pool, pool
	return session
}

// User is told how the app's code uses a session.
type User interface {
	// BeforeSQL is called before the first statement, which fails if it does.
	BeforeSQL() error
	// MayWrite is called before each statement that is not plainly a read.
	MayWrite()
}

var functionCall = regexp.MustCompile(`([\w"]+)\s*\(`)

// plainlyReads reports whether a statement is a SELECT that calls none of the app's functions, which might write.
func plainlyReads(query string) bool {
	harmless := []string{"select", "from", "join", "on", "where", "and", "or", "not", "in", "exists", "count", "sum", "min", "max", "avg", "coalesce"}
	query = strings.ToLower(query)
	return strings.HasPrefix(query, "select ") && !strings.Contains(query, ";") && !strings.Contains(query, "/*") && !strings.Contains(query, "--") &&
		!slices.ContainsFunc(functionCall.FindAllStringSubmatch(query, -1), func(call []string) bool { return !slices.Contains(harmless, call[1]) })
}

// listenerTx is the engine's transaction as a listener sees it: Commit and Rollback fail.
type listenerTx struct {
	engines     *Tx
	listenerCtx context.Context
	user        User

	opening sync.Once
	opened  *hook.Tx
	err     error
}

// open returns where a statement must run, and with which context. Some of database/sql's
// results can only get an error from their context, so a failure is returned as one that has ended.
func (l *listenerTx) open(ctx context.Context, query string) (gorm.Tx, context.Context) {
	l.opening.Do(func() {
		if l.user != nil {
			l.err = l.user.BeforeSQL()
		}
		if l.err == nil {
			_, l.err = l.engines.target(true)
			l.opened = l.engines.tx
		}
	})
	err := l.err
	if err == nil {
		err = l.engines.checkNotLost()
	}
	if err != nil {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		return new(sql.Tx), failedContext{ended, err}
	}
	if plainlyReads(query) {
		return l.opened, ctx
	}
	l.engines.mayHaveFailed.Store(true)
	l.engines.DB.Hook.MayWrite(l.opened)
	if l.user != nil {
		l.user.MayWrite()
	}
	return l.opened, ctx
}

type failedContext struct {
	context.Context
	err error
}

func (c failedContext) Err() error { return c.err }

func (l *listenerTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	tx, ctx := l.open(ctx, query)
	result, err := tx.ExecContext(ctx, query, args...)
	if err == nil {
		l.engines.mayHaveFailed.Store(false)
	}
	return result, err
}

func (l *listenerTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	tx, ctx := l.open(ctx, query)
	return tx.QueryContext(ctx, query, args...)
}

func (l *listenerTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	tx, ctx := l.open(ctx, query)
	return tx.QueryRowContext(ctx, query, args...)
}

func (l *listenerTx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	tx, ctx := l.open(ctx, query)
	return tx.PrepareContext(ctx, query)
}

func (l *listenerTx) StmtContext(ctx context.Context, stmt *sql.Stmt) *sql.Stmt {
	tx, ctx := l.open(ctx, "")
	return tx.StmtContext(ctx, stmt)
}

// GetDBConn keeps gorm.DB.DB working.
func (l *listenerTx) GetDBConn() (*sql.DB, error) { return l.engines.DB.DB, nil }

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

// BeginTx fails, as GORM expects of a transaction.
func (l *listenerTx) BeginTx(context.Context, *sql.TxOptions) (gorm.ConnPool, error) {
	return l, gorm.ErrInvalidTransaction
}

func (*listenerTx) Commit() error { return errListenerEndsTx }

func (*listenerTx) Rollback() error { return errListenerEndsTx }
