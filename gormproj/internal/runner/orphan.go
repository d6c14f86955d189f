package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
)

// orphanWatch notices when a projection is bound for a version that no process runs any more.
// That happens in a rolling deploy that changes an upstream or a table but not the Version:
// neither code is then the newer, and whichever starts last rebuilds for itself.
type orphanWatch struct {
	*Projection
	monitor Monitor

	checkpoints []book.Checkpoint // as last seen
	moved       time.Time
}

// destination is the lane whose version will have the live rows.
func destination(sheet *book.Sheet) book.Lane {
	if sheet.Tracks[book.Rebuild] != nil {
		return book.Rebuild
	}
	return book.Live
}

// check takes over the projection for this process's version if it is orphaned, or else says why it cannot.
func (o *orphanWatch) check(ctx context.Context) error {
	sheet, err := o.read(ctx)
	if err != nil || sheet.Revision == 0 {
		return err
	}
	lane := destination(sheet)
	peers, err := book.FindPeers(ctx, o.env.DB, o.env.DB, o.env.Process, o.Name)
	if err != nil {
		return err
	}
	// An engine that is not started can rebuild too, and shows only by its progress.
	if checkpoints := sheet.Lane(lane); !slices.Equal(checkpoints, o.checkpoints) {
		o.checkpoints, o.moved = checkpoints, time.Now()
	}
	live := sheet.Tracks[book.Live].Version
	orphaned := !o.runs(sheet, lane) && !peers.MayRun(sheet.Tracks[lane].Version) && time.Since(o.moved) > o.env.StallAfter()
	switch {
	case orphaned && !o.outdated(sheet):
		return o.takeOver(ctx, sheet.Revision)
	case orphaned && !o.runs(sheet, book.Live) && !peers.MayRun(live) && sheet.Applied(book.Live).Full() < o.env.Log.Head():
		o.monitor.block(fmt.Errorf("no running process has its code at version %d: deploy that, or call Rebuild from this version to roll back", sheet.Tracks[lane].Version.Own))
	default:
		o.monitor.Clear()
	}
	return nil
}

func (o *orphanWatch) takeOver(ctx context.Context, revision int64) error {
	if err := o.prepareTable(ctx); err != nil {
		return err
	}
	return o.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		if sheet.Revision != revision {
			return errUnchanged
		}
		if !o.runs(sheet, book.Live) {
			return o.upgrade(ctx, tx, sheet)
		}
		o.announce(ctx, tx, "rebuild abandoned, as no process runs its code")
		sheet.Lay(book.Rebuild, 0, 0)
		return o.wipe(ctx, tx, book.Rebuild)
	})
}
