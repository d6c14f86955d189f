package dialect

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"time"
)

// Column describes a column. Dialect.Columns fills in every field. For the library's own tables,
// callers may instead give just a Name and a Type: text, smallint, integer, bigint or BytesType.
type Column struct {
	Name string
	// Type has no length or precision, as a cast to those would silently cut a value.
	Type string
	// LooseEquality is set if the database may take two different values as equal, as it does in citext.
	LooseEquality bool
	// Zone is set if the column drops a time's zone, and the driver reads it in one other than UTC.
	Zone *time.Location

	// Exact is set if its times may be finer than a microsecond.
	Exact bool
	// The remaining fields are for the dialect that filled them in.

	Declared    string // Type with its length or precision
	Collate     bool   // the column is text that is not ordered by its bytes
	Enum        bool   // the type, or an array's element type, is an enum
	Sized       bool   // Declared has a length or a precision
	Size, Scale int    // the numbers in Declared, if Sized is set
	Dates       DateHandling
}

// BytesType is the Column.Type of a binary column, for which databases have no common name.
const BytesType = "{bytes}"

// DateHandling says which times a column stores as calendar dates.
type DateHandling int

// The values of DateHandling.
const (
	NoDates DateHandling = iota
	MidnightsAreDates
	AllAreDates
)

// Coercer predicts what a column returns for a value that was written to it. Columns round, pad and
// reformat values, and a cached model must equal the one that would be loaded.
type Coercer interface {
	// Preserves reports whether every value of the sample's type that the column accepts is read back
	// unchanged. False is always a safe answer. A json.RawMessage stands for JSON whose formatting does not
	// matter.
	Preserves(c Column, sample any) bool
	// Coerce returns exactly what Upsert and then a SELECT would, without using the database. It
	// returns ErrUnpredictable if it cannot be sure. Any other error means that the column refuses the value.
	Coerce(c Column, value driver.Value) (driver.Value, error)
	// Evaluate asks the database for the same result, and writes nothing. The value is an
	// Expression, or a driver.Value for which Coerce returned ErrUnpredictable.
	Evaluate(ctx context.Context, q Querier, c Column, value any) (driver.Value, error)
}

// ErrUnpredictable means that only the database can tell what a column makes of a value.
var ErrUnpredictable = errors.New("only the database can tell what it stores")

// Expression is SQL that computes a column's value.
type Expression struct {
	SQL  string
	Args []any
}

// WriteTime returns the time to send to the column. It is always in UTC, so that SQLite's text
// sorts, and so that the result does not depend on how a driver sends zones.
func (c Column) WriteTime(t time.Time) time.Time {
	switch {
	case c.Dates == AllAreDates, c.Dates == MidnightsAreDates && IsMidnight(t):
		return Date(t)
	case c.Zone != nil && !t.IsZero():
		t = sameClock(t.In(c.Zone), time.UTC)
	}
	return c.inUTC(t)
}

func (c Column) inUTC(t time.Time) time.Time {
	if c.Exact {
		return t.UTC()
	}
	return t.UTC().Truncate(time.Microsecond)
}

// ReadTime returns the instant meant by a time that comes from the column, or from WriteTime.
func (c Column) ReadTime(t time.Time) time.Time {
	if c.Zone == nil {
		return c.inUTC(t)
	}
	if sameClock(t, time.UTC).IsZero() {
		return time.Time{}
	}
	return sameClock(t, c.Zone)
}

// Date returns midnight UTC on the day that t has in its own zone.
func Date(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// IsMidnight reports whether t is the start of a day in its own zone.
func IsMidnight(t time.Time) bool { return sameClock(t, time.UTC).Equal(Date(t)) }

// sameClock returns the time at which clocks in zone show what t shows.
func sameClock(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), zone)
}

// timeLayouts are those that SQLite's drivers write or read.
var timeLayouts = []string{
	"2006-01-02 15:04:05Z07:00", time.RFC3339, "2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 -0700 -0700",
	time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly,
}

// ParseTime reads a time that a column holds as text.
func ParseTime(text string) (time.Time, bool) {
	text, _, _ = strings.Cut(text, " m=") // Go's monotonic clock, which modernc.org/sqlite writes
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
