package main

import (
	"runtime"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

var standard = workload{events: 200_000, keys: 10_000}

// catchUpTime times a catch-up from the end of Start, which is when the workers begin. The baselines likewise
// exclude creating their tables.
func catchUpTime(engine *gormproj.Engine) time.Duration {
	check(engine.Start(ctx))
	return timed(func() { check(engine.Sync(ctx)) })
}

// timeFirstRun times the catch-up of projections that have never run. It calls then before it stops the engine
// and resets the projections.
func (d *database) timeFirstRun(then func(*gormproj.Engine), projections ...gormproj.Projection) time.Duration {
	engine := d.engine(projections...)
	took := catchUpTime(engine)
	then(engine)
	check(engine.Stop(ctx))
	d.resetProjections(engine)
	return took
}

// resetProjections leaves the database as if no projection had ever run.
func (d *database) resetProjections(engine *gormproj.Engine) {
	for _, status := range must(engine.Status(ctx)) {
		if status.Store != "memory" {
			check(engine.Retire(ctx, status.Name))
			d.exec("DROP TABLE IF EXISTS " + status.Name)
		}
	}
}

// catchesUp times entity projections, and checks each.
func (d *database) catchesUp(want totals, projections ...gormproj.Projection) func() time.Duration {
	return func() time.Duration {
		return d.timeFirstRun(func(engine *gormproj.Engine) {
			for _, status := range must(engine.Status(ctx)) {
				d.expect(status.Name, want)
			}
		}, projections...)
	}
}

// rebuilds times Rebuild of a projection that has caught up.
func (d *database) rebuilds(want totals) func() time.Duration {
	return func() (took time.Duration) {
		d.timeFirstRun(func(engine *gormproj.Engine) {
			d.exec("UPDATE " + nameOf[int]() + " SET balance = 0") // so that every row must be written
			d.finishSetup()
			took = timed(func() { check(engine.Rebuild(ctx, nameOf[int]())) })
			d.expect(nameOf[int](), want)
		}, entity[int]())
		return took
	}
}

// wholeWay times events that have yet to be numbered.
func wholeWay(d *database) {
	want, _ := standard.seed(d)
	afresh := func(deliver func(own *database) time.Duration) func() time.Duration {
		return func() time.Duration {
			own := newDatabase(d.kind)
			defer own.remove()
			defer own.expect(nameOf[int](), want)
			return deliver(own)
		}
	}
	t := medians(afresh((*database).timeFromCommit), afresh((*database).timeFromNew), d.floor(standard, want))
	d.compareRates("from the commit to the rows, to the floor", standard.events, t[0], t[2])
	d.compareRates("from New to the rows, to the floor", standard.events, t[1], t[2])
}

func (d *database) appendStandard() {
	check(d.Transaction(func(tx *gorm.DB) error {
		standard.generate(func(batch []any, _ []HandEvent) { appendBatch(tx, batch) })
		runtime.GC()
		return nil
	}))
}

// timeFromCommit commits the events beside a running engine.
func (d *database) timeFromCommit() time.Duration {
	engine := d.running(entity[int]())
	defer func() { check(engine.Stop(ctx)) }()
	d.appendStandard()
	return timed(func() { check(engine.Sync(ctx)) })
}

// timeFromNew commits them while the engine is down.
func (d *database) timeFromNew() time.Duration {
	engine := d.running(entity[int]())
	check(engine.Stop(ctx))
	d.appendStandard()
	defer func() { check(engine.Stop(ctx)) }()
	return timed(func() { engine = d.running(entity[int]()) })
}

func catchUp(d *database) {
	want, _ := standard.seed(d)
	t := medians(d.catchesUp(want, entity[int]()), d.rebuilds(want), d.floor(standard, want), d.batches(500, want))
	d.compareRates("catch-up, to the floor", standard.events, t[0], t[2])
	d.compareRates("catch-up, to GORM batches of 500", standard.events, t[0], t[3])
	d.compareRates("rebuild, to the floor", standard.events, t[1], t[2])
}

func toTheFloor(name string, w workload) func(*database) {
	return func(d *database) {
		want, _ := w.seed(d)
		t := medians(d.catchesUp(want, entity[int]()), d.rebuilds(want), d.floor(w, want))
		d.compareRates(name+": catch-up, to the floor", w.events, t[0], t[2])
		d.compareRates(name+": rebuild, to the floor", w.events, t[1], t[2])
	}
}
