package main

import (
	"time"

	"github.com/projections/projections/gormproj"
)

var standard = workload{events: 200_000, keys: 10_000}

// catchUpTime leaves out Start, as the baselines leave out creating their tables.
// Setting the workers going is the last thing that Start does.
func catchUpTime(engine *gormproj.Engine) time.Duration {
	check(engine.Start(ctx))
	return timed(func() { check(engine.Sync(ctx)) })
}

// fromNothing times projections that have never run.
// then sees the engine before it is stopped and the projections are forgotten.
func (d *database) fromNothing(then func(*gormproj.Engine), projections ...gormproj.Projection) time.Duration {
	engine := d.engine(projections...)
	took := catchUpTime(engine)
	then(engine)
	check(engine.Stop(ctx))
	d.forget(engine)
	return took
}

// forget leaves the database as if no projection had ever run.
func (d *database) forget(engine *gormproj.Engine) {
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
		return d.fromNothing(func(engine *gormproj.Engine) {
			for _, status := range must(engine.Status(ctx)) {
				d.expect(status.Name, want)
			}
		}, projections...)
	}
}

// rebuilds times Rebuild of a projection that has caught up.
func (d *database) rebuilds(want totals) func() time.Duration {
	return func() (took time.Duration) {
		d.fromNothing(func(engine *gormproj.Engine) {
			d.exec("UPDATE " + nameOf[int]() + " SET balance = 0") // so that every row must be written
			d.settle()
			took = timed(func() { check(engine.Rebuild(ctx, nameOf[int]())) })
			d.expect(nameOf[int](), want)
		}, entity[int]())
		return took
	}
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
