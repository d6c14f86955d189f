//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// fleet starts and ends the workers of a deploy run.
type fleet struct {
	h *harness
	// dir has the releases' executables.
	dir   string
	kills int
}

// start adds n workers, and returns them once they are ready.
func (f *fleet) start(ctx context.Context, r release, n int, holdsRebuilds bool) ([]*child, error) {
	h, before := f.h, len(f.h.workers)
	worker := role{Mode: h.mode, DSN: h.workerDSN, Partitions: h.partitions, Executable: r.pathIn(f.dir), HoldsRebuilds: holdsRebuilds}
	if h.deploys == briefDeploys {
		worker.PollInterval = 200 * time.Millisecond // only a poll finds that a process has left
	}
	err := h.spawnAll(ctx, &h.workers, n, worker)
	return slices.Clone(h.workers[before:]), err
}

// end stops or kills the workers, one after another.
func (f *fleet) end(ctx context.Context, workers []*child, kill bool) error {
	for _, w := range workers {
		if kill {
			f.kills++
			w.end(syscall.SIGKILL)
		} else if err := stopAll(ctx, []*child{w}); err != nil {
			return err
		}
		f.h.workers = slices.DeleteFunc(f.h.workers, func(other *child) bool { return other == w })
	}
	return nil
}

// crash kills a worker, and starts the same executable in its place.
func (f *fleet) crash(ctx context.Context, w *child) error {
	f.kills++
	if err := f.h.replace(&f.h.workers[slices.Index(f.h.workers, w)]); err != nil {
		return err
	}
	return awaitReady(ctx, f.h.workers)
}

// awaitLapse returns once no killed worker counts as running, as until then the engine may put a rebuild off.
func (f *fleet) awaitLapse(ctx context.Context) error {
	return retryUntilOK(ctx, func() error {
		var running int
		err := f.h.observer.db.WithContext(ctx).
			Raw("SELECT count(DISTINCT process) FROM gormproj_heartbeats WHERE expires_us > ?", time.Now().UnixMicro()).Scan(&running).Error
		if err == nil && running != len(f.h.workers) {
			return fmt.Errorf("%d processes have a heartbeat, but %d run", running, len(f.h.workers))
		}
		return err
	})
}
