package dialect

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fault tells trouble that passes from data that will never be accepted.
type Fault int

// The kinds of Fault.
const (
	Unknown Fault = iota
	Trouble       // the database's: the same work can succeed later
	Refusal       // the data's: a constraint or a type rejects it
)

// ErrRefused marks a value that the library itself knows the database cannot hold.
var ErrRefused = errors.New("cannot be stored")

func (postgres) Blame(err error) Fault {
	var state interface{ SQLState() string }
	var connect *pgconn.ConnectError
	if errors.As(err, &connect) || errors.Is(err, driver.ErrBadConn) {
		return Trouble
	}
	if !errors.As(err, &state) {
		return Unknown
	}
	among := func(codes ...string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(state.SQLState(), code) })
	}
	switch {
	case among("08", "40", "53", "57", "58", "26", "55P03", "25P03", "25006", "42P05"),
		among("0A000") && strings.Contains(err.Error(), "cached plan"):
		return Trouble
	case among("22", "23", "27", "44", "54", "P0", "25P02"): // the last follows an error that a listener hid
		return Refusal
	}
	return Unknown
}

func (sqlite) Blame(err error) Fault {
	switch resultCode(err) {
	case 5, 6, 7, 8, 9, 10, 13, 14, 15, 17: // busy, locked, memory, read-only, interrupt, I/O, full, open, protocol, schema
		return Trouble
	case 18, 19, 20: // too big, constraint, mismatch
		return Refusal
	}
	return Unknown
}
