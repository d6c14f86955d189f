package store

import (
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// checkUnaltered reads back rows that were just saved, and fails if a trigger has changed a field.
// The next event would see that change only if the model had been loaded, and a rebuild never would.
func (t *Table) checkUnaltered(ctx context.Context, tx *database.Tx, saved []Row) error {
	models := make(map[string]any, len(saved))
	for _, row := range saved {
		models[row.Key] = row.Model
	}
	loaded, err := t.Load(ctx, tx, Keys(saved))
	if err != nil {
		return err
	}
	for _, row := range loaded {
		model := models[row.Key]
		if model == nil {
			continue
		}
		if name := t.shape.AlteredField(reflect.ValueOf(model).Elem(), reflect.ValueOf(row.Model).Elem()); name != "" {
			return fmt.Errorf(`a trigger changes field %s of row %q in table %s, so it %w: tag the field gorm:"->", or set it only in the listener`,
				name, row.Key, t.Name(), dialect.ErrRefused)
		}
	}
	return nil
}
