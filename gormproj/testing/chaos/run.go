//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// result holds the figures of a run.
type result struct {
	events, cutovers, polls    int
	erasures, erasuresCutShort int
	faults                     map[string]int
	afterKill, afterFreeze     []time.Duration
	lostPositions              []int64 // in each failover
	elapsed                    time.Duration
}

func (o options) check() error {
	switch {
	case o.events <= 0 || o.over <= 0:
		return errors.New("-events and -over must be positive")
	case o.sabotage != "" && sabotages[o.sabotage] == "":
		return fmt.Errorf("no sabotage %q: use rewind or skip", o.sabotage)
	case o.takeovers > 0 && o.mode == onAFile:
		return errors.New("SQLite has one worker, so there is no takeover to time: drop -takeovers")
	case o.failovers > 0 && o.mode == onAFile:
		return errors.New("SQLite has no standby to promote: drop -failovers")
	}
	return nil
}

func run(ctx context.Context, o options) (result, error) {
	r := result{faults: map[string]int{}}
	if err := o.check(); err != nil {
		return r, err
	}
	began := time.Now()
	err := withHarness(ctx, o, func(ctx context.Context, h *harness) error { return h.run(ctx, &r) })
	r.elapsed = time.Since(began)
	return r, err
}

func (h *harness) run(ctx context.Context, r *result) (err error) {
	workers, writers := 3, 3
	if h.mode == onAFile {
		workers, writers = 1, 2
	}
	if err := h.startWorkers(ctx, workers); err != nil {
		return err
	}
	if err := h.startWriters(ctx, writers); err != nil {
		return err
	}
	if err := h.startEraser(ctx); err != nil {
		return err
	}
	var reader sync.WaitGroup
	done := make(chan struct{})
	reader.Go(func() { r.polls = h.watch(ctx, done) })
	defer reader.Wait()
	defer close(done)

	if err := h.timeTakeovers(ctx, r); err != nil {
		return err
	}
	if h.sabotage != "" {
		if err := h.breakCheckpoint(ctx); err != nil {
			return err
		}
	}
	if err := h.injectFaults(ctx, r); err != nil {
		return err
	}
	if err := h.finishErasures(ctx); err != nil {
		return err
	}
	r.erasures, r.erasuresCutShort = int(h.erasuresEnded.Load()), int(h.erasuresBegun.Load()-h.erasuresEnded.Load())
	if err := h.runFailovers(ctx, r); err != nil {
		return err
	}
	if err := stopAll(ctx, h.writers); err != nil {
		return err
	}
	if h.lacksCutover() {
		if err := h.rebuild(ctx); err != nil {
			return err
		}
		if err := h.awaitCutover(ctx); err != nil {
			return err
		}
	}
	if err := h.awaitAndCompare(ctx); err != nil {
		return err
	}
	r.events, err = h.written(ctx)
	if err != nil {
		return err
	}
	r.cutovers = int(h.cutovers.Load())
	return stopAll(ctx, h.workers)
}

// timeTakeovers runs under the writers' load, but with no other fault.
func (h *harness) timeTakeovers(ctx context.Context, r *result) error {
	for range h.takeovers {
		killed, err := h.timeTakeover(ctx, syscall.SIGKILL)
		if err != nil {
			return err
		}
		frozen, err := h.timeTakeover(ctx, syscall.SIGSTOP)
		if err != nil {
			return err
		}
		r.afterKill, r.afterFreeze = append(r.afterKill, killed), append(r.afterFreeze, frozen)
	}
	return nil
}

// injectFaults runs until the requested numbers of faults and events are reached and, if there are faults, at
// least one rebuild has cut over.
func (h *harness) injectFaults(ctx context.Context, r *result) error {
	gap := 100 * time.Millisecond
	if h.faults > 0 {
		gap = h.over / time.Duration(h.faults)
	}
	var round []fault
	injected, written, grew := 0, 0, time.Now()
	// The wait for a cutover under load is bounded, as on a slow machine the backlog would only grow.
	for injected < h.faults || written < h.events || h.lacksCutover() && written < 2*h.events {
		next := time.Now().Add(time.Duration(h.random.Float64() * 2 * float64(gap)))
		if h.faults > 0 {
			if len(round) == 0 {
				round = h.shuffledFaults(injected)
			}
			f := round[0]
			if injected >= h.faults && written >= h.events {
				f = aRebuild // only a cutover is missing, and on a slow machine other faults would keep preventing it
			}
			fmt.Fprintf(h.log, "%s FAULT %s, after %d events\n", time.Now().Format(time.RFC3339Nano), f.name, written)
			if err := f.inject(h, ctx); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			round, injected = round[1:], injected+1
			r.faults[f.name]++
		}
		if err := pause(ctx, time.Until(next)); err != nil {
			return err
		}
		switch n, err := h.written(ctx); {
		case err != nil:
			return err
		case n > written:
			written, grew = n, time.Now()
		case time.Since(grew) > hangTimeout:
			return errors.New("the writers commit nothing any more")
		}
	}
	return nil
}

// lacksCutover reports whether a run with faults has yet to see a rebuild through.
func (h *harness) lacksCutover() bool { return h.faults > 0 && h.cutovers.Load() == 0 }

func (h *harness) awaitCutover(ctx context.Context) error {
	return retryUntilOK(ctx, func() error {
		if h.lacksCutover() {
			return errors.New("no rebuild cuts over")
		}
		return nil
	})
}

func (r result) String() string {
	var lines strings.Builder
	total := 0
	for _, name := range slices.Sorted(maps.Keys(r.faults)) {
		total += r.faults[name]
		fmt.Fprintf(&lines, "\n  %5d  %s", r.faults[name], name)
	}
	fmt.Fprintf(&lines, "\n  %d rebuilds cut over; the reader polled %d times", r.cutovers, r.polls)
	fmt.Fprintf(&lines, "\n  %d calls of EraseTenant returned nil, and %d were cut short", r.erasures, r.erasuresCutShort)
	if len(r.lostPositions) > 0 {
		fmt.Fprintf(&lines, "\n  %d failovers, in which the log went back by at least %v positions", len(r.lostPositions), r.lostPositions)
	}
	if len(r.afterKill) > 0 {
		fmt.Fprintf(&lines, "\n  takeover after kill -9: %s\n  takeover after SIGSTOP: %s", spread(r.afterKill), spread(r.afterFreeze))
	}
	return fmt.Sprintf("%d events and %d faults in %v; none lost, repeated or out of order%s", r.events, total, r.elapsed.Round(time.Second), &lines)
}

func spread(times []time.Duration) string {
	sorted := slices.Sorted(slices.Values(times))
	at := func(i int) time.Duration { return sorted[i].Round(time.Millisecond) }
	return fmt.Sprintf("least %v, median %v, most %v, of %d", at(0), at(len(sorted)/2), at(len(sorted)-1), len(sorted))
}
