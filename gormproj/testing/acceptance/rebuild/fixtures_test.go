package rebuild_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const accounts = "accounts"

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int
}

// Flashed is published, and adds to an account in a live-only listener.
type Flashed Deposited

var flash = gormproj.On(func(e Flashed, a *Account) { a.deposit(e.Amount) }, gormproj.IgnoreOnRebuild())

type Named struct {
	Account string `proj:"aggregateId"`
	Owner   string
}

type Account struct {
	ID      string `gorm:"primaryKey"`
	Owner   string
	Balance int
	Lines   []Line
}

type Line struct {
	AccountID string `gorm:"primaryKey"`
	Number    int    `gorm:"primaryKey;autoIncrement:false"`
	Amount    int
}

type (
	store   func(string, ...gormproj.Option) gormproj.Definition
	options = []gormproj.Option
)

var (
	entity    store = gormproj.Entity[Account]
	stored          = map[string]store{"entity": entity, "json": gormproj.JSON[Account]}
	allStores       = map[string]store{"entity": entity, "json": gormproj.JSON[Account], "memory": gormproj.InMemory[Account]}

	// patient never gives up on an event, so that a barrier can hold a replay.
	patient = gormproj.Config{Attempts: 1000}
)

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

func eachStore(t *testing.T, stores map[string]store, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for name, s := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, s) })
		})
	}
}

// code stands for a projection's source, which a test changes to tell rebuilt rows from old ones.
type code struct {
	factor  atomic.Int64 // multiplies amounts
	barrier atomic.Int64 // the position at which replays fail, if any
}

func times(factor int64) *code {
	c := &code{}
	c.factor.Store(factor)
	return c
}

var errBarrier = errors.New("at the barrier")

func (c *code) define(s store, opts ...gormproj.Option) gormproj.Definition {
	return s(accounts, append(options{
		gormproj.On(func(e Named, a *Account) { a.Owner = e.Owner }),
		gormproj.Listen(func(e Deposited, a *Account, d gormproj.Delivery) error {
			if d.Replay && d.Position == c.barrier.Load() {
				return errBarrier
			}
			a.deposit(e.Amount * int(c.factor.Load()))
			return nil
		}),
	}, opts...)...)
}

func (a *Account) deposit(amount int) {
	a.Balance += amount
	a.Lines = append(a.Lines, Line{a.ID, len(a.Lines) + 1, amount})
}

func account(id string, amounts ...int) Account {
	a := Account{ID: id}
	for _, amount := range amounts {
		a.deposit(amount)
	}
	return a
}

const keyCount = 8

func nth(i int) Deposited { return Deposited{fmt.Sprint("k", i%keyCount), i + 1} }

func deposits(from, to int) (events []any) {
	for i := from; i < to; i++ {
		events = append(events, nth(i))
	}
	return events
}

// cleanFold is what the first n deposits, at least one for each key, should give.
func cleanFold(n, factor int) []Account {
	all := make([]Account, keyCount)
	for i := range n {
		all[i%keyCount].ID = nth(i).Account
		all[i%keyCount].deposit(nth(i).Amount * factor)
	}
	return all
}

func rows(t *testing.T, app *testapp.App) []Account {
	t.Helper()
	all, err := gormproj.NewRepository[Account](app.Engine).Find(testapp.Context(t), gormproj.Query{})
	testapp.Must(t, err)
	return all
}

func rebuild(t *testing.T, app *testapp.App) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), accounts))
}

func background(fn func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- fn() }()
	return done
}

// repeat calls step over and over until the returned function is called, which tells how often.
func repeat(t *testing.T, step func(ctx context.Context, i int) error) (stop func() int) {
	var stopped atomic.Bool
	n, ctx := 0, testapp.Context(t)
	done := background(func() error {
		for ; !stopped.Load(); n++ {
			if err := step(ctx, n); err != nil {
				return err
			}
		}
		return nil
	})
	stop = sync.OnceValue(func() int {
		stopped.Store(true)
		if err := <-done; err != nil && !t.Failed() {
			t.Error(err)
		}
		return n
	})
	t.Cleanup(func() { stop() })
	return stop
}

// traffic goes on with the deposits after the first n, until the returned function tells their total.
func traffic(t *testing.T, app *testapp.App, n int) (stop func() int) {
	flowing := make(chan struct{})
	count := repeat(t, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(flowing)
		}
		if err := gormproj.Append(app.DB, deposits(n+2*i, n+2*i+2)...); err != nil {
			return err
		}
		return app.Sync(ctx)
	})
	testapp.Receive(t, flowing)
	return func() int { return n + 2*count() }
}

func awaitProgress(t *testing.T, app *testapp.App, position int64) gormproj.RebuildProgress {
	t.Helper()
	var p *gormproj.RebuildProgress
	testapp.Until(t, "the replay is at the barrier", func() bool {
		p = app.StatusOf(accounts).Rebuild
		return p != nil && p.Position >= position
	})
	return *p
}

// tally counts what a side-effect listener sees, by position.
type tally struct {
	mu   sync.Mutex
	seen map[int64]int
}

func (y *tally) add(d gormproj.Delivery) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.seen == nil {
		y.seen = map[int64]int{}
	}
	y.seen[d.Position]++
}

func listen[E any](y *tally, opts ...gormproj.ListenerOption) gormproj.Option {
	return gormproj.Listen(func(_ E, d gormproj.Delivery) { y.add(d) }, opts...)
}

// want checks that each of the first n events was seen that many times, and no other.
func (y *tally) want(t *testing.T, n, each int) {
	t.Helper()
	y.mu.Lock()
	defer y.mu.Unlock()
	want := map[int64]int{}
	for i := range int64(n) {
		want[i+1] = each
	}
	testapp.Equal(t, y.seen, want)
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, s := range statements {
		testapp.Must(t, db.Exec(s).Error)
	}
}

func scalar[T any](t *testing.T, db *gorm.DB, query string) (value T) {
	t.Helper()
	testapp.Must(t, db.Raw(query).Row().Scan(&value))
	return value
}

// Mirror is a downstream's model.
type Mirror struct {
	ID, Owner       string
	Balance, States int
}

func mirror(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[Mirror]("mirror", append(opts, gormproj.On(func(a Account, m *Mirror) {
		m.Owner, m.Balance = a.Owner, a.Balance
		m.States++
	}))...)
}
