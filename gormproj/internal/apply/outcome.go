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
func (a *Applier) conclude(t *transaction, err error) (worker.Wait, error) {
	if !t.claimed.IsZero() {
		a.pace.adjustBudget(time.Since(t.claimed), a.Projection.Env.DB.Transient(err))
	}
	if err != nil {
		return a.decide(t, err)
	}
	c := t.checkpoint
	if t.cacheValid {
		a.stamp = c.Stamp
	} else if c.Stamp != a.stamp {
		a.InvalidateCache()
	}
	a.committed = c
	if t.knowsParked && a.unsaved == nil {
		a.parkedStamp = c.Stamp
	}
	a.Pipeline.results.forgetThrough(c.Position)
	a.isolator.Passed(c.Position)
	if c.Stopped == state.Halted {
		a.isolator.Reset() // whoever resumes gets fresh attempts
	}
	a.Projection.CountApplied(a.Lane, t.applied, t.requested)
	t.tellWatches()
	a.Committed(c)
	if t.unknown != nil {
		return a.Backoff(nil), nil
	}
	a.ResetBackoff()
	return a.decide(t, nil)
}

// decide hands a failure to the Isolator. err is the transaction's.
func (a *Applier) decide(t *transaction, err error) (worker.Wait, error) {
	failed, events := t.failure, t.failedEvents
	if failed == nil && t.events.Count > 0 && a.Projection.Env.DB.Refused(err) {
		failed, events = a.blameCommit(t, err), t.events
	}
	if failed == nil && a.Projection.Env.DB.Transient(err) {
		a.isolator.Troubled()
	}
	if failed == nil || errors.Is(err, state.ErrOvertaken) {
		return worker.Again, err
	}
	a.InvalidateCache()
	a.pace.batchEvents = 1 // what a batch loads beyond the next failure is wasted
	if t.bystander != nil && failed.Doubt == dialect.NoDoubt {
		// It may have failed only as it could not wait for a lock, which a listener's own error need not show.
		a.isolator.Troubled()
		return worker.Again, failed
	}
	failed.Confirmed = failed.Doubt != dialect.NoDoubt && a.confirm(t)
	decision := a.isolator.Decide(failed, events)
	a.Projection.Reporter.Decided(&a.Monitor, a.Lane, failed, decision)
	switch {
	case decision.Action == failure.Stall || decision.Action == failure.Confirm:
		return worker.Again, failed
	case decision.Action == failure.Narrow && failed.Doubt == dialect.Interrupted: // which may be an outage
		return worker.Again, err
	}
	return worker.Wait{Delay: decision.Delay}, nil
}

// blameCommit makes a Failure of a commit that a deferred constraint refused.
func (a *Applier) blameCommit(t *transaction, err error) *failure.Failure {
	if t.events.Count == 1 && a.isolator.Suspects(t.events.Last) {
		if blamed, ok := errors.AsType[*failure.Failure](a.Pipeline.blameLatest(err)); ok {
			return blamed
		}
	}
	return &failure.Failure{Err: err}
}

// failRun notes in t a run that an event may be to blame for. It returns any other error, which rolls back the transaction.
func (a *Applier) failRun(t *transaction, r *run, err error) error {
	db := a.Projection.Env.DB
	if (r.Count == 1 || r.queried) && db.Refused(err) && !errors.As(err, new(*failure.Failure)) { // a listener hid a SQL error
		err = a.Pipeline.blameLatest(err)
	}
	doubt := a.doubtAbout(err)
	if doubt == dialect.Interrupted {
		err = a.blameInterruption(r, err)
	}
	a.Pipeline.Reset()
	a.Pipeline.Verdicts.Undo()
	t.failedEvents, t.cacheValid, t.ended = r.Span, false, true
	class := failure.Classify(db, err)
	if class == failure.Unproven && !a.Pipeline.storesWork(a.Ctx, t.tx) {
		return failure.AsLasting(err) // it would be the same for any event
	}
	failed, isFailure := errors.AsType[*failure.Failure](err)
	if !isFailure {
		return err
	}
	lostTransaction := db.Transient(err)
	if a.Stopping.Err() == nil && (failed.TimedOut || !lostTransaction || doubt != dialect.NoDoubt) {
		t.failure, failed.Doubt = failed, doubt
	}
	if lostTransaction {
		return err
	}
	if a.Stopping.Err() != nil && failed.Certain {
		t.interrupted = failed.Event.Position
	}
	return nil
}

// stopFor says why the checkpoint stops where the transaction ended, if it does.
func (a *Applier) stopFor(t *transaction) (state.Stop, string) {
	halt := a.isolator.Halting()
	switch {
	case halt != nil && t.failure == nil && t.through == halt.Event.Position-1:
		return state.Halted, halt.Error()
	case t.unknown != nil:
		return state.Blocked, fmt.Sprintf("event %s at position %d is one that it listens to, but a process that runs it has no type by that name: deploy the code that has, register a FormerName, or raise Version to do without it",
			t.unknown.Name, t.unknown.Position)
	}
	return "", ""
}
