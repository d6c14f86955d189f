package apply

import (
	"errors"
	"math"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// Applier applies events for one worker, and keeps their models cached between
// transactions. It is the part of a worker.Loop that live delivery and replays share.
type Applier struct {
	*worker.Worker
	Pipeline *Pipeline
	// KeepUnsavedFrom, if set, is a position from which a run may end without being saved. The
	// checkpoint then stays before it. That lets a cutover write the run's models once instead of twice.
	KeepUnsavedFrom int64

	// ExpectsOneRun lets a run grow however long saving it would hold the write lock, as it will probably stay unsaved.
	ExpectsOneRun bool
	// Horizon is how far the lane may look for the cure of a failure.
	Horizon int64
	// orphanAt is the position of a letter, yet to be committed, for work that has failed here though not upstream.
	orphanAt int64
	// LostUnsavedRun is set once a new revision has cost it such a run.
	LostUnsavedRun bool

	isolator   failure.Isolator
	rehearsals rehearsals
	past       past
	pace       pace
	reader     *eventlog.Reader
	// stamp is the checkpoint's when the cache last matched the rows.
	stamp int64
	// parkedStamp is the same for the Pipeline's parked keys, which outlast a failure.
	parkedStamp int64
	// committed is the checkpoint as the last transaction left it.
	committed state.Checkpoint
	unsaved   *run
	batch     []*eventlog.Event // reused
}

// past is what the isolator's failures have happened under. After a removal or a cutover they may not recur, and may quote what has gone.
type past struct{ removal, rebuild int64 }

// New returns an Applier for the worker.
func New(w *worker.Worker) *Applier {
	env := w.Projection.Env
	return &Applier{
		Worker: w, Pipeline: NewPipeline(w.Projection, w.Lane, &w.Monitor), pace: newPace(),
		isolator: failure.Isolator{Attempts: env.Attempts, Backoff: env.Backoff},
	}
}

// Adopt implements worker.Loop.
func (a *Applier) Adopt(restarted bool) {
	if now := (past{a.Snapshot.Lanes[a.Lane].LastRemoval, a.Snapshot.Rebuilt}); restarted || now != a.past {
		a.isolator.Reset()
		a.past = now
	}
	a.Pipeline.PassOver, a.rehearsals = failure.PassOver{}, rehearsals{} // a repair may have changed what follows
	p, partitions := a.Projection, a.Snapshot.Partitions(a.Lane)
	scope := chain.Scope{LaneState: *a.Snapshot.Lanes[a.Lane], Part: a.Part, Parts: len(partitions)}
	if a.Lane == state.Live {
		scope.Live = &a.Snapshot.Control
	}
	a.Pipeline.SetScope(scope)
	a.Pipeline.Host.Committed(math.MaxInt64)
	a.Pipeline.Host.Unasked = scope.WasOwed && scope.Repairing && scope.Removal == 0
	scope.AddNames(p.Plan.Chain.Names())
	a.reader = p.Env.Feed.Follow(a.Stopping, a.Snapshot.Epoch, scope.Names, partitions[a.Part].Position)
}

// Continue adopts a later revision under which the lane merely goes on, and reports whether it is one.
// Each repair makes a revision, and a worker that always started over would get nowhere beside frequent ones.
func (a *Applier) Continue(s *state.Snapshot) bool {
	if s.SameRevision(a.Snapshot) {
		return true
	}
	if !a.ContinuesUnder(s) {
		return false
	}
	a.Release()
	a.Snapshot = s
	a.Adopt(false)
	return true
}

func (a *Applier) claim(tx *database.Tx) (state.Checkpoint, error) {
	c, err := a.Claim(tx)
	if !errors.Is(err, worker.ErrRevised) {
		return c, err
	}
	s, readErr := a.Projection.View.ReadIn(a.Ctx, tx, a.Snapshot.Epoch)
	if readErr != nil {
		return c, readErr
	}
	if continues := a.Continue(s); !continues {
		return c, err
	}
	return a.Claim(tx)
}

// Replay says how the lane treats the live lane's dead letters, when it replays.
func (a *Applier) Replay() failure.Replay {
	replay := failure.ReplayOf(a.Projection.Plan, a.Snapshot.Lanes[a.Lane])
	replay.InPlace = a.Lane == state.Live
	return replay
}

// Recover implements worker.Loop.
func (a *Applier) Recover() {
	a.InvalidateCache()
	a.pace.startSlow()
}

// Release implements worker.Loop.
func (a *Applier) Release() {
	a.LostUnsavedRun = a.LostUnsavedRun || a.unsaved != nil
	a.InvalidateCache()
	if a.reader != nil {
		a.reader.Close()
		a.reader = nil
	}
}

// Idle frees the cache of a worker that has nothing to do. Someone may edit the rows meanwhile.
func (a *Applier) Idle() {
	a.Pipeline.Reset()
	a.reader.Passed(a.Position)
}

// InvalidateCache drops what the Applier remembers of the database.
func (a *Applier) InvalidateCache() {
	a.Pipeline.Reset()
	a.stamp, a.unsaved = 0, nil
}

// FoldedThrough returns how far events have been folded. That lies past the checkpoint if a run is unsaved.
func (a *Applier) FoldedThrough(c state.Checkpoint) int64 {
	if a.unsaved == nil || c.Stamp != a.stamp {
		return c.Position
	}
	return max(c.Position, a.unsaved.through)
}

// HasUnsavedRun reports whether some models are only in the Pipeline.
func (a *Applier) HasUnsavedRun() bool { return a.unsaved != nil }

// ForgetFailures gives every event all its attempts again.
func (a *Applier) ForgetFailures() { a.isolator.Reset() }
