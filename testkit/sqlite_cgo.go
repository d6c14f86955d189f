//go:build cgo && !testkit_nodriver

package testkit

import (
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

func sqliteDialector(path string) (gorm.Dialector, error) {
	return sqlite.Open(path + "?_journal_mode=WAL&_txlock=immediate&_foreign_keys=on"), nil
}
