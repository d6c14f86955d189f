package gormproj_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj"
)

// Park holds back the key that failed, and a retry frees it.
func ExampleEngine_Retry() {
	var mended atomic.Bool
	db, engine, stop := start(gormproj.Effects("receipts",
		gormproj.OnError(gormproj.Park),
		gormproj.Listen(func(e Deposited) error {
			if e.Account == "a-1" && !mended.Load() {
				return errors.New("mailbox full")
			}
			fmt.Println("sent", e)
			return nil
		}, gormproj.IgnoreOnRebuild()),
	))
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, Deposited{"a-1", 500}, Deposited{"a-1", 20}, Deposited{"b-1", 900}))
	check(engine.Sync(ctx)) // dead letters do not fail it
	letters, err := engine.DeadLetters(ctx, "receipts", gormproj.DeadLetterQuery{})
	check(err)
	fmt.Println(len(letters), "parked under", letters[0].Key)

	mended.Store(true)
	check(engine.Retry(ctx, "receipts", letters[0].ID))
	// Output:
	// sent {b-1 900}
	// 2 parked under a-1
	// sent {a-1 500}
	// sent {a-1 20}
}

// A parked key is tried again by itself, until the other service is back.
func ExampleAutoRetry() {
	var mended atomic.Bool
	sent := make(chan Deposited, 1)
	db, engine, stop := start(gormproj.Effects("receipts",
		gormproj.OnError(gormproj.Park),
		gormproj.AutoRetry(100*time.Millisecond, time.Hour),
		gormproj.Listen(func(e Deposited) error {
			if !mended.Load() {
				return errors.New("the mail service is down")
			}
			sent <- e
			return nil
		}, gormproj.IgnoreOnRebuild()),
	))
	defer stop()

	ctx := context.Background()
	check(gormproj.Append(db, Deposited{"a-1", 500}))
	check(engine.Sync(ctx))
	letters, err := engine.DeadLetters(ctx, "receipts", gormproj.DeadLetterQuery{})
	check(err)
	fmt.Println(len(letters), "parked")

	mended.Store(true)
	fmt.Println("sent", <-sent)
	// Output:
	// 1 parked
	// sent {a-1 500}
}

// Verify finds a row that was edited by hand, and Rebuild restores it.
func ExampleEngine_Rebuild() {
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	check(gormproj.Append(db, Deposited{"a-1", 500}))
	check(engine.Sync(ctx))
	check(db.Exec("UPDATE balances SET total = 7").Error)

	found, err := engine.Verify(ctx, "balances")
	check(err)
	for _, d := range found.Differences {
		fmt.Printf("%s is %+v, but should be %+v\n", d.Key, d.Live, d.Replayed)
	}

	check(engine.Rebuild(ctx, "balances"))
	fmt.Println(gormproj.NewRepository[Balance](engine).Get(ctx, "a-1"))
	// Output:
	// a-1 is {ID:a-1 Total:7}, but should be {ID:a-1 Total:500}
	// {a-1 500} <nil>
}
