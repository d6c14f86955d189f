package apply

import (
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// CatchUp is how far a replay got in its last transaction.
type CatchUp struct {
	// Through is the position that it has reached, and Stopped is set if it cannot go on from there.
	Through int64
	Stopped bool
	// Applied counts the events.
	Applied int
	// Stop is set, with its Reason, if the replay cannot get there.
	Stop   state.Stop
	Reason string

	transaction *transaction
}

// Failed reports whether an event failed, which Decide must then be told.
func (c CatchUp) Failed() bool { return c.transaction != nil && c.transaction.failure != nil }

// Decide hands the catch-up's failure to the Isolator, once its transaction has been rolled back.
func (a *Applier) Decide(c CatchUp) (worker.Wait, error) { return c.transaction.decide(nil) }

// CatchUp applies to a replay more of what the live lane has applied, up to at most limit. The caller's
// transaction must hold every checkpoint, and end the replay. The caller must call InvalidateCache once that has ended.
func (a *Applier) CatchUp(tx *database.Tx, s *state.Snapshot, limit int64) (CatchUp, error) {
	t := &transaction{Applier: a, tx: tx, checkpoint: s.Partitions(a.Lane)[0], limit: limit, catchingUp: true}
	a.Pipeline.Scope().Ceiling = s.Applied(state.Live)
	defer func() { a.Pipeline.Scope().Ceiling = nil }()
	defer a.Monitor.Clear() // what follows may take long, and cannot be divided
	result := CatchUp{Stopped: true, transaction: t}
	if halt := a.isolator.Halting(); halt != nil {
		t.through = halt.Event.Position - 1
		result.Stop, result.Reason = t.stop()
		return result, nil
	}
	err := t.prepare()
	for {
		result.Through = t.folded()
		result.Stopped = err != nil || t.failure != nil || t.unknown != nil || a.Stopping.Err() != nil
		if result.Stopped || result.Through >= t.limit {
			break
		}
		err = t.applyRun()
	}
	result.Applied = t.applied + a.Pipeline.TakeApplied()
	result.Stop, result.Reason = t.stop()
	return result, err
}
