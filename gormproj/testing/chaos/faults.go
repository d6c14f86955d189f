//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// fault is one kind of failure to inject.
type fault struct {
	name string
	// weight is how often it comes, relative to the others.
	weight       int
	postgresOnly bool
	inject       func(*harness, context.Context) error
}

var aRebuild = fault{"rebuild", 2, false, (*harness).rebuild}

// erasures come only in the first half of a run, as each waits for a rebuild.
var erasures = []fault{
	{"tenants erased", 2, false, (*harness).dismissTenants},
	{"kill -9 of the eraser", 2, false, (*harness).killEraser},
}

var faults = []fault{
	{"kill -9 of a worker", 4, false, (*harness).killWorker},
	{"kill -9 of a writer", 1, false, (*harness).killWriter},
	{"partition count changed", 2, false, (*harness).repartition},
	aRebuild,
	{"SIGSTOP of a worker", 3, true, (*harness).freezeWorker},
	{"backends terminated", 3, true, (*harness).terminateBackends},
	{"workers' COMMIT replies lost", 3, true, func(h *harness, ctx context.Context) error { return h.workerProxy.cut(ctx, 1+h.random.IntN(8)) }},
	{"writer's COMMIT reply lost", 1, true, func(h *harness, ctx context.Context) error { return h.writerProxy.cut(ctx, 1) }},
	{"PostgreSQL crash", 1, true, func(h *harness, ctx context.Context) error { return h.cluster.crash(ctx) }},
}

// shuffledFaults returns a round of faults in random order. The first round has each kind once, so that a
// short run injects them all.
func (h *harness) shuffledFaults(injected int) (round []fault) {
	kinds := faults
	if injected <= h.faults/2 {
		kinds = slices.Concat(faults, erasures)
	}
	for _, f := range kinds {
		for i := range f.weight {
			if (h.mode != onAFile || !f.postgresOnly) && (i == 0 || injected > 0) {
				round = append(round, f)
			}
		}
	}
	h.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
	return round
}

func pick[T any](random *rand.Rand, among []T) *T { return &among[random.IntN(len(among))] }

func (h *harness) killWorker(context.Context) error { return h.replace(pick(h.random, h.workers)) }
func (h *harness) killWriter(context.Context) error { return h.replace(pick(h.random, h.writers)) }

// freezeWorker suspends a worker for a random time, and returns at once. Some workers resume before their work
// is taken over, and some after.
func (h *harness) freezeWorker(context.Context) error {
	longest := 2 * cmp.Or(h.takeoverAfter, 30*time.Second)
	(*pick(h.random, h.workers)).freeze(time.Duration(h.random.Int64N(int64(longest))))
	return nil
}

// repartition restarts one worker with another partition count, while the others keep the old one.
func (h *harness) repartition(ctx context.Context) error {
	const most = 5
	h.partitions = 1 + (h.partitions+h.random.IntN(most-1))%most
	place := pick(h.random, h.workers)
	if err := h.replace(place); err != nil {
		return err
	}
	return awaitReady(ctx, []*child{*place})
}

// rebuild asks a worker to rebuild and does not wait, so that later faults hit the replay and the cutover.
func (h *harness) rebuild(ctx context.Context) error { return h.askForRebuild(ctx, rebuildable) }

func (h *harness) askForRebuild(ctx context.Context, oneOf []string) error {
	worker := *pick(h.random, h.workers)
	if err := awaitReady(ctx, []*child{worker}); err != nil {
		return err
	}
	_, err := fmt.Fprintln(worker.stdin, *pick(h.random, oneOf))
	return err
}

// terminateBackends kills some PostgreSQL sessions, preferring those in a transaction.
func (h *harness) terminateBackends(ctx context.Context) error {
	n := 1 + h.random.IntN(8)
	return retryUntilOK(ctx, func() error {
		result := h.observer.db.WithContext(ctx).Exec(`SELECT pg_terminate_backend(pid) FROM (
			SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
			ORDER BY xact_start NULLS LAST LIMIT ?) victims`, n)
		if result.Error == nil && result.RowsAffected == 0 {
			return errors.New("there is no backend to terminate")
		}
		return result.Error
	})
}

// sabotages are SQL expressions that corrupt a checkpoint's position, to show that the harness notices.
var sabotages = map[string]string{"rewind": "position / 2", "skip": "position + 200"}

// breakCheckpoint pauses the witness until the log is ahead of it, as the engine itself notices a checkpoint past the log's end.
func (h *harness) breakCheckpoint(ctx context.Context) error {
	err := retryUntilOK(ctx, func() error {
		var position int
		err := h.observer.db.WithContext(ctx).Raw("SELECT coalesce(min(position), 0) FROM gormproj_checkpoints WHERE projection = 'witness'").Scan(&position).Error
		if err != nil {
			return err
		}
		if position <= 500 {
			return errors.New("the witness has not come far enough to be broken")
		}
		return h.observer.Pause(ctx, "witness")
	})
	if err != nil {
		return err
	}
	err = retryUntilOK(ctx, func() error {
		result := h.observer.db.WithContext(ctx).Exec("UPDATE gormproj_checkpoints SET stamp = stamp + 1, position = " +
			sabotages[h.sabotage] + " WHERE projection = 'witness' AND position + 200 <= (SELECT max(position) FROM gormproj_events)")
		if result.Error == nil && result.RowsAffected == 0 {
			return errors.New("the log is not far enough ahead of any checkpoint")
		}
		return result.Error
	})
	if err != nil {
		return err
	}
	return h.observer.Resume(ctx, "witness")
}
