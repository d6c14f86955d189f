package format_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestUpgradeSQLTakesEveryFormatToTheCurrentOne(t *testing.T) {
	eachDump(t, 1, func(t *testing.T, db *gorm.DB, format int) {
		script, err := gormproj.UpgradeSQL(db, format)
		testapp.Must(t, err)
		testapp.Equal(t, script == "", format == current)
		external := gormproj.Config{ExternalSchema: true}
		if script != "" {
			_, err := gormproj.New(db, external)
			testapp.Mentions(t, err, fmt.Sprintf("UpgradeSQL(db, %d)", format))
			testapp.Must(t, apply(db, script))
		}
		testapp.Equal(t, formatOf(t, db), current)
		var warnings bytes.Buffer
		external.Logger = slog.New(slog.NewTextHandler(&warnings, nil))
		_, err = gormproj.New(db, external)
		testapp.Must(t, err)
		testapp.Equal(t, warnings.String(), "")
		carriesOn(t, db, format)

		_, err = gormproj.UpgradeSQL(db, current+1)
		testapp.Mentions(t, err, "no format 4")
	})
}

// apply runs a script as a migration tool does.
func apply(db *gorm.DB, script string) error {
	return db.Transaction(func(tx *gorm.DB) error {
		_, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, script)
		return err
	})
}

func formatOf(t *testing.T, db *gorm.DB) (format int) {
	t.Helper()
	testapp.Must(t, db.Raw("SELECT max(format) FROM gormproj_migrations").Scan(&format).Error)
	return format
}
