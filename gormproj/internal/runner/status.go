package runner

import (
	"context"
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

// Report is a projection's condition, as the database has it.
type Report struct {
	*book.Sheet
	// Running is set if any process runs the projection.
	Running bool
	Letters map[book.Verdict]int
	// Head and Waiting are the log's; Oldest is the time of the first event not applied.
	Head, Waiting int64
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
	r.Head, r.Waiting, r.Oldest, err = p.env.Log.Backlog(ctx, r.Applied(book.Live).Full())
	return r, err
}

// Pause stops live delivery in every process. When it returns, no event is being applied.
func (p *Projection) Pause(ctx context.Context) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		sheet.Paused = true
		p.announce(ctx, tx, "paused")
		return nil
	})
}

// Resume ends a pause, and tries again the event that a halt stands before.
func (p *Projection) Resume(ctx context.Context) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		sheet.Paused = false
		p.announce(ctx, tx, "resumed")
		resumeLane(sheet, book.Live)
		resumeLane(sheet, book.Rebuild)
		return nil
	})
}

// Retire forgets a projection that no process runs any more. Its table stays.
func (p *Projection) Retire(ctx context.Context) error {
	db := p.env.DB
	return db.Persist(ctx, func() error {
		return db.Atomically(ctx, func(tx *database.Tx) error {
			sheet, err := p.book.Lock(ctx, tx)
			if err != nil {
				return err
			} else if sheet.Revision == 0 {
				return p.neverStarted()
			}
			peers, err := book.FindPeers(ctx, db, tx, "", p.Name)
			if err != nil {
				return err
			} else if peers.Running {
				return errors.New("a process still runs it: remove it from the code and deploy that first")
			}
			p.announce(ctx, tx, "retired")
			return errors.Join(book.Erase(ctx, tx, p.Name), store.DropCopies(ctx, tx, p.Name))
		})
	})
}
