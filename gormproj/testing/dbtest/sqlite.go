package dbtest

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// SQLite returns a temporary file, with the settings that the docs recommend.
//
// The build picks the driver: mattn/go-sqlite3 with cgo and glebarez/sqlite without,
// unless the tag "modernc" or "ncruces" is set. The DSN is always in mattn's spelling.
func SQLite(tb testing.TB) Database {
	tb.Helper()
	path := filepath.Join(tempDir(tb), "test.db")
	return Database{Name: "sqlite", DSN: path + "?_journal_mode=WAL&_txlock=immediate&_foreign_keys=on"}
}

// tempDir is tb.TempDir without the test's name, which may not fit in a URL.
func tempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "gormproj-sqlite")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		// Closing a pool does not wait for a connection that is being opened or rolled back, and may still add a file.
		for range 5 {
			if err = os.RemoveAll(dir); err == nil {
				return
			}
		}
		tb.Error(err)
	})
	return dir
}

// SQLitePool returns a connection pool on the SQLite driver under test, which the caller must close.
func (d Database) SQLitePool(tb testing.TB) *sql.DB {
	tb.Helper()
	pool, err := sql.Open(registeredName, d.DriverDSN())
	if err != nil {
		tb.Fatalf("open sqlite: %v", err)
	}
	return pool
}

var pragmaSetting = regexp.MustCompile(`([?&])_(busy_timeout|foreign_keys|journal_mode)=(\w+)`)

// DriverDSN returns the DSN as the SQLite driver under test spells it.
func (d Database) DriverDSN() string {
	if SQLiteDriver == "mattn" {
		return d.DSN
	}
	dsn := d.DSN
	if !strings.Contains(dsn, "_busy_timeout=") {
		dsn = strings.Replace(dsn, "?", "?_busy_timeout=5000&", 1) // mattn's default, which not all of these have
	}
	return "file:" + pragmaSetting.ReplaceAllString(dsn, "${1}_pragma=${2}(${3})")
}
