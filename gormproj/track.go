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
//
// # Rows
//
// A T has had AfterFind, and its times are in UTC. An update that changes none of its columns logs nothing, and a change that is made before an
// [Append] comes before its events. Tracking of a row begins with its intake or its first update. A row that changes tenant leaves one and joins
// the other. A row that T cannot read, such as 300 in an int8, a key spelled "007", a UUID key in upper case or a row without a tenant, halts
// the views whatever their [Policy]. Where a listener needs every state, change the field's type to end that.
//
// An intake locks no row, and carries on after a crash. A rebuild's cutover waits for it.
//
// The [Repository] of T reads the table itself. On SQLite it compares times by their instant, which no index serves.
//
// Views keep copies of the rows, with each field as its serializer or Value method writes it, so an encrypted one stays so. A struct with both
// AfterFind and a hook for writing is refused, as those may encrypt too.
//
// # Triggers
//
// Creating them waits for open writers, and holds up new ones. It gives up after 150 ms and tries again, as Status says. The engine checks them
// in each poll and at each Sync, and gives them the columns of every running build. It also reconciles after a tracked column's type has changed or
// the table was rewritten, and on SQLite after any change of the schema. Under Config.ExternalSchema their loss is a stall; on SQLite they depend
// on the table's unique indexes, so take the SQL from a database that has those. [Engine.Pause] holds the views and the intake, but not the triggers.
//
// On PostgreSQL they run with the rights of the role that created them, so writers need none on the library's tables. That role must own the
// table, or have SELECT, UPDATE and TRIGGER on it.
//
// # Redaction
//
// [Engine.RedactEvents] cannot change a row's key. A column that cannot be read is zero, and is dropped from a state that is changed. Without
// KeepHistory the call first waits for the listeners that are at work. One that is paused, halted or not run gets only each row's latest state, and
// of a deleted row the key. Such a key goes too if it is text, once every projection has had the deletion; until then the call fails and names them.
// Each selected state that is superseded and has yet to be compacted counts as changed, so on a busy table select the rows by Aggregate.
//
// Removals also find a misspelled UUID, which does not count towards a Limit. If a retired table is tracked again, its views and mirrors
// catch up, but no listener hears of the changes in between.
//
// # Limits
//
// T may have 400 columns. SQLite 3.45 logs a float above 1e110 or below 1e-80 up to two units in the last place off, and 3.54 exactly. On SQLite a
// row of more than 128 MiB cannot be read, and a native DROP COLUMN of a tracked column is refused.
func Track[T any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Tracked, reflect.TypeFor[T](), append(slices.Clip(opts), PublishState()))
}

// KeepHistory has the log keep every change of a tracked table, until [Engine.Retire]. Only then may
// a downstream have a listener that takes the model, and do [Repository.History] and [Repository.At] work.
// That lasts even if the option is removed. A change has the time of the database's clock, on SQLite to the millisecond.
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
