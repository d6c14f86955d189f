package delivery_test

import (
	"errors"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestADatabaseInMemoryNeedsOneConnection(t *testing.T) {
	t.Parallel()
	memory := dbtest.Database{Name: "sqlite", DSN: ":memory:"}
	_, err := gormproj.New(memory.Open(t), defaults)
	testapp.Mentions(t, err, ":memory:", "use a file")

	db := memory.Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxOpenConns(1)
	a := testapp.Start(t, db, defaults, journal())
	a.Append(note(1))
	wantTrail(a, "1")
}

func TestMisuseIsNamed(t *testing.T) {
	type count struct {
		ID string
		N  int
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		a := testapp.New(t, d.Open(t), defaults,
			gormproj.InMemory[count]("counts", gormproj.Global(), gormproj.On(func(_ noted, c *count) { c.N++ })),
			gormproj.Effects("mail", gormproj.Listen(func(noted) {})))

		testapp.Mentions(t, gormproj.Append(a.DB, []any{note(1)}), "is a slice")
		testapp.Mentions(t, a.Sync(ctx, "typo"), `"typo"`, "no projection has that name")
		_, err := a.Verify(ctx, "mail")
		testapp.Mentions(t, err, "no models")
		_, err = gormproj.NewRepository[count](a.Engine).Get(ctx, "counts")
		if testapp.Mentions(t, err, "call Start"); errors.Is(err, gormproj.ErrNotFound) {
			t.Error("a read before Start passes for an absent model")
		}
	})
}

func TestAnImportedEventsAgeIsNoLag(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal())
		a.MustStop()
		testapp.Must(t, gormproj.Import(a.DB, gormproj.Record{ID: "old", Time: time.Unix(0, 0), Event: note(1)}))
		for range 2 { // in the outbox, and then in the log
			all, err := a.Status(testapp.Context(t))
			testapp.Must(t, err)
			testapp.Equal(t, []int64{all[0].Lag, int64(all[0].LagTime)}, []int64{1, 0})
			testapp.New(t, d.Open(t), defaults)
		}
	})
}
