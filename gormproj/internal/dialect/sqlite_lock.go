package dialect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const (
	sqliteBusy = 5
	lockRetry  = 10 * time.Millisecond
)

// Begin waits for the write lock itself. SQLite's own wait slows to ten tries a second,
// which among writers that never rest would leave the projections seconds behind.
func (sqlite) Begin(ctx context.Context, db *sql.DB) (*sql.Tx, func(), error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Cancelling a transaction closes its connection, which must wait until whileBusy is done with that.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var tx *sql.Tx
	err = whileBusy(ctx, conn, func() (err error) {
		if tx, err = conn.BeginTx(life, nil); err != nil {
			return err
		}
		// A transaction that reads first cannot wait for the write lock later.
		if _, err = tx.ExecContext(life, "UPDATE gormproj_head SET position = 0 WHERE false"); err != nil {
			_ = tx.Rollback()
		}
		return err
	})
	detach := context.AfterFunc(ctx, cancel)
	end := func() {
		if tx != nil {
			_ = tx.Rollback() // done already, or its connection is gone
		}
		_ = conn.Close()
		detach()
		cancel()
	}
	if err != nil {
		end()
		return nil, nil, err
	}
	return tx, end, nil
}

// whileBusy repeats try for as long as the connection's busy timeout, which is off meanwhile.
func whileBusy(ctx context.Context, conn *sql.Conn, try func() error) (err error) {
	lasting := context.WithoutCancel(ctx) // the app gets its connection back as it was
	var millis int64
	if err := One(lasting, conn, "PRAGMA busy_timeout", nil, &millis); err != nil {
		return err
	}
	if _, err := conn.ExecContext(lasting, "PRAGMA busy_timeout = 0"); err != nil {
		return err
	}
	defer func() {
		_, lost := conn.ExecContext(lasting, fmt.Sprint("PRAGMA busy_timeout = ", millis))
		err = errors.Join(err, lost)
	}()
	deadline := time.Now().Add(time.Duration(millis) * time.Millisecond)
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, lockRetry) {
		if err := try(); resultCode(err) != sqliteBusy || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
	return ctx.Err()
}
