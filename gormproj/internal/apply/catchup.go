package apply

import (
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// CatchUp is how far a replay got in its last transaction.
type CatchUp struct {
	// Complete is set if the replay has applied exactly what the live lane has.
	Complete bool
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
func (a *Applier) Decide(c CatchUp) (worker.Wait, error) { return a.decide(c.transaction, nil) }

// CatchUp applies to a replay whatever else the live lane has applied. The caller's transaction must hold
// every checkpoint, and end the replay. The caller must call InvalidateCache once that has ended.
func (a *Applier) CatchUp(tx *database.Tx, s *state.Snapshot) (CatchUp, error) {
	t := &transaction{tx: tx, checkpoint: s.Partitions(a.Lane)[0], catchingUp: true}
	var err error
	halt := a.isolator.Halting()
	if halt == nil {
		err = a.applyUpTo(t, s.Applied(state.Live))
	} else {
		t.through = halt.Event.Position - 1
	}
	result := CatchUp{Applied: t.applied + a.Pipeline.TakeApplied(), transaction: t}
	result.Stop, result.Reason = a.stopFor(t)
	result.Complete = err == nil && halt == nil && a.mayGoOn(t)
	return result, err
}

func (a *Applier) applyUpTo(t *transaction, ceiling state.Cuts) error {
	a.Pipeline.scope.Ceiling = ceiling
	defer func() { a.Pipeline.scope.Ceiling = nil }()
	defer a.Monitor.Clear() // what follows may take long, and cannot be divided
	end := ceiling.End()
	t.limit = end
	err := a.prepareRuns(t)
	reached := func() bool { return t.through >= end || a.unsaved != nil && a.unsaved.through >= end }
	for err == nil && !reached() && a.mayGoOn(t) {
		if t.through == t.limit {
			t.limit, err = a.Pipeline.LoadDeadLetters(a.Ctx, t.tx, true, t.limit, end, a.pace.letters())
		} else {
			err = a.applyRun(t)
		}
	}
	return err
}

func (a *Applier) mayGoOn(t *transaction) bool {
	return t.failure == nil && t.unknown == nil && a.Stopping.Err() == nil
}
