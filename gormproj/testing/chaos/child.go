//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
)

// roleVariable holds a role as JSON, and makes this binary a child of the harness.
const roleVariable = "GORMPROJ_CHAOS_ROLE"

// role is what a child is to do. It ends when its standard input does.
type role struct {
	Mode mode
	DSN  string
	// A worker has Partitions, and rebuilds the projections that its standard input names.
	Partitions    int
	TakeoverAfter time.Duration
	// A writer has a Rate, in events a second.
	Rate float64
	Seed uint64
}

// report is a line on a child's standard output.
type report struct {
	Ready   bool   `json:",omitempty"`
	Flaw    string `json:",omitempty"`
	Probe   int    `json:",omitempty"`
	Rebuilt bool   `json:",omitempty"`
}

func tell(r report) {
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal(err)
	}
}

// actIfChild does not return in a child.
func actIfChild() {
	text, isChild := os.LookupEnv(roleVariable)
	if !isChild {
		return
	}
	var r role
	err := json.Unmarshal([]byte(text), &r)
	if err == nil {
		err = r.act()
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func (r role) act() error {
	ctx, dismiss := context.WithCancel(context.Background())
	defer dismiss()
	rebuilds := make(chan string, 1024)
	go func() {
		defer dismiss()
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			rebuilds <- lines.Text()
		}
	}()
	// A start may meet a fault. It is tried again, as under a supervisor.
	a, err := persist(ctx, func() (*app, error) {
		a, err := r.open()
		if err == nil && r.Rate == 0 {
			if err = a.Start(ctx); err != nil {
				err = errors.Join(err, a.close())
			}
		}
		return a, err
	})
	if err != nil {
		return err
	}
	tell(report{Ready: true})
	if r.Rate > 0 {
		write(ctx, a.db, r)
	}
	for {
		select {
		case name := <-rebuilds:
			go func() {
				if err := a.Rebuild(ctx, name); err != nil {
					slog.Warn("rebuild", "projection", name, "error", err)
				}
			}()
		case <-ctx.Done():
			return a.close()
		}
	}
}

// app is one process's engine and pool.
type app struct {
	*gormproj.Engine
	db *gorm.DB
}

// open returns an app that has not started.
func (r role) open() (*app, error) {
	dialector := postgres.New(postgres.Config{DSN: r.DSN, PreferSimpleProtocol: r.Mode == pooled})
	if r.Mode == onAFile {
		dialector = sqlite.Open(r.DSN)
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(16)
	cfg := gormproj.Config{Events: events, TakeoverAfter: r.TakeoverAfter, Logger: slog.New(switchTeller{slog.NewTextHandler(os.Stderr, nil)})}
	engine, err := gormproj.New(db, cfg)
	if err == nil {
		err = engine.Register(projections(max(1, r.Partitions))...)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &app{engine, db}, nil
}

func (a *app) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	pool, err := a.db.DB()
	if err != nil {
		return err
	}
	return errors.Join(a.Stop(ctx), pool.Close())
}

// switchTeller reports each rebuild's switch, which need not happen in the process that asked for it.
type switchTeller struct{ slog.Handler }

func (h switchTeller) WithAttrs(attrs []slog.Attr) slog.Handler {
	return switchTeller{h.Handler.WithAttrs(attrs)}
}

func (h switchTeller) Handle(ctx context.Context, r slog.Record) error {
	if r.Message == "rebuilt" {
		tell(report{Rebuilt: true})
	}
	return h.Handler.Handle(ctx, r)
}

// patience ends a wait that would otherwise hang.
const patience = 2 * time.Minute

// persist tries until it succeeds, through whatever faults are under way.
func persist[T any](ctx context.Context, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, try, backoff.WithBackOff(backoff.NewConstantBackOff(25*time.Millisecond)), backoff.WithMaxElapsedTime(patience))
}

// until is persist for what has no result.
func until(ctx context.Context, try func() error) error {
	_, err := persist(ctx, func() (struct{}, error) { return struct{}{}, try() })
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
