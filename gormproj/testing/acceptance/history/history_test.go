// Package history_test plays random histories on the engine and on a naive reference, and compares the two.
//
//	system_test.go      the vocabulary: events, and the specs of projections
//	steps_test.go       what can happen in a history
//	generator_test.go   random systems and steps
//	limits_test.go      the steps that the generator leaves out, and why
//	reference*_test.go  what should happen
//	app_test.go         real projections, made from specs
//	driver_test.go      the steps, on real engines
//	compare_test.go     the engine's state beside the reference's
//	reading_test.go     the same for Latest and History
//
// A new operation needs a step in everyStep, a move in the generator, and a case in reference.apply and in driver.apply.
// A new kind of projection needs a field in spec, which randomSystem, the reference and define then read.
package history_test

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const quickHistories = 4

var (
	firstSeed = flag.Uint64("model.seed", 1, "the seed of the first history")
	histories = flag.Uint64("model.histories", quickHistories, "how many histories to play, with consecutive seeds")
	duration  = flag.Duration("model.time", 0, "play histories for this long, instead of a fixed number")
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestRandomHistoriesAgreeWithTheReference(t *testing.T) {
	deadline := time.Now().Add(*duration)
	more := func(played uint64) bool {
		if *duration > 0 {
			return time.Now().Before(deadline)
		}
		return played < *histories
	}
	for played := uint64(0); more(played) && !t.Failed(); played++ {
		seed := *firstSeed + played
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			specs, steps := generate(seed)
			dbtest.Each(t, func(t *testing.T, d dbtest.Database) { play(t, d, specs, steps) })
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("repeat it with: make model SEED=%d", seed)
				}
			})
		})
		if testing.Short() {
			break
		}
	}
}

func TestTheFirstSeedsHaveEveryStep(t *testing.T) {
	seen := map[reflect.Type]bool{}
	for seed := range uint64(quickHistories) {
		_, steps := generate(seed + 1)
		for _, s := range steps {
			seen[reflect.TypeOf(s)] = true
		}
	}
	for _, s := range everyStep {
		if !seen[reflect.TypeOf(s)] {
			t.Errorf("no history has the step %T", s)
		}
	}
}

func TestASeedFixesItsHistory(t *testing.T) {
	for seed := range uint64(10) {
		testapp.Equal(t, describe(generate(seed)), describe(generate(seed)))
	}
}

// play runs a history, which may also be one that is written out to narrow down a failure.
func play(t *testing.T, d dbtest.Database, specs system, steps []step) {
	begun := 0
	defer func() {
		if t.Failed() {
			t.Logf("the history so far:\n%s", describe(specs, steps[:begun]))
		}
	}()
	want, got := newReference(specs), newDriver(t, d, specs)
	onlyCommits := false // since the last check
	for _, s := range steps {
		begun++
		testapp.Equal(t, got.apply(s), want.apply(s))
		committed, isCommit := s.(commit)
		switch {
		case s == (check{}):
			got.compare(want)
			got.compareReading(want, accounts[begun%len(accounts)])
			onlyCommits = true
		case isCommit && onlyCommits:
			got.compareLatestDuringDelivery(want, committed.Events)
		default:
			onlyCommits = false
		}
	}
}

// describe lists a history, which ends with the step that failed.
func describe(specs system, steps []step) string {
	var text strings.Builder
	for _, s := range specs {
		fmt.Fprintf(&text, "%v\n", s)
	}
	for i, s := range steps {
		fmt.Fprintf(&text, "%3d %s\n", i+1, strings.TrimPrefix(fmt.Sprintf("%T%+v", s, s), "history_test."))
	}
	return text.String()
}
