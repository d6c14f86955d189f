package gormproj_test

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj"
)

// An order shows its customer's name, and follows a change of that name.
func ExampleJoin() {
	type CustomerNamed struct {
		Customer string `proj:"aggregateId"`
		Name     string
	}
	type Customer struct{ ID, Name string }
	type Order struct{ ID, CustomerID, CustomerName string }

	customers := gormproj.Entity[Customer]("customers",
		gormproj.On(func(e CustomerNamed, c *Customer) { c.Name = e.Name }),
		gormproj.PublishState()) // other projections may use these models

	orders := gormproj.Entity[Order]("orders",
		gormproj.On(func(e OrderPlaced, o *Order) { o.CustomerID = e.Customer }),
		gormproj.Join[Customer]("CustomerID", func(c Customer, o *Order) { o.CustomerName = c.Name }))

	db, engine, stop := start(customers, orders)
	defer stop()
	ctx := context.Background()
	repository := gormproj.NewRepository[Order](engine)

	check(gormproj.Append(db, CustomerNamed{"c-1", "Ada Byron"}, OrderPlaced{Order: "o-1", Customer: "c-1"}))
	check(engine.Sync(ctx))
	fmt.Println(repository.Get(ctx, "o-1"))

	check(gormproj.Append(db, CustomerNamed{"c-1", "Ada Lovelace"}))
	check(engine.Sync(ctx))
	fmt.Println(repository.Get(ctx, "o-1"))

	// An erasure reaches the orders too.
	_, err := engine.Redact(ctx, "c-1", func(r *gormproj.Record) error {
		if e, ok := r.Event.(CustomerNamed); ok {
			e.Name = "erased"
			r.Event = e // e is a copy
		}
		return nil
	})
	check(err)
	fmt.Println(repository.Get(ctx, "o-1"))
	// Output:
	// {o-1 c-1 Ada Byron} <nil>
	// {o-1 c-1 Ada Lovelace} <nil>
	// {o-1 c-1 erased} <nil>
}

// An order keeps the price that applied when its line was added.
func ExampleLookup() {
	type PriceSet struct {
		Product string `proj:"aggregateId"`
		Price   int64
	}
	type LineAdded struct {
		Order     string `proj:"aggregateId"`
		ProductID string
		Units     int64
	}
	type Product struct {
		ID    string
		Price int64
	}
	type Order struct {
		ID    string
		Total int64
	}
	db, engine, stop := start(
		gormproj.Entity[Product]("products",
			gormproj.On(func(e PriceSet, p *Product) { p.Price = e.Price }),
			gormproj.PublishState()),
		gormproj.Entity[Order]("orders",
			gormproj.Lookup[Product]("ProductID", func(e LineAdded, p Product, o *Order) {
				o.Total += e.Units * p.Price
			})),
	)
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, PriceSet{"tea", 3}, LineAdded{"o-1", "tea", 2}, PriceSet{"tea", 50}))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Order](engine).Get(ctx, "o-1"))
	// Output: {o-1 6} <nil>
}

// Balances are totalled by tier, and an account takes its total along when it changes tier.
func ExampleGroup() {
	type Tier struct {
		ID              string
		Accounts, Total int64
	}
	db, engine, stop := start(
		gormproj.Entity[Balance]("balances",
			gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
			gormproj.PublishState()),
		gormproj.Entity[Tier]("tiers",
			gormproj.Key[Balance](`Total < 1000 ? "basic" : "gold"`),
			gormproj.Group(func(b Balance, sign int64, t *Tier) {
				t.Accounts += sign
				t.Total += sign * b.Total
			})),
	)
	defer stop()
	ctx := context.Background()
	tiers := gormproj.NewRepository[Tier](engine)

	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-2", 20}))
	check(engine.Sync(ctx))
	fmt.Println(tiers.Find(ctx, gormproj.Query{}))

	check(gormproj.Append(db, Deposited{"a-1", 600}))
	check(engine.Sync(ctx))
	fmt.Println(tiers.Find(ctx, gormproj.Query{}))
	// Output:
	// [{basic 2 520}] <nil>
	// [{basic 1 20} {gold 1 1100}] <nil>
}
