package book

import (
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Lane is one pass of a projection over the log. The values are stored.
type Lane string

// The lanes. All but Live are on the side.
const (
	Live    Lane = "live"
	Rebuild Lane = "rebuild"
	Verify  Lane = "verify"
	// Retried has no checkpoint. Its letters tell downstream projections when skipped work was applied.
	Retried Lane = "retried"
)

// State is what all processes must agree on about a projection. It is stored as JSON.
type State struct {
	Paused bool `json:"paused,omitempty"`
	// Diverged, if set, is why the models cannot be trusted to match the log. It halts delivery.
	Diverged string `json:"diverged,omitempty"`
	// History is where the log stood when the projection was first started.
	History int64 `json:"history"`
	// Gaps are the stretches of the log that were committed while no process ran it.
	Gaps   []Gap           `json:"gaps,omitempty"`
	Tracks map[Lane]*Track `json:"tracks"`
	// Rebuilt is the ID of the last rebuild that took over.
	Rebuilt int64 `json:"rebuilt,omitempty"`
}

// Gap is a range of positions.
type Gap struct {
	After   int64 `json:"after"`
	Through int64 `json:"through"`
}

// Track says what a lane is doing.
type Track struct {
	// ID tells one use of a side lane from the next, and rises.
	ID      int64   `json:"id,omitempty"`
	Version Version `json:"version"`
	// Names are the events that any process at this version has listened to.
	Names []string `json:"names"`
	// Floors is what earlier partitionings applied beyond the present checkpoints.
	Floors Cuts `json:"floors,omitempty"`
	// Replayed is what had been applied before a rebuild in place.
	Replayed Cuts `json:"replayed,omitempty"`
	// Quiet lanes run no listener without a model, and retry no dead letter.
	Quiet bool `json:"quiet,omitempty"`
	// Key, if set, is the only model wanted.
	Key *string `json:"key,omitempty"`
	// Began is when the replay started, in microseconds since 1970.
	Began int64 `json:"began,omitempty"`
}

// Version identifies the code whose results a lane holds.
type Version struct {
	Own       int            `json:"own"`
	Store     string         `json:"store"`
	Table     string         `json:"table,omitempty"`
	Upstreams map[string]int `json:"upstreams,omitempty"`
	// Route is set for a carrier.
	Route string `json:"route,omitempty"`
}

func (v Version) String() string { return strings.TrimSpace(v.Store + " " + v.Route) }

// Equal reports whether code at either version can continue the other's work.
func (v Version) Equal(o Version) bool {
	return v.Own == o.Own && v.Store == o.Store && v.Table == o.Table && v.Route == o.Route && maps.Equal(v.Upstreams, o.Upstreams)
}

// Older reports whether v must give way to o.
func (v Version) Older(o Version) bool {
	if v.Own != o.Own {
		return v.Own < o.Own
	}
	for name, version := range v.Upstreams {
		if version < o.Upstreams[name] {
			return true
		}
	}
	return false
}

// Cut holds a position for each partition of one partitioning.
type Cut []int64

// Cuts is a set of (position, key) pairs: those at or before any of the cuts.
type Cuts []Cut

// Covers reports whether the set holds the position for a key with the given hash.
func (c Cuts) Covers(position int64, hash uint32) bool {
	return slices.ContainsFunc(c, func(cut Cut) bool { return position <= cut[int(hash)%len(cut)] })
}

// At is the last position that the set holds for a key with the given hash.
func (c Cuts) At(hash uint32) (position int64) {
	for _, cut := range c {
		position = max(position, cut[int(hash)%len(cut)])
	}
	return position
}

// Full is a position up to which the set holds every key.
func (c Cuts) Full() (position int64) {
	for _, cut := range c {
		position = max(position, slices.Min(cut))
	}
	return position
}

// End is the last position at which the set holds any key.
func (c Cuts) End() (position int64) {
	for _, cut := range c {
		position = max(position, slices.Max(cut))
	}
	return position
}

// Beyond returns the cuts that reach past the position.
func (c Cuts) Beyond(position int64) Cuts {
	return slices.DeleteFunc(slices.Clone(c), func(cut Cut) bool { return slices.Max(cut) <= position })
}

// Stop is why a checkpoint does not move. The values are stored.
type Stop string

// The kinds of Stop.
const (
	Halted  Stop = "halted"  // an event keeps failing
	Blocked Stop = "blocked" // it keeps trying, as a process lacks the next event's type or a carrier meets an obstacle
)

// Checkpoint is how far one partition of a lane has come.
type Checkpoint struct {
	Lane     Lane
	Part     int
	Position int64
	// Stamp changes whenever the partition's models might have.
	Stamp    int64
	Revision int64
	Stopped  Stop
	Reason   string
	// Mark is a carrier's place on its other side. End is set if Position
	// counts in a stream instead of the log, and is that stream's last known end.
	Mark int64
	End  sql.Null[int64]

	tip dialect.Tip // that it was claimed under
}

// Passed is the position in a log: the source's, for a checkpoint that reads a stream.
func (c Checkpoint) Passed() int64 {
	if c.End.Valid {
		return c.Mark
	}
	return c.Position
}

// Sheet is a projection's state with its checkpoints.
type Sheet struct {
	// Revision rises with every change of State. It is 0 if the projection was never started.
	Revision int64
	// Epoch is the log's epoch in this process when the sheet was read. It is not stored.
	Epoch int64
	State
	Checkpoints []Checkpoint // by lane and partition
	// Frozen is set while the checkpoints are locked, and may be changed.
	Frozen bool
}

// Lane returns a lane's checkpoints.
func (s *Sheet) Lane(lane Lane) []Checkpoint {
	return slices.DeleteFunc(slices.Clone(s.Checkpoints), func(c Checkpoint) bool { return c.Lane != lane })
}

// Applied returns all that a lane has applied.
func (s *Sheet) Applied(lane Lane) Cuts {
	var cut Cut
	for _, c := range s.Lane(lane) {
		cut = append(cut, c.Position)
	}
	if cut == nil {
		return nil
	}
	return append(s.Tracks[lane].Floors.Beyond(slices.Min(cut)), cut)
}

// Lay puts a lane's partitions at the position. With no partitions it removes the lane.
func (s *Sheet) Lay(lane Lane, partitions int, position int64) {
	s.Checkpoints = slices.DeleteFunc(s.Checkpoints, func(c Checkpoint) bool { return c.Lane == lane })
	for part := range partitions {
		s.Checkpoints = append(s.Checkpoints, Checkpoint{Lane: lane, Part: part, Position: position})
	}
	if partitions == 0 {
		delete(s.Tracks, lane)
	}
}

// Repartition starts the live lane's new partitions where the slowest old one stands.
// What the faster ones had applied becomes a floor, which the new ones step over.
func (s *Sheet) Repartition(partitions int) {
	applied := s.Applied(Live)
	s.Tracks[Live].Floors = applied.Beyond(applied.Full())
	s.Lay(Live, partitions, applied.Full())
}

// ClampTo lowers every position of the live lane to at most head.
func (s *Sheet) ClampTo(head int64) {
	s.History = min(s.History, head)
	s.Gaps = slices.DeleteFunc(s.Gaps, func(gap Gap) bool { return gap.Through > head })
	for _, cut := range slices.Concat(s.Tracks[Live].Floors, s.Tracks[Live].Replayed) {
		for i := range cut {
			cut[i] = min(cut[i], head)
		}
	}
	for i := range s.Checkpoints {
		s.Checkpoints[i].Position = min(s.Checkpoints[i].Position, head)
	}
}

// StreamEnd returns the last known end of the stream that the projection reads, if it reads one.
func (s *Sheet) StreamEnd() (end int64, ok bool) {
	if len(s.Checkpoints) == 0 {
		return 0, false
	}
	return s.Checkpoints[0].End.V, s.Checkpoints[0].End.Valid
}

// Stopped returns the lane's first checkpoint with the given Stop.
func (s *Sheet) Stopped(lane Lane, stop Stop) (Checkpoint, bool) {
	for _, c := range s.Checkpoints {
		if c.Lane == lane && c.Stopped == stop {
			return c, true
		}
	}
	return Checkpoint{}, false
}
