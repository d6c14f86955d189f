// Appender times transactions that each append one event, on the database in BENCH_DSN, and prints the
// nanoseconds. The benchmark also builds this file against the release, so it may use only the released API.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
)

// Moved is the event that is appended.
type Moved struct {
	Account   string `proj:"aggregateId"`
	Amount    int64
	Reference string
}

// Audited is never appended.
type Audited Moved

// Audit is the model of a projection that hears only Audited.
type Audit struct {
	ID    string
	Count int
}

var auditOptions = []gormproj.Option{gormproj.On(func(_ Audited, a *Audit) { a.Count++ })}

func main() {
	kind := flag.String("database", "sqlite", "sqlite or postgres")
	writers := flag.Int("writers", 1, "goroutines that append")
	events := flag.Int64("events", 1000, "events in all")
	flag.Parse()

	db := open(*kind, os.Getenv("BENCH_DSN"))
	var begun atomic.Int64
	var group sync.WaitGroup
	began := time.Now()
	for range *writers {
		group.Go(func() {
			for n := begun.Add(1); n <= *events; n = begun.Add(1) {
				event := Moved{Account: fmt.Sprintf("acct-%07d", n), Amount: 1, Reference: "ref-000000001"}
				check(db.Transaction(func(tx *gorm.DB) error { return gormproj.Append(tx, event) }))
			}
		})
	}
	group.Wait()
	fmt.Println(time.Since(began).Nanoseconds())
}

// open returns a handle with an engine that is not started.
func open(kind, dsn string) *gorm.DB {
	dialector := sqlite.Open(dsn)
	if kind == "postgres" {
		dialector = postgres.Open(dsn)
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	check(err)
	pool, err := db.DB()
	check(err)
	pool.SetMaxIdleConns(32)
	engine, err := gormproj.New(db, gormproj.Config{
		Events: []gormproj.EventType{gormproj.Event[Moved]("bank.MoneyMoved"), gormproj.Event[Audited]("bank.Audited")},
	})
	check(err)
	check(engine.Register(gormproj.Entity[Audit]("audits", auditOptions...)))
	return db
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
