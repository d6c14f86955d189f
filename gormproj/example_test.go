package gormproj_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

type Balance struct {
	ID    string
	Total int64
}

var balances = gormproj.Entity[Balance]("balances",
	gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
)

// The library without fx.
func Example() {
	db, remove := openDB()
	defer remove()
	ctx := context.Background()

	engine, err := gormproj.New(db, gormproj.Config{
		Events: []gormproj.EventType{gormproj.Event[Deposited]("bank.Deposited")},
	})
	check(err)
	check(engine.Register(balances))
	check(engine.Start(ctx))
	defer func() { check(engine.Stop(ctx)) }()

	check(db.Transaction(func(tx *gorm.DB) error {
		return gormproj.Append(tx, Deposited{Account: "a-1", Amount: 500})
	}))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output: {a-1 500} <nil>
}

func ExampleListen() {
	type Origin struct {
		gormproj.Meta
		Tenant  string  `meta:"tenant"`
		Channel *string `meta:"channel"` // optional
	}
	audit := gormproj.Effects("audit",
		gormproj.Listen(func(e Deposited, origin Origin, d gormproj.Delivery) error {
			_, err := fmt.Println(d.Position, origin.Tenant, e.Amount)
			return err
		}, gormproj.IgnoreOnRebuild()),
	)
	db, engine, stop := start(audit)
	defer stop()

	ctx := gormproj.WithMetadata(context.Background(), gormproj.Metadata{"tenant": "acme"})
	check(gormproj.Append(db.WithContext(ctx), Deposited{Account: "a-1", Amount: 500}))
	check(engine.Sync(ctx))
	// Output: 1 acme 500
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

func start(projections ...gormproj.Projection) (db *gorm.DB, engine *gormproj.Engine, stop func()) {
	db, remove := openDB()
	engine, err := gormproj.New(db, gormproj.Config{Events: gormproj.InferEvents(nil, projections)})
	check(err)
	check(engine.Register(projections...))
	check(engine.Start(context.Background()))
	return db, engine, func() { check(engine.Stop(context.Background())); remove() }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
