package dialect

import (
	"database/sql/driver"
	"errors"
	"slices"
)

// Image is what the log has of a row. It is stored as its Mark, followed by its Cells in the database's own spelling.
type Image struct {
	Mark  Mark
	Cells []Cell
}

// Mark says what an Image stands for. The values are stored.
type Mark string

// The marks. Only a State has more than the row's key and tenant.
const (
	State    Mark = "+"
	Deletion Mark = "-"
	TooLarge Mark = "!"
)

// Cell is a column, with its value as a driver would give it.
type Cell struct {
	Column string
	Value  driver.Value
}

// Find returns the index of a column's cell, or -1.
func (i Image) Find(column string) int {
	return slices.IndexFunc(i.Cells, func(c Cell) bool { return c.Column == column })
}

// Only returns the values of the columns, with nil for one that it lacks.
func (i Image) Only(columns []string) []Cell {
	cells := make([]Cell, len(columns))
	for n, column := range columns {
		cells[n].Column = column
		if at := i.Find(column); at >= 0 {
			cells[n] = i.Cells[at]
		}
	}
	return cells
}

// ErrBadImage means that a payload is no Image.
var ErrBadImage = errors.New("the logged row is corrupt")
