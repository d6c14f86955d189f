package delivery_test

import (
	"log/slog"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The SQLite drivers differ in what these tests cover. dbtest.SQLite says how to pick one.

// openWithOneConnection makes the engine and the test share a connection.
func openWithOneConnection(t *testing.T, d dbtest.Database) *gorm.DB {
	t.Helper()
	db := d.Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxOpenConns(1)
	return db
}

func TestTheAppKeepsItsBusyTimeout(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	d.DSN += "&_busy_timeout=4321"
	a := testapp.Start(t, openWithOneConnection(t, d), defaults, journal())
	a.Deliver(notes(1, 3)...)
	a.MustStop()
	var millis int
	testapp.Must(t, a.DB.Raw("PRAGMA busy_timeout").Scan(&millis).Error)
	testapp.Equal(t, millis, 4321)
}

func TestARefusedCommitLeavesNoTransactionOpen(t *testing.T) {
	t.Parallel()
	db := openWithOneConnection(t, dbtest.SQLite(t))
	testapp.Must(t, db.Exec("CREATE TABLE parents (id integer PRIMARY KEY)").Error)
	testapp.Must(t, db.Exec("CREATE TABLE orphans (parent integer REFERENCES parents DEFERRABLE INITIALLY DEFERRED)").Error)
	orphan := gormproj.Listen(func(tx *gorm.DB, e noted) error {
		return tx.Exec("INSERT INTO orphans SELECT 1 WHERE ? = 2", e.N).Error
	})
	a := testapp.Start(t, db, defaults, journal(orphan, gormproj.OnError(gormproj.Skip)))
	a.Append(notes(1, 3)...)
	wantTrail(a, "1 3")
	testapp.Equal(t, count(t, db.Table("orphans")), 0)
}

func TestNewNamesTheOldestPostgres(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	var schema string
	testapp.Must(t, d.Open(t).Raw("SELECT current_schema()").Scan(&schema).Error)
	// With pg_catalog last in the path, the server answers with the function below.
	d.DSN = strings.Replace(d.DSN, "search_path="+schema, "search_path="+schema+",pg_catalog", 1)
	db := d.Open(t)
	reportVersion := func(version string) {
		testapp.Must(t, db.Exec("CREATE OR REPLACE FUNCTION current_setting(text) RETURNS text LANGUAGE sql AS $$SELECT '"+version+"'$$").Error)
	}

	reportVersion("12.22 (Debian 12.22-1)")
	_, err := gormproj.New(db, defaults)
	testapp.Mentions(t, err, "PostgreSQL 12.22", "13 or later")
	if db.Migrator().HasTable("gormproj_migrations") {
		t.Error("New left tables in a database that it refused")
	}

	reportVersion("13beta1")
	_, err = gormproj.New(db, defaults)
	testapp.Must(t, err)
}

func TestCommandsWaitForTheEngineWithoutABusyTimeout(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	d.DSN += "&_busy_timeout=0" // the default of modernc.org/sqlite
	var logged strings.Builder
	_, err := gormproj.New(d.Open(t), gormproj.Config{Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	testapp.Must(t, err)
	if !strings.Contains(logged.String(), "busy_timeout(5000)") {
		t.Errorf("the log does not give the fix: %s", &logged)
	}
	eightWriters(t, d)
}
