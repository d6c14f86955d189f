//go:build linux

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// noLocks is the sabotage of an enrolment run: the writers decide on Latest.
const noLocks = "nolock"

// enrolmentRun has writers enrol students under two rules, and checks their decisions from the log.
type enrolmentRun struct {
	*harness
	audit *enrolmentAudit
	// share is the least number of decisions in a phase.
	share int
}

// enrolmentPhase is a state of the engine. Its step is repeated until the phase has had enough decisions.
type enrolmentPhase struct {
	name        string
	withWorkers bool
	step        func(enrolmentRun, context.Context) error
}

var enrolmentPhases = []enrolmentPhase{
	{"stopped", false, enrolmentRun.awaitDecisions},
	{"behind", true, enrolmentRun.fallBehind},
	{"rebuilding", true, enrolmentRun.rebuildBoth},
	{"processes killed", true, enrolmentRun.killProcesses},
}

// enrolmentResult has the counts of each phase.
type enrolmentResult []enrolmentCounts

func runEnrolment(ctx context.Context, o options) (r enrolmentResult, err error) {
	switch {
	case o.decisions <= 0 || o.deciders <= 0 || o.over <= 0:
		return nil, errors.New("-enrol, -deciders and -over must be positive")
	case o.takeovers > 0 || o.failovers > 0:
		return nil, errors.New("-enrol has faults of its own: drop -takeovers and -failovers")
	case o.sabotage != "" && (o.sabotage != noLocks || o.mode == onAFile):
		return nil, fmt.Errorf("the only sabotage for -enrol is %s, on PostgreSQL", noLocks)
	}
	err = withHarness(ctx, o, func(ctx context.Context, h *harness) (err error) {
		r, err = enrolmentRun{h, newEnrolmentAudit(), o.decisions / len(enrolmentPhases)}.run(ctx)
		return err
	})
	return r, err
}

func (e enrolmentRun) run(ctx context.Context) (r enrolmentResult, err error) {
	if err := e.startEnrolmentWriters(ctx); err != nil {
		return nil, err
	}
	for _, phase := range enrolmentPhases {
		if err := e.runPhase(ctx, phase); err != nil {
			return nil, fmt.Errorf("phase %q: %w", phase.name, err)
		}
		r = append(r, e.audit.counts)
	}
	if err := stopAll(ctx, e.writers); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	if err := errors.Join(e.audit.readLog(ctx, e.observer.Engine), e.observer.Sync(ctx)); err != nil {
		return nil, err
	}
	return r, e.audit.compareModels(ctx, e.observer.Engine)
}

func (e enrolmentRun) startEnrolmentWriters(ctx context.Context) error {
	writer := role{Mode: e.mode, DSN: e.writerDSN, Enrols: true, SkipsLocks: e.sabotage == noLocks}
	writer.Rate = float64(e.decisions) / e.over.Seconds() / float64(e.deciders)
	if err := e.spawnAll(ctx, &e.writers, e.deciders, writer); err != nil {
		return err
	}
	writer.OnlyAppends = true
	return e.spawnAll(ctx, &e.writers, max(1, e.deciders/3), writer)
}

func (e enrolmentRun) runPhase(ctx context.Context, phase enrolmentPhase) error {
	if phase.withWorkers && len(e.workers) == 0 {
		workers := 2
		if e.mode == onAFile {
			workers = 1
		}
		worker := role{Mode: e.mode, DSN: e.workerDSN, Enrols: true, Partitions: e.partitions, TakeoverAfter: e.takeoverAfter}
		if err := e.spawnAll(ctx, &e.workers, workers, worker); err != nil {
			return err
		}
	}
	if err := e.audit.readLog(ctx, e.observer.Engine); err != nil {
		return err
	}
	e.audit.resetCounts()
	fmt.Fprintf(e.log, "%s PHASE %s, after position %d\n", time.Now().Format(time.RFC3339Nano), phase.name, e.audit.position)
	ctx, cancel := context.WithTimeoutCause(ctx, e.over+hangTimeout, errors.New("it does not end"))
	defer cancel()
	for !e.hasEnough(e.audit.counts) {
		if err := phase.step(e, ctx); err != nil {
			return fmt.Errorf("after %+v: %w", e.audit.counts, err)
		}
	}
	return nil
}

// hasEnough reports whether a phase has had its share of the decisions, and every kind that it is meant to check.
func (e enrolmentRun) hasEnough(c enrolmentCounts) bool {
	lacksLevel := slices.ContainsFunc(isolationLevels(e.mode), func(level sql.IsolationLevel) bool { return c.decisions[level] == 0 })
	return !lacksLevel && c.decided() >= e.share && min(c.enrolled, c.courseFull, c.studentFull, c.onlyAppended) > 0
}

// await follows the log until done returns true.
func (e enrolmentRun) await(ctx context.Context, done func() bool) error {
	for !done() {
		if err := pause(ctx, 25*time.Millisecond); err != nil {
			return err
		}
		if err := e.audit.readLog(ctx, e.observer.Engine); err != nil {
			return err
		}
	}
	return nil
}

// awaitDecisions waits for a tenth of a phase's share.
func (e enrolmentRun) awaitDecisions(ctx context.Context) error {
	goal := e.audit.counts.decided() + max(10, e.share/10)
	return e.await(ctx, func() bool { return e.audit.counts.decided() >= goal })
}

// fallBehind has writers decide while a backlog grows, and while the workers apply it.
func (e enrolmentRun) fallBehind(ctx context.Context) error {
	for _, operate := range []func(context.Context, string) error{e.observer.Pause, e.observer.Resume} {
		for _, name := range enrolmentProjectionNames {
			if err := operate(ctx, name); err != nil {
				return err
			}
		}
		if err := e.awaitDecisions(ctx); err != nil {
			return err
		}
	}
	return nil
}

// rebuildBoth has a worker rebuild each projection, and waits for the cutovers.
func (e enrolmentRun) rebuildBoth(ctx context.Context) error {
	goal := e.cutovers.Load() + int64(len(enrolmentProjectionNames))
	for _, name := range enrolmentProjectionNames {
		if _, err := fmt.Fprintln((*pick(e.random, e.workers)).stdin, name); err != nil {
			return err
		}
	}
	return e.await(ctx, func() bool { return e.cutovers.Load() >= goal })
}

// killProcesses replaces a writer, which may hold locks, and a worker by one with another partition count.
func (e enrolmentRun) killProcesses(ctx context.Context) error {
	if err := errors.Join(e.killWriter(ctx), e.repartition(ctx), awaitReady(ctx, e.writers)); err != nil {
		return err
	}
	return e.awaitDecisions(ctx)
}

func (r enrolmentResult) String() string {
	var lines strings.Builder
	total := 0
	for i, c := range r {
		total += c.decided()
		fmt.Fprintf(&lines, "\n  %s: %d decisions; %d enrolled, %d met a full course, %d a student's limit; beside %d plain appends",
			enrolmentPhases[i].name, c.decided(), c.enrolled, c.courseFull, c.studentFull, c.onlyAppended)
	}
	return fmt.Sprintf("%d decisions; none broke a rule or missed an event%s", total, &lines)
}
