package format_test

import (
	"bytes"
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
		if script != "" {
			testapp.Must(t, db.Exec(script).Error)
		}
		testapp.Must(t, db.Raw("SELECT max(format) FROM gormproj_migrations").Scan(&format).Error)
		testapp.Equal(t, format, current)

		var warnings bytes.Buffer
		_, err = gormproj.New(db, gormproj.Config{ExternalSchema: true, Logger: slog.New(slog.NewTextHandler(&warnings, nil))})
		testapp.Must(t, err)
		testapp.Equal(t, warnings.String(), "")
		_, err = gormproj.UpgradeSQL(db, current+1)
		testapp.Mentions(t, err, "no format 4")
	})
}
