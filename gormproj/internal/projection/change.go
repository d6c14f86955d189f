package projection

import (
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Change is one transaction on a projection's shared records. What it leaves in the Snapshot is stored.
type Change struct {
	*state.Snapshot
	Ctx        context.Context
	Tx         *database.Tx
	Projection *Projection

	afterCommit []func()
	repairs     []state.Repair
}

// LockCheckpoints waits for the workers of all processes. The checkpoints may be changed afterwards.
func (c *Change) LockCheckpoints() error {
	if c.Locked {
		return nil
	}
	return c.Projection.Records.LockCheckpoints(c.Ctx, c.Tx, c.Snapshot)
}

// AfterCommit has fn called if the change commits.
func (c *Change) AfterCommit(fn func()) { c.afterCommit = append(c.afterCommit, fn) }

// Announce logs the change if it commits. The context lets the app's handler add who asked for it.
func (c *Change) Announce(message string, attributes ...any) {
	c.AfterCommit(func() { c.Projection.Logger.InfoContext(c.Ctx, message, attributes...) })
}

// RecordRepair has the projection's repair recorded with the change.
func (c *Change) RecordRepair(r state.Repair) {
	r.Projection = c.Projection.Name
	c.RecordRepairOfLog(r)
}

// RecordRepairOfLog is RecordRepair for one that concerns every projection.
func (c *Change) RecordRepairOfLog(r state.Repair) { c.repairs = append(c.repairs, r) }

// Nested undoes fn's writes, and all that it would have announced, if it fails. fn must not change the Snapshot before it fails.
func (c *Change) Nested(fn func() error) error {
	afterCommit, repairs := c.afterCommit, c.repairs
	err := c.Tx.Nested(fn)
	if err != nil {
		c.afterCommit, c.repairs = afterCommit, repairs
	}
	return err
}

// Letters returns a lane's dead letters.
func (c *Change) Letters(lane state.Lane, f state.Filter) ([]state.Letter, error) {
	return c.Projection.Records.Letters(c.Ctx, c.Tx, lane, f)
}

// RecordLetters adds or updates dead letters.
func (c *Change) RecordLetters(lane state.Lane, letters ...state.Letter) error {
	return c.Projection.Records.Record(c.Ctx, c.Tx, lane, letters...)
}

// RemoveLetters deletes dead letters.
func (c *Change) RemoveLetters(lane state.Lane, f state.Filter) error {
	return c.Projection.Records.Remove(c.Ctx, c.Tx, lane, f)
}

// ListenTo adds event names to the lanes that are for this process's code.
func (c *Change) ListenTo(names []string) error {
	for name, lane := range c.Lanes {
		isNew := func(event string) bool { return !slices.Contains(lane.Names, event) }
		if !c.Projection.Runs(c.Snapshot, name) || !slices.ContainsFunc(names, isNew) {
			continue
		}
		head, err := eventlog.StoredHead(c.Ctx, c.Tx)
		if err != nil {
			return err
		}
		lane.AddNamesAt(head, names)
	}
	return nil
}

// RestartReplay sends a replay to the beginning of the log.
func (c *Change) RestartReplay(lane state.Lane) error {
	c.Lanes[lane].Began = time.Now().UnixMicro()
	if err := c.BeginLane(lane, 1, 0); err != nil {
		return err
	}
	return c.emptyReplay(lane)
}

// BeginLane puts a lane without models at the position. No repair so far concerns it.
func (c *Change) BeginLane(name state.Lane, partitions int, position int64) (err error) {
	c.SetLane(name, partitions, position)
	lane := c.Lanes[name]
	lane.Owed, lane.Later, lane.Indexed, lane.Unrecorded, lane.LostEvents = nil, nil, true, false, false
	lane.Served, err = state.LastRepair(c.Ctx, c.Tx)
	return err
}

// RestartReplays follows a change to the past, which the replays may have gone by.
func (c *Change) RestartReplays() error {
	for lane := range c.Lanes {
		if lane == state.Live {
			continue
		}
		c.Lanes[lane].Restarts++
		c.Announce("replay sent back to its start, as the past has changed", "lane", lane)
		if err := c.RestartReplay(lane); err != nil {
			return err
		}
	}
	return nil
}

// EndReplay removes a replay with its models and letters.
func (c *Change) EndReplay(lane state.Lane) error {
	c.RemoveLane(lane)
	return c.emptyReplay(lane)
}

func (c *Change) emptyReplay(lane state.Lane) error {
	if err := c.RemoveLetters(lane, state.Filter{}); err != nil {
		return err
	}
	return c.Projection.home.dropReplay(c, lane)
}

// RestartLive removes the live models and the matching letters, and sends every lane to the beginning of the log.
func (c *Change) RestartLive(letters state.Filter) error {
	if err := c.BeginLane(state.Live, c.Projection.Plan.Partitions, 0); err != nil {
		return err
	}
	if err := c.clearModels(state.Live); err != nil {
		return err
	}
	if err := c.RemoveLetters(state.Live, letters); err != nil {
		return err
	}
	return c.RestartReplays()
}

func (c *Change) clearModels(lane state.Lane) error {
	for _, models := range c.Projection.Stores(lane).All {
		if err := models.Clear(c.Ctx, c.Tx); err != nil {
			return err
		}
	}
	return nil
}

// ClampToHead moves checkpoints that lie beyond the end of the log back to it, and marks the
// projection as diverged. That must happen before the log grows past them, which would hide the loss.
func (c *Change) ClampToHead() (clamped bool, err error) {
	p := c.Projection
	if c.Ingests() || c.Tracks() || p.InMemory() {
		return false, nil
	}
	head, err := p.Env.Log.Confirm(c.Ctx, c.Tx, c.Epoch)
	if err != nil || c.Applied(state.Live).End() <= head {
		return false, err
	}
	if err := c.LockCheckpoints(); err != nil {
		return false, err
	}
	reason := c.Divergence(head)
	c.Diverged = reason
	c.AfterCommit(func() { p.Logger.Error("halting", "reason", reason) })
	c.ClampTo(head)
	return true, c.RestartReplays()
}

// NoteTables records where the live models are, so that a removal still finds them once later code has moved on.
func (c *Change) NoteTables() {
	p := c.Projection
	if !p.HasAuthors() || !p.Runs(c.Snapshot, state.Live) {
		return
	}
	var used []state.Table
	if p.Table() != nil {
		for name, columns := range p.Table().Layout() {
			used = append(used, state.Table{Name: name, Columns: columns})
		}
	}
	c.UseTables(used)
}

// DropStrayCopies deletes the live lane's copies that only former code had a use for.
func (c *Change) DropStrayCopies() error {
	if c.Projection.InMemory() {
		return nil
	}
	return store.DropCopiesExcept(c.Ctx, c.Tx, c.Projection.Name, string(state.Live), c.Projection.Stores(state.Live).All)
}
