// Package testapp drives a real engine through the public API, for the acceptance tests.
package testapp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// hangTimeout ends a test that would otherwise hang. No test asserts on it.
const hangTimeout = 2 * time.Minute

// App is one process's engine. Its methods fail the test on any error.
type App struct {
	*gormproj.Engine
	DB *gorm.DB
	tb testing.TB
}

// New returns an app that has not started. It is stopped when the test ends. Unless
// cfg says otherwise, it infers its events from the projections, and retries and polls quickly.
func New(tb testing.TB, db *gorm.DB, cfg gormproj.Config, projections ...gormproj.Projection) *App {
	tb.Helper()
	if cfg.Events == nil {
		cfg.Events = gormproj.InferEvents(nil, projections)
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.Backoff = cmp.Or(cfg.Backoff, time.Millisecond)
	cfg.PollInterval = cmp.Or(cfg.PollInterval, 100*time.Millisecond)
	engine, err := gormproj.New(db, cfg)
	Must(tb, err)
	Must(tb, engine.Register(projections...))
	a := &App{engine, db, tb}
	tb.Cleanup(a.MustStop)
	return a
}

// Start returns an app that is running.
func Start(tb testing.TB, db *gorm.DB, cfg gormproj.Config, projections ...gormproj.Projection) *App {
	tb.Helper()
	a := New(tb, db, cfg, projections...)
	Must(tb, a.Start(Context(tb)))
	return a
}

// MustStop stops the engine.
func (a *App) MustStop() {
	a.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	Must(a.tb, a.Stop(ctx))
}

// Append commits events in one transaction.
func (a *App) Append(events ...any) {
	a.tb.Helper()
	Must(a.tb, gormproj.Append(a.DB, events...))
}

// MustSync waits for the projections.
func (a *App) MustSync(names ...string) {
	a.tb.Helper()
	Must(a.tb, a.Sync(Context(a.tb), names...))
}

// Deliver commits events, and waits for every projection.
func (a *App) Deliver(events ...any) {
	a.tb.Helper()
	a.Append(events...)
	a.MustSync()
}

// StatusOf returns one projection's status.
func (a *App) StatusOf(name string) gormproj.Status {
	a.tb.Helper()
	all, err := a.Status(Context(a.tb))
	Must(a.tb, err)
	for _, status := range all {
		if status.Name == name {
			return status
		}
	}
	a.tb.Fatalf("no status for %q", name)
	return gormproj.Status{}
}

// Want checks the model that a key has.
func Want[M any](a *App, key any, want M, opts ...gocmp.Option) {
	a.tb.Helper()
	got, err := gormproj.NewRepository[M](a.Engine).Get(Context(a.tb), key)
	Must(a.tb, err)
	Equal(a.tb, got, want, opts...)
}

// WantAbsent checks that a key has no model.
func WantAbsent[M any](a *App, key any) {
	a.tb.Helper()
	if got, err := gormproj.NewRepository[M](a.Engine).Get(Context(a.tb), key); !errors.Is(err, gormproj.ErrNotFound) {
		a.tb.Fatalf("key %v: got %+v, %v; want ErrNotFound", key, got, err)
	}
}

// Context ends with the test, or when it has hung.
func Context(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(tb.Context(), hangTimeout)
	tb.Cleanup(cancel)
	return ctx
}

// Receive waits for a signal.
func Receive[T any](tb testing.TB, signal <-chan T) (value T) {
	tb.Helper()
	select {
	case value = <-signal:
	case <-time.After(hangTimeout):
		tb.Fatal("the signal never came")
	}
	return value
}

// Until waits for a condition that gives no signal, such as one in another process.
func Until(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for began := time.Now(); !holds(); {
		waited := time.Since(began)
		if waited > hangTimeout {
			tb.Fatalf("still waiting until %s", what)
		}
		<-time.After(5*time.Millisecond + min(waited/50, 100*time.Millisecond)) // back off, so that polling does not starve the awaited work
	}
}

// Sampling reports whether the engine has called the app's function for a sample of its behaviour, which it may do at any time.
func Sampling() bool { return bytes.Contains(debug.Stack(), []byte("/internal/sample.")) }

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal fails the test with a diff.
func Equal[T any](tb testing.TB, got, want T, opts ...gocmp.Option) {
	tb.Helper()
	if diff := gocmp.Diff(want, got, opts...); diff != "" {
		tb.Fatalf("-want +got:\n%s", diff)
	}
}

// Mentions checks that err is an error whose text has each of the parts.
func Mentions(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("no error; want one that mentions %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			tb.Errorf("the error does not mention %q:\n%v", part, err)
		}
	}
}
