// Package bridge is the loop for relays and ingesters. They are projections without listeners,
// which carry events between the log and a stream outside the database. Like any
// projection they have a checkpoint that one process holds at a time, retries and a status.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Bridge is what a broker's package implements. It is safe for concurrent use.
type Bridge interface {
	plan.Bridge
	// Open returns a session for one worker.
	Open(env *projection.Env) Session
}

// Inbound is a Bridge into the log. Its checkpoint's Position counts
// the stream's messages, and its Mark the events in them.
type Inbound interface {
	Bridge
	// End returns the stream's last position.
	End(ctx context.Context) (int64, error)
	// Backlog returns the number of events after the checkpoint, and when the first of them reached the stream.
	Backlog(ctx context.Context, c state.Checkpoint) (events int64, oldest time.Time, err error)
}

// Session is not safe for concurrent use.
type Session interface {
	// Await returns true once there is something to carry or to check after the position.
	// It returns false when ctx ends, or after about a second without either.
	Await(ctx context.Context, position int64) (bool, error)
	// Carry does one transaction's work, and moves the checkpoint. What lies at or before history
	// is older than the bridge. The checkpoint is stored only if the error is nil or an Obstacle.
	// It must bound its own waits for the broker.
	Carry(ctx context.Context, tx *database.Tx, c *state.Checkpoint, history int64) error
	// Close frees what the session holds, on the broker too. It must not be called in a transaction.
	Close()
}

// Obstacle is an error that someone must remove. The bridge shows as halted, and keeps trying.
type Obstacle struct{ error }

// IsObstacle reports whether err is or wraps an Obstacle.
func IsObstacle(err error) bool { return errors.As(err, new(Obstacle)) }

// Obstructed returns an Obstacle.
func Obstructed(format string, args ...any) error { return Obstacle{fmt.Errorf(format, args...)} }
