// Package dbtest gives each of the library's own tests an empty, real database.
// It imports nothing of the library, so every package's tests can use it.
package dbtest

import (
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// Database is a database that lasts as long as the test that made it.
type Database struct {
	Name string // "sqlite" or "postgres", as GORM names the dialect
	DSN  string

	schema string // that Postgres made for it
}

// Each runs test on a database of each kind, in parallel subtests.
func Each(t *testing.T, test func(t *testing.T, d Database)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t))
	})
}

// Sample is Each, but with -short only a third of the tests or their cases run on
// PostgreSQL, where they cost several times as much. The names "entity", "json" and "memory" fall into
// different thirds, and the test's name decides which of them is taken.
func Sample(t *testing.T, test func(t *testing.T, d Database)) {
	t.Helper()
	if InSample(t) {
		Each(t, test)
		return
	}
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite(t))
	})
}

// InSample reports whether Sample would run the case on PostgreSQL.
func InSample(t *testing.T) bool { return !testing.Short() || inFirstThird(t.Name()) }

func inFirstThird(name string) bool {
	sum := 0
	for _, r := range name {
		sum += int(r)
	}
	return sum%3 == 0
}

// Postgres returns a new schema on the server that GORMPROJ_TEST_DSN names.
// Without one it skips the test, or fails it when CI is "true".
func Postgres(tb testing.TB) Database {
	tb.Helper()
	server := postgresServer(tb)
	schema := "test_" + strings.ToLower(rand.Text())
	d := server.With("search_path", schema)
	d.schema = schema
	admin := d.Open(tb)
	if err := admin.Exec("CREATE SCHEMA " + schema).Error; err != nil {
		tb.Fatalf("create the test's schema: %v", err)
	}
	tb.Cleanup(func() {
		// A transaction that the test left open must fail it, not hang it.
		if err := admin.Exec("SET lock_timeout = '30s'; DROP SCHEMA " + schema + " CASCADE").Error; err != nil {
			tb.Errorf("drop schema %s: %v", schema, err)
		}
	})
	return d
}

func configuredServer() Database {
	return Database{Name: "postgres", DSN: os.Getenv("GORMPROJ_TEST_DSN")}
}

// PostgresIn is Postgres for a new database with the given encoding.
func PostgresIn(tb testing.TB, encoding string) Database {
	tb.Helper()
	server, name := postgresServer(tb), "test_"+strings.ToLower(rand.Text())
	if err := server.exec("CREATE DATABASE " + name + " TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C' ENCODING " + encoding); err != nil {
		tb.Fatalf("create the test's database: %v", err)
	}
	tb.Cleanup(func() {
		if err := server.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			tb.Errorf("drop database %s: %v", name, err)
		}
	})
	return server.With("dbname", name)
}

func postgresServer(tb testing.TB) Database {
	tb.Helper()
	server := configuredServer()
	if server.DSN == "" {
		if os.Getenv("CI") == "true" {
			tb.Fatal("GORMPROJ_TEST_DSN is not set, and CI=true forbids skipping PostgreSQL tests")
		}
		tb.Skip("GORMPROJ_TEST_DSN is not set; `make test` starts a PostgreSQL if one is installed")
	}
	return server
}

// With adds a setting to a PostgreSQL DSN of either form: a URL, or keyword=value pairs.
func (d Database) With(setting, value string) Database {
	u, err := url.Parse(d.DSN)
	if err != nil || u.Scheme == "" {
		d.DSN += " " + setting + "=" + value
		return d
	}
	query := u.Query()
	query.Set(setting, value)
	u.RawQuery = query.Encode()
	d.DSN = u.String()
	return d
}

// Open returns a new connection pool, as another process would have. It is
// closed when the test ends, and logs nothing unless opts set a logger.
func (d Database) Open(tb testing.TB, opts ...gorm.Option) *gorm.DB {
	tb.Helper()
	db, err := gorm.Open(d.dialector(tb), opts...)
	if err != nil {
		tb.Fatalf("open %s: %v", d.Name, err)
	}
	if db.Logger == logger.Default {
		db.Logger = logger.Discard
	}
	pool, err := db.DB()
	if err != nil {
		tb.Fatalf("open %s: %v", d.Name, err)
	}
	pool.SetMaxIdleConns(8) // with the default of two, PostgreSQL spends much of its time starting sessions
	tb.Cleanup(func() {
		if err := pool.Close(); err != nil {
			tb.Errorf("close %s: %v", d.Name, err)
		}
	})
	return db
}

func (d Database) dialector(tb testing.TB) gorm.Dialector {
	tb.Helper()
	if d.Name == "sqlite" {
		return SQLiteDialector(d.SQLitePool(tb))
	}
	if pool := d.poolOfSpareSessions(); pool != nil {
		return postgres.New(postgres.Config{Conn: pool})
	}
	return postgres.Open(d.DSN)
}
