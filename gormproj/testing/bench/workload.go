package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Moved is the event of most workloads.
type Moved struct {
	Account   string `json:"account" proj:"aggregateId"`
	Amount    int64  `json:"amount"`
	Reference string `json:"reference"`
	Owner     string `json:"owner,omitempty"` // which the model keeps
}

// Transferred fans out to two accounts.
type Transferred struct {
	Source    string `json:"source"`
	Target    string `json:"target"`
	Amount    int64  `json:"amount"`
	Reference string `json:"reference"`
}

// Audited is the rare event.
type Audited Moved

var events = []gormproj.EventType{
	gormproj.Event[Moved]("bank.MoneyMoved"), gormproj.Event[Transferred]("bank.MoneyTransferred"), gormproj.Event[Audited]("bank.Audited"),
	gormproj.Event[TenantMoved]("bank.TenantMoved"), gormproj.Event[Broadcast]("bank.Broadcast"),
	gormproj.Event[CustomerSaved]("shop.CustomerSaved"), gormproj.Event[OrderPlaced]("shop.OrderPlaced"), gormproj.Event[LineAdded]("shop.LineAdded"),
	gormproj.Event[AgentSaved]("desk.AgentSaved"), gormproj.Event[TicketSaved]("desk.TicketSaved"),
	gormproj.Event[CommentAdded]("desk.CommentAdded"), gormproj.Event[CommentRemoved]("desk.CommentRemoved"),
}

// Summary is the model. T tells apart the models of projections that run together.
type Summary[T any] struct {
	ID        string `gorm:"primaryKey"`
	Owner     string
	Balance   int64
	Movements int64
}

// TableName is named after T.
func (Summary[T]) TableName() string { return nameOf[T]() }

func nameOf[T any]() string { return fmt.Sprintf("summaries_%T", *new(T)) }

func (s *Summary[T]) add(amount int64) *Summary[T] {
	s.Balance += amount
	s.Movements++
	return s
}

type constructor func(name string, opts ...gormproj.Option) gormproj.Definition

func summaries[T any](store constructor, opts ...gormproj.Option) gormproj.Definition {
	return store(nameOf[T](), append(opts,
		gormproj.On(func(e Moved, s *Summary[T]) { s.add(e.Amount).Owner = e.Owner }),
		gormproj.On(func(e Audited, s *Summary[T]) { s.add(e.Amount) }),
		gormproj.Key[Transferred]("[Source, Target]"),
		gormproj.On(func(e Transferred, s *Summary[T]) { s.add(e.Amount) }),
	)...)
}

func entity[T any]() gormproj.Definition { return summaries[T](gormproj.Entity[Summary[T]]) }

// workload describes a log. Keys are drawn uniformly.
type workload struct {
	events, keys int
	fanOut       bool
	rare         bool // one event in a hundred is Audited
	padding      int  // bytes added to each, and kept by its model
}

// totals is what the models must add up to.
type totals struct{ Balance, Movements int64 }

func account(n int) string { return fmt.Sprintf("acct-%07d", n) }

// seed writes the same events to the library's log and to the hand-written one.
// It returns the totals of all, and of the rare ones.
func (w workload) seed(d *database) (all, rare totals) {
	check(d.AutoMigrate(&HandEvent{}, &HandSummary{}, &HandCheckpoint{}))
	engine := d.engine()
	defer d.finishSetup()
	return w.generate(func(batch []any, rows []HandEvent) {
		appendBatch(d.DB, batch)
		check(d.Create(&rows).Error)
		check(engine.Sync(ctx))
	})
}

func appendBatch(db *gorm.DB, batch []any) {
	check(gormproj.Append(db.WithContext(gormproj.WithMetadata(ctx, gormproj.Metadata{"tenant-id": "acme"})), batch...))
}

// generate calls write with the events in batches, and with the same as rows of the hand-written log.
func (w workload) generate(write func([]any, []HandEvent)) (all, rare totals) {
	random, padding := rand.New(rand.NewPCG(1, 2)), strings.Repeat("x", w.padding)
	var batch []any
	var rows []HandEvent
	for i := range w.events {
		key := random.IntN(w.keys)
		m := Moved{account(key), random.Int64N(100_000) - 40_000, fmt.Sprintf("ref-%09d", i), padding}
		var event any = m
		if w.fanOut {
			event = Transferred{m.Account, account((key + 1 + random.IntN(w.keys-1)) % w.keys), m.Amount, m.Reference}
			all = totals{all.Balance + m.Amount, all.Movements + 1}
		} else if w.rare && i%100 == 0 {
			event, rare = Audited(m), totals{rare.Balance + m.Amount, rare.Movements + 1}
		}
		all = totals{all.Balance + m.Amount, all.Movements + 1}
		batch = append(batch, event)
		rows = append(rows, HandEvent{int64(i + 1), "bank.MoneyMoved", string(must(json.Marshal(event))), `{"tenant-id":"acme"}`})
		if len(batch) == 10_000 || len(batch)*w.padding > 16<<20 || i == w.events-1 {
			write(batch, rows)
			batch, rows = nil, nil
		}
	}
	return all, rare
}

func (d *database) expect(table string, want totals) {
	var got totals
	check(d.Raw("SELECT sum(balance) AS balance, sum(movements) AS movements FROM " + table).Scan(&got).Error)
	if got != want {
		log.Panicf("%s adds up to %+v, want %+v", table, got, want)
	}
}
