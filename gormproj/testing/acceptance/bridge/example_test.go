package bridge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/natstest"
)

// An event is appended in one database, and projected in another.
func Example() {
	js, err := natstest.Connect(shared.URL()) // in an app, nats.Connect and jetstream.New
	check(err)
	defer js.Conn().Close()
	_, err = natstest.CreateStream(js, jetstream.StreamConfig{Name: "LEDGER"})
	check(err)
	sourceDB, source, stopSource := newEngine()
	defer stopSource()
	_, reader, stopReader := newEngine()
	defer stopReader()

	check(source.Register(natsbridge.Relay("ledger-out", js, "LEDGER")))
	check(reader.Register(natsbridge.Ingester("ledger-in", js, "LEDGER"), accounts()))

	ctx := context.Background()
	check(source.Start(ctx))
	check(reader.Start(ctx))
	check(gormproj.Append(sourceDB, Deposited{Account: "a-1", Amount: 500}))
	check(source.Sync(ctx))
	check(reader.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Account](reader).Get(ctx, "a-1"))
	// Output: {a-1 1 500} <nil>
}

func newEngine() (db *gorm.DB, engine *gormproj.Engine, stop func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	db, err = gorm.Open(sqlite.Open(filepath.Join(dir, "app.db") + "?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	pool, err := db.DB()
	check(err)
	engine, err = gormproj.New(db, config)
	check(err)
	return db, engine, func() {
		check(engine.Stop(context.Background()))
		check(pool.Close())
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
