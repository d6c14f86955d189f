package book_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/rig"
)

func TestALateHeartbeatDoesNotReviveAProcess(t *testing.T) {
	type ticked struct{ At time.Time }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := rig.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects("clock", gormproj.Listen(func(ticked) {})))
		app.MustStop()
		var process string
		rig.Must(t, app.DB.Raw("SELECT process FROM gormproj_processes").Row().Scan(&process))
		rig.Must(t, book.Beat(t.Context(), (*engine.Engine)(app.Engine).DB(), process, 0))
		rig.Must(t, app.Retire(rig.Context(t), "clock"))
	})
}
