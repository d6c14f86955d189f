package state

import (
	"context"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// inMemory keeps the records for as long as the process lives. It locks nothing
// for a transaction, as there is no other process to keep out.
type inMemory struct {
	mu       sync.Mutex
	snapshot Snapshot
	letters  map[Lane]*letterSet
	seq      int64
}

// InMemory returns empty records.
func InMemory() Records { return &inMemory{letters: map[Lane]*letterSet{}} }

func (r *inMemory) onCommit(tx *database.Tx, write func()) error {
	tx.Defer(database.Func(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		write()
	}))
	return nil
}

func (r *inMemory) Read(context.Context, dialect.Querier) (*Snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.snapshot.Clone(), nil
}

func (r *inMemory) Lock(ctx context.Context, tx *database.Tx) (*Snapshot, error) {
	return r.Read(ctx, tx)
}

func (r *inMemory) LockCheckpoints(_ context.Context, _ *database.Tx, s *Snapshot) error {
	s.Locked = true
	return nil
}

func (r *inMemory) LockPartition(ctx context.Context, tx *database.Tx, s *Snapshot, _ int) error {
	return r.LockCheckpoints(ctx, tx, s) // there is only one
}

func (r *inMemory) Write(_ context.Context, tx *database.Tx, s *Snapshot) error {
	revise(s)
	written := s.Clone()
	written.Locked = false
	return r.onCommit(tx, func() { r.snapshot = *written })
}

func (r *inMemory) find(lane Lane, part int) int {
	return slices.IndexFunc(r.snapshot.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane && c.Part == part })
}

func (r *inMemory) Claim(_ context.Context, _ *database.Tx, lane Lane, part int, _ dialect.Tip) (Checkpoint, bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.find(lane, part); i >= 0 {
		return r.snapshot.Checkpoints[i], true, nil
	}
	return Checkpoint{}, false, nil
}

func (r *inMemory) Advance(_ context.Context, tx *database.Tx, c *Checkpoint) error {
	c.Stamp = newStamp()
	advanced := *c
	return r.onCommit(tx, func() { r.snapshot.Checkpoints[r.find(c.Lane, c.Part)] = advanced })
}

func (*inMemory) Forward(context.Context, *Checkpoint, int64, dialect.Tip) (bool, error) {
	return false, nil
}

func (*inMemory) NeedWriteLock() bool { return false }

func (*inMemory) Peers(context.Context, dialect.Querier, string) (Peers, error) { return Peers{}, nil }

func (*inMemory) Arrive(context.Context, *database.Tx, string, Presence, int64) error { return nil }

func (*inMemory) ShareStall(context.Context, string, string) error { return nil }

func (*inMemory) BeatVerification(context.Context, string, int64) error { return nil }
