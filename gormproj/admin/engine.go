package admin

import (
	"context"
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

// maxCauses are listed. Errors that differ in more than numbers and quotes may be as many as the letters.
const maxCauses = 50

func readCauses(ctx context.Context, e *gormproj.Engine, name string) (causesView, error) {
	causes, err := e.DeadLetterCauses(ctx, name)
	view := causesView{Causes: []causeView{}, Others: max(0, len(causes)-maxCauses)}
	for _, c := range causes[:len(causes)-view.Others] {
		view.Causes = append(view.Causes, causeView(c))
	}
	return view, err
}

const defaultLetters = 20

// readLetters reads a page of at most limit letters, and stops early once they reach maxBytes. It reads one at
// a time, as their sizes are not known in advance.
func readLetters(ctx context.Context, e *gormproj.Engine, name string, q gormproj.DeadLetterQuery, maxBytes int) (lettersPage, error) {
	page, limit := lettersPage{Letters: []letterView{}}, q.Limit
	q.Limit = 1
	for size := 0; ; {
		found, err := e.DeadLetters(ctx, name, q)
		if err != nil || len(found) == 0 {
			return page, err
		}
		if len(page.Letters) == limit || size >= maxBytes {
			page.Next = q.After
			return page, nil
		}
		l := found[0]
		page.Letters, q.After = append(page.Letters, letterView(l)), l.Seq
		size += len(l.Payload) + len(l.Metadata) + len(l.Error) + len(l.Stack)
	}
}
