package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Hooked is Summary with a hook that sends no SQL.
type Hooked Summary[int]

// BeforeSave is the hook.
func (h *Hooked) BeforeSave(*gorm.DB) error {
	h.Owner = strings.TrimSpace(h.Owner)
	return nil
}

// listenerShapes compares listeners that could send SQL with one that cannot.
func listenerShapes(d *database) {
	const seldom = 1000
	want, _ := standard.seed(d)
	listening := func(listener any) func() time.Duration {
		return d.catchesUp(want, gormproj.Entity[Summary[int]](nameOf[int](), gormproj.Listen(listener)))
	}
	t := medians(
		d.catchesUp(want, byAggregate()),
		listening(func(_ context.Context, e Moved, s *Summary[int]) { s.add(e.Amount) }),
		listening(func(tx *gorm.DB, e Moved, s *Summary[int]) error {
			s.add(e.Amount)
			if e.Amount%seldom != 0 {
				return nil
			}
			return tx.Select("position").Take(&HandEvent{Position: 1}).Error
		}),
		d.catchesUp(want, gormproj.Entity[Hooked]("hookeds", gormproj.BatchHooks(),
			gormproj.On(func(e Moved, h *Hooked) { (*Summary[int])(h).add(e.Amount) }))))
	d.compareTimes("a listener with a context, to a pure one", t[1], t[0])
	d.compareTimes("one that queries once in 1,000 events, likewise", t[2], t[0])
	d.compareTimes("a BeforeSave hook under BatchHooks, likewise", t[3], t[0])
}

// Broadcast reaches many accounts.
type Broadcast struct {
	Accounts []string `proj:"aggregateId"`
}

func wideEvent(d *database) {
	engine := d.running(gormproj.Entity[Summary[int]](nameOf[int](), gormproj.On(func(_ Broadcast, s *Summary[int]) { s.add(1) })))
	var reached int64
	reaching := func(keys int) func() time.Duration {
		e := Broadcast{make([]string, keys)}
		for i := range e.Accounts {
			e.Accounts[i] = account(i)
		}
		return func() time.Duration {
			reached += int64(keys)
			return d.timeDelivery(engine, e)
		}
	}
	t := mediansOf(3**rounds, reaching(20_000), reaching(2000))
	check(engine.Stop(ctx))
	d.expect(nameOf[int](), totals{reached, reached})
	d.compareTimes("one event with 20,000 keys, to one with 2,000", t[0], t[1])
}

// timeDelivery commits an event on an idle system, and times the Sync that follows.
func (d *database) timeDelivery(engine *gormproj.Engine, event any) time.Duration {
	time.Sleep(2 * time.Millisecond)
	check(gormproj.Append(d.DB, event))
	return timed(func() { check(engine.Sync(ctx)) })
}

// Statement has an Entry for each of its account's events.
type (
	Statement struct {
		ID      string
		Entries []Entry
	}
	Entry struct {
		StatementID string `gorm:"primaryKey"`
		Number      int    `gorm:"primaryKey;autoIncrement:false"`
		Amount      int64
	}
)

func oneMoreChild(d *database) {
	const samples = 15
	engine := d.running(gormproj.Entity[Statement]("statements",
		gormproj.On(func(e Moved, s *Statement) {
			for range e.Amount {
				s.Entries = append(s.Entries, Entry{Number: len(s.Entries) + 1, Amount: 1})
			}
		})))
	parentOf := func(children int64) func() time.Duration {
		name := fmt.Sprint(children)
		d.timeDelivery(engine, nthMove(name, children))
		return func() time.Duration { return d.timeDelivery(engine, nthMove(name, 1)) }
	}
	many, few := parentOf(5000), parentOf(50)
	d.finishSetup()
	t := mediansOf(samples, many, few)
	check(engine.Stop(ctx))
	expectCount("entries", int(d.count("entries")), 5050+2*samples)
	d.compareTimes("one more child beside 5,000, to beside 50", t[0], t[1])
}

// sharedCopies counts what five downstreams keep of one upstream.
func sharedCopies(d *database) {
	const models = 1000
	d.appendAll(models, false, func(i int) any { return nthMove(account(i), 1) })
	projections := []gormproj.Projection{byAggregate(gormproj.PublishState()), mirror[int8](), mirror[int16](), mirror[int32](), mirror[int64](), mirror[uint]()}
	engine := d.engine(projections...)
	catchUpTime(engine)
	check(engine.Stop(ctx))
	d.note("five downstreams of one upstream", "%.1f copies of each model", float64(d.count("gormproj_copies"))/models)
}

func mirror[T any]() gormproj.Definition {
	return gormproj.Entity[Summary[T]](nameOf[T](), gormproj.On(func(from Summary[int], to *Summary[T]) { *to = Summary[T](from) }))
}
