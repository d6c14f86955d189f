// Starter is the app whose start the benchmark times. It starts an engine, catches up, stops, and prints the
// nanoseconds that New with Register took, and those of Start. It must also compile against the release that
// the benchmark compares with, and stay one file.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"reflect"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
)

var (
	kind        = flag.String("kind", "sqlite", "the database in BENCH_DSN: sqlite or postgres")
	projections = flag.Int("projections", 20, "how many to run, up to 20")
	moves       = flag.Int("moves", 0, "append so many moves after the start, and one audit")
)

// Moved is the common event.
type Moved struct {
	Account string `json:"account" proj:"aggregateId"`
	Amount  int64  `json:"amount"`
}

// Audited is the rare one, which a sample must find in a long log.
type Audited Moved

// Summary is the model. T is an array, whose length tells the projections apart.
type Summary[T any] struct {
	ID                 string `gorm:"primaryKey"`
	Balance, Movements int64
}

// TableName is also the projection's name.
func (Summary[T]) TableName() string { return fmt.Sprint("summaries_", reflect.TypeFor[T]().Len()) }

func entity[T any]() gormproj.Projection {
	return gormproj.Entity[Summary[T]](Summary[T]{}.TableName(),
		gormproj.On(func(e Moved, s *Summary[T]) { s.Balance, s.Movements = s.Balance+e.Amount, s.Movements+1 }),
		gormproj.On(func(e Audited, s *Summary[T]) { s.Balance, s.Movements = s.Balance+e.Amount, s.Movements+1 }))
}

func main() {
	flag.Parse()
	ctx := context.Background()
	dialector := sqlite.Open(os.Getenv("BENCH_DSN"))
	if *kind == "postgres" {
		dialector = postgres.Open(os.Getenv("BENCH_DSN"))
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	check(err)
	all := []gormproj.Projection{
		entity[[1]int](), entity[[2]int](), entity[[3]int](), entity[[4]int](), entity[[5]int](),
		entity[[6]int](), entity[[7]int](), entity[[8]int](), entity[[9]int](), entity[[10]int](),
		entity[[11]int](), entity[[12]int](), entity[[13]int](), entity[[14]int](), entity[[15]int](),
		entity[[16]int](), entity[[17]int](), entity[[18]int](), entity[[19]int](), entity[[20]int](),
	}

	began := time.Now()
	engine, err := gormproj.New(db, gormproj.Config{
		Events: []gormproj.EventType{gormproj.Event[Moved]("Moved"), gormproj.Event[Audited]("Audited")},
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	check(err)
	check(engine.Register(all[:*projections]...))
	registered := time.Now()
	check(engine.Start(ctx))
	started := time.Now()

	statuses, err := engine.Status(ctx)
	check(err)
	for _, s := range statuses {
		if s.Rebuild != nil || s.Error != "" {
			log.Fatalf("the start has not left the rows as they are: %+v", s)
		}
	}
	if *moves > 0 {
		var batch []any
		for i := range *moves {
			batch = append(batch, Moved{fmt.Sprint("acct-", i%1000), 1})
		}
		check(gormproj.Append(db, append(batch, Audited{"acct-0", 1})...))
	}
	check(engine.Sync(ctx))
	check(engine.Stop(ctx))
	fmt.Println(int64(registered.Sub(began)), int64(started.Sub(registered)))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
