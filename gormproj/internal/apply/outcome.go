package apply

import (
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// conclude takes note of how a transaction ended, and says what to wait for before the next.
func (t *transaction) conclude(err error) (worker.Wait, error) {
	if !t.claimed.IsZero() {
		t.pace.adjustBudget(time.Since(t.claimed), t.Projection.Env.DB.Transient(err))
	}
	if err != nil {
		return t.decide(err)
	}
	c := t.checkpoint
	if t.cacheValid {
		t.stamp = c.Stamp
	} else if c.Stamp != t.stamp {
		t.InvalidateCache()
	}
	t.committed = c
	if t.knowsParked && t.unsaved == nil {
		t.parkedStamp = c.Stamp
	}
	t.Pipeline.Host.Committed(c.Position)
	t.isolator.Passed(c.Position)
	t.Pipeline.PassOver.Passed(c.Position)
	if c.Stopped == state.Halted && t.failure == nil {
		t.isolator.Reset() // whoever resumes gets fresh attempts
		t.restAfterHalt()
	}
	if t.Pipeline.curedAny {
		t.Pipeline.curedAny = false
		t.Projection.Following(t.Lane).CuresSwept.Store(0)
	}
	if t.orphanAt != 0 && t.orphanAt <= c.Position {
		t.orphanAt = 0
		t.Projection.Following(t.Lane).Orphans.Store(true)
	}
	t.Projection.CountApplied(t.Lane, t.applied, t.requested)
	t.tellWatches()
	t.Committed(c)
	if t.unknown != nil {
		return t.Backoff(nil), nil
	}
	t.ResetBackoff()
	return t.decide(nil)
}

// decide hands a failure to the Isolator. err is the transaction's.
func (t *transaction) decide(err error) (worker.Wait, error) {
	failed, events := t.failure, t.failedEvents
	if failed == nil && t.events.Count > 0 && t.Projection.Env.DB.Refused(err) {
		failed, events = t.blameCommit(err), t.events
	}
	if failed == nil && t.Projection.Env.DB.Transient(err) {
		t.isolator.Troubled()
	}
	if failed == nil || errors.Is(err, state.ErrOvertaken) {
		return worker.Again, err
	}
	t.InvalidateCache()
	t.pace.batchEvents = 1 // what a batch loads beyond the next failure is wasted
	if t.bystander != nil && failed.Doubt == dialect.NoDoubt {
		// It may have failed only as it could not wait for a lock, which a listener's own error need not show.
		t.isolator.Troubled()
		return worker.Again, failed
	}
	failed.Confirmed = failed.Doubt != dialect.NoDoubt && t.confirm()
	if lane := t.Snapshot.Lanes[t.Lane]; lane.Repairing && lane.Removal == 0 { // a new letter would take a sound model back in time
		failed.Letter.Verdict = ""
	}
	if cured, err := t.seekCure(failed); cured || err != nil {
		return worker.Again, err
	}
	haltedHere := t.checkpoint.AwaitsCure() && t.checkpoint.Reason == state.Text(failed.Error())
	failed.Final = failed.Final || haltedHere
	decision := t.isolator.Decide(failed, events)
	if !haltedHere {
		t.Projection.Reporter.Decided(&t.Monitor, t.Lane, failed, decision)
	}
	if decision.Action == failure.SetAside && decision.Letter.Stage != t.Projection.Name {
		t.orphanAt = decision.Letter.Position
	}
	switch {
	case decision.Action == failure.Stall || decision.Action == failure.Confirm:
		return worker.Again, failed
	case decision.Action == failure.Narrow && failed.Doubt == dialect.Interrupted: // which may be an outage
		return worker.Again, err
	}
	return worker.Wait{Delay: decision.Delay}, nil
}

// blameCommit makes a Failure of a commit that a deferred constraint refused.
func (t *transaction) blameCommit(err error) *failure.Failure {
	if t.events.Count == 1 && t.isolator.Suspects(t.events.Last) {
		if blamed, ok := errors.AsType[*failure.Failure](t.Pipeline.Host.BlameLatest(err)); ok {
			return blamed
		}
	}
	return &failure.Failure{Err: err}
}

// failRun notes in t a run that an event may be to blame for. It returns any other error, which rolls back the transaction.
func (t *transaction) failRun(r *run, err error) error {
	db := t.Projection.Env.DB
	if (r.Count == 1 || r.queried) && db.Refused(err) && !errors.As(err, new(*failure.Failure)) { // a listener hid a SQL error
		err = t.Pipeline.Host.BlameLatest(err)
	}
	doubt := t.doubtAbout(err)
	if doubt == dialect.Interrupted {
		err = t.blameInterruption(r, err)
	}
	t.Pipeline.Reset()
	t.Pipeline.Verdicts.Parked.Undo()
	t.failedEvents, t.cacheValid, t.last, r.end = r.Span, false, r, endsTransaction
	class := failure.Classify(db, err)
	if class == failure.Unproven && !t.Pipeline.storesWork(t.Ctx, t.tx) {
		return failure.AsLasting(err) // it would be the same for any event
	}
	failed, isFailure := errors.AsType[*failure.Failure](err)
	if !isFailure {
		return err
	}
	lostTransaction := db.Transient(err)
	if t.Stopping.Err() == nil && (failed.TimedOut || !lostTransaction || doubt != dialect.NoDoubt) {
		t.failure, failed.Doubt = failed, doubt
	}
	if lostTransaction {
		return err
	}
	if t.Stopping.Err() != nil && failed.Certain {
		t.interrupted = failed.Event.Position
	}
	return nil
}

// stop says why the checkpoint stops where the transaction ended, if it does.
func (t *transaction) stop() (state.Stop, string) {
	halt := t.isolator.Halting()
	switch {
	case halt != nil && t.failure == nil && t.through == halt.Event.Position-1:
		return state.Halted, halt.Error()
	case t.unknown != nil:
		return state.Blocked, fmt.Sprintf("event %s at position %d is one that it listens to, but a process that runs it has no type by that name: deploy the code that has, or say what became of it with FormerName, Upcast or ObsoleteEvent",
			t.unknown.Name, t.unknown.Position)
	}
	return "", ""
}
