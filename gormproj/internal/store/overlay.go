package store

import (
	"context"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// overlay reads as its Store would after unsaved had been saved to it.
type overlay struct {
	Store
	unsaved []Row // sorted by key
}

// Overlay returns a view of replayed with the unsaved rows applied, which spares writing them there just
// before a cutover. unsaved must be sorted by key. The result is only for reading, and for Table.Replace.
func Overlay(replayed Store, unsaved []Row) Store { return overlay{replayed, unsaved} }

func (o overlay) find(key string) (int, bool) {
	return slices.BinarySearchFunc(o.unsaved, key, func(row Row, key string) int { return strings.Compare(row.Key, key) })
}

func (o overlay) overrides(row Row) bool {
	_, found := o.find(row.Key)
	return found
}

func (o overlay) Load(ctx context.Context, q dialect.Querier, keys []string) ([]Row, error) {
	rows, err := o.Store.Load(ctx, q, keys)
	rows = slices.DeleteFunc(rows, o.overrides)
	for _, key := range keys {
		if i, found := o.find(key); found && o.unsaved[i].Model != nil {
			rows = append(rows, o.unsaved[i])
		}
	}
	return rows, err
}

func (o overlay) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	if err := o.Store.Pages(ctx, q, func(rows []Row) error { return fn(slices.DeleteFunc(rows, o.overrides)) }); err != nil {
		return err
	}
	return fn(slices.DeleteFunc(slices.Clone(o.unsaved), func(row Row) bool { return row.Model == nil }))
}
