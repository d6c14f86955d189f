package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	_ "gorm.io/driver/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWaitingForSQLitesLockLeavesTheConnectionAsItWas(t *testing.T) {
	const hour = 3_600_000
	for _, mode := range []string{"immediate", "deferred"} {
		for _, c := range []struct {
			name   string
			millis int64
			during func(holder *sql.Tx, cancel func())
			want   func(error) bool
		}{
			{"granted", hour, func(holder *sql.Tx, _ func()) { _ = holder.Rollback() }, func(err error) bool { return err == nil }},
			{"cancelled", hour, func(_ *sql.Tx, cancel func()) { cancel() }, func(err error) bool { return errors.Is(err, context.Canceled) }},
			{"timed out", 20, func(*sql.Tx, func()) {}, func(err error) bool { return resultCode(err) == sqliteBusy }},
		} {
			t.Run(mode+"/"+c.name, func(t *testing.T) {
				db, err := sql.Open("sqlite3", fmt.Sprintf("%s?_journal_mode=WAL&_txlock=%s&_busy_timeout=%d", filepath.Join(t.TempDir(), "a.db"), mode, c.millis))
				must(t, err)
				defer db.Close()
				db.SetMaxOpenConns(2)
				_, err = db.Exec("CREATE TABLE gormproj_log_head (position integer)")
				must(t, err)
				holder, release, err := sqlite{}.Begin(t.Context(), db, false)
				must(t, err)
				defer release()
				// Only this connection has the table, so the last query cannot pass on a new one.
				_, err = db.Exec("CREATE TEMP TABLE mark AS SELECT 1")
				must(t, err)

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				_, end, err := sqlite{}.Begin(&secondLook{Context: ctx, do: func() { c.during(holder, cancel) }}, db, false)
				if !c.want(err) {
					t.Fatalf("Begin: %v", err)
				}
				if err == nil {
					end()
				}
				var millis int64
				must(t, db.QueryRow("SELECT timeout FROM pragma_busy_timeout, mark").Scan(&millis))
				if millis != c.millis {
					t.Errorf("the busy timeout is %d, want %d", millis, c.millis)
				}
			})
		}
	}
}

// secondLook acts when it is asked for its error again, which Begin does after a failed try.
type secondLook struct {
	context.Context
	looks int
	do    func()
}

func (s *secondLook) Err() error {
	s.looks++
	if s.looks == 2 {
		s.do()
	}
	return s.Context.Err()
}
