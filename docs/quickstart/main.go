// Quickstart folds events into a table of balances.
package main

import (
	"context"
	"fmt"
	"log"

	"go.uber.org/fx"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

type Balance struct { // an ordinary GORM entity
	ID    string
	Total int64
}

var projections = fx.Options(
	fxmodule.Events(gormproj.Event[Deposited]("bank.Deposited")),
	fxmodule.Projections(gormproj.Entity[Balance]("balances",
		gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }))))

func deposit(tx *gorm.DB) error { return gormproj.Append(tx, Deposited{"a-1", 500}) }

func main() {
	db, err := gorm.Open(sqlite.Open("bank.db?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	var engine *gormproj.Engine
	var balances *gormproj.Repository[Balance]
	app := fx.New(fx.Supply(db), fxmodule.Module, projections, fxmodule.Repository[Balance](),
		fx.Populate(&engine, &balances), fx.NopLogger)
	ctx := context.Background()
	check(app.Start(ctx))

	check(db.Transaction(deposit))        // your own transaction
	check(engine.Sync(ctx))               // read models follow by a moment
	fmt.Println(balances.Get(ctx, "a-1")) // {a-1 500} <nil>
	check(app.Stop(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
