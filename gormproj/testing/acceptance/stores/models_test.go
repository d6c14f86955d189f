package stores_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	sku    string
	bySKU  struct{ ID sku }
	byInt  struct{ ID int64 }
	byUUID struct {
		Ref uuid.UUID `gorm:"primaryKey"`
	}
	lineKey struct {
		Tenant string
		Number int
	}
	byLine struct {
		Tenant string `gorm:"primaryKey"`
		Number int    `gorm:"primaryKey"`
	}
)

// checkKeys stores models, which are given in key order, and reads them back in every way.
func checkKeys[K, M any](t *testing.T, app *testapp.App, keyOf func(M) K, models ...M) {
	t.Helper()
	var events []any
	for _, m := range models {
		events = append([]any{put[K, M]{keyOf(m), m}}, events...)
	}
	app.Deliver(events...)
	for _, m := range models {
		testapp.Want(app, keyOf(m), m)
	}
	testapp.Equal(t, walk(t, gormproj.NewRepository[M](app.Engine), gormproj.Query{Limit: 1}, len(models)), models)
	app.Deliver(drop[K, M]{keyOf(models[0])})
	testapp.WantAbsent[M](app, keyOf(models[0]))
	testapp.Want(app, keyOf(models[1]), models[1])
}

func TestKeyKinds(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, mirror[sku, bySKU](s, "named"), mirror[int64, byInt](s, "integer"),
			mirror[uuid.UUID, byUUID](s, "uuid"), mirror[lineKey, byLine](s, "composite"))
		checkKeys(t, app, func(m bySKU) sku { return m.ID }, bySKU{""}, bySKU{"B"}, bySKU{`a"\`}, bySKU{"b"}, bySKU{"é"})
		checkKeys(t, app, func(m byInt) int64 { return m.ID }, byInt{math.MinInt64}, byInt{0}, byInt{9}, byInt{10}, byInt{math.MaxInt64})
		checkKeys(t, app, func(m byUUID) uuid.UUID { return m.Ref }, byUUID{}, byUUID{uuid.UUID{9}}, byUUID{uuid.Max})
		checkKeys(t, app, func(m byLine) lineKey { return lineKey(m) }, byLine{"", 0}, byLine{"a", 9}, byLine{"a", 10}, byLine{"a,1", 0})
	})
}

type (
	counted struct {
		ID   string `proj:"aggregateId"`
		Word string
	}
	tally struct {
		ID     string
		Last   *string        `proj:"index"`
		Words  []string       `gorm:"serializer:json"`
		Counts map[string]int `gorm:"serializer:json"`
	}
	total struct{ Events int }
)

func count(e counted, m *tally) {
	if m.Last == nil {
		m.Last, m.Counts = new(""), map[string]int{}
	}
	*m.Last, m.Words = e.Word, append(m.Words, e.Word)
	m.Counts[e.Word]++
}

func tallyOf(words ...string) tally {
	m := tally{ID: "k"}
	for _, word := range words {
		count(counted{Word: word}, &m)
	}
	return m
}

func TestGlobalModelNeedsAKeyFieldOnlyAsAnEntity(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		projection := define[total](s, "total", gormproj.Global(), gormproj.On(func(_ counted, m *total) { m.Events++ }))
		if s == entity {
			testapp.Mentions(t, register(t, d, projection), "total", "primaryKey")
			return
		}
		app := start(t, d, projection)
		testapp.WantAbsent[total](app, "total")
		app.Deliver(counted{ID: "a"}, counted{ID: "b"})
		testapp.Want(app, "total", total{2})
		testapp.Equal(t, walk(t, gormproj.NewRepository[total](app.Engine), gormproj.Query{Limit: 1}, 1), []total{{2}})
	})
}

func TestReadsReturnCopies(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, define[tally](s, "tally", gormproj.On(count)))
		app.Deliver(counted{"k", "one"})
		repo := gormproj.NewRepository[tally](app.Engine)
		got, err := repo.Get(t.Context(), "k")
		testapp.Must(t, err)
		found, err := repo.Find(t.Context(), gormproj.Query{})
		testapp.Must(t, err)
		for _, m := range []tally{got, found[0]} {
			*m.Last, m.Words[0], m.Counts["one"] = "changed", "changed", 99
		}
		testapp.Want(app, "k", tallyOf("one"))

		held, err := repo.Get(t.Context(), "k")
		testapp.Must(t, err)
		app.Deliver(counted{"k", "two"})
		testapp.Want(app, "k", tallyOf("one", "two"))
		testapp.Equal(t, held, tallyOf("one"))
	})
}

func TestFailedEventLeavesNoTrace(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, define[tally](s, "tally", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(e counted, m *tally) error {
			if count(e, m); e.Word == "bad" {
				return errors.New("a bad word")
			}
			return nil
		})))
		app.Deliver(counted{"k", "one"})
		app.Deliver(counted{"k", "two"}, counted{"k", "bad"}, counted{"new", "bad"})
		testapp.Want(app, "k", tallyOf("one", "two"))
		testapp.WantAbsent[tally](app, "new")
		indexed, err := gormproj.NewRepository[tally](app.Engine).Count(t.Context(), gormproj.Field("Last").Eq("bad"))
		testapp.Must(t, err)
		testapp.Equal(t, indexed, 0)
	})
}

func TestInMemoryReadsWaitForTheFirstCatchUp(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		reached, release := make(chan struct{}, 1), make(chan struct{})
		app := testapp.New(t, d.Open(t), gormproj.Config{BatchSize: 1}, gormproj.InMemory[tally]("tally",
			gormproj.Listen(func(ctx context.Context, e counted, m *tally) {
				if count(e, m); e.Word == "two" {
					reached <- struct{}{}
					select {
					case <-release:
					case <-ctx.Done():
					}
				}
			})))
		app.Append(counted{"k", "one"}, counted{"k", "two"})
		testapp.Must(t, app.Start(testapp.Context(t)))
		testapp.Receive(t, reached)

		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if got, err := gormproj.NewRepository[tally](app.Engine).Get(ctx, "k"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a read during the catch-up gave %+v, %v", got, err)
		}
		close(release)
		testapp.Want(app, "k", tallyOf("one", "two"))
	})
}

func TestInMemoryStoresNothingAndReplaysAtEachStart(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		projection := gormproj.InMemory[tally]("tally", gormproj.On(count))
		writer := testapp.Start(t, d.Open(t), gormproj.Config{Events: gormproj.InferEvents(nil, nil, counted{})})
		writer.Deliver(counted{"k", "one"})
		rowsByTable := func() map[string]int64 {
			tables, err := writer.DB.Migrator().GetTables()
			testapp.Must(t, err)
			rows := map[string]int64{}
			for _, table := range tables {
				var n int64
				testapp.Must(t, writer.DB.Table(table).Count(&n).Error)
				rows[table] = n
			}
			return rows
		}
		writer.MustStop()
		start(t, d, projection).MustSync() // on PostgreSQL, the event has now left the outbox
		before := rowsByTable()
		for range 2 {
			app := start(t, d, projection)
			testapp.Want(app, "k", tallyOf("one"))
			app.MustStop()
		}
		testapp.Equal(t, rowsByTable(), before)
		testapp.Equal(t, writer.DB.Migrator().HasTable("tallies") || writer.DB.Migrator().HasTable("tallies_json"), false)
	})
}

func register(t *testing.T, d dbtest.Database, projection gormproj.Projection) error {
	t.Helper()
	return testapp.New(t, d.Open(t), gormproj.Config{Events: gormproj.InferEvents(nil, nil, counted{})}).Register(projection)
}

func idle[M any](s store) gormproj.Definition {
	return define[M](s, "damaged", gormproj.On(func(counted, *M) {}))
}

func TestModelsThatAStoreWouldDamageAreRefused(t *testing.T) {
	t.Parallel()
	type lossy struct {
		ID       string
		Anything any
		ByPoint  map[lineKey]int
		Inner    struct{ hidden int }
	}
	type shared struct {
		ID       string
		Updates  chan int
		Callback []func()
	}
	type unindexable struct {
		ID    string
		Words []string `proj:"index"`
	}
	type keyless struct{ Name string }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		testapp.Mentions(t, register(t, d, idle[lossy](document)), "damaged", "Anything", "ByPoint", "hidden")
		testapp.Must(t, register(t, d, idle[lossy](memory)))
		for _, s := range []store{entity, document, memory} {
			testapp.Mentions(t, register(t, d, idle[shared](s)), "damaged", "Updates")
			testapp.Mentions(t, register(t, d, idle[unindexable](s)), "damaged", "Words")
			testapp.Mentions(t, register(t, d, idle[keyless](s)), "damaged", "keyless", "primaryKey")
		}
	})
}

func TestProjectionMovesBetweenStores(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var words []string
		// Every move occurs once, so some return to a table with stale rows.
		for i, s := range []store{entity, document, memory, entity, memory, document, entity} {
			t.Log("moving to", s)
			version := 1 + i/6 // the first build has regained the rows once by then
			app := start(t, d, define[tally](s, "tally", gormproj.On(count), gormproj.Version(version)))
			app.Deliver(counted{"k", string(s)})
			words = append(words, string(s))
			testapp.Want(app, "k", tallyOf(words...))
			app.MustStop()
		}
	})
}
