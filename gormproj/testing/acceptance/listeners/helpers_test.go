package listeners

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	opened struct {
		Account string `proj:"aggregateId"`
	}
	deposited struct {
		Account string `proj:"aggregateId"`
		Amount  int64
	}
	closed struct {
		Account string `proj:"aggregateId"`
	}
	broadcast struct{ Accounts []string }
	keyless   struct{ ID string }

	owned    interface{ Owner() string }
	monetary interface {
		owned
		Sum() int64
	}
)

func (e opened) Owner() string    { return e.Account }
func (e deposited) Owner() string { return e.Account }
func (e deposited) Sum() int64    { return e.Amount }

type account struct {
	ID      string `gorm:"primaryKey"`
	Balance int64
	Trail   string
}

// other is the model of a second projection.
type other struct {
	ID      string `gorm:"primaryKey"`
	Balance int64
}

var config = gormproj.Config{Events: []gormproj.EventType{
	gormproj.Event[opened]("test.opened"),
	gormproj.Event[deposited]("test.deposited"),
	gormproj.Event[closed]("test.closed"),
	gormproj.Event[broadcast]("test.broadcast"),
	gormproj.Event[keyless]("test.keyless"),
}}

// inferred leaves testapp to register the events that the listeners name.
var inferred gormproj.Config

func deposit(e deposited, a *account) { a.Balance += e.Amount }

// mark returns a listener that leaves its name in the model.
func mark[E any](name string, opts ...gormproj.ListenerOption) gormproj.Option {
	return gormproj.On(func(_ E, a *account) { a.Trail += name + ";" }, opts...)
}

func accounts(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[account]("accounts", opts...)
}

// each runs test in parallel, on both databases.
func each(t *testing.T, test func(t *testing.T, db *gorm.DB)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) { test(t, d.Open(t)) })
}

// sample is each, for one of a test's cases.
func sample(t *testing.T, test func(t *testing.T, db *gorm.DB)) {
	t.Helper()
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d.Open(t)) })
}

type store func(name string, opts ...gormproj.Option) gormproj.Definition

// eachStore is each, for every store of M.
func eachStore[M any](t *testing.T, test func(t *testing.T, db *gorm.DB, define store)) {
	t.Helper()
	t.Parallel()
	for name, define := range map[string]store{"entity": gormproj.Entity[M], "json": gormproj.JSON[M], "memory": gormproj.InMemory[M]} {
		t.Run(name, func(t *testing.T) {
			sample(t, func(t *testing.T, db *gorm.DB) { test(t, db, define) })
		})
	}
}

// journal records what listeners have seen.
type journal[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (j *journal[T]) add(entry T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

// take returns the entries added since the last call.
func (j *journal[T]) take() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := j.entries
	j.entries = nil
	return entries
}

// halt delivers an event that must halt a projection, and returns the cause.
func halt(t *testing.T, app *testapp.App, event any) error {
	t.Helper()
	app.Append(event)
	err := app.Sync(testapp.Context(t))
	wantIs(t, err, gormproj.ErrHalted)
	return err
}

func wantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %v", err, target)
	}
}

// startup returns what stops the projections from starting.
func startup(t *testing.T, db *gorm.DB, cfg gormproj.Config, projections ...gormproj.Projection) error {
	t.Helper()
	if cfg.Events == nil {
		cfg.Events = gormproj.InferEvents(nil, projections)
	}
	app := testapp.New(t, db, cfg)
	if err := app.Register(projections...); err != nil {
		return err
	}
	return app.Start(testapp.Context(t))
}

// here returns the caller's file and line.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}
