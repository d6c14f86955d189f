//go:build !cgo && !modernc && !ncruces

package dbtest

import (
	"database/sql"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
)

const (
	sqliteDriver = "sqlite"
	pureGo       = true
)

// SQLiteDialector returns the GORM dialector that goes with the SQLite driver under test.
func SQLiteDialector(pool *sql.DB) gorm.Dialector { return &sqlite.Dialector{Conn: pool} }
