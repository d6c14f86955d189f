package chains_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	Opened struct {
		Account string `proj:"aggregateId"`
		Owner   string
	}
	Deposited struct {
		Account string `proj:"aggregateId"`
		Amount  int
	}
	Closed struct {
		Account string `proj:"aggregateId"`
	}
)

// Account is the model at the top of most chains here.
type Account struct {
	ID      string
	Owner   string
	Balance int
	Closed  bool
}

func (a Account) Worth() int { return a.Balance }

// Trail spells out every state that it was given, so that a lost, repeated or misplaced one shows.
type Trail struct {
	ID   string
	Seen string
}

type store string

const (
	entity   store = "entity"
	document store = "json"
	memory   store = "memory"
)

var stores = []store{entity, document, memory}

func define[M any](in store, name string, opts ...gormproj.Option) gormproj.Definition {
	return map[store]func(string, ...gormproj.Option) gormproj.Definition{
		entity: gormproj.Entity[M], document: gormproj.JSON[M], memory: gormproj.InMemory[M],
	}[in](name, opts...)
}

func accounts(in store, opts ...gormproj.Option) gormproj.Definition {
	return define[Account](in, "accounts", append(opts,
		gormproj.PublishState(),
		gormproj.On(func(e Opened, a *Account) { a.Owner = e.Owner }),
		gormproj.On(func(e Deposited, a *Account) { a.Balance += e.Amount }),
		gormproj.On(func(_ Closed, a *Account) { a.Closed = true }, gormproj.Delete()),
	)...)
}

func trails(in store, opts ...gormproj.Option) gormproj.Definition {
	return define[Trail](in, "trails", append(opts, gormproj.Listen(func(a Account, t *Trail, d gormproj.Delivery) {
		t.Seen += describe(a, d) + ";"
	}))...)
}

func describe(a Account, d gormproj.Delivery) string {
	text := fmt.Sprint(a.ID, "=", a.Balance)
	if a.Closed {
		text += " closed"
	}
	if d.Deleted {
		text += " final"
	}
	return text
}

// journal gathers what side-effect listeners saw.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(parts ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, fmt.Sprint(parts...))
}

func (j *journal) want(t *testing.T, lines ...string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	testapp.Equal(t, j.lines, lines)
}

func each(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{}, projections...)
}

func rebuild(t *testing.T, app *testapp.App, name string) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), name))
	app.MustSync()
}
