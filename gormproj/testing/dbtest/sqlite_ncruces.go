//go:build ncruces

package dbtest

import (
	"database/sql"

	"github.com/ncruces/go-sqlite3/gormlite"
	"gorm.io/gorm"
)

// SQLiteDriver names the SQLite driver under test.
const SQLiteDriver = "ncruces"

const registeredName = "sqlite3"

// SQLiteDialector returns the GORM dialector that goes with the SQLite driver under test.
func SQLiteDialector(pool *sql.DB) gorm.Dialector { return gormlite.OpenDB(pool) }
