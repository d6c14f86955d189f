package dialect

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"
)

// Column is a column as the database knows it.
type Column struct {
	Name    string
	Type    string // without length or precision, as a cast would cut a value to fit those
	Collate bool   // it is text, ordered otherwise than by its bytes
	// LooseEquality is set if the database may take two different values as equal, as it does in citext.
	LooseEquality bool
	// Zone is set if the column drops a time's zone, and the driver reads it in one other than UTC.
	Zone *time.Location

	declared string // Type with its length or precision
	enum     bool   // it, or its element if it is an array
	// size and scale are the numbers in declared. size is meaningful only if sized is set.
	sized       bool
	size, scale int
	dates       dateHandling
}

// dateHandling says which times a column takes as calendar dates.
type dateHandling int

const (
	noDates dateHandling = iota
	midnightsAreDates
	allAreDates
)

// Coercer tells what a column gives back for a value that was written to it.
type Coercer interface {
	// Preserves reports whether the column gives back unchanged every value that has the sample's
	// type and that it accepts. A json.RawMessage stands for JSON whose formatting does not matter.
	Preserves(c Column, sample any) bool
	// Coerce works the result out without the database, or returns ErrUnpredictable.
	Coerce(c Column, value driver.Value) (driver.Value, error)
	// Evaluate asks the database. The value is a driver.Value or an Expression.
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
	case c.dates == allAreDates, c.dates == midnightsAreDates && IsMidnight(t):
		return Date(t)
	case c.Zone != nil && !t.IsZero():
		t = sameClock(t.In(c.Zone), time.UTC)
	}
	return t.UTC().Truncate(time.Microsecond)
}

// ReadTime returns the instant meant by a time that comes from the column, or from WriteTime.
func (c Column) ReadTime(t time.Time) time.Time {
	if c.Zone == nil {
		return t.UTC().Truncate(time.Microsecond)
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
