package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj"
)

// idleLatency compares delivery with the least that a transaction with an event can take.
func idleLatency(d *database) {
	const samples = 500
	engine := d.running(byAggregate())
	var appends, syncs []time.Duration
	for i := range samples {
		time.Sleep(2 * time.Millisecond) // the system is idle
		appends = append(appends, timed(func() { check(gormproj.Append(d.DB, nthMove(account(i), 1))) }))
		syncs = append(syncs, timed(func() { check(engine.Sync(ctx)) }))
	}
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{samples, samples})
	d.compareTimes("commit to Sync, to a bare Append", median(syncs), median(appends))
}

func oneOfAHundred(d *database) {
	const samples = 200
	lone := newDatabase(d.kind)
	defer lone.remove()
	projections := []gormproj.Projection{byAggregate()}
	for i := range 99 {
		projections = append(projections, gormproj.Effects(fmt.Sprint("deaf-", i), gormproj.Listen(func(Audited) {})))
	}
	crowd, single := d.engine(projections...), lone.running(byAggregate())
	catchUpTime(crowd)
	var crowded, alone []time.Duration
	for i := range samples {
		crowded = append(crowded, d.timeDelivery(crowd, nthMove(account(i), 1)))
		alone = append(alone, lone.timeDelivery(single, nthMove(account(i), 1)))
	}
	check(errors.Join(crowd.Stop(ctx), single.Stop(ctx)))
	d.expect(nameOf[int](), totals{samples, samples})
	d.compareTimes("commit to Sync, 1 of 100 projections to it alone", median(crowded), median(alone))
}

// cutover finds the longest that one event took from Append to Sync, at any time during a rebuild.
func cutover(d *database) {
	models := sized(1_000_000)
	d.appendAll(models, false, func(i int) any { return nthMove(account(i), 1) })
	engine := d.running(byAggregate())
	events := int64(models)
	longestWait := func(damaged string) (longest time.Duration) {
		d.exec("UPDATE " + nameOf[int]() + " SET balance = 0 WHERE " + damaged)
		d.finishSetup()
		rebuilt := make(chan error, 1)
		go func() { rebuilt <- engine.Rebuild(ctx, nameOf[int]()) }()
		for ; len(rebuilt) == 0; events++ {
			time.Sleep(20 * time.Millisecond)
			longest = max(longest, timed(func() {
				check(gormproj.Append(d.DB, nthMove(account(int(events)%100), 1)))
				check(engine.Sync(ctx))
			}))
		}
		check(<-rebuilt)
		d.expect(nameOf[int](), totals{events, events})
		return longest
	}
	few, all := longestWait("id LIKE '%00'"), longestWait("true")
	check(engine.Stop(ctx))
	d.compareTimes(fmt.Sprintf("longest wait, rebuilding %d models: 1%% differ, to all", models), few, all)
}
