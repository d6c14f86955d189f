package delivery_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// unforgiving would turn the first trouble that is blamed on an event into a halt.
var unforgiving = gormproj.Config{Attempts: 1}

func TestALostConnectionIsNotBlamedOnAnEvent(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	admin := d.Open(t)
	var name string // the schema's, which no other test has
	testapp.Must(t, admin.Raw("SELECT current_schema()").Scan(&name).Error)
	if strings.Contains(d.DSN, "://") {
		d.DSN += "&application_name=" + name
	} else {
		d.DSN += " application_name=" + name
	}
	gates := map[int]*gate{2: newGate(), 4: newGate()}
	a := testapp.Start(t, withRows(t, d.Open(t)), unforgiving, journal(gates[4].at(4), gormproj.Listen(func(ctx context.Context, tx *gorm.DB, e noted) error {
		if e.N == 2 {
			if err := gates[2].pass(ctx); err != nil {
				return err
			}
		}
		return tx.Create(&row{N: e.N}).Error
	})))
	a.Append(notes(1, 5)...)
	for _, n := range []int{2, 4} { // the listener meets the first loss, and the engine the second
		testapp.Receive(t, gates[n].reached)
		var ended []bool
		testapp.Must(t, admin.Raw("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = ?", name).Scan(&ended).Error)
		if len(ended) == 0 {
			t.Fatal("no connection to end")
		}
		gates[n].open()
	}
	a.MustSync()
	awaitTrail(t, admin, "1 2 3 4 5")
	testapp.Equal(t, recorded(t, admin), []int{1, 2, 3, 4, 5})
}

func TestADeadlockIsNotBlamedOnAnEvent(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	g := newGate()
	var tries atomic.Int32
	a := testapp.Start(t, withRows(t, d.Open(t), row{ID: 1}, row{ID: 2}), unforgiving, journal(gormproj.Listen(func(ctx context.Context, tx *gorm.DB, _ noted) error {
		tries.Add(1)
		if err := touch(tx, 1); err != nil {
			return err
		}
		if err := g.pass(ctx); err != nil {
			return err
		}
		return touch(tx, 2)
	})))
	rival := begin(t, a.DB)
	testapp.Must(t, rival.Exec("SET LOCAL deadlock_timeout = '1h'").Error) // makes the engine the victim
	testapp.Must(t, touch(rival, 2))
	a.Append(note(1))
	testapp.Receive(t, g.reached)
	g.open()
	testapp.Must(t, touch(rival, 1))
	testapp.Must(t, rival.Commit().Error)
	wantTrail(a, "1")
	testapp.Equal(t, recorded(t, a.DB), []int{2, 2})
	if tries.Load() < 2 {
		t.Error("the listener met no deadlock")
	}
}

func TestABusyDatabaseIsNotBlamedOnAnEvent(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	other, g := d.Open(t), newGate()
	d.DSN += "&_busy_timeout=20"
	a := testapp.Start(t, d.Open(t), unforgiving, journal(g.at(1)))
	testapp.New(t, other, defaults, journal()).Append(notes(1, 2)...)
	testapp.Receive(t, g.reached)
	holder := begin(t, other)
	g.open()
	testapp.Until(t, "the engine reports the lock", func() bool { return strings.Contains(a.StatusOf("journal").Error, "locked") })
	testapp.Must(t, holder.Rollback().Error)
	wantTrail(a, "1 2")
	testapp.Equal(t, a.StatusOf("journal").State, gormproj.StateLive)
}

func TestEightWritersBesideTheEngine(t *testing.T) { each(t, eightWriters) }

func TestEightWritersWithSQLitesDefaultSettings(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	path, _, _ := strings.Cut(d.DSN, "?")
	d.DSN = path + "?_busy_timeout=60000" // the writers may starve each other on a slow machine
	eightWriters(t, d)
}

func eightWriters(t *testing.T, d dbtest.Database) {
	const writers, commands = 8, 12
	a := testapp.Start(t, withRows(t, d.Open(t), row{ID: 1}), unforgiving, counter())
	var group errgroup.Group
	for range writers {
		group.Go(func() (err error) {
			for i := 0; i < commands && err == nil; i++ {
				err = a.DB.Transaction(func(tx *gorm.DB) error {
					var r row
					return errors.Join(touch(tx, 1), tx.Take(&r).Error, gormproj.Append(tx, note(r.N)))
				})
			}
			return err
		})
	}
	testapp.Must(t, group.Wait())
	a.MustSync()
	testapp.Want(a, "k", tally{ID: "k", Count: writers * commands})
}
