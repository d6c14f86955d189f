package deploy

import (
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// runs reports whether some process has the build, or may have: after an outage of its own, this one cannot tell yet.
func (r *round) runs(build string, peers state.Peers) bool {
	return peers.Has(build) || build != "" && slices.Contains(peers.Lapsed, build) && !r.p.Env.Pulse.Steady()
}

// attends is runs for an author of the lane. An engine that is not started can rebuild too, and shows only by its progress.
func (r *round) attends(lane state.Lane, author state.Author, peers state.Peers) bool {
	replays := lane == state.Rebuild || r.Applied(lane).Full() < r.Lanes[lane].Replayed.End()
	return r.runs(author.Build, peers) || author.Unstarted && replays && r.progress.movedWithin(r.Partitions(lane), r.p.Env.StallAfter())
}

// progressWatch notices whether a lane's checkpoints move.
type progressWatch struct {
	positions []int64
	moved     time.Time
}

func (w *progressWatch) movedWithin(checkpoints []state.Checkpoint, limit time.Duration) bool {
	positions := make([]int64, len(checkpoints))
	for i, c := range checkpoints {
		positions[i] = c.Position
	}
	if !slices.Equal(positions, w.positions) {
		w.positions, w.moved = positions, time.Now()
	}
	return time.Since(w.moved) < limit
}

// endDeparted ends the part of the live lane's authors that no process has any more. One that was only frozen then applies nothing further.
func (r *round) endDeparted() (*step, error) {
	others := r.others(r.Lanes[state.Live], false)
	if len(others) > 0 {
		r.poll()
	}
	if !slices.ContainsFunc(others, func(a state.Author) bool { return !r.attends(state.Live, a, r.peers) }) {
		return nil, nil
	}
	return &step{change: func(c *projection.Change) error {
		peers, err := r.p.Peers(c.Ctx, c.Tx) // again, as a process arrives under the same lock
		if err != nil {
			return err
		}
		return end(c, slices.DeleteFunc(others, func(a state.Author) bool { return r.attends(state.Live, a, peers) })...)
	}}, nil
}

func end(c *projection.Change, authors ...state.Author) error {
	if len(authors) == 0 {
		return nil
	}
	if err := c.LockCheckpoints(); err != nil {
		return err
	}
	for _, a := range authors {
		ended := c.Lanes[state.Live].Author(a.Build)
		ended.Ended, ended.Through = true, c.Applied(state.Live).End()
	}
	return nil
}
