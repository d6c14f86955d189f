//go:build cgo && !ncruces

package delivery_test

import (
	"database/sql"
	"testing"

	"github.com/mattn/go-sqlite3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var sqliteVersions = map[string]bool{"3.9.2": false, "3.42.0": false, "3.43.0": true, "3.100.0": true, "4.0.0": true}

// Each of these drivers is the real SQLite, reporting another version.
func init() {
	for version := range sqliteVersions {
		sql.Register("sqlite-"+version, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
			return conn.RegisterFunc("sqlite_version", func() string { return version }, true)
		}})
	}
}

func TestNewNamesTheOldestSQLite(t *testing.T) {
	t.Parallel()
	for version, supported := range sqliteVersions {
		pool, err := sql.Open("sqlite-"+version, dbtest.SQLite(t).DSN)
		testapp.Must(t, err)
		t.Cleanup(func() { pool.Close() })
		db, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}))
		testapp.Must(t, err)

		_, err = gormproj.New(db, defaults)
		if supported {
			testapp.Must(t, err)
		} else {
			testapp.Mentions(t, err, "SQLite "+version, "3.43 or later")
		}
	}
}
