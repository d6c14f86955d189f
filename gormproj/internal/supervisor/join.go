package supervisor

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/mirror"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// Prepare migrates or checks the models' table. It leaves alone one that newer code
// has taken over, and fails if a higher Version asks for a rebuild that would be refused.
func Prepare(ctx context.Context, p *projection.Projection) error {
	return p.Env.DB.Retry(ctx, func() error {
		if p.Tracks() {
			return track.Prepare(ctx, p)
		}
		snapshot, err := p.View.Read(ctx)
		if err != nil || p.Superseded(snapshot) {
			return err
		}
		if request, upgrades := deploy.Upgrade(p, snapshot); upgrades {
			if err := repair.Refusal(ctx, p.Env.DB, p, snapshot, request); err != nil {
				return fmt.Errorf("%s, which asks for a rebuild: %w", request.Cause, err)
			}
		}
		return p.PrepareTable(ctx, p.Extent(snapshot))
	})
}

// Join follows Prepare. It makes this process one of those that run the projection. The log stands at head.
func Join(ctx context.Context, p *projection.Projection, head int64) (*Supervisor, error) {
	streamEnd, err := bridge.FirstEnd(ctx, p)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{p: p, Deploy: deploy.New(p)}
	p.Joined.Store(true)
	return s, p.Control.Retry(ctx, func() error {
		tip := p.Env.Log.Tip()
		head = min(head, tip.Position)
		p.Warmup.Begin(head, tip)
		s.joinedEpoch = tip.Epoch
		if err := s.watchCompaction(ctx); err != nil {
			return err
		}
		return p.Control.Amend(ctx, func(c *projection.Change) error { return s.join(c, head, streamEnd) })
	})
}

func (s *Supervisor) join(c *projection.Change, head int64, streamEnd sql.Null[int64]) error {
	if c.Revision == 0 {
		if err := createRecords(c, head, streamEnd); err != nil {
			return err
		}
	}
	// A bridge that went on from the checkpoint of one with another route would miss or repeat events. A table's logged rows would have other keys.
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
	err := cmp.Or(heedFormerNames(c), adaptToCode(c))
	s.JoinedSettled = deploy.Settled(s.p, c.Snapshot)
	return err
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
			return fmt.Errorf("this is its first start, but table %s already has rows, to which the events would be applied again: if the projection had another name, "+
				"add gormproj.RenamedFrom with that; if it was retired, empty the table; to build on the app's own rows, use gormproj.Track, and give the model another table", table.Name())
		}
	}
	c.Control = state.Control{History: head, Lanes: map[state.Lane]*state.LaneState{state.Live: {Version: p.Version(), Authors: p.Authors()}}}
	c.Locked = true
	var start int64
	if p.Plan.Kind == plan.Effects && len(p.Plan.Chain) == 1 || p.Tracks() {
		start = head
	}
	if err := c.BeginLane(state.Live, p.Plan.Partitions, start); err != nil {
		return err
	}
	if !p.Ingests() {
		return mirror.Begin(c)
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
	if after := max(peers.Position, c.History, applied); !peers.Running && after < head && c.Projection.Folds() {
		c.Downtimes = append(c.Downtimes, state.Downtime{After: after, Through: head})
	}
	return nil
}

func (s *Supervisor) recordPresence(c *projection.Change, head int64) error {
	c.AfterCommit(func() { s.arrivals.Add(1) })
	presence := state.Presence{Build: s.p.Code.ID, Columns: s.p.IndexedColumns()}
	if s.p.Tracks() {
		if err := track.Join(c); err != nil {
			return err
		}
		presence.Capture = &s.p.Plan.Capture
	}
	return s.p.Records.Arrive(c.Ctx, c.Tx, s.p.Env.Process, presence, head)
}

// adaptToCode takes up the lanes that this process's build has run before. Any others are for its Deploy to decide on.
func adaptToCode(c *projection.Change) error {
	p := c.Projection
	p.Warmup.Moved.Store(!p.Superseded(c.Snapshot) && p.Elsewhere(c.Snapshot))
	for _, name := range []state.Lane{state.Live, state.Rebuild} {
		lane := c.Lanes[name]
		if lane != nil && lane.Authors == nil && p.HasAuthors() {
			lane.Authors = []state.Author{{Version: lane.Version}} // from before format 3
		}
		if !p.Runs(c.Snapshot, name) {
			continue
		}
		if err := deploy.TakeUp(c, name); err != nil {
			return err
		}
	}
	return nil
}

// heedFormerNames has a projection in memory stop at the events that its last build heard, and this one has no type for.
func heedFormerNames(c *projection.Change) error {
	p := c.Projection
	if !p.InMemory() {
		return nil
	}
	names, err := deploy.Heard(c.Ctx, p)
	if err != nil {
		return err
	}
	return c.ListenTo(p.Unclaimed(names))
}
