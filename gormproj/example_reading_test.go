package gormproj_test

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Latest shows your own write, however far behind delivery is.
func ExampleRepository_Latest() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)
	check(engine.Pause(ctx, "balances")) // so that nothing is delivered

	check(gormproj.Append(db, Deposited{Account: "a-1", Amount: 500}))
	balance, err := accounts.Latest(ctx, "a-1") // includes the deposit
	check(err)

	stored, err := accounts.Find(ctx, gormproj.Query{})
	check(err)
	fmt.Println("latest:", balance, "stored:", stored)
	// Output: latest: {a-1 500} stored: []
}

// After Wait, queries see everything that was committed before it.
func ExampleRepository_Wait() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-2", 20}))

	check(accounts.Wait(ctx))
	large, err := accounts.Find(ctx, gormproj.Query{Where: gormproj.Field("Total").Ge(100)})
	fmt.Println(large, err)
	// Output: [{a-1 500}] <nil>
}

func ExampleRepository_In() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)
	check(gormproj.Append(db, Deposited{"a-1", 500}))
	check(accounts.Wait(ctx))

	check(db.Transaction(func(tx *gorm.DB) error {
		balance, err := accounts.In(tx).Get(ctx, "a-1")
		fmt.Println(balance)
		return err
	}))
	// Output: {a-1 500}
}

func ExampleEngine_Events() {
	db, remove := openDB()
	defer remove()
	ctx := context.Background()
	engine, err := gormproj.New(db, gormproj.Config{
		Events: []gormproj.EventType{gormproj.Event[Deposited]("bank.Deposited")},
	})
	check(err)
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"b-1", 900}, Deposited{"a-1", 20}))

	for entry, err := range engine.Events(ctx, gormproj.EventQuery{Aggregate: "a-1", Limit: 100}) {
		check(err)
		fmt.Println(entry.Position, entry.Name, entry.Event)
	}
	// Output:
	// 1 bank.Deposited {a-1 500}
	// 3 bank.Deposited {a-1 20}
}

// History gives each of a model's states, and At gives the one at a time.
func ExampleRepository_History() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)
	monday := time.Date(2024, 9, 2, 0, 0, 0, 0, time.UTC)
	check(gormproj.Import(db,
		gormproj.Record{ID: "1", Time: monday, Event: Deposited{"a-1", 500}},
		gormproj.Record{ID: "2", Time: monday.AddDate(0, 0, 1), Event: Deposited{"a-1", 20}}))

	for change, err := range accounts.History(ctx, "a-1") {
		check(err)
		fmt.Println(change.Time.UTC().Weekday(), change.Event, change.Model.Total)
	}
	fmt.Println(accounts.At(ctx, "a-1", monday))
	// Output:
	// Monday {a-1 500} 500
	// Tuesday {a-1 20} 520
	// {a-1 500} <nil>
}

// Watch yields the model as it is now, and again whenever it changes.
func ExampleRepository_Watch() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)
	check(gormproj.Append(db, Deposited{"a-1", 500}))
	check(accounts.Wait(ctx))

	for balance, err := range accounts.Watch(ctx, "a-1") {
		check(err)
		fmt.Println(balance)
		if balance.Total > 500 {
			break
		}
		check(gormproj.Append(db, Deposited{"a-1", 20})) // as any process might
	}
	// Output:
	// {a-1 500}
	// {a-1 520}
}

func ExampleRepository_WatchQuery() {
	db, engine, stop := start(balances)
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	accounts := gormproj.NewRepository[Balance](engine)
	check(gormproj.Append(db, Deposited{"a-1", 500}))
	check(accounts.Wait(ctx))
	show := func(top []Balance) {
		fmt.Println(top)
		if len(top) == 1 {
			check(gormproj.Append(db, Deposited{"b-1", 900})) // as any process might
		} else {
			cancel()
		}
	}

	richest := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Total").Desc()}, Limit: 3}
	for top, err := range accounts.WatchQuery(ctx, richest) {
		check(err)
		show(top)
	}
	// Output:
	// [{a-1 500}]
	// [{b-1 900} {a-1 500}]
}
