package projection

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/broadcast"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/state"
)

// View is what this process knows of a projection's shared records. It spares workers and
// waiters a query while nothing changes, and notices when the records go back. It is safe
// for concurrent use. The snapshots that it returns are shared, and must not be changed.
type View struct {
	// Revised fires when there is a new revision. Progress also fires when a checkpoint has moved here.
	Revised, Progress broadcast.Signal

	env        *Env
	records    state.Records
	onRevision func(*state.Snapshot)

	// remembered is what AtRevision last read.
	remembered atomic.Pointer[state.Snapshot]

	mu        sync.Mutex
	snapshot  *state.Snapshot
	positions map[int]int64 // of the live partitions, as workers saw them under snapshot
	latest    revision      // the newest that was heard of, which snapshot may lack
}

// revision counts only within an epoch of the log, as a failover may take it back.
type revision struct{ epoch, number int64 }

func (r revision) after(other revision) bool {
	return r.epoch > other.epoch || r.epoch == other.epoch && r.number > other.number
}

func revisionOf(s *state.Snapshot) revision { return revision{s.Epoch, s.Revision} }

// Revise notes a revision that was seen in the given epoch.
func (v *View) Revise(epoch, number int64) {
	heard := revision{epoch, number}
	v.mu.Lock()
	isNew := heard.after(v.latest)
	if isNew {
		v.latest = heard
	}
	v.mu.Unlock()
	if isNew {
		v.Revised.Fire()
		v.Progress.Fire()
	}
}

// Revision returns the newest revision that was heard of in the epoch, or 0.
func (v *View) Revision(epoch int64) int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest.epoch != epoch {
		return 0
	}
	return v.latest.number
}

// Exists reports whether the projection had records when it was last heard of.
func (v *View) Exists() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.latest.number > 0
}

// Current returns a snapshot of the newest revision. Its checkpoints may be old.
func (v *View) Current(ctx context.Context) (*state.Snapshot, error) {
	v.mu.Lock()
	snapshot := v.cached()
	v.mu.Unlock()
	if snapshot != nil {
		return snapshot, nil
	}
	return v.Read(ctx)
}

// cached returns nil if the snapshot is out of date. The caller holds mu.
func (v *View) cached() *state.Snapshot {
	if v.snapshot == nil || v.snapshot.Epoch != v.env.Log.Tip().Epoch || v.latest.after(revisionOf(v.snapshot)) {
		return nil
	}
	return v.snapshot
}

// Read returns the records as they are now.
func (v *View) Read(ctx context.Context) (*state.Snapshot, error) {
	epoch := v.env.Log.Tip().Epoch
	knownRevision, knownPosition := v.Revision(epoch), v.Applied()
	snapshot, err := v.records.Read(ctx, v.env.DB)
	if err != nil {
		return nil, err
	}
	wentBack := snapshot.Revision < knownRevision ||
		snapshot.Revision == knownRevision && snapshot.Applied(state.Live).Full() < knownPosition
	if wentBack {
		if err := v.env.Log.Rewind(ctx, epoch); err != nil {
			return nil, err
		}
		return v.Read(ctx)
	}
	return v.adopt(snapshot, epoch), nil
}

// ReadIn is Read within a transaction that has confirmed the epoch.
func (v *View) ReadIn(ctx context.Context, tx *database.Tx, epoch int64) (*state.Snapshot, error) {
	snapshot, err := v.records.Read(ctx, tx)
	if err != nil {
		return nil, err
	}
	return v.adopt(snapshot, epoch), nil
}

func (v *View) adopt(snapshot *state.Snapshot, epoch int64) *state.Snapshot {
	snapshot.Epoch = epoch
	v.mu.Lock()
	if v.snapshot == nil || revisionOf(snapshot).after(revisionOf(v.snapshot)) {
		v.onRevision(snapshot)
		v.snapshot = snapshot
		clear(v.positions)
	}
	v.mu.Unlock()
	v.Revise(epoch, snapshot.Revision)
	return snapshot
}

// AtRevision returns the records as q sees them, given that it has just seen the
// revision. It reads them only if that is new, so their checkpoints may be old.
func (v *View) AtRevision(ctx context.Context, q dialect.Querier, number int64) (*state.Snapshot, error) {
	if s := v.remembered.Load(); s != nil && s.Revision == number {
		return s, nil
	}
	s, err := v.records.Read(ctx, q)
	if err == nil {
		v.remembered.Store(s)
	}
	return s, err
}

// SawCheckpoint notes where a live checkpoint stands, as a worker found it under the snapshot's revision.
func (v *View) SawCheckpoint(under *state.Snapshot, c state.Checkpoint) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if under.SameRevision(v.snapshot) {
		v.positions[c.Part] = c.Position
	}
}

// Applied returns the position that this process has seen every live partition reach, or -1.
func (v *View) Applied() int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cached() == nil || len(v.positions) == 0 {
		return -1
	}
	lowest := int64(math.MaxInt64)
	for _, c := range v.snapshot.Checkpoints {
		if c.Lane != state.Live {
			continue
		}
		position, seen := v.positions[c.Part]
		if !seen {
			return -1
		}
		lowest = min(lowest, position)
	}
	return lowest
}
