package delivery_test

import (
	"errors"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

func TestADatabaseInMemoryNeedsOneConnection(t *testing.T) {
	t.Parallel()
	memory := dbtest.Database{Name: "sqlite", DSN: ":memory:"}
	_, err := gormproj.New(memory.Open(t), defaults)
	rig.Mentions(t, err, ":memory:", "use a file")

	db := memory.Open(t)
	pool, err := db.DB()
	rig.Must(t, err)
	pool.SetMaxOpenConns(1)
	a := rig.Start(t, db, defaults, journal())
	a.Append(note(1))
	wantTrail(a, "1")
}

func TestMisuseIsNamed(t *testing.T) {
	type count struct {
		ID string
		N  int
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := rig.Context(t)
		a := rig.New(t, d.Open(t), defaults,
			gormproj.InMemory[count]("counts", gormproj.Global(), gormproj.On(func(_ noted, c *count) { c.N++ })),
			gormproj.Effects("mail", gormproj.Listen(func(noted) {})))

		rig.Mentions(t, gormproj.Append(a.DB, []any{note(1)}), "is a slice")
		rig.Mentions(t, a.Sync(ctx, "typo"), `"typo"`, "no projection has that name")
		_, err := a.Verify(ctx, "mail")
		rig.Mentions(t, err, "no models")
		_, err = gormproj.NewRepository[count](a.Engine).Get(ctx, "counts")
		if rig.Mentions(t, err, "call Start"); errors.Is(err, gormproj.ErrNotFound) {
			t.Error("a read before Start passes for an absent model")
		}
	})
}

func TestAnImportedEventsAgeIsNoLag(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := rig.Start(t, d.Open(t), defaults, journal())
		a.MustStop()
		rig.Must(t, gormproj.Import(a.DB, gormproj.Record{ID: "old", Time: time.Unix(0, 0), Event: note(1)}))
		for range 2 { // in the outbox, and then in the log
			all, err := a.Status(rig.Context(t))
			rig.Must(t, err)
			rig.Equal(t, []int64{all[0].Lag, int64(all[0].LagTime)}, []int64{1, 0})
			rig.New(t, d.Open(t), defaults)
		}
	})
}
