package entity_test

import (
	"math"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type counter[K any] struct {
	ID    K `gorm:"primaryKey"`
	Count int
}

func (counter[K]) TableName() string { return "counters" }

type counted[K any] struct {
	Key K `proj:"aggregateId"`
}

// checkKeys gives each key another count, so that a row found under the wrong key shows.
func checkKeys[K, M any](t *testing.T, add func(*M), model func(K, int) M, absent K, keys ...K) {
	t.Helper()
	each(t, func(t *testing.T, db *gorm.DB) {
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[counted[K]]("counted")}}
		p := gormproj.Entity[M](name, gormproj.On(func(_ counted[K], m *M) { add(m) }))
		var app *testapp.App
		for round := range keys { // each round's engine has to load the rows of the one before
			app = testapp.Start(t, db, cfg, p)
			for _, key := range keys[round:] {
				app.Append(counted[K]{key})
			}
			app.MustSync()
			app.MustStop()
		}
		check := func() {
			for i, key := range keys {
				testapp.Want(app, key, model(key, i+1))
			}
			testapp.WantAbsent[M](app, absent)
			var rows []M
			testapp.Must(t, db.Order("count").Find(&rows).Error)
			testapp.Equal(t, len(rows), len(keys))
			for i, key := range keys {
				testapp.Equal(t, rows[i], model(key, i+1))
			}
		}
		app = testapp.Start(t, db, cfg, p)
		check()
		rebuild(t, app)
		check()
	})
}

func checkScalarKeys[K any](t *testing.T, absent K, keys ...K) {
	t.Helper()
	checkKeys(t, func(c *counter[K]) { c.Count++ }, func(key K, n int) counter[K] { return counter[K]{key, n} }, absent, keys...)
}

func TestThePrimaryKeyIsTheStorageKey(t *testing.T) {
	t.Parallel()
	type (
		code   string
		number int32
		seat   struct {
			Hall string
			Nr   int
		}
		booking struct {
			Hall  string `gorm:"primaryKey"`
			Nr    int    `gorm:"primaryKey"`
			Count int
		}
	)
	t.Run("string", func(t *testing.T) { checkScalarKeys(t, "A", "", "a", `é'"{,}\`) })
	t.Run("integer", func(t *testing.T) { checkScalarKeys[int64](t, 1, 0, math.MinInt64, math.MaxInt64) })
	t.Run("unsigned", func(t *testing.T) { checkScalarKeys[uint](t, 1, 7, 0) })
	t.Run("UUID", func(t *testing.T) { checkScalarKeys(t, uuid.Max, uuid.Nil, uuid.NameSpaceURL) })
	t.Run("named string", func(t *testing.T) { checkScalarKeys[code](t, "1", "01", "1.0") })
	t.Run("named integer", func(t *testing.T) { checkScalarKeys[number](t, 1, -1, 0) })
	t.Run("composite", func(t *testing.T) {
		checkKeys(t, func(b *booking) { b.Count++ }, func(s seat, n int) booking { return booking{s.Hall, s.Nr, n} },
			seat{"b", 0}, seat{"a", 1}, seat{"a", 0}, seat{"", 1})
	})
}

func TestKeysBeyondTheBindLimitsInOneBatch(t *testing.T) {
	type cell struct {
		X     int `gorm:"primaryKey"`
		Y     int `gorm:"primaryKey"`
		A, B  int
		C, D  int
		Count int
	}
	type (
		point   struct{ X, Y int }
		painted struct{ Cells int }
		wiped   struct{ Cells int }
	)
	const cells = 10_500 // above PostgreSQL's limit for a tuple IN, and at seven columns above both bind limits
	points := func(n int) (all []point) {
		for i := range n {
			all = append(all, point{i / 100, i % 100})
		}
		return all
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[cell](name,
			gormproj.KeyFunc(func(e painted) []point { return points(e.Cells) }),
			gormproj.KeyFunc(func(e wiped) []point { return points(e.Cells) }),
			gormproj.On(func(_ painted, c *cell) { c.Count++ }),
			gormproj.On(func(wiped, *cell) {}, gormproj.Delete()),
		))
		app.Deliver(painted{cells}, painted{1}, painted{0})
		testapp.Equal(t, count(t, db, "cells"), cells)
		testapp.Want(app, point{}, cell{Count: 2})
		app.Deliver(wiped{cells - 1})
		testapp.Equal(t, count(t, db, "cells"), 1)
	})
}
