//go:build testkit_nodriver

package testkit

import (
	"errors"

	"gorm.io/gorm"
)

// This build is for apps whose SQLite driver registers the same name as the
// testkit's would, which makes database/sql panic before any test runs.
func sqliteDialector(string) (gorm.Dialector, error) {
	return nil, errors.New("the build tag testkit_nodriver leaves out SQLite: open a database with your own driver, and pass it to On")
}
