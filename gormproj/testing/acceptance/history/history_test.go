package history_test

import (
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The flags -rapid.seed and -rapid.checks, and rapid's environment variables, override these defaults.
func TestMain(m *testing.M) {
	for _, setting := range []struct{ flag, env, value string }{
		{"rapid.seed", "RAPID_SEED", "1993"},
		{"rapid.checks", "RAPID_CHECKS", "6"},
		{"rapid.nofailfile", "RAPID_NOFAILFILE", "true"},
	} {
		if os.Getenv(setting.env) != "" {
			continue
		}
		if err := flag.Set(setting.flag, setting.value); err != nil {
			panic(err)
		}
	}
	dbtest.Main(m)
}

type (
	posted struct {
		Account string `proj:"aggregateId"`
		Amount  int64
	}
	spread struct {
		Accounts []string
		Amount   int64
	}
	closed struct{ Accounts []string }
)

type account struct {
	ID     string
	Digest int64
	Recent []int64 `gorm:"serializer:json"`
}

// mix is not commutative: an event that is lost, repeated or moved changes the digest.
func (a *account) mix(amount int64) {
	a.Digest = (a.Digest*31 + amount + 1) % 1_000_000_007
	a.Recent = append(a.Recent[max(0, len(a.Recent)-2):], amount)
}

func opened(id string) account { return account{ID: id, Digest: int64(len(id)) + 1} }

const name = "accounts"

var listeners = []gormproj.Option{
	gormproj.Init(opened),
	gormproj.Key[spread]("Accounts"),
	gormproj.Key[closed]("Accounts"),
	gormproj.On(func(e posted, a *account) { a.mix(e.Amount) }),
	gormproj.On(func(e spread, a *account) { a.mix(e.Amount) }),
	gormproj.On(func(closed, *account) {}, gormproj.Delete()),
}

// ledger is the plain fold that the engine must agree with.
type ledger map[string]account

func (l ledger) apply(event any) {
	switch e := event.(type) {
	case posted:
		a, exists := l[e.Account]
		if !exists {
			a = opened(e.Account)
		}
		a.mix(e.Amount)
		l[e.Account] = a
	case spread:
		for _, id := range slices.Compact(slices.Sorted(slices.Values(e.Accounts))) {
			l.apply(posted{id, e.Amount})
		}
	case closed:
		for _, id := range e.Accounts {
			delete(l, id)
		}
	}
}

var ids = []string{"", "a", "A", "b,c", "ü", "0"}

func (l ledger) check(app *testapp.App) {
	app.MustSync()
	for _, id := range ids {
		if want, exists := l[id]; exists {
			testapp.Want(app, id, want)
		} else {
			testapp.WantAbsent[account](app, id)
		}
	}
}

// circumstance is what surrounds a transaction of the history.
type circumstance string

const (
	unawaited  circumstance = "unawaited"
	awaited    circumstance = "awaited"
	rolledBack circumstance = "rolled back"
	restart    circumstance = "then a restart"
	downtime   circumstance = "while stopped"
	rebuild    circumstance = "then a rebuild"
)

type transaction struct {
	Events       []any
	Circumstance circumstance
}

var events = rapid.Custom(func(t *rapid.T) any {
	id, amount := rapid.SampledFrom(ids), rapid.Int64Range(0, 1000)
	switch rapid.SampledFrom([]string{"post", "spread", "close", "post", "spread"}).Draw(t, "kind") {
	case "post":
		return posted{id.Draw(t, "account"), amount.Draw(t, "amount")}
	case "spread":
		return spread{rapid.SliceOfN(id, 0, 8).Draw(t, "accounts"), amount.Draw(t, "amount")}
	default:
		return closed{rapid.SliceOfN(id, 0, 2).Draw(t, "accounts")}
	}
})

// histories have every circumstance, so that a few of them cover all.
var histories = rapid.Custom(func(t *rapid.T) (history []transaction) {
	all := []circumstance{unawaited, unawaited, awaited, awaited, rolledBack, restart, downtime, rebuild}
	for _, c := range rapid.Permutation(all).Draw(t, "circumstances") {
		history = append(history, transaction{rapid.SliceOfN(events, 1, 12).Draw(t, "events"), c})
	}
	return history
})

// trial ties a database and its engines to one generated case, and reports failures to rapid.
type trial struct {
	testing.TB
	rapid *rapid.T
}

func (t trial) Cleanup(f func())                  { t.rapid.Cleanup(f) }
func (t trial) Fatal(args ...any)                 { t.rapid.Fatal(args...) }
func (t trial) Fatalf(format string, args ...any) { t.rapid.Fatalf(format, args...) }
func (t trial) Errorf(format string, args ...any) { t.rapid.Errorf(format, args...) }

func play(t trial, d dbtest.Database, cfg gormproj.Config, p gormproj.Projection, history []transaction) {
	db, want := d.Open(t), ledger{}
	app := testapp.Start(t, db, cfg, p)
	for _, tx := range history {
		switch tx.Circumstance {
		case rolledBack:
			open := db.Begin()
			testapp.Must(t, errors.Join(gormproj.Append(open, tx.Events...), open.Rollback().Error))
			continue
		case downtime:
			app.MustStop()
		default:
		}
		app.Append(tx.Events...)
		for _, event := range tx.Events {
			want.apply(event)
		}
		switch tx.Circumstance {
		case unawaited:
			continue
		case restart, downtime:
			app.MustStop()
			app = testapp.Start(t, db, cfg, p)
		case rebuild:
			testapp.Must(t, app.Rebuild(testapp.Context(t), name))
		default:
		}
		want.check(app)
	}
	want.check(app)
	testapp.Must(t, app.Rebuild(testapp.Context(t), name))
	want.check(app)
}

func TestRandomHistoriesGiveTheRowsOfAPlainFold(t *testing.T) {
	stores := map[string]gormproj.Definition{
		"entity": gormproj.Entity[account](name, listeners...),
		"json":   gormproj.JSON[account](name, listeners...),
		"memory": gormproj.InMemory[account](name, listeners...),
	}
	databases := map[string]func(testing.TB) dbtest.Database{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres}
	for store, p := range stores {
		for dialect, create := range databases {
			for batch, size := range map[string]int{"one at a time": 1, "default batches": 0} {
				t.Run(store+"/"+dialect+"/"+batch, func(t *testing.T) {
					t.Parallel()
					create(t) // a missing server skips the test here, and not in the middle of a case
					rapid.Check(t, func(rt *rapid.T) {
						tb := trial{t, rt}
						play(tb, create(tb), gormproj.Config{BatchSize: size}, p, histories.Draw(rt, "history"))
					})
				})
			}
		}
	}
}
