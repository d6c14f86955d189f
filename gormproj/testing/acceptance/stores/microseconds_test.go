package stores_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestADriverThatWouldDropMicrosecondsIsRefused(t *testing.T) {
	type (
		visited struct {
			ID string `proj:"aggregateId"`
		}
		visit struct {
			ID string
			At time.Time
		}
	)
	if dbtest.SQLiteDriver != "ncruces" {
		t.Skip("the setting is that of another driver")
	}
	t.Parallel()
	d := dbtest.SQLite(t)
	d.DSN += "&_timefmt=sqlite"
	app := testapp.New(t, d.Open(t), gormproj.Config{}, gormproj.Entity[visit]("visits", gormproj.On(func(visited, *visit) {})))
	testapp.Mentions(t, app.Start(testapp.Context(t)), "visits", "microseconds", "DSN")
}
