//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj"
)

const (
	// lostChange is the sabotage of a tracking run.
	lostChange = "lose"
	// writerRate is in transactions a second, for each writer.
	writerRate = 50
)

// trackingRun has an app write its own tables, and checks the views over them against SQL.
type trackingRun struct {
	*harness
	// owedAfter is the last WalletChange that may be older than the triggers.
	owedAfter int64
	result    trackingResult
}

// trackingPhase ends with a check. Those in which the engine may mend a loss come last.
type trackingPhase struct {
	name   string
	faults []fault
	// needsCutover has it go on until a rebuild has ended, as a kill may undo the request for one.
	needsCutover bool
}

var trackingPhases = []trackingPhase{
	{"first intake", processFaults, false},
	{"compaction", processFaults, false},
	{"schema changes", slices.Concat(schemaFaults, truncations, processFaults), false},
	{"rebuilds", slices.Concat(trackedRebuilds, truncations, schemaFaults, processFaults), true},
}

type trackingResult struct {
	faults                              map[string]int
	writes, cutOff, inIntakes, cutovers int
	walletChanges, unheard              int
	elapsed                             time.Duration
}

func runTracking(ctx context.Context, o options) (trackingResult, error) {
	switch {
	case o.trackedRows < hotBlocks*blockKeys || o.over <= 0 || o.faults <= 0:
		return trackingResult{}, fmt.Errorf("-track must be at least %d, and -over and -faults positive", hotBlocks*blockKeys)
	case o.takeovers > 0 || o.failovers > 0:
		return trackingResult{}, errors.New("-track has faults of its own: drop -takeovers and -failovers")
	case o.sabotage != "" && o.sabotage != lostChange:
		return trackingResult{}, fmt.Errorf("the only sabotage for -track is %s", lostChange)
	}
	t, began := trackingRun{result: trackingResult{faults: map[string]int{}}}, time.Now()
	err := withHarness(ctx, o, func(ctx context.Context, h *harness) error {
		t.harness = h
		return t.run(ctx)
	})
	t.result.elapsed = time.Since(began)
	return t.result, err
}

func (t *trackingRun) run(ctx context.Context) error {
	if err := createTrackedTables(t.observer.db.WithContext(ctx), t.trackedRows); err != nil {
		return err
	}
	for _, phase := range trackingPhases {
		fmt.Fprintf(t.log, "%s PHASE %s\n", time.Now().Format(time.RFC3339Nano), phase.name)
		if err := t.runPhase(ctx, phase); err != nil {
			return fmt.Errorf("phase %q: %w", phase.name, err)
		}
	}
	t.result.cutovers = int(t.cutovers.Load())
	return stopAll(ctx, t.workers)
}

func (t *trackingRun) runPhase(ctx context.Context, phase trackingPhase) error {
	if err := t.startTableWriters(ctx); err != nil {
		return err
	}
	if len(t.workers) == 0 {
		if err := t.interruptFirstIntake(ctx); err != nil {
			return err
		}
	}
	for _, f := range t.drawFaults(phase.faults) {
		if err := t.inject(ctx, f); err != nil {
			return err
		}
	}
	if phase.needsCutover && t.lacksCutover() {
		if err := t.askForRebuild(ctx, []string{"list"}); err != nil {
			return err
		}
	}
	if err := stopAll(ctx, t.writers); err != nil {
		return err
	}
	t.writers = nil
	if phase.needsCutover {
		if err := t.awaitCutover(ctx); err != nil {
			return err
		}
	}
	return t.check(ctx)
}

func (t *trackingRun) processCounts() (workers, writers int) {
	if t.mode == onAFile {
		return 1, 2
	}
	return 2, 3
}

func (t *trackingRun) startTableWriters(ctx context.Context) error {
	writer := role{Mode: t.mode, DSN: t.writerDSN, TrackedRows: t.trackedRows, Rate: writerRate}
	if t.mode == onAFile {
		writer.DSN += "&_foreign_keys=on"
	}
	_, writers := t.processCounts()
	if err := t.spawnAll(ctx, &t.writers, writers, writer); err != nil {
		return err
	}
	return t.awaitWrites(ctx, writers)
}

// interruptFirstIntake starts the workers beside the writers, and kills them all once they have taken some rows in.
func (t *trackingRun) interruptFirstIntake(ctx context.Context) error {
	workers, _ := t.processCounts()
	worker := role{Mode: t.mode, DSN: t.workerDSN, TrackedRows: t.trackedRows, Partitions: t.partitions, TakeoverAfter: t.takeoverAfter}
	if err := t.spawnAll(ctx, &t.workers, workers, worker); err != nil {
		return err
	}
	if err := t.markHistory(ctx); err != nil {
		return err
	}
	err := retryUntilOK(ctx, func() error {
		intakes, err := t.intakes(ctx)
		if len(intakes) > 0 && !slices.ContainsFunc(intakes, func(s gormproj.Status) bool { return s.Intake.Rows > 0 }) {
			return errors.New("no row is taken in")
		}
		return err
	})
	if err != nil {
		return err
	}
	return t.inject(ctx, fault{name: "kill -9 of every worker", inject: (*harness).killWorkers})
}

func (h *harness) killWorkers(context.Context) (err error) {
	for i := range h.workers {
		err = errors.Join(err, h.replace(&h.workers[i]))
	}
	return err
}

// intakes returns the tables that are being taken in.
func (t *trackingRun) intakes(ctx context.Context) ([]gormproj.Status, error) {
	all, err := t.observer.Status(ctx)
	return slices.DeleteFunc(all, func(s gormproj.Status) bool { return s.Intake == nil }), err
}

// drawFaults returns a phase's share in random order. It takes the kinds in turn, so a short run has the first ones.
func (t *trackingRun) drawFaults(kinds []fault) (drawn []fault) {
	share := max(1, t.faults/len(trackingPhases))
	for turn := 0; len(drawn) < share; turn++ {
		for _, f := range kinds {
			if (t.mode != onAFile || !f.postgresOnly) && turn%4 < f.weight {
				drawn = append(drawn, f)
			}
		}
	}
	drawn = drawn[:share]
	t.random.Shuffle(share, func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	return drawn
}

// inject returns once the writers have gone on for a while after the fault.
func (t *trackingRun) inject(ctx context.Context, f fault) error {
	intakes, err := retry(ctx, func() ([]gormproj.Status, error) { return t.intakes(ctx) })
	if err != nil {
		return err
	}
	t.result.faults[f.name]++
	t.result.inIntakes += min(1, len(intakes))
	fmt.Fprintf(t.log, "%s FAULT %s, during %d intakes\n", time.Now().Format(time.RFC3339Nano), f.name, len(intakes))
	if err := f.inject(t.harness, ctx); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	between := writerRate * float64(len(t.writers)) * t.over.Seconds() / float64(t.faults)
	return t.awaitWrites(ctx, 1+int(2*between*t.random.Float64()))
}

func (t *trackingRun) awaitWrites(ctx context.Context, n int) error {
	before, _, _ := t.writes.read()
	return retryUntilOK(ctx, func() error {
		if ended, _, failed := t.writes.read(); ended < before+n && failed == nil { // check reports the failures
			return errors.New("the writers commit nothing any more")
		}
		return nil
	})
}

// check is for when the writers have stopped.
func (t *trackingRun) check(ctx context.Context) (err error) {
	if t.result.writes, t.result.cutOff, err = t.writes.read(); err != nil {
		return err
	}
	if err := awaitReady(ctx, t.workers); err != nil {
		return err
	}
	if t.sabotage == lostChange {
		if err := errors.Join(orderCompare.give(ctx, t.workers...), t.loseChange(ctx)); err != nil {
			return err
		}
	}
	if err := orderCompare.give(ctx, t.workers...); err != nil {
		return err
	}
	if err := t.compareHistories(ctx); err != nil {
		return err
	}
	return t.awaitCompaction(ctx)
}

func (r trackingResult) String() string {
	var lines strings.Builder
	total := 0
	for _, name := range slices.Sorted(maps.Keys(r.faults)) {
		total += r.faults[name]
		fmt.Fprintf(&lines, "\n  %5d  %s", r.faults[name], name)
	}
	fmt.Fprintf(&lines, "\n  %d faults came during an intake; %d rebuilds cut over", r.inIntakes, r.cutovers)
	fmt.Fprintf(&lines, "\n  %d transactions lost their connection, and none failed otherwise", r.cutOff)
	fmt.Fprintf(&lines, "\n  %d changes of wallets; no listener got the %d deletions of rows that were yet to be taken in", r.walletChanges, r.unheard)
	return fmt.Sprintf("%d transactions and %d faults in %v; every view equals its query%s", r.writes, total, r.elapsed.Round(time.Second), &lines)
}
