package gormproj

import (
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/plan"
)

// Track makes one of the app's own tables an upstream that publishes T, for [From], [Join], [Collect], [Group], [Mirror] and listeners.
// T is the table's GORM entity, or a smaller struct with the same TableName and key. Only its columns are recorded.
//
// The app goes on writing the table as it always has: with GORM, with SQL, or from another program. Triggers log each committed change,
// and the first start takes in the rows that are there. A soft-deleted row counts as deleted. The table must exist before [Engine.Start].
//
// The log keeps only each row's latest state, unless there is [KeepHistory]. Its other options are [DroppedColumn], [Shared] and [RenamedFrom].
func Track[T any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Tracked, reflect.TypeFor[T](), append(slices.Clip(opts), PublishState()))
}

// KeepHistory has the log keep every change of a tracked table, until [Engine.Retire]. Only then may
// a downstream have a listener that takes the model, and do [Repository.History] and [Repository.At] work.
func KeepHistory() Option { return Option{func(d *plan.Definition) { d.KeepHistory = true }} }

// DroppedColumn is [DroppedField] for a table with [KeepHistory]: the columns are gone from its struct for good, and were not renamed.
func DroppedColumn(names ...string) Option {
	return Option{func(d *plan.Definition) { d.DroppedColumns = append(d.DroppedColumns, names...) }}
}

// InferTables returns the struct types of the tracked tables among the projections. It is for tests, which must create those.
func InferTables(projections []Projection) (rows []reflect.Type) {
	for _, definition := range define(projections) {
		if definition.Kind == plan.Tracked {
			rows = append(rows, definition.Model)
		}
	}
	return rows
}
