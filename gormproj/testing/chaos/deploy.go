//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/testing/release"
)

// releasedHarness is the release's own copy of this program. Its children take the same roles, send the
// same reports and run the same projections, but for the joined chains.
const releasedHarness = "gormproj/internal/chaos"

// fleetSize is the number of workers in a rolling deploy, and of writers.
const fleetSize = 3

// rollout says how many of each run today's code, stage by stage. The stage that rolls back shows that the old
// processes can do all the work on the upgraded tables, as beside new ones they might merely stand by.
var rollout = []int{0, 1, 0, 2, fleetSize}

func (o options) deploys() bool { return o.release != "" }

// buildRelease compiles the program of the old processes.
func (h *harness) buildRelease(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "gormproj-chaos-release-")
	if err != nil {
		return err
	}
	h.closers = append(h.closers, func() error { return os.RemoveAll(dir) })
	tree, err := release.Extract(ctx, h.release, dir)
	if err != nil {
		return err
	}
	h.oldProgram, err = tree.Build(ctx, releasedHarness)
	return err
}

// deploy lets old processes make the database, and replaces them under load and faults.
func (h *harness) deploy(ctx context.Context, r *result) error {
	if err := h.startWorkers(ctx, fleetSize); err != nil {
		return err
	}
	if err := h.startWriters(ctx, fleetSize); err != nil {
		return err
	}
	if err := h.runStage(ctx, r, 0); err != nil {
		return err
	}
	// The observer runs today's code. It comes second, so that a worker is the one to upgrade the tables.
	if err := h.roll(ctx, rollout[1]); err != nil {
		return err
	}
	if err := h.observer.attach(role{Plain: true}); err != nil {
		return err
	}
	var reader sync.WaitGroup
	done := make(chan struct{})
	reader.Go(func() { r.polls = h.watch(ctx, done) })
	defer reader.Wait()
	defer close(done)

	for stage := 1; stage < len(rollout); stage++ {
		if err := h.runStage(ctx, r, stage); err != nil {
			return err
		}
	}
	if err := stopAll(ctx, h.writers); err != nil {
		return err
	}
	return h.finish(ctx, r)
}

// runStage gives a stage its share of the events and faults, and a cutover of its own.
func (h *harness) runStage(ctx context.Context, r *result, stage int) error {
	fmt.Fprintf(h.log, "%s STAGE with %d of %d new\n", time.Now().Format(time.RFC3339Nano), rollout[stage], fleetSize)
	if err := h.roll(ctx, rollout[stage]); err != nil {
		return err
	}
	written, err := h.written(ctx)
	if err != nil {
		return err
	}
	share := func(total int) int { return (total + len(rollout) - 1) / len(rollout) }
	q := quota{faults: r.injected() + share(h.faults), events: written + share(h.events), cutovers: h.cutovers.Load() + 1}
	if err := h.injectFaults(ctx, r, q); err != nil {
		return err
	}
	if err := h.ensureCutovers(ctx, q.cutovers); err != nil {
		return err
	}
	format, err := retry(ctx, func() (format int, err error) {
		err = h.observer.db.WithContext(ctx).Raw("SELECT max(format) FROM gormproj_migrations").Scan(&format).Error
		return format, err
	})
	r.formats = append(r.formats, format)
	return err
}

// roll replaces processes, one at a time, until the first n workers and writers are new and the others old.
func (h *harness) roll(ctx context.Context, n int) error {
	for i := range fleetSize {
		for _, place := range []**child{&h.workers[i], &h.writers[i]} {
			if err := h.redeploy(ctx, place, i >= n); err != nil {
				return err
			}
		}
	}
	return nil
}

// redeploy stops a child gracefully and starts the other program in its place, unless it runs the wanted one.
func (h *harness) redeploy(ctx context.Context, place **child, old bool) error {
	if (*place).role.Old == old {
		return nil
	}
	if err := stopAll(ctx, []*child{*place}); err != nil {
		return err
	}
	(*place).role.Old = old
	if err := h.replace(place); err != nil {
		return err
	}
	return awaitReady(ctx, []*child{*place})
}
