package apply

import (
	"errors"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/failure"
)

// A lost connection, a timeout or an exceeded limit may be the fault of the event or of the database. The event
// then gets a transaction to itself, which tells them apart: it waits for no lock, another connection stays open
// beside it, and the stores are tried afterwards. The event is to blame only if it alone fails.

// InDoubt reports whether a failure of an event up to the position awaits confirmation, which only Transact gives.
func (a *Applier) InDoubt(position int64) bool {
	doubted := a.isolator.Doubted()
	return doubted > 0 && doubted <= position
}

// planConfirmation ends the transaction before the event that is in doubt or, if it starts there, has it confirm the failure.
func (t *transaction) planConfirmation() {
	if !t.InDoubt(t.limit) {
		return
	}
	if before := t.isolator.Doubted() - 1; t.Position < before {
		t.limit = before
		return
	}
	t.bystander = t.Projection.Env.DB.OpenBystander(t.Stopping)
}

// confirm says whether other work has succeeded where the event has failed. The transaction must have ended.
func (t *transaction) confirm() bool {
	if t.bystander == nil || t.failure.Doubt == dialect.Interrupted && !t.bystander.Connected() {
		return false
	}
	works := false
	err := t.Atomically(func(tx *database.Tx) error {
		works = t.Pipeline.storesWork(t.Ctx, tx)
		return nil
	})
	return works && err == nil
}

// doubtAbout says whether the database may be to blame for a run's error.
func (a *Applier) doubtAbout(err error) dialect.Doubt {
	failed, isFailure := errors.AsType[*failure.Failure](err)
	switch {
	case !isFailure || !failed.TimedOut:
		return a.Projection.Env.DB.Doubt(err)
	case a.Pipeline.Host.Queried: // the listener may have spent its time waiting for a lock
		return dialect.TimedOut
	}
	return dialect.NoDoubt
}

// blameInterruption makes a Failure of a run that lost its transaction outside a listener, or in one that hid the error.
func (a *Applier) blameInterruption(r *run, err error) error {
	if r.Count == 0 || errors.As(err, new(*failure.Failure)) {
		return err
	}
	if a.Pipeline.Host.Latest() == r.Last {
		return a.Pipeline.Host.BlameLatest(err)
	}
	return &failure.Failure{Err: err}
}
