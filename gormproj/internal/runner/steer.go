package runner

import (
	"context"
	"errors"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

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
		if _, err := p.clampToHead(ctx, tx, sheet); err != nil {
			return err
		}
		sheet.Paused, sheet.Diverged = false, ""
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
