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

func NewBalances() gormproj.Definition {
	return gormproj.Entity[Balance]("balances",
		gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }))
}

func main() {
	db, err := gorm.Open(sqlite.Open("bank.db?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	var engine *gormproj.Engine
	var balances *gormproj.Repository[Balance]
	app := fx.New(fx.NopLogger, fx.Supply(db), fx.Populate(&engine, &balances),
		fxmodule.Module,
		fxmodule.Events(gormproj.Event[Deposited]("bank.Deposited")),
		fxmodule.Projections(NewBalances),
		fxmodule.Repository[Balance]())
	ctx := context.Background()
	check(app.Start(ctx))

	check(db.Transaction(func(tx *gorm.DB) error { // your own transaction
		return gormproj.Append(tx, Deposited{Account: "a-1", Amount: 500})
	}))

	check(engine.Sync(ctx))
	fmt.Println(balances.Get(ctx, "a-1")) // {a-1 500} <nil>
	check(app.Stop(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
