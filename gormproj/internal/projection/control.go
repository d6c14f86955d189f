package projection

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// ErrUnchanged is returned by a change that finds nothing to do. It is rolled back, and its caller gets nil.
var ErrUnchanged = errors.New("unchanged")

// Control changes a projection's shared records, and keeps workers out meanwhile: those of other
// processes with row locks, and those of this one with locks in memory. It is safe for concurrent use.
type Control struct {
	projection *Projection
	// controlLock is a read-write lock that heeds a context. A worker takes 1, and a change exclusively.
	controlLock *semaphore.Weighted
	// connections keeps one projection's workers from taking all of the engine's connections.
	connections *semaphore.Weighted

	mu         sync.Mutex
	partitions map[int]*semaphore.Weighted
}

const exclusively = 1 << 30

func newControl(p *Projection) *Control {
	return &Control{
		projection: p, controlLock: semaphore.NewWeighted(exclusively),
		connections: semaphore.NewWeighted(p.Env.DB.ProjectionLimit()), partitions: map[int]*semaphore.Weighted{},
	}
}

// Admit runs a worker's transaction once no change is using its partition.
func (c *Control) Admit(ctx context.Context, lane state.Lane, part int, transact func() error) error {
	locks := []*semaphore.Weighted{c.connections, c.controlLock}
	if lane == state.Live {
		locks = []*semaphore.Weighted{c.partition(part), c.connections, c.controlLock}
	}
	for _, lock := range locks {
		if err := lock.Acquire(ctx, 1); err != nil {
			return err
		}
		defer lock.Release(1)
	}
	return transact()
}

func (c *Control) partition(part int) *semaphore.Weighted {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.partitions[part] == nil {
		c.partitions[part] = semaphore.NewWeighted(1)
	}
	return c.partitions[part]
}

// Exclusive makes a change while no worker runs, in any process. It waits out transient trouble, so fn may be called again.
func (c *Control) Exclusive(ctx context.Context, fn func(*Change) error) error {
	return c.Retry(ctx, func() error { return c.ExclusiveOnce(ctx, fn) })
}

// ExclusiveOnce is Exclusive without retries.
func (c *Control) ExclusiveOnce(ctx context.Context, fn func(*Change) error) error {
	return c.Amend(ctx, func(change *Change) error {
		if change.Revision == 0 {
			return c.projection.NeverStarted()
		}
		if err := change.LockCheckpoints(); err != nil {
			return err
		}
		return fn(change)
	})
}

var errNeedsAllPartitions = errors.New("the change concerns more than one partition")

// OnKeys is Exclusive for a change to the live models and letters of some keys. If those
// share a partition, and no replay is under way, the other partitions keep running.
func (c *Control) OnKeys(ctx context.Context, modelKeys []string, fn func(*Change) error) error {
	err := c.Retry(ctx, func() error {
		snapshot, err := c.projection.View.Current(ctx)
		if err != nil {
			return err
		}
		part := solePartition(snapshot, modelKeys)
		if part < 0 {
			return errNeedsAllPartitions
		}
		return c.Admit(ctx, state.Live, part, func() error {
			return c.commit(ctx, func(change *Change) error {
				if solePartition(change.Snapshot, modelKeys) != part {
					return errNeedsAllPartitions
				}
				if err := c.projection.Records.LockPartition(ctx, change.Tx, change.Snapshot, part); err != nil {
					return err
				}
				return fn(change)
			})
		})
	})
	if errors.Is(err, errNeedsAllPartitions) {
		return c.Exclusive(ctx, fn)
	}
	return err
}

// solePartition returns the one live partition of several that a change to the keys concerns, or -1.
func solePartition(s *state.Snapshot, modelKeys []string) int {
	count := len(s.Partitions(state.Live))
	if count < 2 || len(modelKeys) == 0 || s.Replaying() {
		return -1
	}
	part := state.PartitionOf(keys.Hash(modelKeys[0]), count)
	if slices.ContainsFunc(modelKeys, func(key string) bool { return state.PartitionOf(keys.Hash(key), count) != part }) {
		return -1
	}
	return part
}

// Amend changes the control state without waiting for the workers of other processes. It does not retry.
func (c *Control) Amend(ctx context.Context, fn func(*Change) error) error {
	if err := c.controlLock.Acquire(ctx, exclusively); err != nil {
		return err
	}
	defer c.controlLock.Release(exclusively)
	return c.commit(ctx, fn)
}

// commit runs fn on the locked records, stores them under a new revision, and tells every process.
func (c *Control) commit(ctx context.Context, fn func(*Change) error) error {
	p, env := c.projection, c.projection.Env
	epoch := env.Log.Tip().Epoch
	var change *Change
	err := env.DB.Atomically(ctx, func(tx *database.Tx) error {
		snapshot, err := p.Records.Lock(ctx, tx)
		if err != nil {
			return err
		}
		snapshot.Epoch = epoch
		change = &Change{Snapshot: snapshot, Ctx: ctx, Tx: tx, Projection: p}
		if err := fn(change); err != nil {
			return err
		}
		if err := change.write(); err != nil {
			return err
		}
		if tx.Opened() { // or else the records are in memory
			tx.NotifyAfterCommit()
		}
		return nil
	})
	if errors.Is(err, ErrUnchanged) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = env.Log.ReachRepair(ctx, change.LastRepair) // or else the next poll finds it
	p.View.Revise(epoch, change.Revision)
	for _, then := range change.afterCommit {
		then()
	}
	return nil
}

func (c *Change) write() (err error) {
	if own := c.Projection.IndexedColumns(); own != nil && c.Columns == nil {
		c.Columns = own
	} else if own != nil { // whoever changes the records may write rows, and fills only its own columns
		c.Columns = slices.DeleteFunc(c.Columns, func(column string) bool { return !slices.Contains(own, column) })
	}
	c.NoteTables()
	for _, r := range c.repairs {
		if c.LastRepair, err = state.RecordRepair(c.Ctx, c.Tx, r); err != nil {
			return err
		}
	}
	return c.Projection.Records.Write(c.Ctx, c.Tx, c.Snapshot)
}

// Retry runs fn until it ends in something other than transient trouble, or a database that has gone back.
func (c *Control) Retry(ctx context.Context, fn func() error) error {
	env := c.projection.Env
	for {
		err := env.DB.Retry(ctx, fn)
		if !errors.Is(err, eventlog.ErrRewound) {
			return err
		}
		if err := env.DB.Retry(ctx, func() error { return env.Log.Refresh(ctx) }); err != nil {
			return err
		}
	}
}
