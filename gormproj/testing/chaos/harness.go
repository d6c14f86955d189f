//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
)

// harness is a database and the processes around it. One goroutine controls it.
type harness struct {
	options
	random *rand.Rand
	// fail ends the run with a cause, from any goroutine.
	fail     context.CancelCauseFunc
	log      *os.File
	closers  []func() error
	observer *app // never started, and not behind a proxy

	// These three are nil on SQLite.
	cluster                  *cluster
	workerProxy, writerProxy *proxy

	workerDSN, writerDSN         string
	workers, writers, erasers    []*child
	partitions, probes           int
	holds                        chan hold
	cutovers                     atomic.Int64
	erasuresBegun, erasuresEnded atomic.Int64
	writes                       writeCounts // of a tracking run
	// timeline rises in each failover, while no server is running.
	timeline atomic.Int64
}

// withHarness calls use with a database that has no processes yet. It keeps the log if that fails.
func withHarness(ctx context.Context, o options, use func(context.Context, *harness) error) (err error) {
	h := &harness{options: o, random: rand.New(rand.NewPCG(o.seed, 0)), partitions: 3, holds: make(chan hold, 64)}
	ctx, h.fail = context.WithCancelCause(ctx)
	defer h.fail(nil)
	h.log, err = os.CreateTemp("", "gormproj-chaos-*.log")
	if err != nil {
		return err
	}
	defer h.log.Close()
	err = h.open(ctx)
	if err == nil {
		err = use(ctx, h)
	}
	h.fail(err) // only the first cause is kept
	cause := context.Cause(ctx)
	if err == nil && errors.Is(cause, context.Canceled) {
		cause = nil
	}
	err = errors.Join(cause, h.close())
	if err != nil && !errors.Is(err, errNotInstalled) {
		return fmt.Errorf("%w\nthe processes' log is %s", err, h.log.Name())
	}
	return errors.Join(err, os.Remove(h.log.Name()))
}

func (h *harness) open(ctx context.Context) (err error) {
	observer := role{Mode: h.mode, Enrols: h.decisions > 0, TrackedRows: h.trackedRows}
	switch h.mode {
	case onAFile:
		observer.DSN, err = h.openSQLite()
	case direct, pooled:
		observer.DSN, err = h.openPostgres(ctx)
	default:
		err = fmt.Errorf("no mode %q: use %s, %s or %s", h.mode, direct, pooled, onAFile)
	}
	if err != nil {
		return err
	}
	h.observer, err = observer.open()
	if err != nil {
		return err
	}
	h.closers = append(h.closers, h.observer.close)
	return createSources(h.observer.db)
}

func (h *harness) openSQLite() (dsn string, err error) {
	dir, err := os.MkdirTemp("", "gormproj-chaos-sqlite-")
	if err != nil {
		return "", err
	}
	h.closers = append(h.closers, func() error { return os.RemoveAll(dir) })
	dsn = filepath.Join(dir, "chaos.db") + "?_journal_mode=WAL&_txlock=immediate"
	h.workerDSN, h.writerDSN = dsn, dsn
	return dsn, nil
}

func (h *harness) openPostgres(ctx context.Context) (dsn string, err error) {
	pgbouncer, err := find("pgbouncer")
	if err != nil && h.mode == pooled {
		return "", err
	}
	c := &cluster{log: h.log, fail: h.fail}
	h.cluster, h.closers = c, append(h.closers, c.close)
	err = c.start(ctx)
	if err == nil && h.mode == pooled {
		err = c.pool(ctx, pgbouncer)
	}
	if err != nil {
		return "", err
	}
	for _, p := range []**proxy{&h.workerProxy, &h.writerProxy} {
		*p, err = newProxy(ctx, c.front)
		if err != nil {
			return "", err
		}
		h.closers = append(h.closers, (*p).close)
	}
	h.workerDSN, h.writerDSN = c.dsn(h.workerProxy.port()), c.dsn(h.writerProxy.port())
	return c.dsn(c.port), nil
}

func (h *harness) startWorkers(ctx context.Context, n int) error {
	return h.spawnAll(ctx, &h.workers, n, role{Mode: h.mode, DSN: h.workerDSN, Partitions: h.partitions, TakeoverAfter: h.takeoverAfter})
}

func (h *harness) startWriters(ctx context.Context, n int) error {
	return h.spawnAll(ctx, &h.writers, n, role{Mode: h.mode, DSN: h.writerDSN, Rate: float64(h.events) / h.over.Seconds() / float64(n)})
}

func (h *harness) startEraser(ctx context.Context) error {
	return h.spawnAll(ctx, &h.erasers, 1, role{Mode: h.mode, DSN: h.writerDSN, TakeoverAfter: h.takeoverAfter, Erases: true})
}

func (h *harness) close() (err error) {
	for _, m := range slices.Concat(h.workers, h.writers, h.erasers) {
		m.wake()
		m.end(syscall.SIGKILL)
	}
	for _, release := range slices.Backward(h.closers) {
		err = errors.Join(err, release())
	}
	return err
}
