package dialect

// Veto is a trigger that fails some of the writes to one of the library's tables.
type Veto struct {
	Name, Table string
	// Write is INSERT, or UPDATE OF a column.
	Write string
	// Row is a condition on NEW alone. If is any condition, and is evaluated only for the rows that meet Row.
	Row, If string
	// Message must have no quotes and no percent sign.
	Message string
	// Transient gives the error that class where the database can, so that no event is blamed for it.
	Transient bool
}
