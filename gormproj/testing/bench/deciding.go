package main

import (
	"encoding/json"
	"log"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

// byAggregate is a projection whose only key is the aggregate id.
func byAggregate(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[Summary[int]](nameOf[int](), append(opts, gormproj.On(func(e Moved, s *Summary[int]) { s.add(e.Amount) }))...)
}

// running returns a started engine that has caught up.
func (d *database) running(projection gormproj.Projection) *gormproj.Engine {
	engine := d.engine(projection)
	check(engine.Start(ctx))
	check(engine.Sync(ctx))
	return engine
}

// nthMove has its number within the account as its amount, so that a stale decision shows in the balance.
func nthMove(account string, n int64) Moved {
	return Moved{Account: account, Amount: n, Reference: "ref-000000001"}
}

// decisionRounds returns a contender that times count transactions from 16 writers on 1,000 keys, and checks the models.
func (d *database) decisionRounds(engine *gormproj.Engine, count int64, decide func(tx *gorm.DB, account string) error) func() time.Duration {
	const writers, keys = 16, 1000
	var total int64
	return func() time.Duration {
		var begun atomic.Int64
		var group sync.WaitGroup
		took := timed(func() {
			for range writers {
				group.Go(func() {
					for begun.Add(1) <= count {
						key := account(rand.IntN(keys))
						check(gormproj.Transact(d.DB, func(tx *gorm.DB) error { return decide(tx, key) }))
					}
				})
			}
			group.Wait()
			check(engine.Sync(ctx)) // so that a projection that lags is no advantage
		})
		total += count
		var consistent int64
		check(d.Raw("SELECT coalesce(sum(movements), 0) FROM " + nameOf[int]() + " WHERE 2 * balance = movements * (movements + 1)").Scan(&consistent).Error)
		if consistent != total {
			log.Panicf("%d of %d decisions are in accounts that saw no stale one", consistent, total)
		}
		return took
	}
}

// decideByHand keeps each account's number of events in a table of the command side.
func decideByHand(record func(*gorm.DB, Moved) error) func(*gorm.DB, string) error {
	return func(tx *gorm.DB, account string) error {
		var row Ledger
		check(tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&row, "id = ?", account).Error)
		next := row.Balance + 1
		check(tx.Model(&row).Update("balance", next).Error)
		return record(tx, nthMove(account, next))
	}
}

// insertedForEngine writes to the library's own outbox, so that the projection has the same work to do.
// No commit hook wakes the engine, which finds these events when it polls.
func insertedForEngine(tx *gorm.DB, e Moved) error {
	return tx.Exec("INSERT INTO gormproj_outbox (id, name, aggregate, kind, time_us, traceparent, metadata, payload) VALUES (?, 'bank.MoneyMoved', ?, 0, ?, '', '', ?)",
		must(uuid.NewV7()).String(), e.Account, time.Now().UnixMicro(), string(must(json.Marshal(e)))).Error
}

func lockRate(d *database) {
	const each = 4000
	engine := d.running(byAggregate(gormproj.Lockable()))
	defer func() { check(engine.Stop(ctx)) }()
	models := gormproj.NewRepository[Summary[int]](engine)
	contenders := []func() time.Duration{d.decisionRounds(engine, each, func(tx *gorm.DB, account string) error {
		model, _, err := models.Lock(tx, account)
		if err != nil {
			return err
		}
		return gormproj.Append(tx, nthMove(account, model.Movements+1))
	})}
	for _, record := range []func(*gorm.DB, Moved) error{insertedForEngine, appended} {
		other := newDatabase(d.kind)
		defer other.remove()
		other.openLedgers()
		engine := other.running(byAggregate())
		defer func() { check(engine.Stop(ctx)) }()
		contenders = append(contenders, other.decisionRounds(engine, each, decideByHand(record)))
	}
	t := medians(contenders...)
	d.compareRates("Lock and Append, to FOR UPDATE, UPDATE and INSERT", each, t[0], t[1])
	d.compareRates("Lock and Append, to FOR UPDATE, UPDATE and Append", each, t[0], t[2])
}

func lockLongHistory(d *database) {
	const long, short, samples = 100_000, 10, 200
	d.appendAll(long+short, false, func(i int) any { return nthMove(account(i/long), 1) })
	engine := d.running(byAggregate(gormproj.Lockable()))
	d.finishSetup()
	models := gormproj.NewRepository[Summary[int]](engine)
	lock := func(account string, want int64) func() time.Duration {
		return func() (took time.Duration) {
			var model Summary[int]
			check(d.Transaction(func(tx *gorm.DB) (err error) {
				took = timed(func() { model, _, err = models.Lock(tx, account) })
				return err
			}))
			if model.Movements != want {
				log.Panicf("Lock gave %+v, want %d movements", model, want)
			}
			return took
		}
	}
	t := mediansOf(samples, lock(account(0), long), lock(account(1), short))
	check(engine.Stop(ctx))
	d.compareTimes("Lock after 100,000 events of the key, to after 10", t[0], t[1])
}
