package delivery_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAPublishedEventIsDeliveredInOrderAndNeverReplayed(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal())
		tx := begin(t, a.DB)
		testapp.Must(t, gormproj.Publish(tx, note(-1)))
		testapp.Must(t, tx.Rollback().Error)
		testapp.Must(t, a.DB.Transaction(func(tx *gorm.DB) error {
			return errors.Join(gormproj.Append(tx, note(1)), gormproj.Publish(tx, note(9)), gormproj.Append(tx, note(2)))
		}))
		wantTrail(a, "1 9 2")
		testapp.Mentions(t, a.Rebuild(testapp.Context(t), "journal"), "published", "appended too")
		wantTrail(a, "1 9 2")
		type total struct {
			ID string
			N  int
		}
		later := testapp.Start(t, d.Open(t), defaults, counter(), gormproj.InMemory[total]("total", gormproj.On(func(e noted, m *total) { m.N += e.N })))
		later.MustSync()
		testapp.Want(later, "k", tally{ID: "k", Count: 2})
		testapp.Want(later, "k", total{"k", 3})
	})
}

func TestAPublishedEventIsKeptUntilEveryProjectionHasPassedOrRetired(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		cfg := gormproj.Config{PublishGrace: 20 * time.Millisecond}
		testapp.Start(t, d.Open(t), cfg, counter()).MustStop()
		a := testapp.Start(t, d.Open(t), cfg, journal())
		stored := func() int { return count(t, a.DB.Table("gormproj_events")) }
		testapp.Must(t, gormproj.Publish(a.DB, note(1)))
		a.Append(note(2))
		wantTrail(a, "1 2")
		rounds := map[int64]bool{}
		testapp.Until(t, "pruning has had its chances", func() bool {
			var round int64
			testapp.Must(t, a.DB.Raw("SELECT passed_us FROM gormproj_log_head").Scan(&round).Error)
			rounds[round] = true
			return len(rounds) > 3
		})
		testapp.Equal(t, stored(), 2)
		testapp.Mentions(t, a.Retire(testapp.Context(t), "journal"), "journal")
		testapp.Must(t, a.Retire(testapp.Context(t), "counter"))
		testapp.Until(t, "the event is pruned", func() bool { return stored() == 1 })
		a.Append(note(3))
		wantTrail(a, "1 2 3")
	})
}

func TestAPublishedEventWaitsForAStoppedProjection(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal())
		a.MustStop()
		testapp.Must(t, gormproj.Publish(a.DB, note(1)))
		wantTrail(testapp.Start(t, d.Open(t), defaults, journal()), "1")
	})
}

func TestImportKeepsIDsAndTimesSkipsRepeatsAndIsNeverLive(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		type past struct {
			ID, EventID string
			Time        time.Time
			Replay      bool
		}
		var live atomic.Int32
		a := testapp.Start(t, d.Open(t), defaults,
			journal(gormproj.Listen(func(noted) { live.Add(1) }, gormproj.IgnoreOnRebuild()), gormproj.Listen(func(noted) { live.Add(1) }, gormproj.IgnoreOnReplay())),
			gormproj.JSON[past]("past", gormproj.Listen(func(_ noted, in gormproj.Delivery, m *past) {
				m.EventID, m.Time, m.Replay = in.EventID, in.Time, in.Replay
			})))
		then := time.Date(2001, 2, 3, 4, 5, 6, 7000, time.UTC)
		old := func(id string, n int) gormproj.Record { return gormproj.Record{ID: id, Time: then, Event: note(n)} }
		testapp.Must(t, gormproj.Import(a.DB, old("a", 1), old("b", 2), old("a", 1)))
		wantTrail(a, "1 2")
		testapp.Must(t, gormproj.Import(a.DB, old("b", 2), old("c", 3)))
		testapp.Mentions(t, gormproj.Import(a.DB, old("", -3)), "ID")
		testapp.Mentions(t, gormproj.Import(a.DB, gormproj.Record{ID: "d", Event: note(-4)}), "Time")
		a.MustSync()
		wantTrail(a, "1 2 3")
		testapp.Want(a, "k", past{"k", "c", then, true})
		testapp.Equal(t, live.Load(), 0)
		a.Deliver(note(4))
		testapp.Equal(t, live.Load(), 2)
	})
}

func TestAFirstStartRefusesATableWithRows(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		testapp.Must(t, db.AutoMigrate(&trail{}))
		testapp.Must(t, db.Create(&trail{"k", "mine"}).Error)
		for range 2 { // a refused start must not count as the first
			testapp.Mentions(t, testapp.New(t, db, defaults, journal()).Start(testapp.Context(t)), "journal", "trails")
		}
		testapp.Equal(t, count(t, db.Model(&trail{})), 1)
	})
}
