package main

import (
	"fmt"
	"log"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj"
)

// fault makes a listener or a fill panic while it is set.
type fault struct{ atomic.Bool }

func (f *fault) strike() {
	if f.Load() {
		panic("a fault")
	}
}

// chainLetters times three cases of many dead letters in a chain, each at two sizes. A ratio near 10 is linear.
func chainLetters(d *database) {
	for _, c := range []struct {
		what    string
		size    int
		measure func(d *database, size int) time.Duration
	}{
		{"a fill that fails for %d referrers, to %d", sized(500), failEveryFill},
		{"RebuildKey above %d parked letters, to %d", sized(5000), rebuildKeyAboveLetters},
		{"RetryAll of %d keys above a Lookup, to %d", sized(1000), retryAllAboveLookup},
	} {
		at := func(size int) time.Duration {
			own := newDatabase(d.kind)
			defer own.remove()
			return c.measure(own, size)
		}
		d.compareTimes(fmt.Sprintf(c.what, c.size, c.size/10), at(c.size), at(c.size/10))
	}
}

// parking returns an engine that has caught up, and that parks an event at its first failure.
func (d *database) parking(projections ...gormproj.Projection) *gormproj.Engine {
	engine := d.engineWith(gormproj.Config{Attempts: 1, Logger: slog.New(slog.DiscardHandler)}, projections...)
	catchUpTime(engine)
	return engine
}

// retryAll retries the letters of a chain, given upstreams first.
func retryAll(engine *gormproj.Engine, names ...string) {
	for _, name := range names {
		must(engine.RetryAll(ctx, name, gormproj.DeadLetterQuery{}, nil))
		check(engine.Sync(ctx))
	}
}

// failEveryFill times a customer's move, whose fill fails for each of the orders.
func failEveryFill(d *database, orders int) time.Duration {
	d.appendCustomers(1, orders)
	var f fault
	engine := d.parking(customers(), gormproj.Entity[Order]("orders", gormproj.OnError(gormproj.Park),
		gormproj.On(func(e OrderPlaced, o *Order) { o.CustomerID = e.Customer }),
		gormproj.Join[Customer]("CustomerID", func(c Customer, o *Order) {
			f.strike()
			o.Customer, o.Region = c.Name, c.Region
		})))
	moved := customerSaved(0, 1)
	f.Store(true)
	took := d.timeDelivery(engine, moved)
	f.Store(false)
	retryAll(engine, "orders")
	check(engine.Stop(ctx))
	d.expectOrdersOf(moved, int64(orders))
	return took
}

// rebuildKeyAboveLetters times RebuildKey of one of two customers, all of whose states are parked downstream.
func rebuildKeyAboveLetters(d *database, letters int) time.Duration {
	d.appendAll(letters, false, func(i int) any { return customerSaved(i%2, i) })
	var f fault
	f.Store(true)
	engine := d.parking(customers(), gormproj.Entity[Summary[int]](nameOf[int](), gormproj.OnError(gormproj.Park),
		gormproj.On(func(_ Customer, s *Summary[int]) {
			f.strike()
			s.add(1)
		})))
	took := timed(func() {
		check(engine.RebuildKey(ctx, "customers", customerSaved(0, 0).Customer))
		check(engine.Sync(ctx))
	})
	f.Store(false)
	retryAll(engine, nameOf[int]())
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{int64(letters), int64(letters)})
	return took
}

// retryAllAboveLookup times the retry of parked customers, each of whom an order has looked up.
func retryAllAboveLookup(d *database, keys int) time.Duration {
	d.appendCustomers(keys, 1)
	var f fault
	f.Store(true)
	engine := d.parking(
		gormproj.Entity[Customer]("customers", gormproj.PublishState(), gormproj.OnError(gormproj.Park),
			gormproj.On(func(CustomerSaved, *Customer) { f.strike() })),
		gormproj.Entity[Summary[int]](nameOf[int](), gormproj.OnError(gormproj.Park),
			gormproj.Lookup[Customer]("Customer", func(_ OrderPlaced, _ Customer, s *Summary[int]) { s.add(1) })))
	f.Store(false)
	took := timed(func() { retryAll(engine, "customers", nameOf[int]()) })
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{int64(keys), int64(keys)})
	return took
}

// rebuildJoinedKey times RebuildKey of one order, until its region's total has followed, in a large shop and in a small one.
func rebuildJoinedKey(large *database) {
	const ordersEach = 10
	small := newDatabase(large.kind)
	defer small.remove()
	customerCount := sized(10_000)
	var contenders []func() time.Duration
	for _, shop := range []struct {
		*database
		customers int
	}{{large, customerCount}, {small, customerCount / 100}} {
		engine := shop.shopWith(shop.customers, ordersEach)
		defer func() { check(engine.Stop(ctx)) }()
		want := fmt.Sprint(shop.sales())
		order := orderPlaced(1, 0)
		contenders = append(contenders, func() time.Duration {
			check(shop.Model(&Order{ID: order.Order}).Update("customer", "").Error)
			took := timed(func() {
				check(engine.RebuildKey(ctx, "orders", order.Order))
				check(engine.Sync(ctx))
			})
			shop.expectOrdersOf(customerSaved(0, 0), ordersEach)
			if got := fmt.Sprint(shop.sales()); got != want {
				log.Panicf("the sales are %s, want %s", got, want)
			}
			return took
		})
	}
	t := medians(contenders...)
	orders := customerCount * ordersEach
	large.compareTimes(fmt.Sprintf("RebuildKey among %d orders, to among %d", orders, orders/100), t[0], t[1])
}
