package delivery_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

func TestAPublishedEventIsDeliveredInOrderAndNeverReplayed(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := rig.Start(t, d.Open(t), defaults, journal())
		tx := begin(t, a.DB)
		rig.Must(t, gormproj.Publish(tx, note(-1)))
		rig.Must(t, tx.Rollback().Error)
		rig.Must(t, a.DB.Transaction(func(tx *gorm.DB) error {
			return errors.Join(gormproj.Append(tx, note(1)), gormproj.Publish(tx, note(9)), gormproj.Append(tx, note(2)))
		}))
		wantTrail(a, "1 9 2")
		rig.Must(t, a.Rebuild(rig.Context(t), "journal"))
		wantTrail(a, "1 2")
		type total struct {
			ID string
			N  int
		}
		later := rig.Start(t, d.Open(t), defaults, counter(), gormproj.InMemory[total]("total", gormproj.On(func(e noted, m *total) { m.N += e.N })))
		later.MustSync()
		rig.Want(later, "k", tally{ID: "k", Count: 2})
		rig.Want(later, "k", total{"k", 3})
	})
}

func TestAPublishedEventIsKeptUntilEveryProjectionHasPassedOrRetired(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		cfg := gormproj.Config{PublishGrace: 20 * time.Millisecond}
		rig.Start(t, d.Open(t), cfg, counter()).MustStop()
		a := rig.Start(t, d.Open(t), cfg, journal())
		stored := func() int { return count(t, a.DB.Table("gormproj_events")) }
		rig.Must(t, gormproj.Publish(a.DB, note(1)))
		a.Append(note(2))
		wantTrail(a, "1 2")
		rounds := map[int64]bool{}
		rig.Until(t, "pruning has had its chances", func() bool {
			var round int64
			rig.Must(t, a.DB.Raw("SELECT passed_us FROM gormproj_head").Scan(&round).Error)
			rounds[round] = true
			return len(rounds) > 3
		})
		rig.Equal(t, stored(), 2)
		rig.Mentions(t, a.Retire(rig.Context(t), "journal"), "journal")
		rig.Must(t, a.Retire(rig.Context(t), "counter"))
		rig.Until(t, "the event is pruned", func() bool { return stored() == 1 })
		a.Append(note(3))
		wantTrail(a, "1 2 3")
	})
}

func TestAPublishedEventWaitsForAStoppedProjection(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := rig.Start(t, d.Open(t), defaults, journal())
		a.MustStop()
		rig.Must(t, gormproj.Publish(a.DB, note(1)))
		wantTrail(rig.Start(t, d.Open(t), defaults, journal()), "1")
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
		a := rig.Start(t, d.Open(t), defaults,
			journal(gormproj.Listen(func(noted) { live.Add(1) }, gormproj.IgnoreOnRebuild()), gormproj.Listen(func(noted) { live.Add(1) }, gormproj.IgnoreOnReplay())),
			gormproj.JSON[past]("past", gormproj.Listen(func(_ noted, in gormproj.Delivery, m *past) {
				m.EventID, m.Time, m.Replay = in.EventID, in.Time, in.Replay
			})))
		then := time.Date(2001, 2, 3, 4, 5, 6, 7000, time.UTC)
		old := func(id string, n int) gormproj.Record { return gormproj.Record{ID: id, Time: then, Event: note(n)} }
		rig.Must(t, gormproj.Import(a.DB, old("a", 1), old("b", 2), old("a", -1)))
		wantTrail(a, "1 2")
		rig.Must(t, gormproj.Import(a.DB, old("b", -2), old("c", 3)))
		rig.Mentions(t, gormproj.Import(a.DB, old("", -3)), "ID")
		rig.Mentions(t, gormproj.Import(a.DB, gormproj.Record{ID: "d", Event: note(-4)}), "Time")
		a.MustSync()
		wantTrail(a, "1 2 3")
		rig.Want(a, "k", past{"k", "c", then, true})
		rig.Equal(t, live.Load(), 0)
		a.Deliver(note(4))
		rig.Equal(t, live.Load(), 2)
	})
}

func TestAFirstStartRefusesATableWithRows(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		rig.Must(t, db.AutoMigrate(&trail{}))
		rig.Must(t, db.Create(&trail{"k", "mine"}).Error)
		for range 2 { // a refused start must not count as the first
			rig.Mentions(t, rig.New(t, db, defaults, journal()).Start(rig.Context(t)), "journal", "trails")
		}
		rig.Equal(t, count(t, db.Model(&trail{})), 1)
	})
}
