package main

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj"
)

// failing returns an engine whose projection fails on a negative amount, at the first attempt, until mended is set.
func (d *database) failing(policy gormproj.Policy, mended *atomic.Bool) *gormproj.Engine {
	errNegative := errors.New("the amount is negative")
	return d.engineWith(gormproj.Config{Attempts: 1, Logger: slog.New(slog.DiscardHandler)},
		gormproj.Entity[Summary[int]](nameOf[int](), gormproj.OnError(policy), gormproj.Listen(func(e Moved, s *Summary[int]) error {
			if e.Amount < 0 && !mended.Load() {
				return errNegative
			}
			s.add(e.Amount)
			return nil
		})))
}

func deadLetters(engine *gormproj.Engine, want int) []gormproj.DeadLetter {
	letters := must(engine.DeadLetters(ctx, nameOf[int](), gormproj.DeadLetterQuery{Limit: want + 1}))
	expectCount("dead letters", len(letters), want)
	return letters
}

// manyLetters sets aside one event for each of many keys, and then retries each.
func manyLetters(d *database) {
	for name, policy := range map[string]gormproj.Policy{"parking": gormproj.Park, "skipping": gormproj.Skip} {
		measure := func(keys int) (setAside, retried time.Duration) {
			own := newDatabase(d.kind)
			defer own.remove()
			own.appendAll(keys, false, func(i int) any { return nthMove(account(i), -1) })
			var mended atomic.Bool
			engine := own.failing(policy, &mended)
			setAside = catchUpTime(engine)
			mended.Store(true)
			letters := deadLetters(engine, keys)
			retried = timed(func() {
				for _, l := range letters {
					check(engine.Retry(ctx, nameOf[int](), l.ID))
				}
			})
			check(engine.Stop(ctx))
			own.expect(nameOf[int](), totals{int64(-keys), int64(keys)})
			return setAside, retried
		}
		many := sized(5000)
		manySetAside, manyRetried := measure(many)
		fewSetAside, fewRetried := measure(many / 10)
		d.compareTimes(fmt.Sprintf("%s %d keys, to %d", name, many, many/10), manySetAside, fewSetAside)
		d.compareTimes("retrying them, likewise", manyRetried, fewRetried)
	}
}

// rebuildOverLetters has a log in which one event in ten fails at first.
func rebuildOverLetters(d *database) {
	letters := sized(2000)
	d.appendAll(10*letters, false, func(i int) any { return nthMove(account(i%(5*letters)), min(1, int64(i%10-1))) })
	var mended atomic.Bool
	engine := d.failing(gormproj.Skip, &mended)
	catchUpTime(engine)
	deadLetters(engine, letters)
	mended.Store(true)
	rebuild := func() time.Duration { return timed(func() { check(engine.Rebuild(ctx, nameOf[int]())) }) }
	over := rebuild()
	deadLetters(engine, 0)
	d.expect(nameOf[int](), totals{int64(7 * letters), int64(10 * letters)})
	none := medians(rebuild)[0]
	check(engine.Stop(ctx))
	d.compareTimes(fmt.Sprintf("a rebuild over %d dead letters, to none", letters), over, none)
}
