package state

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Stop is why a checkpoint does not move. The values are stored.
type Stop string

// The kinds of Stop.
const (
	Halted  Stop = "halted"  // an event keeps failing
	Blocked Stop = "blocked" // it keeps trying, as a process lacks the next event's type or a bridge meets an obstacle
)

// Checkpoint is how far one partition of a lane has come.
type Checkpoint struct {
	Lane     Lane
	Part     int
	Position int64
	// Stamp is a random number that changes whenever the partition's models might have.
	Stamp    int64
	Revision int64
	Stopped  Stop
	Reason   string
	// Mark is a bridge's place on its other side or, if it AwaitsCure, how far the log has none. End is set if Position
	// counts in a stream instead of the log, and is that stream's last known end.
	Mark int64
	End  sql.Null[int64]

	tip dialect.Tip // that it was claimed under
}

// AwaitsCure reports whether it has halted at a change that a later one may make up for.
func (c Checkpoint) AwaitsCure() bool { return c.Stopped == Halted && c.Mark > 0 }

// HaltsThrough reports whether it has halted, and no event up to the position can end that.
func (c Checkpoint) HaltsThrough(position int64) bool {
	return c.Stopped == Halted && (c.Mark == 0 || c.Mark >= position)
}

// Passed is the position in a log: the source's, for a checkpoint that reads a stream.
func (c Checkpoint) Passed() int64 {
	if c.End.Valid {
		return c.Mark
	}
	return c.Position
}

// Snapshot is a projection's state with its checkpoints.
type Snapshot struct {
	// Revision rises with every change of Control. It is 0 if the projection was never started.
	Revision int64
	// Epoch is the log's epoch in this process when the snapshot was read. It is not stored.
	Epoch int64
	Control
	Checkpoints []Checkpoint // by lane and partition
	// Locked is set while the checkpoints are locked, and may be changed.
	Locked bool
}

// SameRevision reports whether other, which may be nil, has the same control state.
func (s *Snapshot) SameRevision(other *Snapshot) bool {
	return other != nil && s.Revision == other.Revision && s.Epoch == other.Epoch
}

// Clone returns a copy that shares nothing.
func (s *Snapshot) Clone() *Snapshot { return deep.Copy(s).(*Snapshot) }

// Replaying reports whether a rebuild or a verification is under way beside the live lane.
func (s *Snapshot) Replaying() bool { return len(s.Lanes) > 1 }

// Partitions returns a lane's checkpoints.
func (s *Snapshot) Partitions(lane Lane) []Checkpoint {
	return slices.DeleteFunc(slices.Clone(s.Checkpoints), func(c Checkpoint) bool { return c.Lane != lane })
}

// Applied returns all that a lane has applied.
func (s *Snapshot) Applied(lane Lane) Cuts {
	var cut Cut
	for _, c := range s.Partitions(lane) {
		cut = append(cut, c.Position)
	}
	if cut == nil {
		return nil
	}
	return append(s.Lanes[lane].Floors.Beyond(slices.Min(cut)), cut)
}

// SetLane gives a lane that many partitions, all at the position.
func (s *Snapshot) SetLane(lane Lane, partitions int, position int64) {
	s.Checkpoints = slices.DeleteFunc(s.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane })
	for part := range partitions {
		s.Checkpoints = append(s.Checkpoints, Checkpoint{Lane: lane, Part: part, Position: position})
	}
}

// MoveReplay notes how far the transaction that holds the checkpoints has taken a replay.
func (s *Snapshot) MoveReplay(lane Lane, position int64) {
	i := slices.IndexFunc(s.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane })
	s.Checkpoints[i].Position, s.Checkpoints[i].Stamp = position, newStamp()
}

// RemoveLane removes a lane with its checkpoints.
func (s *Snapshot) RemoveLane(lane Lane) {
	s.SetLane(lane, 0, 0)
	delete(s.Lanes, lane)
}

// Resume lets a lane's stopped checkpoints move again.
func (s *Snapshot) Resume(lane Lane) {
	for i := range s.Checkpoints {
		if c := &s.Checkpoints[i]; c.Lane == lane {
			c.Stopped, c.Reason = "", ""
		}
	}
}

// Repartition starts the live lane's new partitions where the slowest old one stands.
// What the faster ones had applied becomes a floor, which the new ones step over.
func (s *Snapshot) Repartition(partitions int) {
	applied := s.Applied(Live)
	s.Lanes[Live].Floors = applied.Beyond(applied.Full())
	s.SetLane(Live, partitions, applied.Full())
}

// ClampTo lowers every position of the live lane to at most head.
func (s *Snapshot) ClampTo(head int64) {
	s.History, s.SampleWanted = min(s.History, head), 0
	s.Downtimes = slices.DeleteFunc(s.Downtimes, func(downtime Downtime) bool { return downtime.Through > head })
	for _, cut := range slices.Concat(s.Lanes[Live].Floors, s.Lanes[Live].Replayed) {
		for i := range cut {
			cut[i] = min(cut[i], head)
		}
	}
	for i := range s.Checkpoints {
		s.Checkpoints[i].Position = min(s.Checkpoints[i].Position, head)
		if s.Checkpoints[i].AwaitsCure() {
			s.Checkpoints[i].Mark = min(s.Checkpoints[i].Mark, head)
		}
	}
}

// SeekCuresAgain has the lanes that await one look through the log once more.
func (s *Snapshot) SeekCuresAgain() {
	for i := range s.Checkpoints {
		if s.Checkpoints[i].AwaitsCure() {
			s.Checkpoints[i].Mark = 1
		}
	}
}

// StreamEnd returns the last known end of the stream that the projection reads, if it reads one.
func (s *Snapshot) StreamEnd() (end int64, ok bool) {
	if len(s.Checkpoints) == 0 {
		return 0, false
	}
	return s.Checkpoints[0].End.V, s.Checkpoints[0].End.Valid
}

// Ingests reports whether the records are an ingester's.
func (s *Snapshot) Ingests() bool {
	_, readsStream := s.StreamEnd()
	return readsStream
}

// Stopped returns the lane's first checkpoint with the given Stop.
func (s *Snapshot) Stopped(lane Lane, stop Stop) (Checkpoint, bool) {
	for _, c := range s.Checkpoints {
		if c.Lane == lane && c.Stopped == stop {
			return c, true
		}
	}
	return Checkpoint{}, false
}

// AnyStopped returns a halted checkpoint of the lane or, if there is none, a blocked one.
func (s *Snapshot) AnyStopped(lane Lane) (Checkpoint, bool) {
	if c, halted := s.Stopped(lane, Halted); halted {
		return c, true
	}
	return s.Stopped(lane, Blocked)
}

// Divergence describes a checkpoint that lies beyond the log's head, and the cure.
func (s *Snapshot) Divergence(head int64) string {
	cure := "Rebuild it, or Resume to go on with the models as they are"
	if !s.Lanes[Live].Version.Folds() {
		cure = "Resume to go on from the end of the log"
	}
	return fmt.Sprintf("its checkpoint was at position %d when the log ended at %d, so events may have been skipped after a failover or a restore: %s",
		s.Applied(Live).End(), head, cure)
}

// Refused returns the rebuild that the live models need and that does not start by itself, or nil.
func (s *Snapshot) Refused() *Owed {
	live := s.Lanes[Live]
	if live == nil || len(live.Debts()) == 0 || s.AwaitsRebuild() {
		return nil
	}
	return live.Debts()[0]
}

// Outdated describes that, or returns "".
func (s *Snapshot) Outdated() string {
	owed := s.Refused()
	if owed == nil {
		return ""
	}
	cure := map[Fit]string{
		Continues: "Rebuild it, or Resume to accept the rows as they are",
		Interim:   "Rebuild it",
		Unfit:     "Rebuild it, as this code cannot deliver to the rows until then",
	}[owed.Fit]
	if removal := s.Lanes[Live].Owed; s.Lanes[Live].OwedRemoval() != 0 {
		return fmt.Sprintf("%s, but %s", removal.Cause, removal.Refusal) // which names the cure
	}
	return fmt.Sprintf("%s, but %s: %s", owed.Cause, owed.Refusal, cure)
}

// Impurity says where the code that delivers to the live models has given two results for the same events, or returns "".
func (s *Snapshot) Impurity() (impurity string) {
	if live := s.Lanes[Live]; live != nil {
		for _, author := range live.Active() {
			impurity = cmp.Or(impurity, author.Impurity)
		}
	}
	return impurity
}

// NextLive is the lane whose models are, or are about to be, the live ones.
func (s *Snapshot) NextLive() *LaneState { return cmp.Or(s.Lanes[Rebuild], s.Lanes[Live]) }

// AwaitsRebuild reports whether a rebuild is under way, or is about to start.
func (s *Snapshot) AwaitsRebuild() bool {
	live := s.Lanes[Live]
	return s.Lanes[Rebuild] != nil || live != nil && live.Due() != nil
}

// Tracks reports whether the records are a tracked table's.
func (s *Snapshot) Tracks() bool {
	return s.Lanes[Live] != nil && s.Lanes[Live].Version.Store == TrackedStore
}
