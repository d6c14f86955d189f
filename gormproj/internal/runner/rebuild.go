package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/store"
)

// Request asks for a rebuild.
type Request struct {
	// Quiet runs no listener without a model, and leaves the dead letters as they are.
	Quiet bool
	// Key, if set, is the only model to replace.
	Key *string
}

// inPlace reports whether the request cannot be met on the side.
func (p *Projection) inPlace(r Request) bool {
	if r.Quiet {
		return p.Plan.WritesModelsDirectly()
	}
	return p.Plan.InPlace()
}

// CanRebuild tells why the request would be refused.
func (p *Projection) CanRebuild(r Request) error {
	switch {
	case p.Carries():
		return fmt.Errorf("%w: it has no models, and only carries events", errors.ErrUnsupported)
	case p.Volatile() && !p.started():
		return p.neverStarted()
	case !p.inPlace(r):
		return nil
	case r.Key != nil:
		return fmt.Errorf("%w: its listeners write through *gorm.DB, which may change its models, so it can only be rebuilt whole: call Rebuild", errors.ErrUnsupported)
	case p.Plan.Reset == nil:
		return errors.New("its listeners write through *gorm.DB, and a replay would repeat those writes: add gormproj.OnReset to undo them first, or mark the listeners IgnoreOnRebuild")
	}
	return nil
}

// RequestRebuild starts a rebuild, or joins the one under way, and returns its ID.
func (p *Projection) RequestRebuild(ctx context.Context, r Request) (id int64, err error) {
	if err := p.env.DB.Persist(ctx, func() error { return p.prepareTable(ctx) }); err != nil {
		return 0, err
	}
	err = p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		clamped, err := p.clampToHead(ctx, tx, sheet)
		if err != nil {
			return err
		}
		track := sheet.Tracks[book.Rebuild]
		_, failed := sheet.Stopped(book.Rebuild, book.Halted)
		if p.runs(sheet, book.Rebuild) && !failed && !clamped && track.Key == nil && (r.Quiet || !track.Quiet) {
			id = track.ID
			return errUnchanged
		}
		if r.Key != nil && !p.runs(sheet, book.Live) {
			return errors.New("another version has the live rows: rebuild one key from a process at that version")
		}
		if sheet.Paused && p.inPlace(r) {
			return fmt.Errorf("%w, and is rebuilt in place: resume it first", ErrPaused)
		}
		r := r
		if track != nil { // one lane must serve both requests
			r = Request{Quiet: r.Quiet && track.Quiet}
		}
		id, err = p.request(ctx, tx, sheet, r)
		return err
	})
	return id, err
}

// request lays out a rebuild on the frozen sheet.
func (p *Projection) request(ctx context.Context, tx *database.Tx, sheet *book.Sheet, r Request) (int64, error) {
	if err := p.CanRebuild(r); err != nil {
		return 0, err
	}
	track := p.newTrack(sheet, r)
	p.announce(ctx, tx, "rebuild started", "version", p.Plan.Version, "in_place", p.inPlace(r), "one_key", r.Key != nil)
	if p.inPlace(r) {
		return track.ID, p.resetInPlace(ctx, tx, sheet, track)
	}
	sheet.Tracks[book.Rebuild] = track
	return track.ID, p.restart(ctx, tx, sheet, book.Rebuild)
}

func (p *Projection) newTrack(sheet *book.Sheet, r Request) *book.Track {
	track := &book.Track{ID: sheet.Revision, Version: p.version(), Names: p.Plan.Names(), Quiet: r.Quiet, Key: r.Key, Began: time.Now().UnixMicro()}
	if live := sheet.Tracks[book.Live]; live.Version.Own == track.Version.Own && maps.Equal(live.Version.Upstreams, track.Version.Upstreams) {
		track.Names = union(track.Names, live.Names)
	}
	return track
}

// restart sends a side lane back to the log's beginning.
func (p *Projection) restart(ctx context.Context, tx *database.Tx, sheet *book.Sheet, lane book.Lane) error {
	sheet.Tracks[lane].Began = time.Now().UnixMicro()
	sheet.Lay(lane, 1, 0)
	return p.wipe(ctx, tx, lane)
}

// restartSides follows a change of the past, which the side lanes may have gone by.
func (p *Projection) restartSides(ctx context.Context, tx *database.Tx, sheet *book.Sheet) error {
	for lane := range sheet.Tracks {
		if lane != book.Live {
			if err := p.restart(ctx, tx, sheet, lane); err != nil {
				return err
			}
		}
	}
	return nil
}

// wipe removes a side lane's models and letters.
func (p *Projection) wipe(ctx context.Context, tx *database.Tx, lane book.Lane) error {
	if err := p.book.Remove(ctx, tx, lane, book.Filter{}); err != nil {
		return err
	}
	if !p.Volatile() {
		return store.DropCopies(ctx, tx, p.Name, string(lane))
	}
	return p.clear(ctx, tx, lane)
}

func (p *Projection) clear(ctx context.Context, tx *database.Tx, lane book.Lane) error {
	for _, s := range p.stores[lane] {
		if s != nil {
			if err := s.Clear(ctx, tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// resetInPlace empties the projection, and sends its live lane back to the log's beginning.
func (p *Projection) resetInPlace(ctx context.Context, tx *database.Tx, sheet *book.Sheet, track *book.Track) error {
	if err := p.env.Log.CheckComplete(ctx, tx); err != nil {
		return err
	}
	owed, err := p.book.Letters(ctx, tx, book.Live, book.Filter{Pending: true, Limit: 1})
	if err != nil {
		return err
	}
	if len(owed) > 0 && p.Plan.Any((*listener.Listener).LiveOnly) {
		return errors.New("it has dead letters that its live-only listeners have yet to see: retry or discard them first")
	}
	handle, err := tx.Gorm(ctx)
	if err != nil {
		return err
	}
	if err := fold.Protect(func() error { return p.Plan.Reset(ctx, handle) }); err != nil {
		return fmt.Errorf("OnReset: %w", err)
	}
	track.Quiet = false
	track.Replayed = append(sheet.Applied(book.Live), sheet.Tracks[book.Live].Replayed...)
	sheet.Tracks[book.Live], sheet.Rebuilt, sheet.Diverged = track, track.ID, ""
	sheet.Lay(book.Live, p.Plan.Partitions, 0)
	sheet.Lay(book.Rebuild, 0, 0)
	if err := p.clear(ctx, tx, book.Live); err != nil {
		return err
	}
	if err := p.book.Remove(ctx, tx, book.Live, book.Filter{Pending: true}); err != nil {
		return err
	}
	if err := p.book.Remove(ctx, tx, book.Retried, book.Filter{}); err != nil {
		return err
	}
	if err := p.wipe(ctx, tx, book.Rebuild); err != nil {
		return err
	}
	return p.restartSides(ctx, tx, sheet)
}

// AwaitRebuild returns when the rebuild has taken over.
func (p *Projection) AwaitRebuild(ctx context.Context, id int64) error {
	return p.await(ctx, func() bool { return false }, func(sheet *book.Sheet) (bool, error) {
		track := sheet.Tracks[book.Rebuild]
		switch {
		case sheet.Rebuilt >= id:
			replayed := sheet.Tracks[book.Live].Replayed.End()
			if sheet.Applied(book.Live).Full() >= replayed {
				return true, nil
			}
			return p.reached(ctx, sheet, replayed)
		case track == nil:
			return false, errors.New("the rebuild was abandoned")
		case !p.runs(sheet, book.Rebuild):
			return false, fmt.Errorf("a rebuild at version %d has replaced this one", track.Version.Own)
		}
		return false, p.stuck(ctx, sheet, book.Rebuild)
	})
}

// Abandon gives up a side lane, unless a later request has taken it over.
func (p *Projection) Abandon(ctx context.Context, lane book.Lane, id int64) error {
	return p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		// A new version has no other way forward, so its lane stays to show why it stopped.
		if track := sheet.Tracks[lane]; track == nil || track.ID != id || lane == book.Rebuild && sheet.Tracks[book.Live].Version.Older(track.Version) {
			return errUnchanged
		}
		if lane == book.Rebuild {
			p.announce(ctx, tx, "rebuild abandoned")
		}
		sheet.Lay(lane, 0, 0)
		return p.wipe(ctx, tx, lane)
	})
}
