package internals_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestALateHeartbeatDoesNotReviveAProcess(t *testing.T) {
	type ticked struct{ At time.Time }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects("clock", gormproj.Listen(func(ticked) {})))
		app.MustStop()
		var process string
		testapp.Must(t, app.DB.Raw("SELECT process FROM gormproj_heartbeats").Row().Scan(&process))
		testapp.Must(t, state.Beat(t.Context(), (*engine.Engine)(app.Engine).DB(), process, 0))
		testapp.Must(t, app.Retire(testapp.Context(t), "clock"))
	})
}
