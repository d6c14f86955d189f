package runner

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
)

// Surveyed brings the projection up to date with a survey that began in the given epoch.
func (p *Projection) Surveyed(ctx context.Context, epoch int64, survey book.Survey) error {
	if p.Volatile() {
		return nil
	}
	summary := survey.Projections[p.Name]
	p.revise(epoch, summary.Revision)
	if summary.Highest > survey.Head {
		p.pastHead.Store(true)
		p.revised.Fire()
	}
	if summary.Revision < p.heardOf(epoch) || p.inbound() == nil && summary.Lowest < p.seenUpTo() {
		_, err := p.read(ctx) // which tells whether the records went back, or only the survey is old
		return err
	}
	return nil
}

// rejoin restores what the process had recorded at its start, as the database may have lost that.
func (p *Projection) rejoin(ctx context.Context) error {
	if p.Volatile() {
		return p.startOver(ctx)
	}
	if err := p.Prepare(ctx); err != nil {
		return err
	}
	end, err := p.firstEnd(ctx)
	if err != nil {
		return err
	}
	return p.amend(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		head, err := p.env.Log.Confirm(ctx, tx, sheet.Epoch)
		if err != nil {
			return err
		}
		if sheet.Revision == 0 {
			if err := p.found(ctx, tx, sheet, min(head, p.history.Load()), end); err != nil {
				return err
			}
		}
		p.listenTo(sheet, p.Plan.Names())
		return p.recordPresence(ctx, tx, head)
	})
}

// holdsLostEvents reports whether the models are in memory, and may have had events that the log has lost.
func (p *Projection) holdsLostEvents() bool {
	return p.Volatile() && p.started() && p.losses.Load() != p.env.Log.Tip().Losses
}

// startOver empties an in-memory projection that may have had lost events, so that it replays the log.
func (p *Projection) startOver(ctx context.Context) error {
	if !p.holdsLostEvents() {
		return nil
	}
	tip := p.env.Log.Tip()
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		sheet.History, sheet.Tracks[book.Live].Replayed = tip.Position, nil
		sheet.Lay(book.Live, 1, 0)
		for _, lane := range []book.Lane{book.Live, book.Retried} {
			if err := p.wipe(ctx, tx, lane); err != nil {
				return err
			}
		}
		p.afterWrite = func() {
			p.history.Store(tip.Position)
			p.warm.Store(false)
			p.losses.Store(tip.Losses)
		}
		p.announce(ctx, tx, "replaying, as the log has lost events")
		return p.restartSides(ctx, tx, sheet)
	})
}

// haltIfPastHead halts a projection whose checkpoint lies beyond the end of the log.
func (p *Projection) haltIfPastHead(ctx context.Context) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		changed, err := p.clampToHead(ctx, tx, sheet)
		if err == nil && !changed {
			return errUnchanged
		}
		return err
	})
}

// clampToHead moves checkpoints that lie beyond the end of the log back to it, and marks the
// projection as diverged. It must do so before the log grows past them, and hides the loss.
func (p *Projection) clampToHead(ctx context.Context, tx *database.Tx, sheet *book.Sheet) (changed bool, err error) {
	if _, inbound := sheet.StreamEnd(); inbound || p.Volatile() {
		return false, nil
	}
	head, err := p.env.Log.Confirm(ctx, tx, sheet.Epoch)
	if err != nil || sheet.Applied(book.Live).End() <= head {
		return false, err
	}
	if err := p.book.Freeze(ctx, tx, sheet); err != nil {
		return false, err
	}
	sheet.Diverged = divergence(sheet, head)
	sheet.ClampTo(head)
	reason := sheet.Diverged
	tx.Defer(database.Func(func() { p.logger.Error("halting", "reason", reason) }))
	return true, p.restartSides(ctx, tx, sheet)
}

// divergence describes a checkpoint beyond the head, with the cure.
func divergence(sheet *book.Sheet, head int64) string {
	cure := "Rebuild it, or Resume to go on with the models as they are"
	if sheet.Tracks[book.Live].Version.Route != "" {
		cure = "Resume to go on from the end of the log"
	}
	return fmt.Sprintf("its checkpoint was at position %d when the log ended at %d, so events may have been skipped after a failover or a restore: %s",
		sheet.Applied(book.Live).End(), head, cure)
}
