package testkit

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// SQLite returns an empty database in a temporary file, which is closed and
// removed when the test ends.
//
// The driver is gorm.io/driver/sqlite with cgo, and github.com/glebarez/sqlite without.
// If the app's own driver registers the same name, build with the tag testkit_nodriver
// and pass a database of your own to [Scenario.On].
func SQLite(t testing.TB) *gorm.DB {
	t.Helper()
	dialector, err := sqliteDialector(filepath.Join(databaseDir(t), "test.db"))
	if err != nil {
		t.Fatalf("testkit: %v", err)
	}
	return connect(t, dialector)
}

// databaseDir is t.TempDir, but is removed with more patience. Closing a pool does not wait
// for a connection that is being opened or rolled back, and that may still add SQLite's files.
func databaseDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() {
		for range 5 {
			err := os.RemoveAll(dir)
			if err == nil {
				return
			}
		}
		// TempDir's own cleanup reports the error.
	})
	return dir
}

// Postgres returns an empty schema of its own on the server that dsn names,
// which is dropped when the test ends. Pass the driver's postgres.Open as open.
//
// The schema is the connection's whole search_path, so qualify anything that lives in public.
//
// An empty dsn skips the test, unless the environment variable CI is "true":
// there a forgotten setting must not pass for success, so the test fails.
func Postgres(t testing.TB, open func(dsn string) gorm.Dialector, dsn string) *gorm.DB {
	t.Helper()
	if dsn == "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("testkit: the PostgreSQL DSN is empty, and CI=true forbids skipping the test")
		}
		t.Skip("testkit: the PostgreSQL DSN is empty")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	db := connect(t, open(withSearchPath(dsn, schema)))
	if err := db.Exec("CREATE SCHEMA " + schema).Error; err != nil {
		t.Fatalf("testkit: create the test's schema: %v", err)
	}
	t.Cleanup(func() {
		t.Helper()
		// Not through db, which the test may have closed or left in a transaction.
		drop := "SET lock_timeout = '30s'; DROP SCHEMA " + schema + " CASCADE"
		if err := connect(t, open(dsn)).Exec(drop).Error; err != nil {
			t.Errorf("testkit: drop schema %s: %v", schema, err)
		}
	})
	return db
}

// withSearchPath accepts both forms of DSN: a URL, or keyword=value pairs.
func withSearchPath(dsn, schema string) string {
	u, err := url.Parse(dsn)
	if err != nil || u.Scheme == "" {
		return dsn + " search_path=" + schema
	}
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

func connect(t testing.TB, dialector gorm.Dialector) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		t.Fatalf("testkit: open %s: %v", dialector.Name(), err)
	}
	pool, err := db.DB()
	if err != nil {
		t.Fatalf("testkit: open %s: %v", dialector.Name(), err)
	}
	t.Cleanup(func() { pool.Close() })
	return db
}
