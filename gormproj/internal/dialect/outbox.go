package dialect

import (
	"errors"
	"strconv"
	"strings"
)

// EventColumns are the columns that the outbox and the log have in common.
const EventColumns = "id, name, aggregate, kind, time_us, traceparent, metadata, payload, tenant, form"

// EventWidth is the number of EventColumns.
const EventWidth = 10

// SequenceRows is the most rows that one Sequence call moves.
const SequenceRows = 10_000

// Sequenced is the outcome of one Sequence call.
type Sequenced struct {
	Observation
	Moved int // rows taken from the outbox
}

// ErrRaced means that another process was numbering the same events. Try again at once.
var ErrRaced = errors.New("another process numbered the events")

// OutboxInsert returns a statement that inserts the values, EventWidth to a row. If
// the guard has Stamps, it ends in a WHERE clause that checks them.
func (s *Syntax) OutboxInsert(values int, guard Guard) string {
	const insert = "INSERT INTO gormproj_outbox (" + EventColumns + ") "
	if guard.Stamps == nil {
		return insert + s.eventRows(values)
	}
	// This runs with every Append, and an aggregate would cost PostgreSQL more.
	unknown := "SELECT 1 FROM gormproj_lock_rules"
	if len(guard.Stamps) > 0 {
		unknown += " WHERE stamp NOT IN (" + List(len(guard.Stamps), func(i int) string { return strconv.FormatInt(guard.Stamps[i], 10) }) + ")"
	}
	return insert + "SELECT * FROM (" + s.eventRows(values) + ") events WHERE NOT EXISTS (" + unknown + ")"
}

func (s *Syntax) eventRows(values int) string {
	const kind, micros, form = 3, 4, 9 // the columns that are not text, whose first row tells their type
	var rows strings.Builder
	rows.Grow(16 * values)
	rows.WriteString("VALUES (")
	for n := range values {
		if n > 0 && n%EventWidth == 0 {
			rows.WriteString("), (")
		} else if n > 0 {
			rows.WriteString(", ")
		}
		if n == kind || n == micros || n == form {
			rows.WriteString("CAST(" + s.Param(n+1) + " AS bigint)")
		} else {
			rows.WriteString(s.Param(n + 1))
		}
	}
	rows.WriteString(")")
	return rows.String()
}
