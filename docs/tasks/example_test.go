// Package tasks_test holds the code that docs/tasks.md quotes, apart from package gormproj's own examples.
package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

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
	gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }))

var ctx = context.Background()

func Example_addAField() {
	db, remove := openDB()
	defer remove()
	runEarlierRelease(db, func(e Deposited, b *Balance) { b.Total += e.Amount })

	type Balance struct {
		ID       string
		Total    int64
		Deposits int // new
	}
	balances := gormproj.Entity[Balance]("balances",
		gormproj.On(func(e Deposited, b *Balance) {
			b.Total += e.Amount
			b.Deposits++
		}))

	engine, stop := start(db, balances)
	defer stop()
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output: {a-1 520 2} <nil>
}

func Example_fixAListener() {
	db, remove := openDB()
	defer remove()
	runEarlierRelease(db, func(e Deposited, b *Balance) { b.Total = e.Amount })

	balances := gormproj.Entity[Balance]("balances",
		gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount })) // was b.Total = e.Amount

	engine, stop := start(db, balances)
	defer stop()
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))

	check(db.Exec("UPDATE balances SET total = 7").Error)
	found, err := engine.Verify(ctx, "balances") // compares the rows with a replay, and changes none
	check(err)
	if len(found.Differences) > 0 {
		check(engine.Rebuild(ctx, "balances"))
	}
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output:
	// {a-1 520} <nil>
	// {a-1 520} <nil>
}

func Example_renameAnEventsField() {
	db, remove := openDB()
	defer remove()
	runEarlierRelease(db, func(e Deposited, b *Balance) { b.Total += e.Amount })

	type Deposited struct {
		Account string `proj:"aggregateId"`
		Cents   int64  `json:"Amount"` // its stored name stays
	}

	engine, stop := start(db, gormproj.Entity[Balance]("balances", gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Cents })),
		gormproj.Event[Deposited]("bank.Deposited"))
	defer stop()
	check(engine.Rebuild(ctx, "balances"))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output: {a-1 520} <nil>
}

// mailService sends one email for each idempotency key. Its first answer gets lost.
type mailService struct {
	calls int
	sent  map[string]bool
}

func (m *mailService) Send(_ context.Context, idempotencyKey, account, text string) error {
	if !m.sent[idempotencyKey] {
		m.sent[idempotencyKey] = true
		fmt.Printf("to %s: %s\n", account, text)
	}
	if m.calls++; m.calls == 1 {
		return errors.New("connection reset")
	}
	return nil
}

func Example_sendAnEmailOnce() {
	db, remove := openDB()
	defer remove()
	mail := &mailService{sent: map[string]bool{}}

	receipts := gormproj.Effects("receipts",
		gormproj.OnError(gormproj.Park),            // a failure holds back only that account's emails
		gormproj.AutoRetry(time.Second, time.Hour), // and they are tried again, with back-off
		gormproj.Listen(func(ctx context.Context, e Deposited, d gormproj.Delivery) error {
			idempotencyKey := "receipt-" + d.EventID // the same on every attempt
			return mail.Send(ctx, idempotencyKey, e.Account, fmt.Sprint("We received ", e.Amount))
		}, gormproj.IgnoreOnRebuild()))

	engine, stop := start(db, receipts)
	check(gormproj.Append(db, Deposited{Account: "a-1", Amount: 500}))
	check(engine.Sync(ctx))
	stop()
	fmt.Println(mail.calls, "calls")
	// Output:
	// to a-1: We received 500
	// 2 calls
}

// runEarlierRelease leaves two deposits in the log, and the row that the listener makes of them.
func runEarlierRelease(db *gorm.DB, listener func(Deposited, *Balance)) {
	engine, stop := start(db, gormproj.Entity[Balance]("balances", gormproj.On(listener)))
	defer stop()
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-1", 20}))
	check(engine.Sync(ctx))
}

func openDB() (db *gorm.DB, remove func()) {
	dir, err := os.MkdirTemp("", "tasks")
	check(err)
	db, err = gorm.Open(sqlite.Open(filepath.Join(dir, "bank.db") + "?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	pool, err := db.DB()
	check(err)
	return db, func() { check(errors.Join(pool.Close(), os.RemoveAll(dir))) }
}

func start(db *gorm.DB, projection gormproj.Projection, events ...gormproj.EventType) (engine *gormproj.Engine, stop func()) {
	if events == nil {
		events = append(events, gormproj.Event[Deposited]("bank.Deposited"))
	}
	engine, err := gormproj.New(db, gormproj.Config{Events: events})
	check(err)
	check(engine.Register(projection))
	check(engine.Start(ctx))
	return engine, func() { check(engine.Stop(ctx)) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
