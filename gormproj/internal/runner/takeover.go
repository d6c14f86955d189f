package runner

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/store"
)

// takeOver makes the rebuilt models and dead letters the live ones. The live
// checkpoints stay where they are, so no live-only listener misses an event.
func (w *worker) takeOver(tx *database.Tx, sheet *book.Sheet) error {
	track, old := sheet.Tracks[book.Rebuild], sheet.Tracks[book.Live]
	if err := w.replaceLetters(tx, track); err != nil {
		return err
	}
	if track.Key == nil {
		sheet.Diverged = ""
	}
	for i, live := range w.stores[book.Live] {
		if live == nil {
			continue
		}
		key := track.Key
		if live != w.Store() && w.Plan.Rekeys() {
			key = nil // any of the upstream's models may have fed it
		}
		side := w.stores[book.Rebuild][i]
		if w.open.count > 0 {
			side = store.Overlay(side, w.folder.Unflushed())
		}
		if err := w.replace(tx, live, side, key); err != nil {
			return err
		}
	}
	old.Version, old.Names, sheet.Rebuilt = track.Version, track.Names, track.ID
	sheet.Lay(book.Rebuild, 0, 0)
	sheet.Repartition(w.Plan.Partitions) // which also lifts a halt
	if err := w.wipe(w.ctx, tx, book.Rebuild); err != nil {
		return err
	}
	w.announce(w.ctx, tx, "rebuilt", "version", w.Plan.Version)
	return w.restartSides(w.ctx, tx, sheet)
}

// replace gives live the side's models, or only the one with the key.
func (w *worker) replace(tx *database.Tx, live, side store.Store, key *string) error {
	write := func() error {
		if key != nil {
			return w.replaceKey(tx, live, side, *key)
		}
		return live.Replace(w.ctx, tx, side)
	}
	if table, ok := live.(*store.Table); ok {
		return table.KeepReferences(w.ctx, tx, write)
	}
	return write()
}

func (w *worker) replaceKey(tx *database.Tx, live, side store.Store, key string) error {
	rows, err := side.Load(w.ctx, tx, []string{key})
	if err != nil {
		return err
	}
	if table, ok := live.(*store.Table); ok && len(rows) == 0 {
		return table.Remove(w.ctx, tx, []string{key})
	} else if len(rows) == 0 {
		rows = []store.Row{{Key: key}}
	}
	return live.Save(w.ctx, tx, rows)
}

// replaceLetters drops the live letters whose work the replay tried again, and adds the replay's own.
func (w *worker) replaceLetters(tx *database.Tx, track *book.Track) error {
	replaced := func(l book.Letter) bool {
		return track.Key == nil || l.Key == *track.Key || l.Stage != w.Name && w.Plan.Rekeys()
	}
	// The rebuilt models had their events in order, whenever those were retried.
	retried := book.Filter{}
	if track.Key != nil {
		retried.Slot = &book.Slot{Stage: w.Name, Key: *track.Key}
	}
	if err := w.book.Remove(w.ctx, tx, book.Retried, retried); err != nil {
		return err
	}
	// Parked letters are retried in the order recorded, so those that stay are recorded anew, among the others.
	var parked []book.Letter
	err := w.eachLetter(w.ctx, tx, book.Live, book.Filter{Pending: true}, func(l book.Letter) error {
		e, err := eventlog.At(w.ctx, tx, l.Position)
		replayed := replaced(l) && (e == nil || e.Kind != eventlog.Published)
		stays := !replayed || w.folder.Stands(l)
		if err == nil && replayed && stays && l.Input != nil {
			// The replay's own copy of the letter brings the upstream's state as it is now, if there is one.
			l.Input = nil
			err = w.book.Record(w.ctx, tx, book.Live, l)
		}
		if err != nil || stays && l.Verdict != book.Parked {
			return err
		} else if stays {
			parked = append(parked, l)
		}
		return w.book.Remove(w.ctx, tx, book.Live, book.Filter{ID: l.ID()})
	})
	if err != nil {
		return err
	}
	err = w.eachLetter(w.ctx, tx, book.Rebuild, book.Filter{}, func(l book.Letter) error {
		if !replaced(l) {
			return nil
		}
		var due []book.Letter
		parked = slices.DeleteFunc(parked, func(earlier book.Letter) bool {
			before := earlier.Slot == l.Slot && earlier.Position <= l.Position
			if before {
				due = append(due, earlier)
			}
			return before
		})
		return w.book.Record(w.ctx, tx, book.Live, append(due, l)...)
	})
	if err != nil {
		return err
	}
	return w.book.Record(w.ctx, tx, book.Live, parked...)
}
