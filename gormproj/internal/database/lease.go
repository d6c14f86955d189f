package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// lease runs statements on one connection of the pool, so that it can discard that after a cancellation.
// It takes the connection at its first statement. It is for one goroutine, and one query at a time.
type lease struct {
	db   *DB
	conn *sql.Conn
}

func onLease[T any](ctx context.Context, l *lease, statement func(dialect.Querier) (T, error)) (result T, err error) {
	if l.conn == nil {
		l.conn, err = l.db.Conn(ctx)
		if err != nil {
			return result, err
		}
	}
	result, err = statement(l.conn)
	if errors.Is(err, driver.ErrBadConn) { // nothing was sent, and only the pool can find a connection that works
		l.conn = nil // database/sql has closed it
		return statement(l.db.DB)
	}
	return result, err
}

func (l *lease) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return onLease(ctx, l, func(q dialect.Querier) (sql.Result, error) { return q.ExecContext(ctx, query, args...) })
}

func (l *lease) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return onLease(ctx, l, func(q dialect.Querier) (*sql.Rows, error) { return q.QueryContext(ctx, query, args...) })
}

func (l *lease) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return onLease(ctx, l, func(q dialect.Querier) (*sql.Stmt, error) { return q.PrepareContext(ctx, query) })
}

func (l *lease) end(ctx context.Context) {
	if l.conn != nil {
		l.db.giveBack(ctx, l.conn)
	}
}

// giveBack returns a connection to the pool, unless the end of its statements' context may fail the next user's.
func (db *DB) giveBack(ctx context.Context, conn *sql.Conn) {
	if db.Syntax.CancelLingers && ctx.Err() != nil {
		discard(conn)
		return
	}
	_ = conn.Close()
}

// discard closes a connection, in place of returning it to the pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
