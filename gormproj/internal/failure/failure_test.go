package failure_test

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

var errBug = errors.New("bug")

func stage(name string, policy plan.Policy) *plan.Plan {
	return &plan.Plan{Definition: plan.Definition{Title: name, Name: name, Policy: policy}}
}

func message(position int64, modelKeys ...string) fold.Message {
	m := fold.Message{Event: &eventlog.Event{Position: position}, Route: &plan.Route{}, Lead: true}
	for _, key := range modelKeys {
		m.Targets = append(m.Targets, fold.Target{Key: key})
	}
	return m
}

func blame(t *testing.T, p *plan.Plan, m fold.Message, target int) *failure.Failure {
	t.Helper()
	f, ok := errors.AsType[*failure.Failure](failure.Blame(p, fold.Work{Plan: p, Message: m, Target: target}, errBug))
	if !ok {
		t.Fatal("Blame made no Failure")
	}
	return f
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Fatalf("got %+v; want %+v", got, wanted)
	}
}

func TestThePolicyDecidesWhatALetterCovers(t *testing.T) {
	for name, c := range map[string]struct {
		policy  plan.Policy
		target  int
		verdict state.Verdict
		keys    []string
		lead    bool
	}{
		"Halt makes none":                  {plan.Halt, 1, "", []string{"a", "b"}, true},
		"Skip takes every key":             {plan.Skip, 1, state.Skipped, []string{"a", "b"}, true},
		"Park takes the key that failed":   {plan.Park, 1, state.Parked, []string{"b"}, false},
		"the first key has the lead":       {plan.Park, 0, state.Parked, []string{"a"}, true},
		"Park without a key to park halts": {plan.Park, -1, "", []string{"a", "b"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := blame(t, stage("p", c.policy), message(7, "a", "b"), c.target).Letter
			want(t, []any{l.Verdict, l.Keys, l.Lead, l.Position, l.Error}, []any{c.verdict, c.keys, c.lead, int64(7), "bug"})
		})
	}
}

func TestTheEnginesOwnErrorIsBlamedOnNoEvent(t *testing.T) {
	p := stage("p", plan.Skip)
	err := failure.Blame(p, fold.Work{Plan: p, Message: message(1)}, fmt.Errorf("listener: %w", failure.Blameless(errBug)))
	want(t, err, errBug)
}

// isolate plays a worker over the positions 1 to events, of which the
// store refuses one. It returns the letters, and how many runs failed.
func isolate(t *testing.T, events, culprit int64) (letters []state.Letter, failedRuns int) {
	t.Helper()
	isolator := failure.Isolator{Attempts: 3}
	for position := int64(0); position < events; {
		last, limit := position+1, int64(isolator.RunLimit(position))
		for last < events && last-position < limit && !isolator.Suspects(position+1) && !isolator.Suspects(last+1) {
			last++
		}
		if culprit <= position || culprit > last || len(isolator.Letters()) > 0 {
			letters, position = append(letters, isolator.Letters()...), last
			isolator.Passed(position)
			continue
		}
		f := &failure.Failure{Err: errBug}
		if isolator.Suspects(culprit) {
			f = blame(t, stage("p", plan.Skip), message(culprit, "a"), 0)
		}
		decision := isolator.Decide(f, failure.Span{Last: last, Count: int(last - position)})
		failedRuns++
		if decision.Action == failure.Stall || decision.Action == failure.Halt {
			t.Fatalf("action %d after positions %d to %d", decision.Action, position+1, last)
		}
	}
	return letters, failedRuns
}

func TestHalvingFindsTheCulpritWhereverItIs(t *testing.T) {
	const events, halvings, attempts = 100, 8, 3
	for culprit := int64(1); culprit <= events; culprit++ {
		letters, failedRuns := isolate(t, events, culprit)
		if len(letters) != 1 || letters[0].Position != culprit || letters[0].Attempts != attempts || failedRuns > halvings+attempts {
			t.Fatalf("culprit %d: %d runs failed, with the letters %+v", culprit, failedRuns, letters)
		}
	}
}

func TestAttemptsAreSpacedAndWorkThatFailsAfterItsVerdictHalts(t *testing.T) {
	isolator := failure.Isolator{Attempts: 3, Backoff: time.Second}
	f := blame(t, stage("p", plan.Park), message(5, "a"), 0)
	var got []any
	for _, count := range []int{4, 1, 1, 1, 1} {
		d := isolator.Decide(f, failure.Span{Last: 5, Count: count})
		got = append(got, d.Action, d.Delay.Seconds())
	}
	want(t, got, []any{failure.Narrow, 0.0, failure.Retry, 1.0, failure.Retry, 2.0, failure.SetAside, 0.0, failure.Halt, 0.0})
	want(t, isolator.Halting(), f)
	isolator.Passed(5)
	want(t, isolator.Halting(), nil)
	want(t, len(isolator.Letters()), 0)
}

func TestALostConnectionCountsOnlyIfConfirmedThreeTimesInARow(t *testing.T) {
	isolator := failure.Isolator{Attempts: 1}
	lose := func(confirmed bool, action failure.Action) {
		t.Helper()
		f := blame(t, stage("p", plan.Park), message(7, "a"), 0)
		f.Doubt, f.Confirmed = dialect.Interrupted, confirmed
		want(t, isolator.Decide(f, failure.Span{Last: 7, Count: 1}).Action, action)
	}
	lose(false, failure.Narrow)
	want(t, isolator.Doubted(), 0)
	for range 2 {
		lose(false, failure.Confirm)
		lose(true, failure.Retry)
		lose(true, failure.Retry)
	}
	isolator.Troubled()
	want(t, isolator.Doubted(), 0)
	lose(true, failure.Confirm)
	lose(true, failure.Retry)
	lose(true, failure.Retry)
	lose(true, failure.SetAside)
	isolator.Passed(7)
	want(t, isolator.Doubted(), 0)
}

func TestAnErrorThatNoWorkExplainsIsAStall(t *testing.T) {
	isolator := failure.Isolator{Attempts: 1}
	f, one := &failure.Failure{Err: errBug}, failure.Span{Last: 5, Count: 1}
	want(t, isolator.Decide(f, one).Action, failure.Narrow)
	want(t, isolator.Decide(f, one).Action, failure.Stall)
}

// withhold returns the keys that stay in the message, and each new letter as "verdict keys".
func withhold(t *testing.T, v *failure.Verdicts, m fold.Message) (left, letters []string) {
	t.Helper()
	made, err := v.Withhold(v.Own, &m, nil)
	want(t, err, nil)
	for _, target := range m.Targets {
		left = append(left, target.Key)
	}
	for _, l := range made {
		letters = append(letters, fmt.Sprint(l.Verdict, l.Keys))
	}
	return left, letters
}

func TestAParkedKeyHoldsItsLaterWorkUpToTheLimit(t *testing.T) {
	v := &failure.Verdicts{Own: stage("p", plan.Park), MaxParked: 2}
	v.Accept(blame(t, v.Own, message(1, "a", "b"), 1).Letter)
	for position := range int64(2) {
		left, letters := withhold(t, v, message(position+1, "a", "b"))
		want(t, left, []string{"a"})
		want(t, letters, []string{"parked[b]"})
	}
	_, err := v.Withhold(v.Own, new(message(3, "b")), nil)
	f, ok := errors.AsType[*failure.Failure](err)
	if !ok || !f.Final || f.Letter.Verdict != "" {
		t.Fatalf("got %v; want a halt", err)
	}
}

func TestWhatAReplayDoesWithALiveLetter(t *testing.T) {
	plain, notifying := stage("p", plan.Skip), stage("p", plan.Skip)
	notifying.Bound = []*listener.Listener{{SkipFrom: listener.Rebuild}}
	for name, c := range map[string]struct {
		replay        failure.Replay
		verdict       state.Verdict
		left, letters []string
	}{
		"it is tried again":                      {failure.Replay{Plan: plain}, state.Skipped, []string{"a"}, nil},
		"a discarded one is left out":            {failure.Replay{Plan: plain}, state.Discarded, nil, nil},
		"a quiet replay leaves it as it is":      {failure.Replay{Plan: plain, Quiet: true}, state.Skipped, nil, []string{"skipped[a]"}},
		"a live-only listener has yet to see it": {failure.Replay{Plan: notifying}, state.Skipped, nil, []string{"skipped[a]"}},
	} {
		t.Run(name, func(t *testing.T) {
			v := &failure.Verdicts{Own: c.replay.Plan}
			l := blame(t, v.Own, message(1, "a"), 0).Letter
			l.Verdict = c.verdict
			c.replay.Review(v, l)
			left, letters := withhold(t, v, message(1, "a"))
			want(t, left, c.left)
			want(t, letters, c.letters)
		})
	}
}

func TestAReporterTellsTroubleAtOnceAndAStallOnlyWhenItLasts(t *testing.T) {
	reporter := failure.Reporter{Logger: slog.New(slog.DiscardHandler), Count: func(state.Lane, error) {}, Limits: failure.Limits{Idle: time.Hour}}
	var monitor failure.Monitor
	reporter.Track(&monitor)
	condition := func() []error {
		trouble, stall := reporter.Condition()
		return []error{trouble, stall}
	}
	reporter.Trouble(t.Context(), &monitor, state.Live, state.ErrOvertaken)
	want(t, condition(), []error{nil, nil})
	reporter.Trouble(t.Context(), &monitor, state.Live, errBug)
	want(t, condition(), []error{errBug, nil})
	monitor.Blocked(errBug)
	want(t, condition(), []error{nil, errBug})
	monitor.At(1)
	want(t, condition(), []error{nil, nil})
}

func TestOnlyWorkThatIsUnderWayCountsAsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reporter := failure.Reporter{Limits: failure.Limits{Idle: 9 * time.Second, Listener: 20 * time.Second}}
		site := ""
		monitor := failure.Monitor{RunningListener: func() string { return site }}
		reporter.Track(&monitor)
		stalledAfter := func(seconds time.Duration, stalled bool) {
			t.Helper()
			_, _ = reporter.Condition()
			time.Sleep(seconds * time.Second)
			_, stall := reporter.Condition()
			want(t, stall != nil, stalled)
		}
		monitor.Busy()
		for range 3 {
			monitor.Step()
			stalledAfter(8, false)
		}
		stalledAfter(2, true)

		site = "a.go:1"
		monitor.Step()
		stalledAfter(19, false)
		stalledAfter(2, true)

		site = "" // what follows the listener has its own time
		stalledAfter(8, false)
		stalledAfter(2, true)

		site = "a.go:1"
		monitor.Clear()
		monitor.Failed(errBug)
		monitor.Busy()
		stalledAfter(15, false) // the second attempt is within its time
		monitor.Failed(errBug)
		monitor.Busy()
		monitor.Step()
		stalledAfter(0, true)

		monitor.Clear()
		monitor.Waiting(errBug)
		monitor.Step()
		stalledAfter(10, true)
	})
}

func TestHousekeepingIsReportedOnceItsFailureLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		h := failure.Housekeeping{Logger: slog.New(slog.NewTextHandler(&log, nil)), LastingAfter: 9 * time.Second}
		for _, step := range []struct {
			err     error
			lasting bool
			lines   int
		}{{errBug, false, 0}, {nil, false, 0}, {errBug, false, 0}, {errBug, true, 1}, {errBug, true, 1}, {nil, false, 2}} {
			time.Sleep(time.Minute)
			h.Note("prune", step.err)
			want(t, []any{errors.Is(h.Lasting(), errBug), strings.Count(log.String(), "\n")}, []any{step.lasting, step.lines})
		}
	})
}
