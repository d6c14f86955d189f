package worker

import (
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
)

// A loop returns Claim's errors from Step, and Run deals with them.
var (
	errClaimedElsewhere = errors.New("another process holds its checkpoint, and does not move it")
	// ErrRevised means that the worker's Snapshot is out of date.
	ErrRevised = errors.New("the projection's records have a new revision")
)

// maxClaimWait bounds how long a dead process's partition lies idle.
const maxClaimWait = 250 * time.Millisecond

// Atomically runs fn in a transaction, once no change to the projection is under way in this process.
func (w *Worker) Atomically(fn func(*database.Tx) error) error {
	return w.Projection.Control.Admit(w.Stopping, w.Lane, w.Part, func() error {
		return w.Projection.Env.DB.Atomically(w.Ctx, func(tx *database.Tx) error {
			tx.OnStatement = w.Monitor.Step
			return fn(tx)
		})
	})
}

// Claim takes the worker's checkpoint for the transaction. It fails if
// another process has it, or if the worker's Snapshot or Tip is out of date.
func (w *Worker) Claim(tx *database.Tx) (state.Checkpoint, error) {
	c, claimed, err := w.Projection.Records.Claim(w.Ctx, tx, w.Lane, w.Part, w.Tip.Tip)
	switch {
	case err != nil:
		return c, err
	case !claimed:
		return c, errClaimedElsewhere
	case c.Revision != w.Snapshot.Revision:
		return c, ErrRevised
	}
	w.Monitor.At(c.Position)
	return c, nil
}

// ConfirmClaim fails with state.ErrOvertaken if the checkpoint has changed
// since Claim. That can happen on a database with one writer, where Claim locks nothing.
func (w *Worker) ConfirmClaim(tx *database.Tx, claimed state.Checkpoint) error {
	if !w.Projection.Env.DB.Dialect.OneWriter() {
		return nil
	}
	current, _, err := w.Projection.Records.Claim(w.Ctx, tx, w.Lane, w.Part, w.Tip.Tip)
	if err == nil && current.Stamp != claimed.Stamp {
		return state.ErrOvertaken
	}
	return err
}

// Advance stores the claimed checkpoint.
func (w *Worker) Advance(tx *database.Tx, c *state.Checkpoint) error {
	return w.Projection.Records.Advance(w.Ctx, tx, c)
}

// Committed tells those who wait for the projection where a transaction has left the checkpoint.
func (w *Worker) Committed(c state.Checkpoint) {
	p := w.Projection
	w.Position, w.Halted = c.Position, c.Stopped == state.Halted && !c.AwaitsCure()
	w.Monitor.At(c.Position)
	if w.Lane == state.Live {
		p.View.SawCheckpoint(w.Snapshot, c)
	}
	if w.Lane == state.Live && w.Snapshot.Epoch == p.Env.Log.Tip().Epoch {
		p.Warmup.Reached(c.Position)
	}
	p.View.Progress.Fire()
}

// watchHolder notes that another process has the checkpoint, and after a while looks whether that makes progress.
func (w *Worker) watchHolder() error {
	w.Monitor.Waiting(errClaimedElsewhere)
	if !w.Monitor.StalledFor(w.Projection.Env.StallAfter() / 2) {
		return nil
	}
	snapshot, err := w.Projection.View.Read(w.Ctx)
	if err != nil {
		return err
	}
	peers, err := w.Projection.Peers(w.Ctx, w.Projection.Env.DB)
	if err != nil {
		return err
	}
	partitions := snapshot.Partitions(w.Lane)
	if peers.AtWork || snapshot.Replaying() || w.Part >= len(partitions) || partitions[w.Part].Position >= w.Tip.Position {
		w.Monitor.Clear() // a long transaction or a cutover may be holding it, or there is nothing to do
	} else {
		w.Monitor.At(partitions[w.Part].Position)
	}
	return nil
}
