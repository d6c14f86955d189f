package main

import (
	"log"
	"math/rand/v2"
	"time"

	"github.com/projections/projections/gormproj"
)

// inStore times a catch-up into any store, and checks it through the repository.
func (d *database) inStore(store constructor, want totals) func() time.Duration {
	return func() time.Duration {
		return d.timeFirstRun(func(engine *gormproj.Engine) {
			var got totals
			for s, err := range gormproj.NewRepository[Summary[int]](engine).All(ctx, gormproj.Query{}) {
				check(err)
				got = totals{got.Balance + s.Balance, got.Movements + s.Movements}
			}
			if got != want {
				log.Panicf("the models add up to %+v, want %+v", got, want)
			}
		}, summaries[int](store))
	}
}

func stores(d *database) {
	want, _ := standard.seed(d)
	t := medians(d.inStore(gormproj.Entity[Summary[int]], want), d.inStore(gormproj.JSON[Summary[int]], want), d.inStore(gormproj.InMemory[Summary[int]], want))
	d.compareRates("JSON catch-up, to Entity", standard.events, t[1], t[0])
	d.compareRates("InMemory catch-up, to Entity", standard.events, t[2], t[0])
}

// Indexed is an in-memory model. Five of them share an owner.
type Indexed struct {
	ID    string
	Owner int64 `proj:"index"`
}

// memoryReads times random reads of a store with 100,000 models against one with 10,000.
func memoryReads(d *database) {
	const reads, sharing = 200_000, 5
	var gets, finds []func() time.Duration
	for _, size := range []int{100_000, 10_000} {
		own := newDatabase(d.kind)
		defer own.remove()
		engine := own.engine(gormproj.InMemory[Indexed]("indexed", gormproj.On(func(e Moved, m *Indexed) { m.Owner = e.Amount })))
		history := make([]any, size)
		for i := range history {
			history[i] = Moved{Account: account(i), Amount: int64(i / sharing)}
		}
		check(gormproj.Append(own.DB, history...))
		check(engine.Start(ctx))
		defer func() { check(engine.Stop(ctx)) }()
		check(engine.Sync(ctx))
		repository, random := gormproj.NewRepository[Indexed](engine), rand.New(rand.NewPCG(1, 2))
		repeat := func(read func(n int) bool) func() time.Duration {
			return func() time.Duration {
				return timed(func() {
					for range reads {
						if !read(random.IntN(size)) {
							log.Panic("a read gave the wrong models")
						}
					}
				}) / reads
			}
		}
		gets = append(gets, repeat(func(n int) bool { return must(repository.Get(ctx, account(n))).Owner == int64(n/sharing) }))
		finds = append(finds, repeat(func(n int) bool {
			return len(must(repository.Find(ctx, gormproj.Query{Where: gormproj.Field("Owner").Eq(n / sharing)}))) == sharing
		}))
	}
	t := medians(gets[0], gets[1], finds[0], finds[1])
	d.compareTimes("in-memory Get, 100,000 models to 10,000", t[0], t[1])
	d.compareTimes("in-memory indexed query, likewise", t[2], t[3])
}
