package fold

import (
	"context"
	"errors"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/store"
)

// Unproven is a store's error whose code does not tell whether the event or the set-up
// is at fault. It counts as a refusal of the event only if StoresWork.
type Unproven struct{ Err error }

func (u Unproven) Error() string { return u.Err.Error() }

func (u Unproven) Unwrap() []error { return []error{u.Err, dialect.ErrRefused} }

// doubt makes an Unproven of a store's error that is neither known to pass nor known to be the data's.
func doubt(ctx context.Context, db *database.DB, err error) error {
	if err == nil || ctx.Err() != nil || db.Troubled(err) || db.Refused(err) {
		return err
	}
	return Unproven{err}
}

// StoresWork reports whether each store can still read and write another model. It changes nothing.
func (f *Folder) StoresWork(ctx context.Context, tx *database.Tx) bool {
	errUndo := errors.New("undo")
	works := true
	err := tx.Nested(func() error {
		for _, s := range f.stages {
			works = works && (s.store == nil || s.works(ctx, tx))
		}
		return errUndo
	})
	return works && !tx.DB.Troubled(err)
}

// works saves the store's first model again or, if it has none, a zero one.
func (s *stage) works(ctx context.Context, tx *database.Tx) bool {
	errEnough := errors.New("enough")
	sample := store.Row{Model: s.Shape.New()}
	err := protect(func() error {
		err := s.store.Pages(ctx, tx, func(rows []store.Row) error {
			if rows[0].Model != nil {
				sample = rows[0]
			}
			return errEnough
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
		return s.store.Save(ctx, tx, []store.Row{sample})
	})
	return err == nil || tx.DB.Refused(err)
}
