package supervisor

import (
	"context"
	"math"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// A projection in memory has no stored checkpoint, so the log may change behind it. It then starts again.

// replayIfLost is for events that the log has lost.
func (s *Supervisor) replayIfLost(ctx context.Context) error {
	if !s.p.HoldsLostEvents() {
		return nil
	}
	return s.replay(ctx, "the log has lost events")
}

func (s *Supervisor) watchesCompaction() bool {
	return s.p.InMemory() && len(s.p.Plan.Chain.Compacted()) > 0
}

// watchCompaction comes before the first event.
func (s *Supervisor) watchCompaction(ctx context.Context) (err error) {
	if s.watchesCompaction() {
		s.compaction, err = s.p.WatchCompaction(ctx, s.p.Env.DB)
	}
	return err
}

// ReplayIfOvertaken is for the deletions that compaction has removed before the projection got to them.
func (s *Supervisor) ReplayIfOvertaken(ctx context.Context) (replays bool, err error) {
	if !s.watchesCompaction() {
		return false, nil
	}
	s.compactionMu.Lock()
	defer s.compactionMu.Unlock()
	snapshot, err := s.p.View.Read(ctx)
	if err != nil {
		return false, err
	}
	position := int64(math.MaxInt64)
	for _, c := range snapshot.Checkpoints {
		position = min(position, c.Position)
	}
	if overtaken, err := s.compaction.Overtaken(ctx, s.p.Env.DB, position); !overtaken {
		return false, err
	}
	renewed, err := s.p.WatchCompaction(ctx, s.p.Env.DB)
	if err == nil {
		err = s.replay(ctx, "compaction has overtaken it")
	}
	if err == nil {
		s.compaction = renewed
	}
	return true, err
}

func (s *Supervisor) replay(ctx context.Context, cause string) error {
	p, tip := s.p, s.p.Env.Log.Tip()
	return p.Control.Exclusive(ctx, func(c *projection.Change) error {
		c.History, c.Lanes[state.Live].Replayed = tip.Position, nil
		c.AfterCommit(func() {
			p.Warmup.Begin(tip.Position, tip)
			p.View.Revised.Fire()
		})
		c.Announce("replaying, as " + cause)
		return c.RestartLive(state.Filter{})
	})
}
