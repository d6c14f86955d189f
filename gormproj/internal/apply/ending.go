package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/state"
)

// This file decides when runs and transactions end.

// ending says how much ends at some point.
type ending int

const (
	goesOn ending = iota
	endsRun
	endsTransaction
)

// beforeEvent decides whether an event may follow the count that the run has.
func (t *transaction) beforeEvent(r *run, count, runLimit int, class batchClass, isolated bool) ending {
	switch {
	case count > 0 && (isolated || class > pure || count == runLimit):
		return endsRun
	case class == unknown:
		return endsTransaction
	case t.catchingUp:
		return goesOn
	// An event that acts outside the database is kept apart from other events' writes: their failure would
	// repeat it, and it would hold their locks. An isolated event starts afresh too, to be blamed for the commit.
	case r.writesBefore > 0 && (class == external || isolated), t.hasEffects && class != external:
		return endsTransaction
	}
	return goesOn
}

// afterBatch decides whether the run must be saved.
func (t *transaction) afterBatch(r *run) ending {
	fillsWriteLock := t.Projection.Records.NeedWriteLock() && !t.ExpectsOneRun && t.unsavedRows() >= t.pace.savedRows
	salvaging := t.interrupted > 0
	switch {
	// After a large save another run would be folded while the write lock is held, or while downstreams wait.
	case fillsWriteLock || t.Pipeline.mustSave():
		return endsTransaction
	case r.isolated || r.queried: // an event's SQL must not be undone for a later one
		return endsRun
	case t.timeToCommit() || t.Stopping.Err() != nil && !salvaging:
		return endsRun
	}
	return goesOn
}

// takesAnotherRun decides whether the transaction goes on, or commits.
func (t *transaction) takesAnotherRun() bool {
	r := t.last
	switch {
	case t.through >= t.limit || t.Stopping.Err() != nil:
		return false
	case r == nil:
		return true
	case r.end == endsTransaction || t.unsaved != nil:
		return false
	case r.class == external && t.tx.Writes() > 0: // a later failure would repeat the effect
		return false
	case t.isolator.Searching(r.through) || t.writingRuns >= maxWritingRuns:
		return false
	case t.tx.Opened() && t.Projection.Env.DB.Dialect.OneWriter() && time.Since(t.claimed) > commitAfterLock:
		return false
	}
	return !t.timeToCommit()
}

// timeToCommit reports whether the transaction has folded for long enough. It may send nothing
// meanwhile, so it must end well before the database would take the process for frozen.
func (t *transaction) timeToCommit() bool {
	rows, rewrites := t.Pipeline.models.Unsaved()
	worthwhile := commitAfter + time.Duration(rows)*commitAfterRow
	if t.Lane == state.Live && t.Projection.Plan.Publish {
		worthwhile = commitAfterUpstream + time.Duration(rewrites)*commitAfterRow
	}
	return !t.catchingUp && time.Since(t.claimed) > min(worthwhile, t.Projection.Env.TakeoverAfter/4, t.pace.budget)
}
