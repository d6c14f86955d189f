package listeners_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// These tests are of listeners that share a run with other events although they could send SQL.

type Counted struct {
	Key string `proj:"aggregateId"`
	N   int64
}

type Counter struct {
	ID  string
	Sum int64 `gorm:"check:sum < 1000000"`
	// Seen is the sum over the whole table, as the listener's SQL last found it.
	Seen int64
}

const backlog = 200

// withBacklog returns an app that has the events from 1 to backlog waiting, over seven keys.
func withBacklog(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	app := testapp.New(t, d.Open(t), gormproj.Config{}, projections...)
	var events []any
	for n := int64(1); n <= backlog; n++ {
		events = append(events, Counted{fmt.Sprint(n % 7), n})
	}
	app.Append(events...)
	testapp.Must(t, app.Start(testapp.Context(t)))
	return app
}

func sumOf(t *testing.T, db *gorm.DB, table string) (sum int64) {
	t.Helper()
	testapp.Must(t, db.Table(table).Select("coalesce(sum(sum), 0)").Scan(&sum).Error)
	return sum
}

func TestAListenersSQLSeesEveryEarlierEventAndNotItsOwn(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var counters atomic.Pointer[gormproj.Repository[Counter]]
		var before, extra int64
		check := func(e Counted, got int64) error {
			if want := e.N*(e.N-1)/2 + extra; got != want {
				return fmt.Errorf("event %d saw %d, want %d", e.N, got, want)
			}
			return nil
		}
		ready := make(chan struct{})
		app := withBacklog(t, d, gormproj.Entity[Counter]("counters", gormproj.Listen(func(ctx context.Context, tx *gorm.DB, e Counted, c *Counter) error {
			<-ready
			c.Sum += e.N
			switch e.N % 50 {
			case 10:
				return errors.Join(tx.Raw("SELECT sum(sum) FROM counters").Row().Scan(&before), check(e, before))
			case 30:
				all, err := counters.Load().Find(ctx, gormproj.Query{})
				before = 0
				for _, other := range all {
					before += other.Sum
				}
				return errors.Join(err, check(e, before))
			case 40: // to another key's row, which is cached
				extra += 1000
				return tx.Exec("UPDATE counters SET sum = sum + 1000 WHERE id = ?", fmt.Sprint((e.N+1)%7)).Error
			}
			return nil
		})))
		counters.Store(gormproj.NewRepository[Counter](app.Engine))
		close(ready)
		app.MustSync()
		testapp.Equal(t, sumOf(t, app.DB, "counters"), backlog*(backlog+1)/2+4000)
	})
}

// calls counts how often a listener has had each event.
type calls struct {
	mu sync.Mutex
	of map[int64]int
}

func (c *calls) add(e Counted) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.of == nil {
		c.of = map[int64]int{}
	}
	c.of[e.N]++
}

func (c *calls) repeated() map[int64]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	repeated := maps.Clone(c.of)
	maps.DeleteFunc(repeated, func(_ int64, count int) bool { return count == 1 })
	return repeated
}

func TestAnotherEventsFailureDoesNotCallSuchAListenerAgain(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		const fails, isRefused = 60, backlog - 3 // the last event of its key
		var called calls
		app := withBacklog(t, d, gormproj.Entity[Counter]("counters", gormproj.OnError(gormproj.Skip),
			gormproj.Listen(func(_ context.Context, e Counted, c *Counter) error {
				called.add(e)
				c.Sum += e.N
				switch e.N {
				case fails:
					return errors.New("no")
				case isRefused:
					c.Sum = 1 << 40
				}
				return nil
			})))
		app.MustSync()
		testapp.Equal(t, sumOf(t, app.DB, "counters"), backlog*(backlog+1)/2-fails-isRefused)
		repeated := called.repeated()
		testapp.Equal(t, slices.Sorted(maps.Keys(repeated)), []int64{fails, isRefused})
		testapp.Equal(t, repeated[fails], 3)
	})
}

func TestARefusalOfAnEarlierRowIsNotBlamedOnTheListenerThatQueries(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		const isRefused = 100
		app := withBacklog(t, d, gormproj.Entity[Counter]("counters", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(tx *gorm.DB, e Counted, c *Counter) {
			c.Sum += e.N
			switch e.N {
			case isRefused:
				c.Sum = 1 << 40
			case isRefused + 2:
				_ = tx.Raw("SELECT 1").Row().Scan(&c.Seen) // which hides the error
			}
		})))
		app.MustSync()
		letters, err := app.DeadLetters(testapp.Context(t), "counters", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		testapp.Equal(t, len(letters), 1)
		testapp.Equal(t, letters[0].Position, isRefused)
		testapp.Equal(t, sumOf(t, app.DB, "counters"), backlog*(backlog+1)/2-isRefused)
	})
}

func TestStopCommitsTheEventsBeforeTheOneThatItInterrupts(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		const hangs = 150
		var called calls
		reached := make(chan struct{})
		app := withBacklog(t, d, gormproj.Entity[Counter]("counters", gormproj.Listen(func(ctx context.Context, e Counted, c *Counter) error {
			called.add(e)
			c.Sum += e.N
			if e.N == hangs {
				close(reached)
				<-ctx.Done()
			}
			return ctx.Err()
		})))
		testapp.Receive(t, reached)
		app.MustStop()
		testapp.Equal(t, app.StatusOf("counters").Position, hangs-1)
		testapp.Equal(t, sumOf(t, app.DB, "counters"), hangs*(hangs-1)/2)
		testapp.Equal(t, len(called.repeated()), 0)
	})
}

// Stamped counts its events in a hook, and has each write noted in another table.
type Stamped struct {
	ID          string
	Sum, Events int64
}

func (s *Stamped) BeforeSave(*gorm.DB) error {
	s.Events++
	return nil
}

func (s *Stamped) AfterCreate(tx *gorm.DB) error {
	return tx.Exec("INSERT INTO creations VALUES (?)", s.ID).Error
}

func TestBatchHooksRunsTheHooksBeforeAWriteForEachEventAndThoseAfterItOnce(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		testapp.Must(t, d.Open(t).Exec("CREATE TABLE creations (id text PRIMARY KEY)").Error)
		app := withBacklog(t, d, gormproj.Entity[Stamped]("stamped", gormproj.BatchHooks(), gormproj.On(func(e Counted, s *Stamped) { s.Sum += e.N })))
		app.MustSync()
		testapp.Want(app, "0", Stamped{"0", 7 * 28 * 29 / 2, 28})
		var creations int64
		testapp.Must(t, app.DB.Table("creations").Count(&creations).Error)
		testapp.Equal(t, creations, 7)
		v, err := app.Verify(testapp.Context(t), "stamped")
		testapp.Must(t, err)
		testapp.Equal(t, v.Differences, nil)
	})
}

type Spread struct {
	Keys   []string `proj:"aggregateId"`
	Values []int
	Spoil  bool
}

type Holder struct {
	ID     string
	Values []int
}

func TestTheKeysOfAWideEventShareNothing(t *testing.T) {
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{}, gormproj.InMemory[Holder]("holders",
		gormproj.On(func(e Spread, h *Holder) {
			if e.Spoil && h.ID == "20" {
				e.Values[0] = -1
			}
			h.Values = append(e.Values, h.Values...) //nolint:gocritic // so that a new model keeps the event's slice
		}),
		gormproj.On(func(e Counted, h *Holder) { h.Values[0] += int(e.N) })))
	var keys []string
	for i := range 40 {
		keys = append(keys, fmt.Sprint(i))
	}
	app.Deliver(Spread{Keys: keys, Values: []int{1}}, Counted{"3", 10}, Spread{Keys: keys, Values: []int{2}, Spoil: true})
	for key, want := range map[string][]int{"3": {2, 11}, "4": {2, 1}, "20": {-1, 1}, "21": {2, 1}} {
		testapp.Want(app, key, Holder{key, want})
	}
}
