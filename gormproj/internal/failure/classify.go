// Package failure owns what happens when work fails. It classifies the error, finds
// the event and key to blame, applies the projection's policy, and reports the outcome.
package failure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// Class says whose fault an error is, and so what is done about it.
type Class int

// The classes.
const (
	// None is the class of nil.
	None Class = iota
	// Conflict means that another process got there first, or that the database went back. The worker reads again.
	Conflict
	// Transient trouble, such as a lost connection, is retried.
	Transient
	// Lasting trouble, such as a missing table, is retried too, and shows as a stall until someone mends it.
	Lasting
	// Unproven is a store's error that may be either Lasting or Event. It is Event if the store takes other rows.
	Unproven
	// Event is the fault of an event or its listeners. The projection's policy applies.
	Event
)

// Classify returns the error's class.
func Classify(db *database.DB, err error) Class {
	switch {
	case err == nil:
		return None
	case IsConflict(err):
		return Conflict
	case db.Transient(err):
		return Transient
	case errors.As(err, new(unproven)):
		return Unproven
	case errors.As(err, new(*Failure)) || db.Refused(err):
		return Event
	}
	return Lasting
}

// IsConflict reports whether the error's class is Conflict.
func IsConflict(err error) bool {
	return errors.Is(err, state.ErrOvertaken) || errors.Is(err, eventlog.ErrRewound)
}

// unproven counts as a refusal while the search for the culprit lasts.
type unproven struct{ cause error }

func (u unproven) Error() string { return u.cause.Error() }

func (u unproven) Unwrap() []error { return []error{u.cause, dialect.ErrRefused} }

// OfStore marks a store's error as Unproven, unless its code says whose fault it is.
func OfStore(ctx context.Context, db *database.DB, err error) error {
	if ctx.Err() == nil && Classify(db, err) == Lasting {
		return unproven{err}
	}
	return err
}

// AsLasting returns the store's own error from an Unproven one, once no event turns out to be at fault.
func AsLasting(err error) error {
	if u, ok := errors.AsType[unproven](err); ok {
		return u.cause
	}
	return err
}

type blameless struct{ error }

func (b blameless) Unwrap() error { return b.error }

// Blameless marks the engine's own error, met on the way to the app's code. Blame returns it as it is.
func Blameless(err error) error { return blameless{err} }

// IsBlameless reports whether the error has that mark.
func IsBlameless(err error) bool { return errors.As(err, new(blameless)) }

// BlameOnlyRefusal marks a store's error as Blameless, unless the database has refused a key or a row.
func BlameOnlyRefusal(ctx context.Context, db *database.DB, err error) error {
	if err = OfStore(ctx, db, err); err == nil || db.Refused(err) {
		return err
	}
	return Blameless(err)
}

type overrun struct {
	took   time.Duration
	result error
}

// Overrun is the error of listeners that took so long that the transaction is lost. result is what they returned.
func Overrun(took time.Duration, result error) error {
	return overrun{took.Round(time.Millisecond), result}
}

func (o overrun) Error() string {
	return fmt.Sprintf("took %s, which is longer than TakeoverAfter (result: %v)", o.took, o.result)
}

func (o overrun) Unwrap() error { return o.result }
