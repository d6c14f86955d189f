package bridge

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// loop implements worker.Loop for a relay or an ingester.
type loop struct {
	*worker.Worker
	session Session
	// obstructed is set while the checkpoint shows an Obstacle.
	obstructed bool
}

// NewLoop returns the loop for a bridge's worker.
func NewLoop(w *worker.Worker) worker.Loop { return &loop{Worker: w} }

func (l *loop) Adopt(bool) {
	l.session = l.Projection.Plan.Bridge.(Bridge).Open(l.Projection.Env)
}

func (l *loop) Recover() {}

func (l *loop) Release() {
	if l.session != nil {
		l.session.Close()
		l.session = nil
	}
}

func (l *loop) Step() (worker.Wait, error) {
	if l.Position < 0 {
		return l.transact()
	}
	due, err := l.session.Await(l.Stopping, l.Position)
	if err != nil {
		return worker.Again, err
	}
	if due || l.obstructed {
		return l.transact()
	}
	if _, err := l.Projection.View.Read(l.Stopping); err != nil { // which notices if the checkpoint has gone back
		return worker.Again, err
	}
	l.Monitor.Clear()
	return worker.Again, nil
}

// transact claims the checkpoint, carries what follows it, and advances it.
func (l *loop) transact() (worker.Wait, error) {
	var before, after state.Checkpoint
	awaited, began := l.Position, time.Now()
	err := l.Atomically(func(tx *database.Tx) (err error) {
		before, err = l.Claim(tx)
		after = before
		if err != nil || awaited < 0 || awaited != before.Position && before.End.Valid {
			return err // the session must first await what follows the checkpoint
		}
		return l.carry(tx, &after)
	})
	if err != nil {
		return worker.Again, err
	}
	l.Projection.CountApplied(l.Lane, int(after.Passed()-before.Passed()), began)
	l.Committed(after)
	l.Monitor.Clear()
	l.obstructed = after.Stopped != ""
	if l.obstructed && after.Reason != before.Reason {
		l.Projection.Logger.Error("obstructed; retrying", "error", after.Reason)
	}
	if after.Position == awaited && after.Mark == before.Mark {
		return l.Backoff(nil), nil
	}
	l.ResetBackoff()
	return worker.Again, nil
}

func (l *loop) carry(tx *database.Tx, c *state.Checkpoint) error {
	before := *c
	c.Stopped, c.Reason = "", ""
	err := l.session.Carry(l.Ctx, tx, c, l.Snapshot.History)
	switch {
	case IsObstacle(err):
		c.Stopped, c.Reason = state.Blocked, state.Text(err.Error())
	case err != nil:
		return err
	}
	if *c == before {
		return nil
	}
	return l.Advance(tx, c)
}
