// Package state keeps the records that all processes share about a projection: its control state,
// checkpoints and dead letters. An in-memory projection keeps the same records in memory.
package state

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// ErrOvertaken means that a checkpoint changed after it was claimed.
var ErrOvertaken = errors.New("another process moved the checkpoint")

// Records holds one projection's records. It is safe for concurrent use. Not every implementation
// has row locks, so within one process the caller must keep a checkpoint's users apart.
type Records interface {
	// Read returns a snapshot, and locks nothing.
	Read(ctx context.Context, q dialect.Querier) (*Snapshot, error)
	// Lock returns a snapshot, and keeps others from changing the control state until tx ends.
	Lock(ctx context.Context, tx *database.Tx) (*Snapshot, error)
	// LockCheckpoints follows Lock. It waits for every worker's transaction, and reads the checkpoints again.
	LockCheckpoints(ctx context.Context, tx *database.Tx, s *Snapshot) error
	// LockPartition is LockCheckpoints for one live partition, whose models the caller may then change.
	LockPartition(ctx context.Context, tx *database.Tx, s *Snapshot, part int) error
	// Write follows Lock. It stores the snapshot under a new revision, with its checkpoints if they are Locked.
	Write(ctx context.Context, tx *database.Tx, s *Snapshot) error

	// Claim locks a checkpoint until tx ends. ok is false if another transaction has it, or it is gone.
	// It fails with eventlog.ErrRewound if the log, as tx sees it, no longer contains the tip.
	Claim(ctx context.Context, tx *database.Tx, lane Lane, part int, tip dialect.Tip) (c Checkpoint, ok bool, err error)
	// Advance stores a claimed checkpoint under a new stamp. It fails with ErrOvertaken
	// if the stamp has changed, or if the position lies beyond the end of the log.
	Advance(ctx context.Context, tx *database.Tx, c *Checkpoint) error

	// Forward is Advance for a live checkpoint that has not been claimed, past events that the projection
	// does not hear. moved is false if that takes a transaction after all.
	Forward(ctx context.Context, c *Checkpoint, position int64, tip dialect.Tip) (moved bool, err error)
	// NeedWriteLock reports whether a write takes a lock that every other writer of the database waits for.
	NeedWriteLock() bool

	// Peers describes the processes, other than the given one, that share the records.
	Peers(ctx context.Context, q dialect.Querier, process string) (Peers, error)
	// Arrive adds the process to those, and ShareStall tells them why its checkpoints do not move. An empty cause ends that.
	Arrive(ctx context.Context, tx *database.Tx, process string, code Presence, head int64) error
	ShareStall(ctx context.Context, process, cause string) error
	// BeatVerification says that the process is at work on the verification, which need not be one of the Peers.
	BeatVerification(ctx context.Context, process string, id int64) error

	// Letters returns a lane's dead letters in the order in which they were recorded,
	// or by position if the filter has a range.
	Letters(ctx context.Context, q dialect.Querier, lane Lane, f Filter) ([]Letter, error)
	// CountByKey counts a lane's letters with the verdict, by key.
	CountByKey(ctx context.Context, q dialect.Querier, lane Lane, verdict Verdict) (map[StageKey]int, error)
	// Count counts the live lane's letters by verdict: the tenant's, or all for "".
	Count(ctx context.Context, q dialect.Querier, tenant string) (map[Verdict]int, error)
	// Record adds letters, or updates the outcome of those already there.
	Record(ctx context.Context, tx *database.Tx, lane Lane, letters ...Letter) error
	// Remove deletes letters.
	Remove(ctx context.Context, tx *database.Tx, lane Lane, f Filter) error
}

// revise prepares a snapshot for writing.
func revise(s *Snapshot) {
	// Taking the clock avoids reusing a revision that a failover lost, or one of a retired projection with the same name.
	s.Revision = max(s.Revision+1, time.Now().UnixMicro())
	for i := range s.Checkpoints {
		s.Checkpoints[i].Stamp, s.Checkpoints[i].Revision = newStamp(), s.Revision
	}
}

func newStamp() int64 { return rand.Int64() } //nolint:gosec // it need only differ
