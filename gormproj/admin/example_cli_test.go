package admin_test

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
	"github.com/projections/projections/gormproj/admin"
)

// The command line builds the same fx app as the server, and does not start it.
func ExampleCLI() {
	db, app, stop := runningServer()
	defer stop()

	cli := admin.CLI{DB: db, Engine: func() (engine *gormproj.Engine, err error) {
		err = fx.New(app, fx.Populate(&engine)).Err()
		return engine, err
	}}
	code := cli.Run(context.Background(), []string{"verify", "balances"}) // in an app, os.Args[1:]
	fmt.Println("exit code", code)
	// Output:
	// Models checked: 1. Differing: 0.
	// exit code 0
}

// runningServer starts an app, and has it project one payment.
func runningServer() (db *gorm.DB, app fx.Option, stop func()) {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	db, err = gorm.Open(sqlite.Open(filepath.Join(dir, "app.db") + "?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	pool, err := db.DB()
	check(err)

	app = fx.Options(fx.NopLogger, fx.Supply(db), fxmodule.Module,
		fxmodule.Events(gormproj.Event[paid]("bank.Paid")),
		fxmodule.Projections(func() gormproj.Definition {
			return gormproj.Entity[balance]("balances", gormproj.On(func(e paid, b *balance) { b.Total += e.Amount }))
		}))
	var engine *gormproj.Engine
	server, ctx := fx.New(app, fx.Populate(&engine)), context.Background()
	check(server.Start(ctx))
	check(gormproj.Append(db, paid{Account: "a-1", Amount: 500}))
	check(engine.Sync(ctx))
	return db, app, func() { check(server.Stop(ctx)); check(pool.Close()); check(os.RemoveAll(dir)) }
}

type paid struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

type balance struct {
	ID    string
	Total int64
}
