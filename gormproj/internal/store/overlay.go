package store

import (
	"context"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// overlay is a store as it would be once some rows were saved.
type overlay struct {
	Store
	unsaved []Row // by key
}

// Overlay lets rows that were never saved to side be read as if they had been.
// They must be sorted by key. It is only for use as the side of a Table's Replace.
func Overlay(side Store, unsaved []Row) Store { return overlay{side, unsaved} }

func (o overlay) find(key string) (int, bool) {
	return slices.BinarySearchFunc(o.unsaved, key, func(row Row, key string) int { return strings.Compare(row.Key, key) })
}

func (o overlay) hides(row Row) bool {
	_, found := o.find(row.Key)
	return found
}

func (o overlay) Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	rows, err := o.Store.Load(ctx, q, keys)
	rows = slices.DeleteFunc(rows, o.hides)
	for _, key := range keys {
		if i, found := o.find(key); found && o.unsaved[i].Model != nil {
			rows = append(rows, o.unsaved[i])
		}
	}
	return rows, err
}

func (o overlay) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	if err := o.Store.Pages(ctx, q, func(rows []Row) error { return fn(slices.DeleteFunc(rows, o.hides)) }); err != nil {
		return err
	}
	return fn(slices.DeleteFunc(slices.Clone(o.unsaved), func(row Row) bool { return row.Model == nil }))
}
