package stores_test

import (
	"flag"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	dbtest.Main(m)
}

type store string

const (
	entity   store = "entity"
	document store = "json"
	memory   store = "memory"
)

// eachStore runs test on every store and database.
func eachStore(t *testing.T, test func(t *testing.T, s store, d dbtest.Database)) {
	t.Helper()
	t.Parallel()
	for _, s := range []store{entity, document, memory} {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, s, d) })
		})
	}
}

func define[M any](s store, name string, opts ...gormproj.Option) gormproj.Definition {
	return map[store]func(string, ...gormproj.Option) gormproj.Definition{
		entity: gormproj.Entity[M], document: gormproj.JSON[M], memory: gormproj.InMemory[M],
	}[s](name, opts...)
}

// put is an event that sets a model, so that a test can state its rows.
type put[K, M any] struct {
	Key   K `proj:"aggregateId"`
	Model M
}

// drop is an event that deletes a model.
type drop[K, M any] struct {
	Key K `proj:"aggregateId"`
}

// mirror defines a projection that follows put and drop.
func mirror[K, M any](s store, name string) gormproj.Definition {
	return define[M](s, name,
		gormproj.On(func(e put[K, M], m *M) { *m = e.Model }),
		gormproj.On(func(drop[K, M], *M) {}, gormproj.Delete()))
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{}, projections...)
}
