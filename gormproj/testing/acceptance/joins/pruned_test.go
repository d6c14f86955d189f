package joins_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestADownstreamThatWasAwayUntilRepairsWerePrunedIsRebuilt(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		ctx := testapp.Context(t)
		projections := []gormproj.Projection{stock("entity"), shelves(s, addUnits)}
		app := start(t, d, projections...)
		app.Deliver(Stocked{"tea", "top", 3}, Stocked{"rice", "top", 1000})
		app.MustStop()

		operator := testapp.New(t, d.Open(t), gormproj.Config{}, projections[0])
		restateByHand(t, operator, Stocked{"tea", "top", 70})
		restateByHand(t, operator, Stocked{"rice", "top", 2000})
		// A repair's number is its time.
		testapp.Must(t, operator.DB.Exec("UPDATE gormproj_repairs SET seq = seq - ?", (8*24*time.Hour).Microseconds()).Error)
		testapp.Must(t, state.PruneRepairs(ctx, (*engine.Engine)(operator.Engine).DB()))
		var kinds []string
		testapp.Must(t, operator.DB.Raw("SELECT kind FROM gormproj_repairs WHERE projection = 'stock'").Scan(&kinds).Error)
		testapp.Equal(t, kinds, []string{"pruned"})

		app = start(t, d, projections...)
		app.MustSync()
		wantAll(t, app, Shelf{"top", 2070})
	})
}
