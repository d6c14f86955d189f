package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/store"
)

// Verification is how the live models compare with a replay.
type Verification struct {
	Checked, Differing int
	Differences        []Difference
}

// Difference holds two pointers to a key's model. One that is absent is nil.
type Difference struct {
	Key            string
	Live, Replayed any
	// Damage, if set, is what is wrong with the live row itself.
	Damage string
}

const maxDifferences = 1000

// Verify replays the log on the side, in the caller's goroutine, and compares.
func (p *Projection) Verify(ctx context.Context) (v Verification, err error) {
	if p.Plan.Shape == nil {
		return v, fmt.Errorf("%w: it has no models", errors.ErrUnsupported)
	} else if p.inPlace(Request{Quiet: true}) {
		return v, fmt.Errorf("%w: its listeners write through *gorm.DB, which may change its models, so only Rebuild can replay it", errors.ErrUnsupported)
	}
	var id int64
	err = p.control(ctx, func(tx *database.Tx, sheet *book.Sheet) error {
		if !p.runs(sheet, book.Live) {
			return errors.New("another version has the live rows: verify from a process at that version")
		}
		sheet.Tracks[book.Verify] = p.newTrack(sheet, Request{Quiet: true})
		id = sheet.Tracks[book.Verify].ID
		return p.restart(ctx, tx, sheet, book.Verify)
	})
	if err != nil {
		return v, err
	}
	if v, err = p.newWorker(ctx, ctx, book.Verify, 0).verify(id); err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.env.PollInterval)
		defer cancel()
		_ = p.Abandon(cleanup, book.Verify, id) // if not, the next Verify clears it
	}
	return v, err
}

func (w *worker) verify(id int64) (v Verification, err error) {
	defer w.retire()
	for finished := false; !finished && err == nil; {
		revised := w.revised.Next()
		next := w.try(func() (wait, error) {
			sheet, trouble := w.read(w.ctx)
			if trouble != nil {
				return again, trouble
			}
			if track := sheet.Tracks[book.Verify]; track == nil || track.ID != id || !w.runs(sheet, book.Live) {
				err = errors.New("another Verify, or another version, took over")
			} else if c := sheet.Lane(book.Verify)[0]; c.Stopped != "" {
				err = fmt.Errorf("the replay stopped: %w", w.cause(c))
			}
			if err != nil || !w.adopt(sheet) {
				return again, nil
			}
			next, near, trouble := w.chase()
			if near {
				if next, trouble = w.compare(&v, &finished); trouble != nil && !w.env.DB.Troubled(trouble) {
					err = trouble
				}
			}
			return next, trouble
		})
		if !finished && err == nil {
			w.sleep(revised, next)
			err = context.Cause(w.ctx)
		}
	}
	return v, err
}

// compare looks at every model while the live lane moves on. It then holds
// that still only for a second look at the models that seemed to differ.
func (w *worker) compare(v *Verification, finished *bool) (wait, error) {
	live, side := w.Store(), w.own(book.Verify)
	suspects := map[string]bool{}
	*v = Verification{}
	report := func(d Difference) {
		v.Differing++
		if v.Differing <= maxDifferences {
			v.Differences = append(v.Differences, d)
		}
	}
	err := live.Pages(w.ctx, w.env.DB, func(rows []store.Row) error {
		v.Checked += len(rows)
		var keys []string
		for _, row := range rows {
			if row.Model == nil { // its key cannot be read, so there can be no second look
				report(Difference{Key: row.Key, Damage: row.Damage.Error()})
				continue
			}
			keys = append(keys, row.Key)
		}
		return w.differ(w.env.DB, keys, func(d Difference) { suspects[d.Key] = true })
	})
	if err == nil {
		err = side.Pages(w.ctx, w.env.DB, func(rows []store.Row) error {
			missing, err := store.Missing(w.ctx, w.env.DB, live, rows)
			for _, key := range missing {
				suspects[key] = true
				v.Checked++
			}
			return err
		})
	}
	if err != nil {
		return again, err
	}
	// What the last events touch has yet to be compared at all.
	w.folder.Touched = suspects
	defer func() { w.folder.Touched = nil }()
	return w.finale(func(tx *database.Tx, sheet *book.Sheet) error {
		for keys := range slices.Chunk(slices.Sorted(maps.Keys(suspects)), maxDifferences) {
			if err := w.differ(tx, keys, report); err != nil {
				return err
			}
		}
		v.Checked = max(v.Checked, v.Differing)
		tx.Defer(database.Func(func() { *finished = true }))
		sheet.Lay(book.Verify, 0, 0)
		return w.wipe(w.ctx, tx, book.Verify)
	})
}

// differ reports the keys whose live and replayed models are not the same.
func (w *worker) differ(q dialect.Querier, keys []string, report func(Difference)) error {
	live, err := w.inspect(q, w.Store(), keys)
	if err != nil {
		return err
	}
	replayed, err := w.inspect(q, w.own(book.Verify), keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		d := Difference{Key: key, Live: live[key].Model, Replayed: replayed[key].Model}
		if damage := live[key].Damage; damage != nil {
			d.Damage = damage.Error()
		}
		if d.Damage != "" || !deep.Equal(d.Live, d.Replayed) {
			report(d)
		}
	}
	return nil
}

// inspect returns the keys' rows, without what the database computes.
func (w *worker) inspect(q dialect.Querier, s store.Store, keys []string) (map[string]store.Row, error) {
	rows, err := store.Inspect(w.ctx, q, s, keys)
	byKey := make(map[string]store.Row, len(rows))
	for _, row := range rows {
		if row.Model != nil {
			w.Plan.Shape.ForgetComputed(row.Model)
			byKey[row.Key] = row
		}
	}
	return byKey, err
}
