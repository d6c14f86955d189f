package fold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

// Flush writes the models that have changed and the dead letters that have arisen.
func (f *Folder) Flush(ctx, listening context.Context, tx *database.Tx) error {
	return f.guard(func() error { return f.flushAll(ctx, listening, tx) })
}

func (f *Folder) flushAll(ctx, listening context.Context, tx *database.Tx) error {
	for _, s := range f.stages {
		if err := f.flush(ctx, listening, tx, s); err != nil {
			return err
		}
	}
	letters := f.letters
	f.letters = nil
	if err := f.Book.Record(ctx, tx, f.Name, letters...); err != nil {
		return err
	}
	// Code that had the transaction may have changed the rows, and AfterFind must see each afresh.
	stale := f.overBudget() || f.lent
	for _, s := range f.stages {
		if stale || s.Shape != nil && s.Shape.Hooks != nil {
			s.drop()
		}
	}
	f.lent = false
	return nil
}

// changes returns the rows that differ from the store's, and those of their entries that carry blame.
func (c *cache) changes() (rows []store.Row, blamed []*entry) {
	// In key order, neighbouring rows share their index pages.
	slices.SortFunc(c.dirty, func(a, b *entry) int { return strings.Compare(a.key, b.key) })
	rows = make([]store.Row, 0, len(c.dirty))
	for _, e := range c.dirty {
		if e.model != nil || e.stored {
			rows = append(rows, store.Row{Key: e.key, Model: e.model, New: !e.stored})
			if e.blame != nil {
				blamed = append(blamed, e)
			}
		}
	}
	return rows, blamed
}

// Plain reports whether a Flush would do nothing but save the rows of Unflushed.
func (f *Folder) Plain() bool { return len(f.stages) == 1 && len(f.letters) == 0 && !f.Careful }

// Unflushed returns the projection's own changed models, by key.
func (f *Folder) Unflushed() []store.Row {
	rows, _ := f.own.changes()
	for i := range rows {
		rows[i].New = false // they go to another store than the one they were sought in
	}
	return rows
}

func (f *Folder) flush(ctx, listening context.Context, tx *database.Tx, s *stage) error {
	rows, written := s.changes()
	if err := f.save(ctx, tx, s, rows, written); err != nil {
		return err
	}
	for _, e := range written {
		if hooks := s.Shape.Hooks; hooks != nil {
			v := visit{Folder: f, stage: s, message: &e.blame.message, tx: tx, listening: listening}
			model := e.model
			if model == nil {
				model = e.final
			}
			err := protect(func() error {
				return v.hook(func(tx *gorm.DB) error { return hooks.After(tx, model, e.change()) })
			})
			if v.cancel(); err != nil {
				return f.failure(*e.blame, fmt.Errorf("GORM hook: %w", err))
			}
		}
	}
	for _, e := range s.dirty {
		if s.own && f.Touched != nil {
			f.Touched[e.key] = true
		}
		e.stored, e.dirty, e.final, e.blame = e.model != nil, false, nil, nil
		s.weigh(e)
	}
	s.dirty = s.dirty[:0]
	return nil
}

// save writes rows. blamed has an entry for each of them if the Folder is careful.
func (f *Folder) save(ctx context.Context, tx *database.Tx, s *stage, rows []store.Row, blamed []*entry) error {
	step := len(rows)
	if f.exact(s) {
		step = 1
	}
	for i := 0; i < len(rows); i += step {
		var refusal error
		crash := protect(func() error { // a Valuer or a marshaler is the app's code too
			if refusal = s.store.Save(ctx, tx, rows[i:i+step]); refusal == nil && s.own && f.Probe != nil && f.Careful && f.Doubts(blamed[i].blame.message.event.Position) {
				refusal = store.Accepts(ctx, tx, f.Probe, rows[i:i+step])
			}
			return nil
		})
		switch err := errors.Join(doubt(ctx, tx.DB, refusal), crash); {
		case err == nil:
		case crash == nil && !tx.DB.Refused(err):
			return err
		case f.Careful:
			return f.failure(*blamed[i].blame, err)
		default:
			return &Failure{Err: err}
		}
	}
	return nil
}
