package runner

import (
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
)

// Report is a projection's condition, as the database has it.
type Report struct {
	*book.Sheet
	// Running is set if any process runs the projection.
	Running bool
	Letters map[book.Verdict]int
	// Lag is the number of events after Position, and Oldest the time of the first of them.
	Position, Lag int64
	Oldest        time.Time
	// Trouble is the error that this process is retrying after, if any.
	Trouble error
	// Stalls are the reasons why processes have made no progress for a while.
	Stalls []string
	// Diverged is why its models cannot be trusted to match the log, if they cannot.
	Diverged string
}

// Report describes the projection.
func (p *Projection) Report(ctx context.Context) (r Report, err error) {
	if r.Sheet, err = p.read(ctx); err != nil {
		return r, err
	}
	if r.Letters, err = p.book.Count(ctx, p.env.DB); err != nil {
		return r, err
	}
	var peers book.Peers
	if !p.Volatile() {
		peers, err = book.FindPeers(ctx, p.env.DB, p.env.DB, p.env.Process, p.Name)
	}
	if err != nil {
		return r, err
	}
	trouble, stall := p.condition()
	r.Running, r.Trouble, r.Stalls = p.running.Load() || peers.Running, trouble, peers.Stalls
	if stall != nil && !slices.Contains(r.Stalls, stall.Error()) {
		r.Stalls = append(r.Stalls, stall.Error())
	}
	if _, inbound := r.StreamEnd(); inbound || p.inbound() != nil {
		p.reportStream(ctx, &r)
		return r, nil
	}
	r.Position = r.Applied(book.Live).Full()
	backlog, err := p.env.Log.Backlog(ctx, r.Position)
	r.Lag, r.Oldest, r.Diverged = backlog.Events, backlog.Oldest, r.Sheet.Diverged
	if err == nil && !p.Volatile() && r.Applied(book.Live).End() > backlog.Head { // no process has marked it yet
		r.Diverged = divergence(r.Sheet, backlog.Head)
	}
	return r, err
}
