//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/projections/projections/gormproj"
)

// The kinds of deploy run. A killed process counts as running for 9 s, so a brief run kills only where those waits overlap.
const (
	fullDeploys  = "full"
	briefDeploys = "brief"
)

// deployRun rolls executables forwards and back under traffic.
type deployRun struct {
	h       *harness
	fleet   *fleet
	traffic *traffic
	audit   deployAudit
	// size is the number of workers that a release has.
	size int
}

// deployPhase deploys a release.
type deployPhase struct {
	name   string
	deploy func(deployRun, context.Context, deployPhase) error
	// survivor is the release whose fold the rows must then equal.
	release, survivor release
	// killsOld ends the outgoing workers by SIGKILL, and crashes kills a new one in its rebuild. A full run sets both.
	killsOld, crashes bool
}

var deployPhases = []deployPhase{
	{name: "first start", deploy: deployRun.startFirst, release: original, survivor: original},
	{name: "recompile", deploy: deployRun.recompile, release: recompiled, survivor: original},
	{name: "canary withdrawn", deploy: deployRun.tryCanary, release: canary, survivor: original, killsOld: true},
	{name: "roll-out", deploy: deployRun.rollOut, release: successor, survivor: successor, crashes: true},
	{name: "rollback", deploy: deployRun.rollOut, release: recompiled, survivor: recompiled, killsOld: true},
	{name: "second roll-out", deploy: deployRun.rollOut, release: successor, survivor: successor},
	{name: "second rollback", deploy: deployRun.alternate, release: recompiled, survivor: recompiled},
}

// deployCounts says what happened in a phase.
type deployCounts struct {
	events, kills, cutovers int
	elapsed                 time.Duration
}

// deployResult has the counts of each phase.
type deployResult []deployCounts

func runDeploys(ctx context.Context, o options) (r deployResult, err error) {
	switch {
	case o.deploys != fullDeploys && o.deploys != briefDeploys:
		return nil, fmt.Errorf("no -deploys %q: use %s or %s", o.deploys, fullDeploys, briefDeploys)
	case o.takeovers > 0 || o.failovers > 0 || o.decisions != 0 || o.sabotage != "":
		return nil, errors.New("-deploys has faults of its own: drop -takeovers, -failovers, -enrol and -sabotage")
	}
	dir, err := os.MkdirTemp("", "gormproj-chaos-releases-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := writeReleases(dir); err != nil {
		return nil, err
	}
	err = withHarness(ctx, o, func(ctx context.Context, h *harness) (err error) {
		r, err = newDeployRun(h, dir).run(ctx)
		return err
	})
	return r, err
}

func newDeployRun(h *harness, releases string) deployRun {
	size, ticks, gap := 3, 20, 20*time.Millisecond
	if h.deploys == briefDeploys {
		size, ticks, gap = 1, 2, 200*time.Millisecond
	}
	if h.mode == onAFile {
		size = 1
	}
	return deployRun{
		h: h, fleet: &fleet{h: h, dir: releases}, audit: deployAudit{h.observer, ticks}, size: size,
		traffic: &traffic{ticks: ticks, gap: gap, committed: make(chan struct{})},
	}
}

func (d deployRun) run(ctx context.Context) (r deployResult, err error) {
	if err := gormproj.Append(d.h.observer.db.WithContext(ctx), gate); err != nil {
		return nil, err
	}
	writing, stopWriting := context.WithCancel(ctx)
	var writer sync.WaitGroup
	writer.Go(func() {
		if err := d.traffic.run(writing, d.h.observer.db, rand.New(rand.NewPCG(d.h.seed, 1))); err != nil {
			d.h.fail(fmt.Errorf("a command: %w", err))
		}
	})
	defer writer.Wait()
	defer stopWriting()

	var before deployCounts
	for _, phase := range deployPhases {
		if d.h.deploys == fullDeploys {
			phase.killsOld, phase.crashes = true, true
		}
		began := time.Now()
		fmt.Fprintf(d.h.log, "%s PHASE %s\n", began.Format(time.RFC3339Nano), phase.name)
		if err := d.runPhase(ctx, phase); err != nil {
			return nil, fmt.Errorf("phase %q: %w", phase.name, err)
		}
		now := deployCounts{kills: d.fleet.kills, cutovers: int(d.h.cutovers.Load())}
		now.events, err = d.audit.countEvents(ctx)
		if err != nil {
			return nil, err
		}
		r = append(r, deployCounts{now.events - before.events, now.kills - before.kills, now.cutovers - before.cutovers, time.Since(began)})
		before = now
	}
	return r, stopAll(ctx, d.h.workers)
}

func (d deployRun) runPhase(ctx context.Context, phase deployPhase) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hangTimeout, errors.New("it does not end"))
	defer cancel()
	if err := phase.deploy(d, ctx, phase); err != nil {
		return err
	}
	err := d.checkRows(ctx, phase.survivor)
	for len(d.h.holds) > 0 { // the next phase counts only its own passes through the gate
		<-d.h.holds
	}
	return err
}

// after lets a command commit, stops the traffic, has every worker carry out the order, and then calls check.
func (d deployRun) after(ctx context.Context, o order, check func() error) error {
	if err := d.traffic.await(ctx); err != nil {
		return err
	}
	d.traffic.Lock()
	defer d.traffic.Unlock()
	if err := o.give(ctx, d.h.workers...); err != nil {
		return err
	}
	if err := d.audit.checkDelivered(ctx); err != nil {
		return err
	}
	return check()
}

// checkRows gives the rows no more time than Sync takes.
func (d deployRun) checkRows(ctx context.Context, r release) error {
	return d.after(ctx, orderSync, func() error {
		if err := errors.Join(d.audit.checkStatus(ctx, "rebuilt", hasNoRebuild), d.audit.compareRows(ctx, r)); err != nil {
			return err
		}
		// A rebuild that was held for long counts as a stall, whose end other processes learn of a moment later.
		return retryUntilOK(ctx, func() error { return d.audit.checkStatus(ctx, "live", isLive) })
	})
}

// checkNoRebuild fails if one has begun in this phase, or if Sync finds one to be due.
func (d deployRun) checkNoRebuild(ctx context.Context) error {
	return d.after(ctx, orderSync, func() error {
		if len(d.h.holds) > 0 {
			return errors.New("a rebuild has begun, though none is needed")
		}
		return d.audit.checkStatus(ctx, "live", isLive)
	})
}

func (d deployRun) startFirst(ctx context.Context, phase deployPhase) error {
	_, err := d.fleet.start(ctx, phase.release, d.size, false)
	return err
}

// replaceAll runs the release beside the old one, which must start no rebuild, and then ends the old one.
func (d deployRun) replaceAll(ctx context.Context, phase deployPhase, holdsRebuilds bool) error {
	old := slices.Clone(d.h.workers)
	if _, err := d.fleet.start(ctx, phase.release, d.size, holdsRebuilds); err != nil {
		return err
	}
	if err := d.checkNoRebuild(ctx); err != nil {
		return fmt.Errorf("beside the old release: %w", err)
	}
	return d.fleet.end(ctx, old, phase.killsOld)
}

func (d deployRun) recompile(ctx context.Context, phase deployPhase) error {
	if err := d.replaceAll(ctx, phase, false); err != nil {
		return err
	}
	if err := d.fleet.awaitLapse(ctx); err != nil {
		return err
	}
	return d.checkNoRebuild(ctx)
}

func (d deployRun) tryCanary(ctx context.Context, phase deployPhase) error {
	canaries, err := d.fleet.start(ctx, phase.release, 1, false)
	if err != nil {
		return err
	}
	if err := d.checkNoRebuild(ctx); err != nil {
		return err
	}
	if err := d.fleet.end(ctx, canaries, phase.killsOld); err != nil {
		return err
	}
	if d.h.deploys == fullDeploys {
		if err := d.fleet.awaitLapse(ctx); err != nil {
			return err
		}
	}
	return d.checkNoRebuild(ctx)
}

// rollOut expects a rebuild that nobody has asked for. It holds that at the gate, so Wait can return only if it does not wait for it.
func (d deployRun) rollOut(ctx context.Context, phase deployPhase) error {
	if err := d.replaceAll(ctx, phase, true); err != nil {
		return err
	}
	var held hold
	select {
	case held = <-d.h.holds:
	case <-ctx.Done():
		return fmt.Errorf("no rebuild begins: %w", context.Cause(ctx))
	}
	rebuilding := func() error { return d.audit.checkStatus(ctx, "being rebuilt", isRebuilding) }
	if err := retryUntilOK(ctx, rebuilding); err != nil {
		return err
	}
	if err := d.after(ctx, orderWait, rebuilding); err != nil {
		return err
	}
	if phase.crashes {
		if err := d.fleet.crash(ctx, held.by); err != nil {
			return err
		}
	}
	return orderOpenGate.give(ctx, d.h.workers...)
}

// alternate brings back a release that has regained the rows before. Delivery must go on, but only Rebuild may mend them.
func (d deployRun) alternate(ctx context.Context, phase deployPhase) error {
	if err := d.replaceAll(ctx, phase, false); err != nil {
		return err
	}
	outdated := func() error { return d.audit.checkStatus(ctx, "outdated", isOutdated) }
	if err := retryUntilOK(ctx, outdated); err != nil {
		return err
	}
	err := d.after(ctx, orderWait, func() error {
		if err := d.audit.compareRows(ctx, phase.release); !errors.Is(err, errStaleRows) {
			return errors.Join(errors.New("the rows should still be stale"), err)
		}
		return outdated()
	})
	if err != nil {
		return err
	}
	return orderRebuild.give(ctx, d.h.workers[0])
}

func (r deployResult) String() string {
	var lines strings.Builder
	total := 0
	for i, c := range r {
		total += c.events
		fmt.Fprintf(&lines, "\n  %s: %d events, %d processes killed, %d rebuilds cut over, in %v",
			deployPhases[i].name, c.events, c.kills, c.cutovers, c.elapsed.Round(100*time.Millisecond))
	}
	return fmt.Sprintf("%d events; the rows followed the code, and no effect was repeated%s", total, &lines)
}
