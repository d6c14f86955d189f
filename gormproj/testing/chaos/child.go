//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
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

// role says what a child process does. The child exits when its standard input closes.
type role struct {
	Mode mode
	DSN  string
	// A worker has Partitions, and rebuilds the projections that its standard input names.
	Partitions                  int
	TakeoverAfter, PollInterval time.Duration
	// A writer has a Rate, in events a second.
	Rate float64
	Seed uint64
	// Erases makes it the eraser of tenants.
	Erases bool
	// Enrols selects the events and projections of an enrolment run. Its writers decide with Lock, unless one of the others is set.
	Enrols, OnlyAppends, SkipsLocks bool
	// Executable, if set, is a release's, and makes it a worker of a deploy run. It takes orders on its standard input.
	Executable string
	// HoldsRebuilds keeps that worker's rebuilds at their first event until it is ordered to go on.
	HoldsRebuilds bool
	// TrackedRows, unless 0, selects the tables and views of a tracking run. A writer's Rate is then in transactions.
	TrackedRows int
}

// report is a line on a child's standard output.
type report struct {
	Ready   bool          `json:",omitempty"`
	Flaw    string        `json:",omitempty"`
	Probe   int           `json:",omitempty"`
	Rebuilt bool          `json:",omitempty"`
	Erasure erasureStep   `json:",omitempty"`
	Answer  string        `json:",omitempty"`
	Write   *writeOutcome `json:",omitempty"`
}

func sendReport(r report) {
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal(err)
	}
}

// runIfChild runs the role and exits if this process is a child. Otherwise it returns.
func runIfChild() {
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
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	input := make(chan string, 1024)
	go func() {
		defer stop()
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			input <- lines.Text()
		}
	}()
	if r.Executable != "" {
		return runRelease(ctx, r, input)
	}
	// A fault may hit the start. Retry, as a process supervisor would.
	a, err := retry(ctx, func() (*app, error) {
		a, err := r.open()
		if err == nil && r.Rate == 0 && !r.Erases {
			err = a.Start(ctx)
			if err != nil {
				err = errors.Join(err, a.close())
			}
		}
		return a, err
	})
	if err != nil {
		return err
	}
	sendReport(report{Ready: true})
	switch {
	case r.Erases:
		eraser{a, rand.New(rand.NewPCG(r.Seed, 0))}.run(ctx)
	case r.Rate > 0 && r.Enrols:
		writeEnrolments(ctx, a, r)
	case r.Rate > 0 && r.TrackedRows > 0:
		writeTrackedTables(ctx, a.db, r)
	case r.Rate > 0:
		write(ctx, a.db, r)
	}
	for {
		select {
		case name := <-input:
			if order(name) == orderCompare {
				sendReport(report{Answer: answerCompare(ctx, a)})
				continue
			}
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
	if r.Enrols {
		return r.openWith(enrolmentEvents, enrolmentProjections)
	}
	if r.TrackedRows > 0 {
		return r.openWith(nil, trackingProjections)
	}
	return r.openWith(events, projections)
}

func (r role) openWith(events []gormproj.EventType, define func(partitions int) []gormproj.Projection) (*app, error) {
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
	cfg := gormproj.Config{Events: events, TakeoverAfter: r.TakeoverAfter, PollInterval: r.PollInterval}
	if r.TrackedRows > 0 { // so that compaction is always close behind
		cfg.PublishGrace = 100 * time.Millisecond
	}
	if r.TrackedRows > 0 && r.Mode == onAFile { // only a poll finds the writers' changes
		cfg.PublishGrace, cfg.PollInterval = 40*time.Millisecond, 100*time.Millisecond
	}
	cfg.Logger = slog.New(cutoverReporter{slog.NewTextHandler(os.Stderr, nil)})
	if r.Partitions == 0 { // the harness would otherwise print each of its own pauses
		cfg.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	engine, err := gormproj.New(db, cfg)
	if err == nil {
		err = engine.Register(define(max(1, r.Partitions))...)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &app{engine, db}, nil
}

func (a *app) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	pool, err := a.db.DB()
	if err != nil {
		return err
	}
	return errors.Join(a.Stop(ctx), pool.Close())
}

// cutoverReporter reports each cutover that this process logs. Another process may have started the rebuild.
type cutoverReporter struct{ slog.Handler }

func (h cutoverReporter) WithAttrs(attrs []slog.Attr) slog.Handler {
	if slices.ContainsFunc(attrs, slog.String("projection", "usage").Equal) { // every erasure rebuilds it, which must not pass for a call of Rebuild
		return h.Handler.WithAttrs(attrs)
	}
	return cutoverReporter{h.Handler.WithAttrs(attrs)}
}

func (h cutoverReporter) Handle(ctx context.Context, r slog.Record) error {
	if r.Message == "rebuilt" {
		sendReport(report{Rebuilt: true})
	}
	return h.Handler.Handle(ctx, r)
}

// hangTimeout ends a wait that would otherwise hang.
const hangTimeout = 2 * time.Minute

// retry calls try until it succeeds, for at most hangTimeout.
func retry[T any](ctx context.Context, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, try, backoff.WithBackOff(backoff.NewConstantBackOff(25*time.Millisecond)), backoff.WithMaxElapsedTime(hangTimeout))
}

// retryUntilOK is retry for a function without a result.
func retryUntilOK(ctx context.Context, try func() error) error {
	_, err := retry(ctx, func() (struct{}, error) { return struct{}{}, try() })
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
