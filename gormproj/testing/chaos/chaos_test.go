//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) {
	runIfChild()
	flag.Parse()
	if testing.Short() {
		return // a run starts servers of its own, and paces its faults
	}
	dbtest.Main(m)
}

// skipIfMissing skips a test whose servers are not installed, except in CI.
func skipIfMissing(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, errNotInstalled) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
}

// keepLogsIn is for runs that are meant to fail, and so leave their log behind.
func keepLogsIn(t *testing.T) { t.Setenv("TMPDIR", t.TempDir()) }

func TestNoEventIsLostRepeatedOrSwapped(t *testing.T) {
	kinds := slices.Concat(faults, erasures)
	for _, o := range []options{
		{mode: direct, faults: len(kinds), takeovers: 1},
		{mode: pooled, faults: len(kinds)},
		{mode: onAFile, faults: 6},
	} {
		t.Run(string(o.mode), func(t *testing.T) {
			t.Parallel()
			o.seed, o.events, o.over, o.takeoverAfter = 1, 2000, 4*time.Second, 2*time.Second
			r, err := run(t.Context(), o)
			skipIfMissing(t, err)
			testapp.Must(t, err)
			t.Log(r)
			for _, f := range kinds {
				if r.faults[f.name] == 0 && (o.mode != onAFile || !f.postgresOnly) {
					t.Errorf("the run had no %s", f.name)
				}
			}
			if r.erasures == 0 {
				t.Error("the run erased no tenant")
			}
			if r.events < o.events {
				t.Errorf("the run had %d events, want at least %d", r.events, o.events)
			}
		})
	}
}

func TestTheRowsFollowTheLogThatSurvivesAFailover(t *testing.T) {
	t.Parallel()
	r, err := run(t.Context(), options{mode: direct, seed: 1, events: 200, over: time.Second, takeoverAfter: 2 * time.Second, failovers: 1})
	skipIfMissing(t, err)
	testapp.Must(t, err)
	t.Log(r)
	testapp.Equal(t, len(r.lostPositions), 1)
}

func TestABrokenCheckpointFailsTheRun(t *testing.T) {
	keepLogsIn(t)
	for _, c := range []struct {
		mode           mode
		sabotage, want string
	}{{direct, "rewind", "repeated"}, {onAFile, "skip", "lost"}} {
		t.Run(c.sabotage, func(t *testing.T) {
			// The run is too long to end before it has noticed.
			_, err := run(t.Context(), options{mode: c.mode, seed: 1, events: 100_000, over: time.Minute, sabotage: c.sabotage})
			skipIfMissing(t, err)
			if !errors.Is(err, errBroken) || !strings.Contains(err.Error(), "witness") || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v; want the witness to tell of a %s event", err, c.want)
			}
		})
	}
}

func TestTwoProcessesBehindPgBouncerCountEachIncrementOnce(t *testing.T) {
	t.Parallel()
	const increments = 1000
	var got Witness
	err := withHarness(t.Context(), options{mode: pooled}, func(ctx context.Context, h *harness) error {
		if err := h.startWorkers(ctx, 2); err != nil {
			return err
		}
		writer, err := role{Mode: pooled, DSN: h.writerDSN}.open()
		if err != nil {
			return err
		}
		h.closers = append(h.closers, writer.close)
		for seq := range int64(increments) {
			if err := gormproj.Append(writer.db.WithContext(ctx), Ticked{Account: 1, Seq: seq + 1}); err != nil {
				return err
			}
		}
		if err := writer.Sync(ctx); err != nil {
			return err
		}
		got, err = gormproj.NewRepository[Witness](writer.Engine).Get(ctx, 1)
		return err
	})
	skipIfMissing(t, err)
	testapp.Must(t, err)
	testapp.Equal(t, got, Witness{ID: 1, Chain: Chain{Seq: increments}})
}
