package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
)

var longLog = flag.Int("long-log", 2_000_000, "events in the longer log of key-history; the shorter has a twentieth")

// The key that keyHistory reads, and its number of events.
const (
	rareAccount = "rare"
	rareEvents  = 20
)

// appendRareAccount writes a log with the rare account's events spread evenly over it.
func (d *database) appendRareAccount(events int) {
	gap := events / rareEvents
	d.appendAll(gap*rareEvents, false, func(i int) any {
		if i%gap == 0 {
			return nthMove(rareAccount, 1)
		}
		return nthMove(account(i%ledgers), 1)
	})
}

// seedRareAccount also projects it.
func (d *database) seedRareAccount(events int) {
	d.appendRareAccount(events)
	check(d.running(byAggregate()).Stop(ctx))
	d.finishSetup()
}

func timeHistory(engine *gormproj.Engine) time.Duration {
	var changes, balance int64
	took := timed(func() {
		for change, err := range gormproj.NewRepository[Summary[int]](engine).History(ctx, rareAccount) {
			check(err)
			changes, balance = changes+1, change.Model.Balance
		}
	})
	if changes != rareEvents || balance != rareEvents {
		log.Panicf("History gave %d changes and a balance of %d, want %d of both", changes, balance, rareEvents)
	}
	return took
}

func (d *database) timeRebuildKey(engine *gormproj.Engine) time.Duration {
	check(d.Model(&Summary[int]{ID: rareAccount}).Update("balance", -1).Error)
	took := timed(func() { check(engine.RebuildKey(ctx, nameOf[int](), rareAccount)) })
	if model := must(gormproj.NewRepository[Summary[int]](engine).Get(ctx, rareAccount)); model.Balance != rareEvents {
		log.Panicf("RebuildKey left %+v, want a balance of %d", model, rareEvents)
	}
	return took
}

func keyHistory(long *database) {
	const samples = 25
	short := newDatabase(long.kind)
	defer short.remove()
	long.seedRareAccount(*longLog)
	short.seedRareAccount(*longLog / 20)
	engines := map[*database]*gormproj.Engine{long: long.engine(byAggregate()), short: short.engine(byAggregate())}
	compare := func(what string, call func(*database) time.Duration) {
		t := mediansOf(samples, func() time.Duration { return call(long) }, func() time.Duration { return call(short) })
		long.compareTimes(fmt.Sprintf("%s, log of %d to %d", what, *longLog, *longLog/20), t[0], t[1])
	}
	compare("RebuildKey", func(d *database) time.Duration { return d.timeRebuildKey(engines[d]) })
	compare("a new engine's RebuildKey", func(d *database) time.Duration { return d.timeRebuildKey(d.engine(byAggregate())) })
	compare("History", func(d *database) time.Duration { return timeHistory(engines[d]) })
}

// pageByKey reads the second page of 50, through a repository and through the dashboard. On
// PostgreSQL that is harder if the database has a linguistic collation.
func pageByKey(many *database) {
	const samples = 200
	few := newDatabase(many.kind)
	defer few.remove()
	filled := func(d *database, count int) *gormproj.Engine {
		d.appendAll(count, false, func(i int) any { return nthMove(account(i), 1) })
		engine := d.running(byAggregate())
		check(engine.Stop(ctx))
		d.finishSetup()
		return engine
	}
	count := sized(1_000_000)
	large, small := filled(many, count), filled(few, 1000)
	t := mediansOf(samples, secondPage(large), secondPage(small))
	many.compareTimes(fmt.Sprintf("a page by string key among %d, to among 1000", count), t[0], t[1])
	t = mediansOf(samples, secondDashboardPage(large), secondDashboardPage(small))
	many.compareTimes("the same in the dashboard", t[0], t[1])
}

const pageSize = 50

func secondPage(engine *gormproj.Engine) func() time.Duration {
	models := gormproj.NewRepository[Summary[int]](engine)
	query := gormproj.Query{Limit: pageSize, After: must(models.Page(ctx, gormproj.Query{Limit: pageSize})).Next}
	return func() time.Duration {
		var page []Summary[int]
		took := timed(func() { page = must(models.Page(ctx, query)).Items })
		if len(page) != pageSize || page[0].ID != account(pageSize) {
			log.Panicf("the second page is %+v", page)
		}
		return took
	}
}

func secondDashboardPage(engine *gormproj.Engine) func() time.Duration {
	dashboard := admin.EnableInspect(admin.Handler(engine, func(*http.Request, admin.Access) bool { return true }))
	route := fmt.Sprintf("/api/models?projection=%s&limit=%d&after=", url.QueryEscape(must(engine.Status(ctx))[0].Name), pageSize)
	var page struct {
		Models []struct{ Key string }
		Next   string
	}
	read := func(after string) time.Duration {
		answer := httptest.NewRecorder()
		took := timed(func() {
			dashboard.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, route+after, nil))
		})
		check(json.Unmarshal(answer.Body.Bytes(), &page))
		return took
	}
	read("")
	second := page.Next
	return func() time.Duration {
		page.Models = nil
		took := read(second)
		if len(page.Models) != pageSize || page.Models[0].Key != account(pageSize) {
			log.Panicf("the second page is %+v", page)
		}
		return took
	}
}

// watchIdly starts a watch on each of the first count accounts, and returns once all have yielded. None may yield again.
func watchIdly(models *gormproj.Repository[Summary[int]], count int) (stop func()) {
	watching, cancel := context.WithCancel(ctx)
	var started, ended sync.WaitGroup
	started.Add(count)
	for i := range count {
		ended.Go(func() {
			yields := 0
			for model, err := range models.Watch(watching, account(i)) {
				check(err)
				yields++
				if yields > 1 {
					log.Panicf("an idle watch yielded again: %+v", model)
				}
				started.Done()
			}
		})
	}
	started.Wait()
	return func() { cancel(); ended.Wait() }
}

// watchLatency times Sync on a database of its own, so that the watches don't slow the baseline.
func watchLatency(d *database) {
	const idleWatches, samples = 10_000, 500
	plain := newDatabase(d.kind)
	defer plain.remove()
	start := func(d *database) *gormproj.Engine {
		d.appendAll(idleWatches+1, false, func(i int) any { return nthMove(account(i), 1) })
		engine := d.running(byAggregate())
		d.finishSetup()
		return engine
	}
	watched, synced := start(d), start(plain)
	models, active := gormproj.NewRepository[Summary[int]](watched), account(idleWatches)
	stop := watchIdly(models, idleWatches)

	var watches, syncs []time.Duration
	var committed time.Time
	for model, err := range models.Watch(ctx, active) {
		check(err)
		if !committed.IsZero() {
			watches = append(watches, time.Since(committed))
		}
		if want := int64(len(watches) + 1); model.Movements != want {
			log.Panicf("Watch gave %+v, want %d movements", model, want)
		}
		if len(watches) == samples {
			break
		}
		time.Sleep(2 * time.Millisecond) // the system is idle
		check(gormproj.Append(plain.DB, nthMove(active, 1)))
		syncs = append(syncs, timed(func() { check(synced.Sync(ctx)) }))
		time.Sleep(2 * time.Millisecond)
		check(gormproj.Append(d.DB, nthMove(active, 1)))
		committed = time.Now()
	}
	stop()
	check(watched.Stop(ctx))
	check(synced.Stop(ctx))
	plain.expect(nameOf[int](), totals{idleWatches + 1 + samples, idleWatches + 1 + samples})
	d.compareTimes("commit to Watch beside 10,000 idle ones, to Sync", median(watches), median(syncs))
}
