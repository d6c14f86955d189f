package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Launch sets the projection running in the group until stopping ends.
// It then finishes the work in hand, for which it has until ctx ends.
func (p *Projection) Launch(ctx, stopping context.Context, group *sync.WaitGroup) {
	// Only a stored projection can have a helper by now, and its checkpoints keep the two apart.
	alone := p.crew.TryAcquire(1)
	p.running.Store(true)
	group.Go(func() {
		p.supervise(ctx, stopping, false)
		if p.running.Store(false); alone {
			p.crew.Release(1)
		}
	})
	group.Go(func() { p.maintain(stopping) })
	for _, upstream := range p.Upstreams {
		if upstream.Plan.Tolerant() {
			group.Go(func() { p.follow(stopping, upstream) })
		}
	}
}

// supervise runs the workers. With replayOnly they do only what a rebuild needs.
func (p *Projection) supervise(ctx, stopping context.Context, replayOnly bool) {
	var workers sync.WaitGroup
	defer workers.Wait()
	// A worker sleeps while its lane is not for this process, so none need ever be replaced.
	type post struct {
		lane book.Lane
		part int
	}
	staffed := map[post]bool{}
	var monitor Monitor
	defer p.track(&monitor)()
	for pace := database.Backoff(); ; {
		revised := p.revised.Next()
		sheet, err := p.current(stopping)
		if err != nil {
			if len(staffed) == 0 { // or else the workers tell of it
				p.reportTrouble(stopping, &monitor, book.Live, err)
			}
			if database.Pause(stopping, pace.NextBackOff()) != nil {
				return
			}
			continue
		}
		monitor.Clear()
		for _, c := range sheet.Checkpoints {
			if at := (post{c.Lane, c.Part}); c.Lane != book.Verify && !staffed[at] {
				staffed[at] = true
				w := p.newWorker(ctx, stopping, c.Lane, c.Part)
				w.replayOnly = replayOnly
				workers.Go(w.work)
			}
		}
		select {
		case <-revised:
		case <-stopping.Done():
			return
		}
	}
}

// reportTrouble counts an error that will be retried, and logs it unless it is the same as the last.
func (p *Projection) reportTrouble(stopping context.Context, monitor *Monitor, lane book.Lane, err error) {
	if stopping.Err() != nil || errors.Is(err, book.ErrOvertaken) || errors.Is(err, eventlog.ErrRewound) {
		return
	}
	p.meterFailed(lane, err)
	if monitor.Failed(err) {
		p.logger.Warn("trouble; retrying", "lane", lane, "error", err)
	}
}

// maintain repairs the projection's records while it runs: after the database
// has gone back, and when they are bound for code that no process has.
func (p *Projection) maintain(ctx context.Context) {
	var monitor Monitor
	orphans := orphanWatch{Projection: p}
	defer p.track(&monitor)()
	defer p.track(&orphans.monitor)()
	p.warnOfGaps(ctx)
	for pace := database.Backoff(); ctx.Err() == nil; {
		revised, rewound := p.revised.Next(), p.env.Log.Rewound.Next()
		var again <-chan time.Time
		foreign, err := p.repair(ctx, &orphans)
		if err != nil {
			p.reportTrouble(ctx, &monitor, book.Live, err)
			_ = p.env.Log.Refresh(ctx) // in case it has gone back again
			_ = database.Pause(ctx, pace.NextBackOff())
			continue
		}
		monitor.Clear()
		pace.Reset()
		if foreign {
			again = time.After(min(p.env.PollInterval, book.Heartbeat))
		}
		select {
		case <-revised:
		case <-rewound:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// repair is one round of maintain. It reports whether the projection is bound for another version.
func (p *Projection) repair(ctx context.Context, orphans *orphanWatch) (foreign bool, err error) {
	sheet, err := p.current(ctx)
	if err != nil {
		return false, err
	}
	if sheet.Epoch != p.joinedEpoch {
		if err := p.rejoin(ctx); err != nil {
			return false, err
		}
		p.joinedEpoch = sheet.Epoch
	}
	if p.pastHead.Swap(false) {
		if err := p.haltIfPastHead(ctx); err != nil {
			return false, err
		}
	}
	if p.runs(sheet, destination(sheet)) {
		orphans.monitor.Clear()
		return false, nil
	}
	return true, orphans.check(ctx)
}

// warnOfGaps tells if the projection is being built from a log that lacks events.
// Unlike a rebuild, that replaces no rows, so it is not refused.
func (p *Projection) warnOfGaps(ctx context.Context) {
	if !p.fromScratch || p.history.Load() == 0 {
		return
	}
	if err := p.env.Log.CheckComplete(ctx, p.env.DB); errors.As(err, new(eventlog.GapError)) {
		p.logger.Error("its models will be incomplete", "error", err)
	}
}

// Help does a rebuild's work until ctx ends, whenever the engine is not there to do it.
func (p *Projection) Help(ctx context.Context) {
	if p.crew.Acquire(ctx, 1) == nil {
		defer p.crew.Release(1)
		p.supervise(ctx, ctx, true)
	}
}
