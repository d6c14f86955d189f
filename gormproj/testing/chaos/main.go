//go:build linux

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// mode is how the processes reach which database.
type mode string

const (
	direct  mode = "direct"
	pooled  mode = "pgbouncer"
	onAFile mode = "sqlite"
)

// options describe a run. It lasts until it has had both its events and its faults.
type options struct {
	mode           mode
	seed           uint64
	events, faults int
	// over is the time across which the events and faults are spread, if the machine keeps up.
	over          time.Duration
	takeoverAfter time.Duration
	// takeovers is how many of each kind are timed.
	takeovers int
	// failovers is how many standbys are promoted, after the other faults.
	failovers int
	sabotage  string
	// decisions, unless 0, makes it an enrolment run, in which deciders processes call Lock.
	decisions, deciders int
	// deploys, if set, makes it a deploy run, and says how many processes that kills.
	deploys string
	// trackedRows, unless 0, makes it a tracking run, whose largest table begins with so many.
	trackedRows int
}

func main() {
	runIfChild()
	var o options
	flag.StringVar((*string)(&o.mode), "mode", string(direct), "direct, pgbouncer or sqlite")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the faults and the events")
	flag.IntVar(&o.events, "events", 100_000, "least number of events")
	flag.IntVar(&o.faults, "faults", 30, "least number of faults")
	flag.DurationVar(&o.over, "over", 20*time.Second, "time to spread them over")
	flag.DurationVar(&o.takeoverAfter, "takeover-after", 2*time.Second, "Config.TakeoverAfter; 0 is the engine's default")
	flag.IntVar(&o.takeovers, "takeovers", 0, "takeovers to time after kill -9, and as many after SIGSTOP")
	flag.IntVar(&o.failovers, "failovers", 0, "standbys that lack the last commits to promote, after the other faults")
	flag.StringVar(&o.sabotage, "sabotage", "", "rewind or skip: break a checkpoint, so that the run must fail; with -enrol, nolock; with -track, lose")
	flag.IntVar(&o.decisions, "enrol", 0, "enrol students instead, for at least this many decisions; -events and -faults do not apply")
	flag.IntVar(&o.deciders, "deciders", 6, "with -enrol, the processes that decide with Lock")
	flag.StringVar(&o.deploys, "deploys", "", "full or brief: roll executables forwards and back instead; only -mode and -seed apply")
	flag.IntVar(&o.trackedRows, "track", 0, "write tracked tables instead, which begin with this many tickets; -events does not apply")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var result fmt.Stringer
	var err error
	switch {
	case o.deploys != "":
		result, err = runDeploys(ctx, o)
	case o.decisions != 0:
		result, err = runEnrolment(ctx, o)
	case o.trackedRows != 0:
		result, err = runTracking(ctx, o)
	default:
		result, err = run(ctx, o)
	}
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "FAIL %s, seed %d: %v\n", o.mode, o.seed, err)
		os.Exit(1)
	}
	fmt.Printf("ok %s, seed %d: %v\n", o.mode, o.seed, result)
}
