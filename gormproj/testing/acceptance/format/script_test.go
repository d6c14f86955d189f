package format_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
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

// A migration tool has a SQLite of its own, which may be older than the driver's.
func TestTheSystemsSQLiteAppliesUpgradeSQL(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip(err)
	}
	for format := 1; format < current; format++ {
		d := dbtest.SQLite(t)
		db := load(t, d, format)
		addTenantsEvents(t, db)
		script, err := gormproj.UpgradeSQL(db, format)
		testapp.Must(t, err)
		path, _, _ := strings.Cut(d.DSN, "?")
		tool := exec.CommandContext(t.Context(), "sqlite3", "-bail", path)
		tool.Stdin = strings.NewReader("BEGIN;\n" + script + "\nCOMMIT;")
		if output, err := tool.CombinedOutput(); err != nil {
			t.Fatalf("format %d: %v: %s", format, err, output)
		}
		testapp.Equal(t, formatOf(t, d.Open(t)), current)
		wantTenantsEvents(t, d.Open(t))
	}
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
