package fxmodule_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"go.uber.org/fx"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

// Module runs a projection, and the app reads it through a finder.
func Example() {
	db, remove := openDB()
	defer remove()

	type Finders struct {
		FindByTotalGreaterThan func(context.Context, int) ([]Balance, error)
	}
	var engine *gormproj.Engine
	var finders *Finders
	app := fx.New(fx.NopLogger, fx.Supply(db), fx.Populate(&engine, &finders),
		fxmodule.Module,
		fxmodule.Events(gormproj.Event[Deposited]("bank.Deposited")),
		fxmodule.Projections(func() gormproj.Definition {
			return gormproj.Entity[Balance]("balances",
				gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }))
		}),
		fxmodule.Finders[Balance, Finders]())
	ctx := context.Background()
	check(app.Start(ctx))
	defer func() { check(app.Stop(ctx)) }()

	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-2", 20}))
	check(engine.Sync(ctx))
	fmt.Println(finders.FindByTotalGreaterThan(ctx, 100))
	// Output: [{a-1 500}] <nil>
}

func openDB() (db *gorm.DB, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	db, err = gorm.Open(sqlite.Open(filepath.Join(dir, "app.db") + "?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	pool, err := db.DB()
	check(err)
	return db, func() { check(pool.Close()); check(os.RemoveAll(dir)) }
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
