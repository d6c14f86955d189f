package format_test

import (
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestALogThatWasLeftWithAGapOpensAndIsHeldThere(t *testing.T) {
	eachDump(t, 1, func(t *testing.T, db *gorm.DB, format int) {
		base, _ := aroundBank(format)
		lost := base + applied + 1
		testapp.Must(t, db.Exec("DELETE FROM gormproj_events WHERE position = ?", lost).Error)
		app := testapp.Start(t, db, config, code{base: base}.projections()...)
		testapp.Mentions(t, app.Sync(testapp.Context(t), "trails"), fmt.Sprintf("positions %d to %[1]d", lost))
		testapp.Must(t, app.AcceptLoss(testapp.Context(t)))
		app.MustSync()
	})
}
