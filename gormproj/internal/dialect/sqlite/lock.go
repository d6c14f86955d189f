package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

const (
	sqliteBusy     = 5
	lockRetry      = 10 * time.Millisecond
	eagerLockRetry = 200 * time.Microsecond
	// defaultBusyTimeout is used on connections that have none. It is the default of mattn/go-sqlite3.
	defaultBusyTimeout = 5 * time.Second
)

// Begin polls for the write lock itself. SQLite's own wait slows to ten tries a second, which would leave
// the projections seconds behind when the app writes a lot.
func (sqlite) Begin(ctx context.Context, db *sql.DB, eager bool) (*sql.Tx, func(), error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	// If database/sql saw ctx end, it would close the connection, which whileBusy and end still need.
	uncancelled := context.WithoutCancel(ctx)
	longestPause := lockRetry
	if eager {
		longestPause = eagerLockRetry
	}
	var tx *sql.Tx
	err = whileBusy(ctx, conn, longestPause, func() (err error) {
		tx, err = beginWriting(uncancelled, conn)
		return err
	})
	if tx == nil {
		_ = conn.Close()
		return nil, nil, err
	}
	rollBack := sync.OnceFunc(func() { _ = tx.Rollback() })
	detach := context.AfterFunc(ctx, rollBack)
	end := func() {
		detach()
		rollBack()
		// SQLite keeps a transaction open when COMMIT fails, and not every driver ends it. The
		// connection's next user would see its writes. With no transaction this does nothing.
		_, _ = conn.ExecContext(uncancelled, "ROLLBACK")
		_ = conn.Close()
	}
	if err != nil {
		end()
		return nil, nil, err
	}
	return tx, end, nil
}

// beginWriting takes the write lock at once, as a transaction that has read cannot wait for it later.
func beginWriting(ctx context.Context, conn *sql.Conn) (*sql.Tx, error) {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE gormproj_log_head SET position = 0 WHERE false"); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// whileBusy retries try while the database is locked, for at most the connection's busy timeout. It turns
// SQLite's own waiting off meanwhile.
func whileBusy(ctx context.Context, conn *sql.Conn, longestPause time.Duration, try func() error) (err error) {
	uncancelled := context.WithoutCancel(ctx) // the timeout must be restored even if ctx ends
	var millis int64
	if err := dialect.One(uncancelled, conn, "PRAGMA busy_timeout", nil, &millis); err != nil {
		return err
	}
	if millis == 0 {
		// A busy handler of the driver's or the app's also reads as 0, and setting the timeout would remove it.
		return retryBusy(ctx, defaultBusyTimeout, longestPause, try)
	}
	defer func() {
		_, restoreErr := conn.ExecContext(uncancelled, fmt.Sprint("PRAGMA busy_timeout = ", millis))
		err = errors.Join(err, restoreErr)
	}()
	if _, err := conn.ExecContext(uncancelled, "PRAGMA busy_timeout = 0"); err != nil {
		return err
	}
	return retryBusy(ctx, time.Duration(millis)*time.Millisecond, longestPause, try)
}

// retryBusy repeats try while the database is locked, for at most the timeout.
func retryBusy(ctx context.Context, timeout, longestPause time.Duration, try func() error) error {
	deadline := time.Now().Add(timeout)
	for pause := longestPause / 10; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := try()
		if resultCode(err) != sqliteBusy || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
	return ctx.Err()
}
