package supervisor

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/replay"
	"github.com/projections/projections/gormproj/internal/state"
)

// maintain looks after the projection while it runs. It serves repairs even while the workers sleep, and
// mends the records after the database has gone back, and as other builds come and go.
func (s *Supervisor) maintain(ctx context.Context) {
	p := s.p
	var monitor failure.Monitor
	untrack, untrackDeploy, untrackPutOff := p.Reporter.Track(&monitor), p.Reporter.Track(&s.Deploy.Monitor), p.Reporter.Track(&s.Deploy.PutOff)
	defer untrack()
	defer untrackDeploy()
	defer untrackPutOff()
	if err := replay.Sweep(ctx, ctx, p); err != nil && ctx.Err() == nil {
		p.Logger.Warn("cannot delete the copies that a rebuild has left", "error", err)
	}
	delays := database.Backoff()
	for ctx.Err() == nil {
		revised, rewound, repaired := p.View.Revised.Next(), p.Env.Log.Rewound.Next(), p.Env.Log.Repaired.Next()
		again, err := s.mend(ctx)
		if err != nil {
			p.Reporter.Trouble(ctx, &monitor, state.Live, err)
			_ = p.Env.Log.Refresh(ctx) // in case it has gone back again
			_ = database.Pause(ctx, delays.NextBackOff())
			continue
		}
		monitor.Clear()
		delays.Reset()
		var recheck <-chan time.Time
		if again > 0 {
			recheck = time.After(again)
		}
		select {
		case <-revised:
		case <-rewound:
		case <-repaired:
		case <-recheck:
		case <-ctx.Done():
		}
	}
}

// mend is one round of maintain. again is as for Deploy.Settle.
func (s *Supervisor) mend(ctx context.Context) (again time.Duration, err error) {
	snapshot, err := s.p.View.Current(ctx)
	if err != nil {
		return 0, err
	}
	if snapshot.Epoch != s.joinedEpoch {
		if err := s.rejoin(ctx, snapshot); err != nil {
			return 0, err
		}
		s.joinedEpoch = snapshot.Epoch
	}
	pastHead := s.pastHead.Swap(false)
	if pastHead {
		if err := projection.HaltIfPastHead(ctx, s.p); err != nil {
			return 0, err
		}
	}
	awaitsCorrection, err := repair.RetryIfCorrected(ctx, s.p, snapshot)
	if err != nil {
		return 0, err
	}
	if again, err = s.Deploy.Settle(ctx); err != nil {
		return 0, err
	}
	if awaitsCorrection && again == 0 {
		again = s.p.Env.PollInterval
	}
	if s.watchesCompaction() {
		again = s.p.Env.PollInterval
		if _, err := s.ReplayIfOvertaken(ctx); err != nil {
			return 0, err
		}
	}
	if err := repair.Serve(ctx, s.p); err != nil {
		return 0, err
	}
	return again, deploy.RenewIfWanted(ctx, s.p, snapshot)
}

// Surveyed brings the projection's view up to date with a survey that began in the given epoch.
func (s *Supervisor) Surveyed(ctx context.Context, epoch int64, survey state.Survey) error {
	p := s.p
	if p.InMemory() {
		return nil
	}
	summary := survey.Projections[p.Name]
	p.View.Revise(epoch, summary.Revision)
	if summary.Highest > survey.Head {
		s.pastHead.Store(true)
		p.View.Revised.Fire()
	}
	if summary.Revision < p.View.Revision(epoch) || !p.Ingests() && summary.Lowest < p.SeenApplied() {
		_, err := p.View.Read(ctx) // which tells whether the records went back, or only the survey is old
		return err
	}
	return nil
}

// rejoin records again what the process recorded at its start, as the database may have lost that.
func (s *Supervisor) rejoin(ctx context.Context, current *state.Snapshot) error {
	p := s.p
	if p.InMemory() {
		return s.replayIfLost(ctx)
	}
	// Where the checkpoints have survived, a table that is gone must show as a stall, not come back empty.
	if current.Revision == 0 {
		if err := Prepare(ctx, p); err != nil {
			return err
		}
	}
	streamEnd, err := bridge.FirstEnd(ctx, p)
	if err != nil {
		return err
	}
	return p.Control.Amend(ctx, func(c *projection.Change) error {
		head, err := p.Env.Log.Confirm(ctx, c.Tx, c.Epoch)
		if err != nil {
			return err
		}
		if c.Revision == 0 {
			if err := createRecords(c, min(head, p.Warmup.Head()), streamEnd); err != nil {
				return err
			}
		}
		if err := c.ListenTo(p.Plan.Chain.Names()); err != nil {
			return err
		}
		p.Code.Sampled.Store(0)
		return s.recordPresence(c, head)
	})
}
