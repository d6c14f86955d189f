package dialect

import (
	"errors"
	"strings"
)

// EventColumns are the columns that the outbox and the log have in common.
const EventColumns = "id, name, aggregate, kind, time_us, trace, metadata, payload"

// EventWidth is the number of EventColumns.
const EventWidth = 8

// SequenceRows is the most rows that one Sequence call moves.
const SequenceRows = 5000

// Sequenced is the outcome of one Sequence call.
type Sequenced struct {
	Observation
	Moved int // rows taken from the outbox
}

// ErrRaced means that another process was numbering the same events. Try again at once.
var ErrRaced = errors.New("another process numbered the events")

// OutboxInsert is a statement that inserts the given number of values, EventWidth to a row.
func (s *Syntax) OutboxInsert(values int) string {
	var statement strings.Builder
	statement.WriteString("INSERT INTO gormproj_outbox (" + EventColumns + ") VALUES (")
	for n := range values {
		if n > 0 && n%EventWidth == 0 {
			statement.WriteString("), (")
		} else if n > 0 {
			statement.WriteString(", ")
		}
		statement.WriteString(s.Param(n + 1))
	}
	statement.WriteString(")")
	return statement.String()
}
