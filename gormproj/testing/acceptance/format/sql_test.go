package format_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/testing/testapp"
)

func write(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}

// count takes a table, with any condition.
func count(t *testing.T, db *gorm.DB, rows string) (n int64) {
	t.Helper()
	testapp.Must(t, db.Raw("SELECT count(*) FROM "+rows).Scan(&n).Error)
	return n
}
