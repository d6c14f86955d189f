package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// OpenIdle begins a transaction, as a pooler would otherwise give it no connection to the server.
func (postgres) OpenIdle(ctx context.Context, db *sql.DB, watchdog string) (dialect.IdleConn, error) {
	config, err := connectionConfig(ctx, db)
	if err != nil {
		return nil, err
	}
	if config == nil {
		return idleInPool(ctx, db, watchdog)
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.PgConn().Exec(ctx, "BEGIN; SELECT "+watchdog).ReadAll(); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// idleInPool is for other drivers than pgx, which can connect only through the pool.
func idleInPool(ctx context.Context, db *sql.DB, watchdog string) (dialect.IdleConn, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// Counting first would let several callers take the last connections between them, and wait for one more for ever.
	if stats := db.Stats(); stats.InUse == stats.MaxOpenConnections {
		return nil, errors.Join(errors.New("the pool has no connection to spare"), conn.Close())
	}
	idle := pooledConn{conn}
	if err := dialect.Exec(ctx, conn, "BEGIN", "SELECT "+watchdog); err != nil {
		return nil, errors.Join(err, idle.Close(ctx))
	}
	return idle, nil
}

type pooledConn struct{ conn *sql.Conn }

func (c pooledConn) Ping(ctx context.Context) error { return dialect.Exec(ctx, c.conn, "SELECT 1") }

func (c pooledConn) Close(ctx context.Context) error {
	return errors.Join(dialect.Exec(context.WithoutCancel(ctx), c.conn, "ROLLBACK"), c.conn.Close())
}
