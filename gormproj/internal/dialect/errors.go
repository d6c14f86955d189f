package dialect

import "errors"

// ErrorClass is the kind of cause that a driver's error code indicates.
type ErrorClass int

// The values of ErrorClass.
const (
	// Unknown means that the code does not tell whether the data or the set-up is at fault.
	Unknown ErrorClass = iota
	// Transient means that the database is at fault, and the same work can succeed later.
	Transient
	// ReadOnly is transient too, but may last as long as the connection, such as one to a demoted primary.
	ReadOnly
	// Refused means that the data is at fault: a constraint, a type or a limit rejects it.
	Refused
)

// Doubt is set for an error that the work and the database can both cause, with the same code.
type Doubt int

// The values of Doubt.
const (
	NoDoubt Doubt = iota
	// Interrupted means that the connection or the transaction was lost, as in an outage, or through its misuse.
	Interrupted
	// TimedOut means that a statement took too long: it is slow, or it waited for another transaction.
	TimedOut
	// OverLimit means that a limit was exceeded: one on a row, or one on the whole database.
	OverLimit
)

// ErrRefused marks a value that the library itself knows the database cannot hold.
var ErrRefused = errors.New("cannot be stored")
