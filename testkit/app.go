package testkit

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// app plays the application under test: it owns the database and the engine.
type app struct {
	t           testing.TB
	db          *gorm.DB
	projections []gormproj.Projection
	builders    []func(*gormproj.Engine) gormproj.Projection
	declared    []gormproj.EventType      // by the test
	events      []gormproj.EventType      // those, and the inferred ones
	now         atomic.Pointer[time.Time] // a listener that appends reads it too

	engine  *gormproj.Engine
	all     []gormproj.Projection // projections, and those built for engine
	running bool

	sent    []any       // the events so far
	letters deadLetters // those that a step has reported
}

// learn leaves an engine that knows the types of samples. An engine's events
// are fixed, so a new type takes a new engine, as it takes a deploy.
func (a *app) learn(samples []any) error {
	a.t.Helper()
	if a.engine == nil {
		if a.db == nil {
			a.db = SQLite(a.t)
		}
		a.t.Cleanup(func() {
			a.t.Helper()
			if err := a.stop(); err != nil {
				a.t.Errorf("testkit: stop the engine: %v", err)
			}
		})
		a.events = a.declared
		// Injected projections need an engine before they can name their events.
		if err := a.replaceEngine(); err != nil {
			return err
		}
	}
	known := len(a.events)
	if a.events = gormproj.InferEvents(a.events, a.all, samples...); len(a.events) == known {
		return nil
	}
	return a.replaceEngine()
}

func (a *app) replaceEngine() error {
	if err := a.stop(); err != nil {
		return err
	}
	engine, err := gormproj.New(a.db, gormproj.Config{
		Events:   a.events,
		Now:      func() time.Time { return *a.now.Load() },
		Attempts: 1,
		Logger:   slog.New(slog.NewTextHandler(a.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	a.engine, a.all = engine, slices.Clone(a.projections)
	for _, build := range a.builders {
		a.all = append(a.all, build(engine))
	}
	return nil
}

// settle leaves a running engine that has caught up and knows the types of samples.
func (a *app) settle(samples []any) error {
	a.t.Helper()
	if err := a.learn(samples); err != nil {
		return err
	}
	if !a.running {
		if err := a.engine.Register(a.all...); err != nil {
			return err
		}
		if err := a.engine.Start(a.t.Context()); err != nil {
			return err
		}
		a.running = true
	}
	return a.engine.Sync(a.t.Context())
}

// sync waits for the projections, and fails if they have made new dead letters.
func (a *app) sync() error {
	if err := a.engine.Sync(a.t.Context()); err != nil {
		return err
	}
	return a.checkDeadLetters()
}

func (a *app) stop() error {
	if !a.running {
		return nil
	}
	a.running = false
	return a.engine.Stop(context.Background()) // the test's context ends before its cleanups
}
