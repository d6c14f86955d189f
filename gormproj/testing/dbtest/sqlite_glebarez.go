//go:build !cgo && !modernc && !ncruces

package dbtest

import (
	"database/sql"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
)

// SQLiteDriver names the SQLite driver under test.
const SQLiteDriver = "glebarez"

const registeredName = "sqlite"

// SQLiteDialector returns the GORM dialector that goes with the SQLite driver under test.
func SQLiteDialector(pool *sql.DB) gorm.Dialector { return &sqlite.Dialector{Conn: pool} }
