package format_test

import (
	"cmp"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The market is the part of the app that uses what came with format 2. Its meaning never changes either.
type (
	Listed struct {
		Product string `proj:"aggregateId"`
		Name    string
		Price   int64
	}
	Ordered struct {
		Order   string `proj:"aggregateId"`
		Product string
		Units   int64
	}
	Cancelled struct {
		Order string `proj:"aggregateId"`
	}
)

// Product is shared by all tenants.
type Product struct {
	ID, Name string
	Price    int64
}

// Order joins its product's name, and looks up its price.
type Order struct {
	Tenant        string `gorm:"primaryKey" proj:"tenant"`
	ID            string `gorm:"primaryKey"`
	Product, Name string
	Cost          int64
	MadeBy        market
}

// Revenue groups the orders by product.
type Revenue struct {
	Tenant       string `gorm:"primaryKey" proj:"tenant"`
	ID           string `gorm:"primaryKey"`
	Orders, Cost int64
	MadeBy       market
}

// Quota is lockable, by product.
type Quota struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	Units  int64
	MadeBy market
}

// Demand is shared, and so still counts the erased tenant's orders.
type Demand struct {
	ID    string
	Units int64
}

// market is the code that makes a row. Rows keep it, so that a rebuild cannot pass for carrying on.
type market string

const (
	dumper market = "dumper"
	opener market = "opener"
)

// stamp is hidden from samples, or else the opener would be other code, and rightly rebuild the rows.
func (m market) stamp() market {
	if testapp.Sampling() {
		return ""
	}
	return m
}

func (m market) projections() []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[Product]("products", gormproj.Shared(), gormproj.PublishState(),
			gormproj.On(func(e Listed, p *Product) { p.Name, p.Price = e.Name, e.Price })),
		gormproj.Entity[Order]("orders", gormproj.PublishState(),
			gormproj.Lookup[Product]("Product", func(e Ordered, p Product, o *Order) {
				o.Product, o.Cost, o.MadeBy = e.Product, e.Units*p.Price, m.stamp()
			}),
			gormproj.Join[Product]("Product", func(p struct{ Name string }, o *Order) { o.Name = p.Name }),
			gormproj.On(func(Cancelled, *Order) {}, gormproj.Delete())),
		gormproj.Entity[Revenue]("revenues", gormproj.Key[Order]("Product"), gormproj.Init(func() Revenue { return Revenue{MadeBy: m.stamp()} }),
			gormproj.Group(func(o Order, sign int64, r *Revenue) {
				r.Orders, r.Cost = r.Orders+sign, r.Cost+sign*o.Cost
			})),
		gormproj.Entity[Quota]("quotas", gormproj.Lockable(), gormproj.Key[Ordered]("Product"),
			gormproj.On(func(e Ordered, q *Quota) { q.Units, q.MadeBy = q.Units+e.Units, cmp.Or(q.MadeBy, m.stamp()) })),
		gormproj.Entity[Demand]("demand", gormproj.Shared(), gormproj.Global(), gormproj.On(func(e Ordered, d *Demand) { d.Units += e.Units })),
	}
}

// trade is an event with its tenant, if it has one.
type trade struct {
	tenant string
	event  any
}

const erasedTenant = "initech"

// The market's events in the dumps: in the models, only in the log, and in the outbox.
var (
	appliedTrades = []trade{
		{"", Listed{"tea", "Tea", 10}},
		{"", Listed{"jam", "Jam", 7}},
		{"acme", Ordered{"o-1", "tea", 1}},
		{"acme", Ordered{"o-2", "tea", 2}},
		{erasedTenant, Ordered{"o-1", "tea", 100}},
		{"acme", Ordered{"o-3", "jam", 3}},
		{"globex", Ordered{"o-1", "tea", 4}},
	}
	loggedTrades = []trade{
		{"acme", Ordered{"o-4", "tea", 5}},   // looks up a stored copy
		{"", Listed{"tea", "Green tea", 20}}, // finds its orders by the stored index
	}
	waitingTrades = []trade{
		{"globex", Ordered{"o-2", "tea", 6}},
		{"acme", Cancelled{"o-2"}},
		{"acme", Cancelled{"o-3"}}, // its group's last member, by the stored count
	}
)

func appendTrades(t *testing.T, app *testapp.App, trades []trade) {
	t.Helper()
	for _, trade := range trades {
		ctx := t.Context()
		if trade.tenant != "" {
			ctx = gormproj.WithTenant(ctx, trade.tenant)
		}
		testapp.Must(t, gormproj.Append(app.DB.WithContext(ctx), trade.event))
	}
}
