package runner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/store"
)

// Prepare migrates or checks the model's table. It leaves alone one that newer code has taken over.
func (p *Projection) Prepare(ctx context.Context) error {
	return p.env.DB.Persist(ctx, func() error {
		sheet, err := p.read(ctx)
		if err != nil || p.outdated(sheet) {
			return err
		}
		return p.prepareTable(ctx)
	})
}

func (p *Projection) prepareTable(ctx context.Context) error {
	if table, ok := p.Store().(*store.Table); ok {
		return table.Prepare(ctx, !p.env.ExternalSchema)
	}
	return nil
}

// outdated reports whether a newer version has the live lane, or is on its way there.
func (p *Projection) outdated(sheet *book.Sheet) bool {
	for lane, track := range sheet.Tracks {
		if lane != book.Verify && p.version().Older(track.Version) {
			return true
		}
	}
	return false
}

// Join makes this process one of those that run the projection. The log stands at head.
func (p *Projection) Join(ctx context.Context, head int64) error {
	end, err := p.firstEnd(ctx)
	if err != nil {
		return err
	}
	return p.persist(ctx, func() error {
		tip := p.env.Log.Tip()
		head = min(head, tip.Position)
		p.history.Store(head)
		p.losses.Store(tip.Losses)
		p.joinedEpoch = tip.Epoch
		return p.amend(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
			if sheet.Revision == 0 {
				if err := p.found(ctx, tx, sheet, head, end); err != nil {
					return err
				}
			}
			if err := p.checkRoute(sheet); err != nil {
				return err
			}
			if _, err := p.clampToHead(ctx, tx, sheet); err != nil {
				return err
			}
			if err := p.arrive(ctx, tx, sheet, head); err != nil {
				return err
			}
			p.fromScratch = p.Plan.Shape != nil && sheet.Applied(book.Live).End() == 0
			return p.takeUp(ctx, tx, sheet)
		})
	})
}

// found fills in the sheet of a projection that has never run.
func (p *Projection) found(ctx context.Context, tx *database.Tx, sheet *book.Sheet, head int64, end sql.Null[int64]) error {
	if table, ok := p.Store().(*store.Table); ok {
		if empty, err := table.Empty(ctx, tx); err != nil {
			return err
		} else if !empty {
			return fmt.Errorf("this is its first start, but table %s already has rows, to which the events would be applied again: empty or rename the table, and bring the past in with Import", table.Name())
		}
	}
	sheet.State = book.State{History: head, Tracks: map[book.Lane]*book.Track{book.Live: {Version: p.version()}}}
	sheet.Frozen = true
	start := int64(0)
	if p.Plan.Kind == plan.Effects && len(p.Upstreams) == 0 {
		start = head
	}
	sheet.Lay(book.Live, p.Plan.Partitions, start)
	if p.inbound() != nil {
		if !end.Valid {
			return errors.New("it was retired while this process was starting")
		}
		sheet.History, sheet.Checkpoints[0].End = end.V, end
	}
	return nil
}

// arrive records the process's presence, and the backlog if it is the only one.
func (p *Projection) arrive(ctx context.Context, tx *database.Tx, sheet *book.Sheet, head int64) error {
	if p.Volatile() {
		return nil
	}
	peers, err := book.FindPeers(ctx, p.env.DB, tx, p.env.Process, p.Name)
	if err != nil {
		return err
	}
	applied := sheet.Applied(book.Live).Full()
	sheet.Gaps = slices.DeleteFunc(sheet.Gaps, func(gap book.Gap) bool { return gap.Through <= applied })
	if after := max(peers.Position, sheet.History, applied); !peers.Running && after < head && !p.Carries() {
		sheet.Gaps = append(sheet.Gaps, book.Gap{After: after, Through: head})
	}
	return p.recordPresence(ctx, tx, head)
}

func (p *Projection) recordPresence(ctx context.Context, tx *database.Tx, head int64) error {
	tx.Defer(database.Func(func() { p.arrivals.Add(1) }))
	return book.Arrive(ctx, tx, p.env.Process, p.Name, p.version(), head)
}

// takeUp brings the sheet into line with this process's code. Only where it must does it
// wait for the checkpoints, as a peer may hold one for long.
func (p *Projection) takeUp(ctx context.Context, tx *database.Tx, sheet *book.Sheet) error {
	p.listenTo(sheet, p.Plan.Names())
	live, was, is := p.runs(sheet, book.Live), sheet.Tracks[book.Live].Version, p.version()
	p.moved.Store(!p.outdated(sheet) && (was.Store != is.Store || was.Table != is.Table))
	_, halted := sheet.Stopped(book.Live, book.Halted)
	_, failed := sheet.Stopped(book.Rebuild, book.Halted)
	resume := live && halted // the new process may bring the fix
	repartition := live && len(sheet.Lane(book.Live)) != p.Plan.Partitions
	retry := failed && p.runs(sheet, book.Rebuild)
	upgrade := !live && !p.outdated(sheet) && !p.runs(sheet, book.Rebuild)
	if !resume && !repartition && !retry && !upgrade {
		return nil
	}
	if !sheet.Frozen {
		if err := p.book.Freeze(ctx, tx, sheet); err != nil {
			return err
		}
	}
	if resume {
		p.announce(ctx, tx, "resumed by a starting process")
		resumeLane(sheet, book.Live)
	}
	if repartition {
		sheet.Repartition(p.Plan.Partitions)
	}
	switch {
	case retry:
		return p.restart(ctx, tx, sheet, book.Rebuild)
	case upgrade:
		return p.upgrade(ctx, tx, sheet)
	}
	return nil
}

// upgrade starts the rebuild that gives this process's version the live rows.
func (p *Projection) upgrade(ctx context.Context, tx *database.Tx, sheet *book.Sheet) error {
	// A new upstream or table is no reason to repeat the projection's own side effects.
	_, err := p.request(ctx, tx, sheet, Request{Quiet: sheet.Tracks[book.Live].Version.Own == p.Plan.Version})
	return err
}

// learnNames takes over the names that an upstream listens to in another process, and that
// this one has no type for. The copy of that upstream must not pass them either.
func (p *Projection) learnNames(ctx context.Context, sheet *book.Sheet, upstream *Projection) (bool, error) {
	theirs, err := upstream.current(ctx)
	if err != nil || !upstream.runs(theirs, book.Live) {
		return false, err
	}
	lacking := slices.DeleteFunc(slices.Clone(theirs.Tracks[book.Live].Names), func(name string) bool {
		return p.env.Registry.Named(name) != nil || slices.Contains(sheet.Tracks[book.Live].Names, name)
	})
	if len(lacking) == 0 {
		return false, nil
	}
	return true, p.amend(ctx, func(_ *database.Tx, sheet *book.Sheet) error {
		p.listenTo(sheet, lacking)
		return nil
	})
}

func (p *Projection) listenTo(sheet *book.Sheet, names []string) {
	for lane, track := range sheet.Tracks {
		if p.runs(sheet, lane) {
			track.Names = union(track.Names, names)
		}
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func resumeLane(sheet *book.Sheet, lane book.Lane) {
	for i := range sheet.Checkpoints {
		if c := &sheet.Checkpoints[i]; c.Lane == lane {
			c.Stopped, c.Reason = "", ""
		}
	}
}
