package fxmodule_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

func eachDatabase(t *testing.T, test func(*testing.T, *gorm.DB)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, testkit.SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, testkit.Postgres(t, postgres.Open, os.Getenv("GORMPROJ_TEST_DSN"))) })
}

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int
}

type Audited struct{ Account string }

var (
	deposited = gormproj.Event[Deposited]("test.Deposited")
	audited   = gormproj.Event[Audited]("test.Audited")
)

type Balance struct {
	ID    string `gorm:"primaryKey"`
	Total int
}

type Balances struct{ fee Fee }

type Fee int

func NewBalances(fee Fee) *Balances { return &Balances{fee: fee} }

func (b *Balances) Define() gormproj.Definition {
	return gormproj.Entity[Balance]("balances",
		gormproj.On(func(e Deposited, m *Balance) { m.Total += e.Amount - int(b.fee) }))
}

// base is what most tests' apps have in common.
func base(db *gorm.DB) fx.Option {
	return fx.Options(fx.NopLogger, fx.Supply(db, Fee(1)), fxmodule.Module, fxmodule.Events(deposited))
}

// start runs an app until the test ends.
func start(t *testing.T, options ...fx.Option) *gormproj.Engine {
	t.Helper()
	var engine *gormproj.Engine
	app := fxtest.New(t, append(options, fx.Populate(&engine))...).RequireStart()
	t.Cleanup(app.RequireStop)
	return engine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deliver(t *testing.T, db *gorm.DB, engine *gormproj.Engine, events ...any) {
	t.Helper()
	must(t, gormproj.Append(db, events...))
	must(t, engine.Sync(t.Context()))
}

func wantTotal(t *testing.T, db *gorm.DB, want int) {
	t.Helper()
	var got Balance
	must(t, db.Take(&got, "id = ?", "a").Error)
	if got.Total != want {
		t.Errorf("total = %d, want %d", got.Total, want)
	}
}

func TestAProjectionIsAnOrdinaryComponent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		var (
			built, injected *Balances
			repository      *gormproj.Repository[Balance]
		)
		engine := start(t, base(db),
			fxmodule.Projections(func(fee Fee) (*Balances, error) {
				if built != nil {
					return nil, errors.New("constructed twice")
				}
				built = NewBalances(fee)
				return built, nil
			}),
			fxmodule.Repository[Balance](),
			fx.Populate(&injected, &repository),
		)
		deliver(t, db, engine, Deposited{"a", 10})

		got, err := repository.Get(t.Context(), "a")
		if want := (Balance{"a", 9}); err != nil || got != want {
			t.Errorf("Get = %v, %v; want %v", got, err, want)
		}
		if injected != built {
			t.Error("the injected projection is not the one that was constructed")
		}
	})
}

func TestAProjectionMayDependOnARepository(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		seen := make(chan int, 1)
		newAuditor := func(balances *gormproj.Repository[Balance]) gormproj.Definition {
			return gormproj.Effects("auditor", gormproj.Listen(func(ctx context.Context, e Audited) error {
				b, err := balances.Get(ctx, e.Account)
				if err == nil {
					seen <- b.Total
				}
				return err
			}))
		}
		// The options come from several modules, and before Module itself.
		engine := start(t,
			fx.Module("audit", fxmodule.Projections(newAuditor), fxmodule.Events(audited)),
			fx.Module("balances", fxmodule.Projections(NewBalances), fxmodule.Repository[Balance]()),
			base(db),
		)
		deliver(t, db, engine, Deposited{"a", 10})
		deliver(t, db, engine, Audited{"a"})
		if got := <-seen; got != 9 {
			t.Errorf("the auditor read %d, want 9", got)
		}
	})
}

func TestALongCatchUpDoesNotDelayStart(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		entered, released := make(chan struct{}), make(chan struct{})
		enter := sync.OnceFunc(func() { close(entered) })
		slow := gormproj.Entity[Balance]("balances", gormproj.On(func(e Deposited, m *Balance) {
			enter()
			<-released
			m.Total += e.Amount
		}))
		var engine *gormproj.Engine
		app := fxtest.New(t, base(db), fxmodule.Projections(func() gormproj.Definition { return slow }), fx.Populate(&engine))
		must(t, gormproj.Append(db, Deposited{"a", 10}))

		// RequireStart also cancels the start context, which the engine must outlive.
		defer app.RequireStart().RequireStop()
		<-entered
		close(released)
		deliver(t, db, engine, Deposited{"a", 5})
		wantTotal(t, db, 15)
	})
}

func TestTheEngineRunsWithinItsProjectionsDependencies(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		var (
			mu    sync.Mutex
			order []string
		)
		note := func(what string) {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, what)
		}
		entered := make(chan struct{})
		newProjection := func(lc fx.Lifecycle, _ *gormproj.Engine) gormproj.Projection {
			lc.Append(fx.StartStopHook(func() { note("dependency starts") }, func() { note("dependency stops") }))
			return gormproj.Entity[Balance]("balances", gormproj.Listen(func(context.Context, Deposited, *Balance) {
				note("listener runs")
				close(entered)
			}))
		}
		app := fxtest.New(t, base(db), fxmodule.Projections(newProjection))
		must(t, gormproj.Append(db, Deposited{"a", 10}))
		app.RequireStart()
		<-entered
		app.RequireStop()
		if want := []string{"dependency starts", "listener runs", "dependency stops"}; !slices.Equal(order, want) {
			t.Errorf("order = %q, want %q", order, want)
		}
	})
}

// journal is a log that the engine may write while the test reads it.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func TestConfigAndLoggerAreUsed(t *testing.T) {
	for name, inConfig := range map[string]bool{"the app's logger": false, "the config's logger wins": true} {
		t.Run(name, func(t *testing.T) {
			var apps, configs journal
			cfg := gormproj.Config{Events: []gormproj.EventType{audited}, Attempts: 1}
			if inConfig {
				cfg.Logger = slog.New(slog.NewTextHandler(&configs, nil))
			}
			db := testkit.SQLite(t)
			var engine *gormproj.Engine
			app := fxtest.New(t, base(db), fx.Populate(&engine),
				fx.Supply(cfg, slog.New(slog.NewTextHandler(&apps, nil))),
				fxmodule.Projections(func() gormproj.Definition {
					return gormproj.Effects("broken", gormproj.Listen(func(Audited) error { return errors.New("out of ink") }))
				}),
			).RequireStart()

			// One event type is from the option, the other from the config.
			must(t, gormproj.Append(db, Deposited{"a", 1}, Audited{"a"}))
			if err := engine.Sync(t.Context()); !errors.Is(err, gormproj.ErrHalted) {
				t.Errorf("Sync = %v, want a halt", err)
			}
			app.RequireStop()
			for log, want := range map[*journal]bool{&apps: !inConfig, &configs: inConfig} {
				if strings.Contains(log.text.String(), "out of ink") != want {
					t.Errorf("the failure should be logged here: %v; got %q", want, log.text.String())
				}
			}
		})
	}
}

func TestAnAppThatOnlyAppendsNeedsNoProjections(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		start(t, base(db))
		must(t, gormproj.Append(db, Deposited{"a", 10}))

		must(t, start(t, base(db), fxmodule.Projections(NewBalances)).Sync(t.Context()))
		wantTotal(t, db, 9)
	})
}

func TestARepositoryWithoutAProjectionFailsStart(t *testing.T) {
	t.Parallel()
	app := fx.New(base(testkit.SQLite(t)), fxmodule.Repository[Balance](), fx.Invoke(func(*gormproj.Repository[Balance]) {}))
	wantError(t, app.Start(t.Context()), "Balance")
}

func TestAPointerToTheConfigIsRefused(t *testing.T) {
	t.Parallel()
	wantError(t, fx.New(base(testkit.SQLite(t)), fx.Supply(&gormproj.Config{})).Err(), "*gormproj.Config", "as a value")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v\nwant one with %q", err, part)
		}
	}
}
