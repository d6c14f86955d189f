package supervisor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// orphanWatch notices when a projection waits for a version that no process runs any more.
// That happens in a rolling deploy that changes an upstream or a table but not the Version:
// neither code is then the newer, and whichever starts last rebuilds for itself.
type orphanWatch struct {
	p       *projection.Projection
	monitor failure.Monitor

	checkpoints []state.Checkpoint // as last seen
	moved       time.Time
}

// nextLive is the lane whose version will have the live rows.
func nextLive(s *state.Snapshot) state.Lane {
	if s.Lanes[state.Rebuild] != nil {
		return state.Rebuild
	}
	return state.Live
}

// check takes over an orphaned projection for this process's version, or else says why it cannot.
func (o *orphanWatch) check(ctx context.Context) error {
	p := o.p
	s, err := p.View.Read(ctx)
	if err != nil || s.Revision == 0 {
		return err
	}
	peers, err := p.Peers(ctx, p.Env.DB)
	if err != nil {
		return err
	}
	lane := nextLive(s)
	// An engine that is not started can rebuild too, and shows only by its progress.
	if checkpoints := s.Partitions(lane); !slices.Equal(checkpoints, o.checkpoints) {
		o.checkpoints, o.moved = checkpoints, time.Now()
	}
	unattended := func(lane state.Lane) bool { return !p.Runs(s, lane) && !peers.Run(s.Lanes[lane].Version) }
	orphaned := unattended(lane) && time.Since(o.moved) > p.Env.StallAfter()
	switch {
	case orphaned && !p.Superseded(s):
		return o.takeOver(ctx, s.Revision)
	case orphaned && unattended(state.Live) && s.Applied(state.Live).Full() < p.Env.Log.Head():
		o.monitor.Blocked(fmt.Errorf("no running process has its code at version %d: deploy that, or call Rebuild from this version to roll back", s.Lanes[lane].Version.Own))
	default:
		o.monitor.Clear()
	}
	return nil
}

func (o *orphanWatch) takeOver(ctx context.Context, revision int64) error {
	if err := o.p.PrepareTable(ctx); err != nil {
		return err
	}
	return o.p.Control.Exclusive(ctx, func(c *projection.Change) error {
		if c.Revision != revision {
			return projection.ErrUnchanged
		}
		if !o.p.Runs(c.Snapshot, state.Live) {
			return startUpgrade(c)
		}
		c.Announce("rebuild abandoned, as no process runs its code")
		return c.EndReplay(state.Rebuild)
	})
}
