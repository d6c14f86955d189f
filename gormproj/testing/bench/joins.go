package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

const joinEvents, joinCustomers = 200_000, 10_000

// joins catches up on a log in which customers register, and then place orders with that
// many lines each. A hundred orders are open at a time. One event in a hundred moves a customer.
func joins(lines int) func(*database) {
	return func(d *database) {
		const open = 100
		random, orderEvents := rand.New(rand.NewPCG(1, 2)), 0
		d.appendAll(joinEvents, true, func(i int) any {
			switch {
			case i < joinCustomers:
				return customerSaved(i, 0)
			case i%100 == 0:
				return customerSaved(random.IntN(joinCustomers), i/100)
			}
			round, step := orderEvents/open/(1+lines), orderEvents/open%(1+lines)
			placed := orderPlaced(round*open+orderEvents%open, random.IntN(joinCustomers))
			orderEvents++
			if step > 0 {
				return LineAdded{placed.Order, int64(i % 1000)}
			}
			return placed
		})
		d.compareJoins(fmt.Sprintf("joins, %d events an order", 1+lines), orderEvents)
	}
}

func (d *database) compareJoins(what string, orderEvents int) {
	var want []Sale
	script := func() time.Duration {
		check(d.AutoMigrate(&Customer{}, &Order{}, &Sale{}))
		took := timed(d.joinInMaps)
		want = d.sales()
		check(d.Migrator().DropTable(&Customer{}, &Order{}, &Sale{}))
		return took
	}
	ours := func() time.Duration {
		return d.timeFirstRun(func(*gormproj.Engine) {
			if got := d.sales(); !slices.Equal(got, want) {
				log.Panicf("the sales are %v, want %v", got, want)
			}
		}, shop()...)
	}
	t := medians(script, ours)
	d.compareRates(what+", to a script", joinEvents, t[1], t[0])
	d.compareRates(what+", to *gorm.DB", joinEvents, t[1], d.joinThroughGorm(orderEvents))
}

// joinInMaps reads the log once, and writes each table once.
func (d *database) joinInMaps() {
	rows, err := d.Raw("SELECT type, payload FROM hand_events ORDER BY position").Rows()
	check(err)
	defer rows.Close()
	byID, byRegion := map[string]Customer{}, map[string]Sale{}
	var orders []Order
	orderIndex := map[string]int{}
	for rows.Next() {
		var kind string
		var payload []byte
		check(rows.Scan(&kind, &payload))
		switch kind {
		case "CustomerSaved":
			e := decode[CustomerSaved](payload)
			byID[e.Customer] = Customer{e.Customer, e.Name, e.Region}
		case "OrderPlaced":
			e := decode[OrderPlaced](payload)
			orderIndex[e.Order], orders = len(orders), append(orders, Order{ID: e.Order, CustomerID: e.Customer, Total: e.Total})
		default:
			e := decode[LineAdded](payload)
			orders[orderIndex[e.Order]].Total += e.Total
		}
	}
	for i, o := range orders {
		c := byID[o.CustomerID]
		orders[i].Customer, orders[i].Region = c.Name, c.Region
		byRegion[c.Region] = Sale{c.Region, byRegion[c.Region].Orders + 1, byRegion[c.Region].Total + o.Total}
	}
	check(errors.Join(rows.Err(), d.Create(slices.Collect(maps.Values(byID))).Error, d.Create(orders).Error, d.Create(slices.Collect(maps.Values(byRegion))).Error))
}

// joinThroughGorm estimates, from its first twentieth, the time of a listener that reads the customers' table.
// That is given the customers ready made, keeps no totals, and does not follow a customer who moves.
func (d *database) joinThroughGorm(orderEvents int) time.Duration {
	engine := d.engine(customers())
	catchUpTime(engine)
	check(engine.Stop(ctx))
	const share = 20
	var folded atomic.Int64
	enough := make(chan struct{})
	fill := func(tx *gorm.DB, o *Order) error {
		if folded.Add(1) == int64(orderEvents/share) {
			close(enough)
		}
		var c Customer
		err := tx.Take(&c, "id = ?", o.CustomerID).Error
		o.Customer, o.Region = c.Name, c.Region
		return err
	}
	engine = d.engine(gormproj.Entity[Order]("orders",
		gormproj.Listen(func(tx *gorm.DB, e OrderPlaced, o *Order) error {
			o.CustomerID, o.Total = e.Customer, e.Total
			return fill(tx, o)
		}),
		gormproj.Listen(func(tx *gorm.DB, e LineAdded, o *Order) error {
			o.Total += e.Total
			return fill(tx, o)
		})))
	check(engine.Start(ctx))
	took := timed(func() { <-enough })
	check(engine.Stop(ctx))
	return share * took
}

// appendCustomers logs customers who each have as many orders.
func (d *database) appendCustomers(customerCount, ordersEach int) {
	d.appendAll(customerCount*(1+ordersEach), false, func(i int) any {
		if i%(1+ordersEach) == 0 {
			return customerSaved(i/(1+ordersEach), 0)
		}
		return orderPlaced(i, i/(1+ordersEach))
	})
}

// shopWith returns a running shop with such customers.
func (d *database) shopWith(customerCount, ordersEach int) *gormproj.Engine {
	d.appendCustomers(customerCount, ordersEach)
	engine := d.engine(shop()...)
	catchUpTime(engine)
	d.finishSetup()
	return engine
}

func (d *database) expectOrdersOf(c CustomerSaved, want int64) {
	var got int64
	check(d.Model(&Order{}).Where("customer = ? AND region = ?", c.Name, c.Region).Count(&got).Error)
	if got != want {
		log.Panicf("%d orders have the name %q, want %d", got, c.Name, want)
	}
}

// joinRename times a rename, from its commit until Sync returns, in a large shop and in a small one.
func joinRename(large *database) {
	const ordersEach, renames = 10, 101
	small := newDatabase(large.kind)
	defer small.remove()
	var contenders []func() time.Duration
	for _, shop := range []struct {
		*database
		customers int
	}{{large, 100_000}, {small, 1000}} {
		engine := shop.shopWith(shop.customers, ordersEach)
		var last CustomerSaved
		defer func() {
			check(engine.Stop(ctx))
			shop.expectOrdersOf(last, ordersEach)
		}()
		random := rand.New(rand.NewPCG(1, 2))
		contenders = append(contenders, func() time.Duration {
			last = customerSaved(random.IntN(shop.customers), 1+random.IntN(1e6))
			check(gormproj.Append(shop.DB, last))
			return timed(func() { check(engine.Sync(ctx)) })
		})
	}
	t := mediansOf(renames, contenders...)
	large.compareTimes("rename among 1,000,000 orders, to among 10,000", t[0], t[1])
}

// joinFanOut moves the one customer of a million orders.
func joinFanOut(d *database) {
	const orders = 1_000_000
	check(d.shopWith(1, orders).Stop(ctx))
	moved := customerSaved(0, 1)
	check(gormproj.Append(d.DB, moved))
	took, peak := d.catchUpInChild("shop", 0)
	d.expectOrdersOf(moved, orders)
	if got := d.sales(); len(got) != 1 || got[0].ID != moved.Region || got[0].Orders != orders {
		log.Panicf("the sales are %v", got)
	}
	d.note("one change with 1,000,000 referrers", "%.1f s, peak memory %d MiB", took.Seconds(), peak>>10)
}
