package mirror_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTwoEnginesNeverWriteAtTheSameTime(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		var apps []*testapp.App
		for range 2 {
			apps = append(apps, start(t, d, docs("entity"), x.mirror(gormproj.Partitions(2))))
		}
		var writing atomic.Int64
		x.onWrite(func(ctx context.Context, _ []Doc) error {
			defer writing.Add(-1)
			if writing.Add(1) > 1 {
				t.Error("two writes are running")
			}
			_, err := apps[0].Status(ctx) // which gives the other time to begin
			return err
		})
		var all []Doc
		for round := range 4 {
			var events []any
			events, all = numbered(6, strconv.Itoa(round))
			apps[0].Append(events[:3]...)
			apps[1].Append(events[3:]...)
			apps[round%2].MustSync()
			x.want(all...)
		}
		testapp.Must(t, apps[0].Rebuild(testapp.Context(t), "index"))
		x.want(all...)
		testapp.Equal(t, x.resets.Load(), 1)
	})
}

// cutOff leaves an engine without connections to its database, until restore is called.
func cutOff(t *testing.T, app *testapp.App) (restore func()) {
	pool, err := app.DB.DB()
	testapp.Must(t, err)
	only, err := pool.Conn(testapp.Context(t))
	testapp.Must(t, err)
	pool.SetMaxOpenConns(1)
	restore = sync.OnceFunc(func() {
		pool.SetMaxOpenConns(0)
		pool.SetMaxIdleConns(8)
		testapp.Must(t, only.Close())
	})
	t.Cleanup(restore)
	return restore
}

func TestAWriteThatOutlastsItsClaimHasItsKeysSentAgain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		slow := testapp.Start(t, d.Open(t), impatient, docs("entity"), x.mirror())
		held, release := x.holdNext()
		slow.Append(Saved{"a", "old"}, Saved{"b", "old"})
		writeCtx := testapp.Receive(t, held)
		restore := cutOff(t, slow)

		x.onWrite(func(context.Context, []Doc) error {
			if writeCtx.Err() == nil {
				t.Error("another engine writes before the first one's context has ended")
			}
			return nil
		})
		other := start(t, d, docs("entity"), x.mirror())
		other.Deliver(Saved{"a", "new"}, Removed{"b"})
		x.want(Doc{"a", "new"})

		release()
		testapp.Until(t, "the old write has landed", func() bool { return x.has(Doc{"a", "old"}) })
		restore()
		testapp.Until(t, "it is put right", func() bool { return x.has(Doc{"a", "new"}) && !x.has(Doc{"b", "old"}) })
		other.MustSync()
		x.want(Doc{"a", "new"})
	})
}

func TestAnOldBuildSendsNothingOfANewOnesRows(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t) // on SQLite, OnReset would hold up the new build
	former, entered, released := docIndex(t), make(chan struct{}, 1), make(chan struct{})
	old := start(t, d, docs("json"), gormproj.Mirror("index", former.write, gormproj.OnReset(func(ctx context.Context, _ *gorm.DB) error {
		entered <- struct{}{}
		select {
		case <-released:
		case <-ctx.Done():
		}
		return ctx.Err()
	})))
	old.Deliver(Saved{"a", "one"})
	former.forget()
	rebuilt := make(chan error, 1)
	go func() { rebuilt <- old.Rebuild(testapp.Context(t), "index") }()
	testapp.Receive(t, entered)

	x := measuredIndex(t)
	app := start(t, d, measured, x.mirror())
	testapp.Until(t, "the new build has taken over", func() bool { return app.StatusOf("index").Unsent == 1 })
	close(released)
	app.MustSync()
	testapp.Must(t, testapp.Receive(t, rebuilt))
	former.wantSent(nil)
	x.want(Measured{"a", "one", 3})
}
