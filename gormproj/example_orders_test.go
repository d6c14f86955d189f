package gormproj_test

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj"
)

type OrderPlaced struct {
	Order    string `proj:"aggregateId"`
	Customer string
	Items    []Item
}

type Item struct {
	Product  string
	Quantity int
}

var teaForAda = OrderPlaced{Order: "o-1", Customer: "ada", Items: []Item{{"tea", 2}, {"cup", 1}, {"tea", 3}}}

// An entity with children, which are loaded and saved with it.
func ExampleEntity() {
	type Line struct {
		OrderID string `gorm:"primaryKey"`
		Number  int    `gorm:"primaryKey;autoIncrement:false"`
		Product string
	}
	type Order struct {
		ID    string
		Lines []Line
	}
	db, engine, stop := start(gormproj.Entity[Order]("orders",
		gormproj.On(func(e OrderPlaced, o *Order) {
			for i, item := range e.Items {
				o.Lines = append(o.Lines, Line{Number: i + 1, Product: item.Product})
			}
		}),
	))
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, teaForAda))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Order](engine).Get(ctx, "o-1"))
	// Output: {o-1 [{o-1 1 tea} {o-1 2 cup} {o-1 3 tea}]} <nil>
}

// One event fans out to a model for each product. The listener runs once
// for each distinct key, with the whole event, and picks out its own part.
func ExampleKey() {
	type Sales struct {
		ID    string
		Units int
	}
	db, engine, stop := start(gormproj.JSON[Sales]("sales",
		gormproj.Key[OrderPlaced]("map(Items, .Product)"),
		gormproj.On(func(e OrderPlaced, s *Sales) {
			for _, item := range e.Items {
				if item.Product == s.ID {
					s.Units += item.Quantity
				}
			}
		}),
	))
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, teaForAda))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Sales](engine).Find(ctx, gormproj.Query{}))
	// Output: [{cup 1} {tea 5}] <nil>
}

// A chain: each state of a balance is an event for the projection of peaks.
func ExamplePublishState() {
	type Peak struct {
		ID    string
		Total int64
	}
	db, engine, stop := start(
		gormproj.Entity[Balance]("balances",
			gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
			gormproj.PublishState()),
		gormproj.InMemory[Peak]("peaks",
			gormproj.On(func(b Balance, p *Peak) { p.Total = max(p.Total, b.Total) })),
	)
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-1", 20}, Deposited{"a-1", -300}))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Peak](engine).Get(ctx, "a-1"))
	// Output: {a-1 520} <nil>
}
