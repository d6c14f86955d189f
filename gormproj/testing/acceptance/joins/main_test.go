package joins_test

import (
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	CustomerSaved struct {
		ID                 string `proj:"aggregateId"`
		Name, Region, Note string
	}
	CustomerRemoved struct {
		ID string `proj:"aggregateId"`
	}
	PriceSet struct {
		ID    string `proj:"aggregateId"`
		Price int64
	}
	OrderPlaced struct {
		ID       string `proj:"aggregateId"`
		Customer string
	}
	LineAdded struct {
		ID        string `proj:"aggregateId"`
		ProductID string
		Units     int64
	}
	OrderCancelled struct {
		ID string `proj:"aggregateId"`
	}
)

type (
	Customer struct{ ID, Name, Region, Note string }
	Product  struct {
		ID    string
		Price int64
	}
	OrderRow struct {
		ID, CustomerID   string
		Customer, Region string
		Total            int64
	}
	Sales struct {
		ID            string
		Orders, Total int64
	}
)

// store names one of the three, as a generic function cannot be a value.
type store string

func define[M any](s store, name string, opts ...gormproj.Option) gormproj.Projection {
	switch s {
	case "json":
		return gormproj.JSON[M](name, opts...)
	case "memory":
		return gormproj.InMemory[M](name, opts...)
	}
	return gormproj.Entity[M](name, opts...)
}

func customers(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[Customer](s, "customers", append(opts,
		gormproj.On(func(e CustomerSaved, c *Customer) { *c = Customer(e) }),
		gormproj.On(func(CustomerRemoved, *Customer) {}, gormproj.Delete()),
		gormproj.PublishState())...)
}

func products(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[Product](s, "products", append(opts,
		gormproj.On(func(e PriceSet, p *Product) { p.Price = e.Price }),
		gormproj.PublishState())...)
}

func orders(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[OrderRow](s, "orders", append(opts,
		gormproj.On(func(e OrderPlaced, o *OrderRow) { o.CustomerID = e.Customer }),
		gormproj.On(func(OrderCancelled, *OrderRow) {}, gormproj.Delete()),
		gormproj.Lookup[Product]("ProductID", func(e LineAdded, p Product, o *OrderRow) { o.Total += e.Units * p.Price }),
		gormproj.Join[Customer]("CustomerID", func(c struct{ Name, Region string }, o *OrderRow) {
			o.Customer, o.Region = c.Name, c.Region
		}),
		gormproj.PublishState())...)
}

func sales(s store, opts ...gormproj.Option) gormproj.Projection {
	return define[Sales](s, "sales", append(opts,
		gormproj.Key[OrderRow](`Region == "" ? nil : Region`),
		gormproj.Group(func(o OrderRow, sign int64, s *Sales) { s.Orders += sign; s.Total += sign * o.Total }))...)
}

func shop(s store, more ...gormproj.Projection) []gormproj.Projection {
	return append(more, customers(s), products(s), orders(s), sales(s))
}

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Each(t, test)
}

// eachStore runs Entity on both databases, and the other stores on one each. With -short, it only samples PostgreSQL.
func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	t.Run("entity", func(t *testing.T) {
		t.Parallel()
		dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, "entity") })
	})
	t.Run("json", func(t *testing.T) { test(t, dbtest.SQLite(t), "json") })
	t.Run("memory", func(t *testing.T) {
		open := dbtest.SQLite
		if dbtest.InSample(t) {
			open = dbtest.Postgres
		}
		test(t, open(t), "memory")
	})
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{}, projections...)
}

// all returns the models in key order.
func all[M any](t *testing.T, app *testapp.App) []M {
	t.Helper()
	models, err := gormproj.NewRepository[M](app.Engine).Find(testapp.Context(t), gormproj.Query{})
	testapp.Must(t, err)
	return append([]M{}, models...)
}

func wantAll[M any](t *testing.T, app *testapp.App, want ...M) {
	t.Helper()
	testapp.Equal(t, all[M](t, app), append([]M{}, want...))
}

func letters(t *testing.T, app *testapp.App, projection string) []gormproj.DeadLetter {
	t.Helper()
	found, err := app.DeadLetters(testapp.Context(t), projection, gormproj.DeadLetterQuery{Limit: 1000})
	testapp.Must(t, err)
	return found
}

func retryFirst(t *testing.T, app *testapp.App, projection string) error {
	t.Helper()
	return app.Retry(testapp.Context(t), projection, letters(t, app, projection)[0].ID)
}

func wantNoDrift(t *testing.T, app *testapp.App, projections ...string) {
	t.Helper()
	for _, name := range projections {
		v, err := app.Verify(testapp.Context(t), name)
		testapp.Must(t, err)
		testapp.Equal(t, v.Differences, nil)
	}
}

// Trail is a downstream's record of the states that it has had.
type Trail struct {
	ID     string
	States string
}

func trailOf[U any](s store, spell func(U) string) gormproj.Projection {
	return define[Trail](s, "trail", gormproj.On(func(state U, trail *Trail) { trail.States += spell(state) + ";" }))
}

// bug is a fault that a test can fix.
type bug struct{ fixed atomic.Bool }

func (b *bug) strikeIf(condition bool) {
	if condition && !b.fixed.Load() {
		panic("bug")
	}
}
