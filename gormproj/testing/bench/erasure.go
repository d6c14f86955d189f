package main

import (
	"fmt"
	"log"
	"time"

	"github.com/projections/projections/gormproj"
)

// owned keeps what a redaction changes: a field of the payload, and one of the metadata.
func owned[T any](store constructor, opts ...gormproj.Option) gormproj.Definition {
	return store(nameOf[T](), append(opts, gormproj.Listen(func(e Moved, s *Summary[T], md gormproj.Metadata) {
		clerk, _ := md["clerk"].(string)
		s.add(e.Amount).Owner = e.Owner + clerk
	}))...)
}

// byOwner are an entity, a JSON model and a downstream, all keyed by the aggregate.
func byOwner() []gormproj.Projection {
	return []gormproj.Projection{
		owned[int](gormproj.Entity[Summary[int]], gormproj.PublishState()),
		owned[uint](gormproj.JSON[Summary[uint]]),
		gormproj.Entity[Summary[bool]](nameOf[bool](), gormproj.On(func(up Summary[int], s *Summary[bool]) { s.add(1).Owner = up.Owner })),
	}
}

// redactInLog times Redact of one aggregate, beside a running engine.
func redactInLog(long *database) {
	const samples = 25
	short := newDatabase(long.kind)
	defer short.remove()
	many := sized(2_000_000)
	var contenders []func() time.Duration
	for _, of := range []struct {
		*database
		events int
	}{{long, many}, {short, many / 20}} {
		of.appendRareAccount(of.events)
		engine := of.engine(byOwner()...)
		catchUpTime(engine)
		defer func() { check(engine.Stop(ctx)) }()
		of.finishSetup()
		round := 0
		contenders = append(contenders, func() time.Duration {
			round++
			return timeRedact(engine, fmt.Sprint("owner ", round), fmt.Sprint("clerk ", round))
		})
	}
	t := mediansOf(samples, contenders...)
	long.compareTimes(fmt.Sprintf("Redact, log of %d to %d", many, many/20), t[0], t[1])
}

func timeRedact(engine *gormproj.Engine, owner, clerk string) time.Duration {
	var count int
	took := timed(func() {
		count = must(engine.Redact(ctx, rareAccount, func(r *gormproj.Record) error {
			moved, _ := r.Event.(Moved)
			moved.Owner = owner
			r.Event, r.Metadata = moved, gormproj.Metadata{"clerk": clerk}
			return nil
		}))
	})
	expectCount("redacted events", count, rareEvents)
	expectOwner[int](engine, owner+clerk)
	expectOwner[uint](engine, owner+clerk)
	expectOwner[bool](engine, owner+clerk)
	return took
}

func expectOwner[T any](engine *gormproj.Engine, owner string) {
	want := Summary[T]{rareAccount, owner, rareEvents, rareEvents}
	if got := must(gormproj.NewRepository[Summary[T]](engine).Get(ctx, rareAccount)); got != want {
		log.Panicf("Redact left %+v in %s, want %+v", got, nameOf[T](), want)
	}
}

// A tenant's orders join its customers.
type (
	TenantCustomer struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Name   string
	}
	TenantOrder struct {
		Tenant               string `gorm:"primaryKey" proj:"tenant"`
		ID                   string `gorm:"primaryKey"`
		CustomerID, Customer string
	}
)

func tenantShop() []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[TenantCustomer]("tenant_customers", gormproj.PublishState(),
			gormproj.On(func(e CustomerSaved, c *TenantCustomer) { c.Name = e.Name })),
		gormproj.Entity[TenantOrder]("tenant_orders",
			gormproj.On(func(e OrderPlaced, o *TenantOrder) { o.CustomerID = e.Customer }),
			gormproj.Join[TenantCustomer]("CustomerID", func(c struct{ Name string }, o *TenantOrder) { o.Customer = c.Name })),
	}
}

// eraseLargeTenant erases it in a process of its own, so that the peak memory is the library's. A small tenant stays.
func eraseLargeTenant(d *database) {
	const ordersEach, keptCustomers = 10, 10
	orders := sized(1_000_000)
	large, small := tenantName(0), tenantName(1)
	d.under(large).appendCustomers(orders/ordersEach, ordersEach)
	d.under(small).appendCustomers(keptCustomers, ordersEach)
	engine := d.engine(tenantShop()...)
	catchUpTime(engine)
	check(engine.Stop(ctx))
	d.finishSetup()
	expectCount("orders", d.countRows("tenant_orders"), orders+keptCustomers*ordersEach)

	took, peak := d.inChild("tenant-shop", "-child-erase", large)
	expectCount("customers", d.countRows("tenant_customers"), keptCustomers)
	expectCount("orders", d.countRows("tenant_orders"), keptCustomers*ordersEach)
	expectCount("events", d.countRows("gormproj_events"), keptCustomers*(1+ordersEach))
	expectCount("copies of the tenant's", d.countRows("gormproj_copies WHERE key LIKE '%"+large+"%'"), 0)
	d.note(fmt.Sprintf("EraseTenant of %d joined models", orders), "%.1f s, peak memory %d MiB", took.Seconds(), peak>>10)
}

// under returns a handle that appends for the tenant.
func (d *database) under(tenant string) *database {
	return &database{DB: d.WithContext(gormproj.WithTenant(ctx, tenant)), kind: d.kind}
}

func (d *database) countRows(from string) (count int) {
	check(d.Raw("SELECT count(*) FROM " + from).Scan(&count).Error)
	return count
}
