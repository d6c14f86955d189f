//go:build cgo && !modernc && !ncruces

package dbtest

import (
	"database/sql"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

// SQLiteDriver names the SQLite driver under test.
const SQLiteDriver = "mattn"

const registeredName = "sqlite3"

// SQLiteDialector returns the GORM dialector that goes with the SQLite driver under test.
func SQLiteDialector(pool *sql.DB) gorm.Dialector { return sqlite.New(sqlite.Config{Conn: pool}) }
