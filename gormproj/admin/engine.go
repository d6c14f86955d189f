package admin

import (
	"errors"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/plan"
)

// This file has the helpers that the dashboard, the command line and the telemetry share.

func core(e *gormproj.Engine) *engine.Engine { return (*engine.Engine)(e) }

// states lists every State, from best to worst.
var states = []gormproj.State{
	gormproj.StateLive, gormproj.StateCatchingUp, gormproj.StatePaused, gormproj.StateStopped, gormproj.StateOutdated, gormproj.StateStalled, gormproj.StateHalted,
}

func isInMemory(s gormproj.Status) bool { return plan.Kind(s.Store) == plan.Memory }

// isBridge reports whether s carries events to or from a message broker.
func isBridge(s gormproj.Status) bool {
	return plan.Kind(s.Store) == plan.Relay || plan.Kind(s.Store) == plan.Ingester
}

// eventFailed reports whether err came from applying an event. Check it before other kinds of error, as a
// listener's error may wrap any of them.
func eventFailed(err error) bool {
	_, failed := errors.AsType[*failure.Failure](err)
	return failed || errors.Is(err, gormproj.ErrHalted)
}

func isNotFound(err error) bool { return !eventFailed(err) && errors.Is(err, gormproj.ErrNotFound) }

// wasDiscarded reports whether err comes from a discard that succeeded.
func wasDiscarded(err error) bool { return errors.Is(err, engine.ErrAfterDiscard) }
