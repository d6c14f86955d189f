package joins_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// A replay meets no published event, but only the model that it left.
func TestATallyThatFailsOnWhatAPublishedEventDidMeetsThePolicyInARebuild(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		b.fixed.Store(true)
		app := start(t, d, stock("entity"), shelves(s, b.addUnitsBut(9), parking()))
		app.Deliver(Stocked{"tea", "top", 3}, Stocked{"rice", "top", 1000})
		testapp.Must(t, gormproj.Publish(app.DB, Stocked{"tea", "top", 9}))
		app.Deliver(Stocked{"salt", "low", 1})

		b.fixed.Store(false)
		testapp.Must(t, app.Rebuild(testapp.Context(t), "shelves"))
		testapp.Equal(t, len(letters(t, app, "shelves")), 1)
		b.fixed.Store(true)
		retryAll(t, app, "shelves")
		wantAll(t, app, Shelf{"low", 1}, Shelf{"top", 1009})
	})
}

func wantOutdated(t *testing.T, app *testapp.App, projection, reason string) {
	t.Helper()
	app.MustSync()
	status := app.StatusOf(projection)
	testapp.Equal(t, status.State, gormproj.StateOutdated)
	testapp.Mentions(t, errors.New(status.Error), reason)
}

func TestARebuildThatNobodyAskedForTakesNoRowBackInTime(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var upstreamBug, fillBug bug
		projections := []gormproj.Projection{stock("entity", parking(), upstreamBug.failsAtUnits(9)), define[Label](s, "labels", parking(),
			gormproj.On(func(e OfferMade, l *Label) { l.ProductID = e.ProductID }),
			gormproj.Join[Stock]("ProductID", func(m Stock, l *Label) {
				fillBug.strikeIf(m.Units < 0)
				l.Units = m.Units
			}))}
		app := startWithOneAttempt(t, d, projections...)
		app.Deliver(Stocked{"tea", "top", 1}, OfferMade{"deal", "tea"}, Stocked{"tea", "top", -1}, Stocked{"tea", "top", 2})
		retryAll(t, app, "labels") // which the corrected data lets through, though the fill is not fixed
		app.Deliver(Stocked{"tea", "top", 3}, Stocked{"unrelated", "top", 9})

		upstreamBug.fixed.Store(true)
		retryAll(t, app, "stock")
		wantOutdated(t, app, "labels", "the rebuild has failed")
		wantAll(t, app, Label{"deal", "tea", 3})
		wantNoLetters(t, app, "labels")

		app.MustStop()
		fillBug.fixed.Store(true)
		app = startWithOneAttempt(t, d, projections...)
		app.MustSync()
		testapp.Equal(t, app.StatusOf("labels").State, gormproj.StateLive)
		wantAll(t, app, Label{"deal", "tea", 3})
	})
}

func TestCorrectedDataCuresATotalWhoseHistoryCannotBeReplayed(t *testing.T) {
	type Weight struct {
		ID    string
		Kilos float64
	}
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := startWithOneAttempt(t, d, stock("entity"), define[Weight](s, "weights", parking(), gormproj.Key[Stock]("Shelf"),
			gormproj.Group(func(m Stock, sign int64, w *Weight) {
				b.strikeIf(m.Units == 9)
				w.Kilos += float64(sign * m.Units)
			})))
		app.Deliver(Stocked{"tea", "top", 3}, Stocked{"tea", "top", 9}, Stocked{"tea", "top", 70})
		retryAll(t, app, "weights")
		testapp.Equal(t, app.StatusOf("weights").State, gormproj.StateLive)
		wantAll(t, app, Weight{"top", 70})
	})
}

func TestADownstreamWhoseRebuiltRowsItsTableRefusesIsOutdated(t *testing.T) {
	type Slot struct {
		ID    string
		Units int64 `gorm:"uniqueIndex"`
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, stock("entity"), gormproj.Entity[Slot]("slots",
			gormproj.Lookup[Stock]("ProductID", func(_ OfferMade, m Stock, s *Slot) { s.Units = m.Units })))
		app.Deliver(Stocked{"tea", "top", 1}, Stocked{"rice", "top", 2}, OfferMade{"x", "tea"}, OfferMade{"y", "rice"})
		testapp.Mentions(t, redact(testapp.Context(t), app, Stocked{"rice", "top", 1}), `"slots"`, "cannot replace the live ones")
		wantOutdated(t, app, "slots", "cannot replace the live ones")

		acme := gormproj.WithTenant(testapp.Context(t), "acme")
		testapp.Mentions(t, app.RebuildKey(acme, "stock", "tea"), "it is outdated; the cause is not shown")
		statuses, err := app.Status(acme)
		testapp.Must(t, err)
		for _, s := range statuses {
			testapp.Equal(t, strings.Contains(s.Error, "cannot replace"), false)
		}
	})
}

func TestARetryAfterAnAcceptedLossDoesNotRebuildADownstreamWithoutTheLostEvents(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := startWithOneAttempt(t, d, stock("entity", parking(), b.failsAtUnits(9)), labels(s))
		app.Deliver(Stocked{"tea", "top", 1}, OfferMade{"deal", "tea"}, Stocked{"unrelated", "top", 9})
		testapp.Must(t, app.DB.Exec("DELETE FROM gormproj_events WHERE position = 1").Error)
		testapp.Must(t, app.AcceptLoss(testapp.Context(t)))

		b.fixed.Store(true)
		retryAll(t, app, "stock")
		wantOutdated(t, app, "labels", "deleted from the log")
		wantAll(t, app, Label{"deal", "tea", 1})
	})
}

func TestRebuildKeyOfATotalIsRefusedIfOtherKeysWouldLoseLiveOnlyWork(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, stock("entity"), shelves(s, addUnits, gormproj.On(func(_ OfferTaken, m *Shelf) { m.Units += 100 }, gormproj.IgnoreOnRebuild())))
		app.Deliver(Stocked{"tea", "top", 1}, Stocked{"rice", "low", 2})
		app.Deliver(OfferTaken{"top"})
		testapp.Mentions(t, app.RebuildKey(testapp.Context(t), "shelves", "low"), "live-only listeners", "call Rebuild")
		wantAll(t, app, Shelf{"low", 2}, Shelf{"top", 101})
	})
}
