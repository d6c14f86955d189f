//go:build !cgo && !testkit_nodriver

package testkit

import (
	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
)

func sqliteDialector(path string) (gorm.Dialector, error) {
	return sqlite.Open(path + "?_pragma=journal_mode(WAL)&_txlock=immediate&_pragma=foreign_keys(on)"), nil
}
