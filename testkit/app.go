package testkit

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// app stands in for the application under test: it owns the database and the engine.
type app struct {
	t           testing.TB
	db          *gorm.DB
	projections []gormproj.Projection
	builders    []func(*gormproj.Engine) gormproj.Projection
	declared    []gormproj.EventType      // the event types that the test passed to Events
	events      []gormproj.EventType      // declared, plus the inferred types
	now         atomic.Pointer[time.Time] // atomic, as a listener that appends reads it from another goroutine

	engine  *gormproj.Engine
	all     []gormproj.Projection // projections, plus those that builders made for the current engine
	tables  []reflect.Type        // the structs of those that are tracked
	running bool

	sent    []any       // every event that the scenario has written
	letters deadLetters // those that a step has reported
}

// ensureEngine makes sure that there is an engine with the types of samples registered. An engine's event
// types are fixed, so a new type replaces the engine.
func (a *app) ensureEngine(samples []any) error {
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
		// An injected projection is built from an engine, so a first engine is needed to find out which
		// events it takes.
		if err := a.replaceEngine(); err != nil {
			return err
		}
	}
	known := len(a.events)
	a.events = gormproj.InferEvents(a.events, a.all, samples...)
	if len(a.events) == known {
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
	return a.createTables()
}

// catchUp calls ensureEngine, starts the engine if it is not running, and waits for the projections to
// catch up.
func (a *app) catchUp(samples []any) error {
	a.t.Helper()
	if err := a.ensureEngine(samples); err != nil {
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
	return a.await()
}

// await is Sync, but fails if a mirror's write keeps failing, which the engine would try for ever.
func (a *app) await() error {
	for {
		ctx, cancel := context.WithTimeout(a.t.Context(), time.Second)
		err := a.engine.Sync(ctx)
		timedOut := ctx.Err() != nil && a.t.Context().Err() == nil
		cancel()
		if err == nil || !timedOut {
			return err
		}
		statuses, err := a.engine.Status(a.t.Context())
		if err != nil {
			return err
		}
		for _, s := range statuses {
			if s.Store == "mirror" && s.Error != "" {
				return fmt.Errorf("projection %q: %s", s.Name, s.Error)
			}
		}
	}
}

// sync waits for the projections, and fails if they have made new dead letters.
func (a *app) sync() error {
	if err := a.await(); err != nil {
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
