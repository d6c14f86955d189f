package runner

import (
	"context"
	"sync"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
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
	for _, upstream := range p.Upstreams {
		if p.Volatile() && !upstream.Volatile() {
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
	for pace, failing := database.Backoff(), false; ; {
		revised := p.revised.Next()
		sheet, err := p.current(stopping)
		if err != nil && stopping.Err() == nil && len(staffed) == 0 { // or else the workers tell of it
			if p.meterFailed(book.Live, err); !failing {
				p.logger.Warn("trouble; retrying", "lane", book.Live, "error", err)
			}
		}
		if failing = err != nil; failing {
			if database.Pause(stopping, pace.NextBackOff()) != nil {
				return
			}
			continue
		}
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

// Help does a rebuild's work until ctx ends, whenever the engine is not there to do it.
func (p *Projection) Help(ctx context.Context) {
	if p.crew.Acquire(ctx, 1) == nil {
		defer p.crew.Release(1)
		p.supervise(ctx, ctx, true)
	}
}
