package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

var soak = flag.Duration("soak", time.Minute, "how long the writers of the soak run")

// Ledger is the command side's own table.
type Ledger struct {
	ID      string
	Balance int64
}

// HandOutbox is the least that a command must write for its event to be delivered at all.
type HandOutbox struct {
	ID            int64
	Type, Payload string
	CreatedAt     time.Time
}

const ledgers = 10_000

func (d *database) openLedgers() {
	check(d.AutoMigrate(&Ledger{}, &HandOutbox{}))
	rows := make([]Ledger, ledgers)
	for i := range rows {
		rows[i].ID = account(i)
	}
	check(d.Create(&rows).Error)
	d.finishSetup()
}

// command changes a row, and records an event in the same transaction.
func (d *database) command(record func(*gorm.DB, Moved) error) {
	e := Moved{Account: account(rand.IntN(ledgers)), Amount: 1, Reference: "ref-000000001"}
	check(d.Transaction(func(tx *gorm.DB) error {
		check(tx.Model(&Ledger{ID: e.Account}).Update("balance", gorm.Expr("balance + ?", e.Amount)).Error)
		return record(tx, e)
	}))
}

func appended(tx *gorm.DB, e Moved) error { return gormproj.Append(tx, e) }

func inserted(tx *gorm.DB, e Moved) error {
	return tx.Create(&HandOutbox{Type: "bank.MoneyMoved", Payload: string(must(json.Marshal(e)))}).Error
}

// write runs commands from several goroutines for as long as more allows, and returns their number.
func (d *database) write(writers int, record func(*gorm.DB, Moved) error, more func() bool) int64 {
	var done atomic.Int64
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for ; more(); done.Add(1) {
				d.command(record)
			}
		})
	}
	group.Wait()
	return done.Load()
}

func (d *database) count(table string) (rows int64) {
	check(d.Table(table).Count(&rows).Error)
	return rows
}

func commands(d *database) {
	const each = 4000
	d.openLedgers()
	d.engine()
	plain := openDatabase(d.kind, d.dsn) // without the commit hook
	defer plain.close()
	for _, writers := range []int{1, 16} {
		contender := func(on *database, record func(*gorm.DB, Moved) error, table string) func() time.Duration {
			return func() time.Duration {
				var begun atomic.Int64
				before := d.count(table)
				took := timed(func() { on.write(writers, record, func() bool { return begun.Add(1) <= each }) })
				if added := d.count(table) - before; added != each {
					log.Panicf("%s gained %d rows, want %d", table, added, each)
				}
				return took
			}
		}
		t := medians(contender(d, appended, "gormproj_outbox"), contender(plain, inserted, "hand_outboxes"))
		d.compareRates(fmt.Sprintf("commands, %d at a time, to a plain outbox", writers), each, t[0], t[1])
	}
}

func latency(d *database) {
	const samples = 500
	d.openLedgers()
	engine := d.engine(entity[int]())
	check(engine.Start(ctx))
	var commits, syncs []time.Duration
	for range samples {
		time.Sleep(2 * time.Millisecond) // the system is idle
		commits = append(commits, timed(func() { d.command(appended) }))
		syncs = append(syncs, timed(func() { check(engine.Sync(ctx)) }))
	}
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{samples, samples})
	d.compareTimes("commit to Sync, to the commit's own time", median(syncs), median(commits))
}

// sustained samples the lag and the outbox while writers go at full speed.
func sustained(d *database) {
	d.openLedgers()
	engine := d.engine(entity[int]())
	check(engine.Start(ctx))
	end := time.Now().Add(*soak)
	written := make(chan int64)
	go func() { written <- d.write(16, appended, func() bool { return time.Now().Before(end) }) }()
	var lags []time.Duration
	var rows, bytes int64
	for time.Now().Before(end) {
		time.Sleep(250 * time.Millisecond)
		lags, rows = append(lags, must(engine.Status(ctx))[0].LagTime), max(rows, d.count("gormproj_outbox"))
		var size int64
		if d.kind == "postgres" {
			check(d.Raw("SELECT pg_total_relation_size('gormproj_outbox')").Scan(&size).Error)
		}
		bytes = max(bytes, size)
	}
	total := <-written
	check(engine.Sync(ctx))
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{total, total})
	third := len(lags) / 3
	d.compareTimes("16 writers: lag in the last third, to the first", median(lags[2*third:]), median(lags[:third]))
	size := ""
	if bytes > 0 {
		size = fmt.Sprintf(", %.1f MiB", float64(bytes)/(1<<20))
	}
	d.note("16 writers", "%.0f commands/s; lag at most %s; outbox at most %d rows%s", float64(total)/soak.Seconds(), slices.Max(lags).Round(time.Millisecond), rows, size)
}

// writeLock times the longest that a command waits for SQLite's lock during a catch-up.
func writeLock(d *database) {
	if d.kind != "sqlite" {
		return
	}
	want, _ := workload{events: 400_000, keys: 200_000}.seed(d)
	// With no busy timeout, a probe that tries every millisecond sees the lock itself, not SQLite's back-off.
	probe := openDatabase(d.kind, strings.Replace(d.dsn, "_busy_timeout=60000", "_busy_timeout=0", 1))
	defer probe.close()
	var done atomic.Bool
	longest := make(chan time.Duration)
	go func() {
		var worst time.Duration
		for free := time.Now(); !done.Load(); time.Sleep(time.Millisecond) {
			if probe.Transaction(func(*gorm.DB) error { return nil }) == nil {
				free = time.Now()
			}
			worst = max(worst, time.Since(free))
		}
		longest <- worst
	}()
	d.timeFirstRun(func(*gormproj.Engine) {
		done.Store(true)
		d.note("longest hold of the write lock in a catch-up", "%s", (<-longest).Round(time.Millisecond))
		d.expect(nameOf[int](), want)
	}, entity[int]())
}
