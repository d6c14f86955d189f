package supervisor

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
)

// Prepare migrates or checks the models' table. It leaves alone one that newer code has taken over.
func Prepare(ctx context.Context, p *projection.Projection) error {
	return p.Env.DB.Retry(ctx, func() error {
		snapshot, err := p.View.Read(ctx)
		if err != nil || p.Superseded(snapshot) {
			return err
		}
		return p.PrepareTable(ctx)
	})
}

// Join follows Prepare. It makes this process one of those that run the projection. The log stands at head.
func Join(ctx context.Context, p *projection.Projection, head int64) (*Supervisor, error) {
	streamEnd, err := bridge.FirstEnd(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{p: p}
	return s, p.Control.Retry(ctx, func() error {
		tip := p.Env.Log.Tip()
		head = min(head, tip.Position)
		p.Warmup.Begin(head, tip)
		s.joinedEpoch = tip.Epoch
		return p.Control.Amend(ctx, func(c *projection.Change) error { return s.join(c, head, streamEnd) })
	})
}

func (s *Supervisor) join(c *projection.Change, head int64, streamEnd sql.Null[int64]) error {
	if c.Revision == 0 {
		if err := createRecords(c, head, streamEnd); err != nil {
			return err
		}
	}
	// A bridge that went on from the checkpoint of one with another route would miss or repeat events.
	if was, is := c.Lanes[state.Live].Version, s.p.Version(); was.Route != is.Route {
		return fmt.Errorf("it has run as %s, and is now %s: give it a new name, and retire this one", was, is)
	}
	if _, err := c.ClampToHead(); err != nil {
		return err
	}
	if err := recordDowntime(c, head); err != nil {
		return err
	}
	if err := s.recordPresence(c, head); err != nil {
		return err
	}
	if err := adoptSoftDeletion(c); err != nil {
		return err
	}
	return adaptToCode(c)
}

// createRecords fills in the records of a projection that has never run.
func createRecords(c *projection.Change, head int64, streamEnd sql.Null[int64]) error {
	p := c.Projection
	if table := p.Table(); table != nil {
		empty, err := table.HasAtMost(c.Ctx, c.Tx, 0)
		if err != nil {
			return err
		}
		if !empty {
			return fmt.Errorf("this is its first start, but table %s already has rows, to which the events would be applied again: empty or rename the table, and bring the past in with Import", table.Name())
		}
	}
	c.Control = state.Control{History: head, Lanes: map[state.Lane]*state.LaneState{state.Live: {Version: p.Version()}}}
	c.Locked = true
	var start int64
	if p.Plan.Kind == plan.Effects && len(p.Upstreams) == 0 {
		start = head
	}
	if err := c.BeginLane(state.Live, p.Plan.Partitions, start); err != nil || !p.Ingests() {
		return err
	}
	if !streamEnd.Valid {
		return errors.New("it was retired while this process was starting")
	}
	c.History, c.Checkpoints[0].End = streamEnd.V, streamEnd
	return nil
}

// recordDowntime notes the events that were committed while no process ran the projection.
func recordDowntime(c *projection.Change, head int64) error {
	peers, err := c.Projection.Peers(c.Ctx, c.Tx)
	if err != nil {
		return err
	}
	applied := c.Applied(state.Live).Full()
	c.Downtimes = slices.DeleteFunc(c.Downtimes, func(d state.Downtime) bool { return d.Through <= applied })
	if after := max(peers.Position, c.History, applied); !peers.Running && after < head && !c.Projection.Bridges() {
		c.Downtimes = append(c.Downtimes, state.Downtime{After: after, Through: head})
	}
	return nil
}

func (s *Supervisor) recordPresence(c *projection.Change, head int64) error {
	c.AfterCommit(func() { s.arrivals.Add(1) })
	return s.p.Records.Arrive(c.Ctx, c.Tx, s.p.Env.Process, s.p.Version(), head)
}

// adaptToCode brings the records into line with this process's code. It waits
// for the checkpoints only where it must, as another process may hold one for long.
func adaptToCode(c *projection.Change) error {
	p := c.Projection
	c.ListenTo(p.Plan.Chain.Names())
	runsLive, runsRebuild, superseded := p.Runs(c.Snapshot, state.Live), p.Runs(c.Snapshot, state.Rebuild), p.Superseded(c.Snapshot)
	was, is := c.Lanes[state.Live].Version, p.Version()
	p.Warmup.Moved.Store(!superseded && (was.Store != is.Store || was.Table != is.Table))
	_, liveHalted := c.Stopped(state.Live, state.Halted)
	_, rebuildHalted := c.Stopped(state.Rebuild, state.Halted)

	if runsLive { // the new process may bring the fix
		c.Lanes[state.Live].ForgetFailedRebuild()
	}
	resume := runsLive && liveHalted
	repartition := runsLive && len(c.Partitions(state.Live)) != p.Plan.Partitions
	restartRebuild := runsRebuild && rebuildHalted
	upgrade := !runsLive && !runsRebuild && !superseded
	if !resume && !repartition && !restartRebuild && !upgrade {
		return nil
	}
	if err := c.LockCheckpoints(); err != nil {
		return err
	}
	if resume {
		c.Announce("resumed by a starting process")
		c.Resume(state.Live)
	}
	if repartition {
		c.Repartition(p.Plan.Partitions)
	}
	switch {
	case restartRebuild:
		return c.RestartReplay(state.Rebuild)
	case upgrade:
		return startUpgrade(c)
	}
	return nil
}

// startUpgrade starts the rebuild that gives this process's version the live rows.
func startUpgrade(c *projection.Change) error {
	// A new upstream or table is no reason to repeat the projection's own side effects.
	_, err := repair.Start(c, repair.Request{Quiet: c.Lanes[state.Live].Version.Own == c.Projection.Plan.Version})
	return err
}
