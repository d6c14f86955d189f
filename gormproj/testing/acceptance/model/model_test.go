package model_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj/testing/dbtest"
)

var (
	// The default histories are short ones that have From, Collect and Mirror, changes of code, canaries, rollbacks, redactions and erasures.
	firstSeed = flag.Uint64("model.seed", 15663, "the seed of the first history")
	histories = flag.Uint64("model.histories", 2, "how many histories to play, with consecutive seeds")
	duration  = flag.Duration("model.time", 0, "play histories for this long, instead of a fixed number")
	verbose   = flag.Bool("model.steps", false, "log the steps of the histories that pass too")
	patience  = flag.Duration("model.patience", 30*time.Second, "how long a call of the engine may take")
)

const movesPerHistory = 50

// moves are what can happen in a history. One that is not possible at the moment does nothing.
var moves = []struct {
	weight int
	play   func(*history)
}{
	{16, (*history).commit},
	{2, (*history).commitFlaws},
	{3, (*history).correct},
	{1, (*history).crowd},
	{1, (*history).rollBack},
	{1, (*history).reimport},
	{1, (*history).publish},
	{2, (*history).restart},
	{2, (*history).replacePeer},
	{1, (*history).raiseVersion},
	{1, (*history).changeCode},
	{1, (*history).changeNothing},
	{1, (*history).tryCanary},
	{1, (*history).revert},
	{1, (*history).introduce},
	{1, (*history).pause},
	{2, (*history).resume},
	{5, (*history).retry},
	{3, (*history).discard},
	{3, (*history).rebuildAny},
	{2, (*history).rebuildAnyKey},
	{2, (*history).redact},
	{2, (*history).redactEvents},
	{1, (*history).erase},
	{3, (*history).check},
	{4, (*history).mendAndCheck},
}

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestRandomHistoriesAgreeWithTheReference(t *testing.T) {
	t.Parallel()
	eachSeed(t, play)
}

// eachSeed plays the histories that the flags ask for, on each database.
func eachSeed(t *testing.T, play func(*testing.T, dbtest.Database, uint64)) {
	deadline := time.Now().Add(*duration)
	more := func(played uint64) bool {
		switch {
		case *duration > 0:
			return time.Now().Before(deadline)
		case testing.Short():
			return played == 0
		}
		return played < *histories
	}
	for played := uint64(0); more(played) && !t.Failed(); played++ {
		seed := *firstSeed + played
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, d dbtest.Database) { play(t, d, seed) })
		})
	}
}

// history is one run of the test.
type history struct {
	script
	past
	fleet
	// planned has the projections of past.system, and then those that a later deploy may add.
	planned system
	tenants []string
	// imports are the imported events as they first were.
	imports []event
	windows map[string]*window
	// outsides are by the mirror's name.
	outsides map[string]*outside
	// troubled is set from a fault until the next mend. No call may fail without it.
	troubled bool
	paused   map[string]bool
	// hasRemoved is set from the first redaction or erasure. mayOwe is set while one may be unfinished that has returned an error.
	hasRemoved, mayOwe bool
	releases
}

func play(t *testing.T, d dbtest.Database, seed uint64) {
	h := &history{script: script{t: t, dice: newDice(seed, 0)}, windows: map[string]*window{}, paused: map[string]bool{}, releases: newReleases()}
	h.planned = h.randomSystem()
	h.outsides = newOutsides(h.planned, seed)
	h.past = newPast(h.planned[:len(h.planned)-h.IntN(2)])
	h.tenants = []string{"a", oneOf(h.dice, "A", "ab", `a","0`, `a'\%`, "a,}", "7", markedTenant, strings.Repeat("é", 70))}
	defer func() {
		if t.Failed() || *verbose {
			t.Logf("repeat it with: make model SEED=%d\n%v\n%s", seed, h.planned, strings.Join(h.steps, "\n"))
		}
	}()

	h.setUp(d)
	var weighted []func(*history)
	for _, move := range moves {
		weighted = append(weighted, slices.Repeat([]func(*history){move.play}, move.weight)...)
	}
	for i := range uint64(movesPerHistory) {
		// A move may depend on the engine's timing, which must not change the moves after it.
		h.dice = newDice(seed, i+1)
		oneOf(h.dice, weighted...)(h)
		h.dismissVisitors()
		h.checkRebuiltOnly(nil)
	}
	h.mendAndCheck()
}

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice {
	return dice{rand.New(rand.NewChaCha8([32]byte(fmt.Appendf(nil, "%016x%016x", seed, stream))))}
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// upTo returns n of the choices, or all if there are fewer.
func upTo[T any](d dice, n int, choices []T) (chosen []T) {
	for _, i := range d.Perm(len(choices))[:min(n, len(choices))] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

func filter[S ~[]T, T any](all S, keep func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
