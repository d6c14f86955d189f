package runner

import (
	"context"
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
	// Trouble is what keeps this process from the database, if anything does.
	Trouble error
}

// Report describes the projection.
func (p *Projection) Report(ctx context.Context) (r Report, err error) {
	if r.Sheet, err = p.read(ctx); err != nil {
		return r, err
	}
	if r.Letters, err = p.book.Count(ctx, p.env.DB); err != nil {
		return r, err
	}
	if r.Running, r.Trouble = p.running.Load(), p.lastTrouble(); !r.Running && !p.Volatile() {
		peers, err := book.FindPeers(ctx, p.env.DB, p.env.DB, p.env.Process, p.Name)
		if r.Running = peers.Running; err != nil {
			return r, err
		}
	}
	if _, inbound := r.StreamEnd(); inbound || p.inbound() != nil {
		p.reportStream(ctx, &r)
		return r, nil
	}
	r.Position = r.Applied(book.Live).Full()
	r.Lag, r.Oldest, err = p.env.Log.Backlog(ctx, r.Position)
	return r, err
}
