package hook

import (
	"context"
	"database/sql"
	"errors"

	"gorm.io/gorm"
)

// connTx is a transaction that keeps hold of its connection, to roll back after a failed COMMIT. database/sql
// would return the connection to the pool as it is, still holding its locks and its uncommitted rows.
type connTx struct {
	*sql.Tx
	conn *sql.Conn
	// detach is nil unless the transaction owns conn. It keeps the end of the context from closing that.
	detach func() bool
}

func beginOnConn(ctx context.Context, conn *sql.Conn, opts *sql.TxOptions) (gorm.Tx, error) {
	tx, err := conn.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &connTx{Tx: tx, conn: conn}, nil
}

func beginOnOwnConn(ctx context.Context, db *sql.DB, opts *sql.TxOptions) (gorm.Tx, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := conn.BeginTx(ctx, opts)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	// database/sql rolls back when ctx ends, and the app then need not call Rollback.
	return &connTx{Tx: tx, conn: conn, detach: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

func (t *connTx) Commit() error {
	if t.detach != nil {
		t.detach()
		defer t.conn.Close()
	}
	err := t.Tx.Commit()
	if err != nil && !errors.Is(err, sql.ErrTxDone) {
		_, _ = t.conn.ExecContext(context.Background(), "ROLLBACK") // fails if the driver has done it
	}
	return err
}

func (t *connTx) Rollback() error {
	if t.detach != nil {
		t.detach()
		defer t.conn.Close()
	}
	return t.Tx.Rollback()
}
