package testkit_test

// docs/joins.md quotes this file.

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type (
	CustomerSaved struct {
		Customer     string `proj:"aggregateId"`
		Name, Region string
	}
	CustomerRemoved struct {
		Customer string `proj:"aggregateId"`
	}
	PriceSet struct {
		Product string `proj:"aggregateId"`
		Price   int64
	}
	OrderPlaced struct {
		Order    string `proj:"aggregateId"`
		Customer string
	}
	LineAdded struct {
		Order     string `proj:"aggregateId"`
		ProductID string
		Units     int64
	}
)

type (
	Customer struct{ ID, Name, Region string }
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
	Count struct {
		ID string
		N  int64
	}
)

var customers = gormproj.Entity[Customer]("customers",
	gormproj.On(func(e CustomerSaved, c *Customer) { c.Name, c.Region = e.Name, e.Region }),
	gormproj.On(func(CustomerRemoved, *Customer) {}, gormproj.Delete()),
	gormproj.PublishState(),
)

var products = gormproj.Entity[Product]("products",
	gormproj.On(func(e PriceSet, p *Product) { p.Price = e.Price }),
	gormproj.PublishState(),
)

var orders = gormproj.Entity[OrderRow]("orders",
	gormproj.On(func(e OrderPlaced, o *OrderRow) { o.CustomerID = e.Customer }),
	gormproj.Join[Customer]("CustomerID", func(c struct{ Name, Region string }, o *OrderRow) {
		o.Customer, o.Region = c.Name, c.Region
	}),
	gormproj.Lookup[Product]("ProductID", func(e LineAdded, p Product, o *OrderRow) {
		o.Total += e.Units * p.Price
	}),
	gormproj.PublishState(),
)

var sales = gormproj.Entity[Sales]("sales-by-region",
	gormproj.Key[OrderRow](`Region == "" ? nil : Region`),
	gormproj.Group(func(o OrderRow, sign int64, s *Sales) {
		s.Orders += sign
		s.Total += sign * o.Total
	}),
)

func TestAJoinFollowsBothSides(t *testing.T) {
	t.Parallel()
	testkit.For[OrderRow](t, customers, products, orders).
		When(OrderPlaced{Order: "o-1", Customer: "c-1"}).
		Then("o-1", OrderRow{ID: "o-1", CustomerID: "c-1"}).
		When(CustomerSaved{Customer: "c-1", Name: "Ada"}).
		Then("o-1", OrderRow{ID: "o-1", CustomerID: "c-1", Customer: "Ada"}).
		When(CustomerRemoved{Customer: "c-1"}).
		Then("o-1", OrderRow{ID: "o-1", CustomerID: "c-1"})
}

func TestALookupKeepsThePriceAsItWas(t *testing.T) {
	t.Parallel()
	testkit.For[OrderRow](t, customers, products, orders).
		Given(PriceSet{Product: "tea", Price: 3}).
		When(LineAdded{Order: "o-1", ProductID: "tea", Units: 2}, PriceSet{Product: "tea", Price: 50}).
		Then("o-1", OrderRow{ID: "o-1", Total: 6}).
		When(LineAdded{Order: "o-1", ProductID: "unknown", Units: 1}).
		ThenError(gormproj.ErrNotFound)
}

func TestSalesMoveWithTheCustomer(t *testing.T) {
	t.Parallel()
	testkit.For[Sales](t, customers, products, orders, sales).
		Given(
			CustomerSaved{Customer: "c-1", Name: "Ada", Region: "north"},
			PriceSet{Product: "tea", Price: 3},
			OrderPlaced{Order: "o-1", Customer: "c-1"},
			LineAdded{Order: "o-1", ProductID: "tea", Units: 2},
		).
		When(CustomerSaved{Customer: "c-1", Name: "Ada", Region: "south"}).
		Then("south", Sales{ID: "south", Orders: 1, Total: 6}).
		ThenAbsent("north")
}

func TestDeleteWhen(t *testing.T) {
	t.Parallel()
	baskets := gormproj.Entity[Count]("baskets",
		gormproj.On(func(e LineAdded, c *Count) { c.N += e.Units }),
		gormproj.DeleteWhen(func(c Count) bool { return c.N == 0 }),
	)
	testkit.For[Count](t, baskets).
		When(LineAdded{Order: "o-1", Units: 2}).
		Then("o-1", Count{ID: "o-1", N: 2}).
		When(LineAdded{Order: "o-1", Units: -2}).
		ThenAbsent("o-1")
}

func TestCascade(t *testing.T) {
	t.Parallel()
	edits := gormproj.Entity[Count]("edits",
		gormproj.On(func(_ Customer, c *Count) { c.N++ }, gormproj.Cascade()),
	)
	testkit.For[Count](t, customers, edits).
		When(CustomerSaved{Customer: "c-1"}).
		Then("c-1", Count{ID: "c-1", N: 1}).
		When(CustomerRemoved{Customer: "c-1"}).
		ThenAbsent("c-1")
}

func TestKeyWith(t *testing.T) {
	t.Parallel()
	daily := gormproj.Entity[Count]("orders-by-day",
		gormproj.KeyWith(func(_ OrderPlaced, r gormproj.Record) string { return r.Time.UTC().Format(time.DateOnly) }),
		gormproj.On(func(_ OrderPlaced, c *Count) { c.N++ }),
	)
	testkit.For[Count](t, daily).
		At(time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)).
		When(OrderPlaced{Order: "o-1"}, OrderPlaced{Order: "o-2"}).
		Then("2024-05-01", Count{ID: "2024-05-01", N: 2})
}
