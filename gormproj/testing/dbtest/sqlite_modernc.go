//go:build modernc

package dbtest

import (
	"database/sql"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	_ "modernc.org/sqlite"
)

// SQLiteDriver names the SQLite driver under test.
const SQLiteDriver = "modernc"

const registeredName = "sqlite"

// SQLiteDialector returns the GORM dialector that goes with the SQLite driver under test.
func SQLiteDialector(pool *sql.DB) gorm.Dialector { return sqlite.New(sqlite.Config{Conn: pool}) }
