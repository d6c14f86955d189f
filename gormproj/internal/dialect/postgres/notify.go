package postgres

import (
	"context"
	"database/sql"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// channel is a SQL expression for the notification channel. Each schema's log has its own.
const channel = `'gormproj_' || 'gormproj_log_head'::regclass::oid`

func (postgres) Notify(ctx context.Context, q dialect.Querier, head int64) error {
	_, err := q.ExecContext(ctx, "SELECT pg_notify("+channel+", $1)", strconv.FormatInt(head, 10))
	return err
}

// Listen opens a connection of its own, so that it takes none from the app's pool.
func (postgres) Listen(ctx context.Context, db *sql.DB, wake func(head int64)) error {
	config, err := connectionConfig(ctx, db)
	if config == nil {
		return err
	}
	// The pool's connections may have a search_path that their configuration lacks.
	var name string
	if err := dialect.One(ctx, db, "SELECT "+channel, nil, &name); err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	var backend uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&backend); err != nil {
		return err
	}
	if backend != conn.PgConn().PID() {
		return nil // this goes through a pooler, where LISTEN would stay on a shared server connection
	}
	if _, err := conn.Exec(ctx, "LISTEN "+dialect.Quote(name)); err != nil {
		return err
	}
	for head := int64(0); ; {
		wake(head)
		note, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		head, _ = strconv.ParseInt(note.Payload, 10, 64)
	}
}

// connectionConfig is nil if the driver is not pgx.
func connectionConfig(ctx context.Context, db *sql.DB) (config *pgx.ConnConfig, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	err = conn.Raw(func(raw any) error {
		if c, ok := raw.(interface{ Conn() *pgx.Conn }); ok {
			config = c.Conn().Config()
			config.OnNotification = nil // it would deliver to the pooled connection's buffer
		}
		return nil
	})
	return config, errors.Join(err, conn.Close())
}
