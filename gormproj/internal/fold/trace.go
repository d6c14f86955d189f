package fold

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
)

// Tracer follows live events from the command to the listeners. It must be safe for concurrent use.
type Tracer interface {
	// Origin returns the Trace of an event that is appended under ctx.
	Origin(ctx context.Context) string
	// Begin returns the context for an event's listeners. end is called once, with their outcome.
	Begin(ctx context.Context, projection string, e *eventlog.Event) (_ context.Context, end func(error))
}

// traces reports whether the Tracer follows the message's work.
func (f *Folder) traces(m *message) bool {
	return f.tracer != nil && m.mode == listener.Live && (m.lead || len(m.units) > 0)
}

// foldTraced is fold, within a span if the work is the projection's own.
func (f *Folder) foldTraced(listening context.Context, tx *database.Tx, s *stage, m *message) error {
	if !f.traces(m) || !s.own {
		return f.fold(listening, tx, s, m)
	}
	listening, f.span = f.tracer.Begin(listening, s.Name, m.event)
	err := f.fold(listening, tx, s, m)
	f.endSpan(err)
	return err
}

func (f *Folder) endSpan(err error) {
	if f.span != nil {
		f.span(err)
		f.span = nil
	}
}

// traceFailure gives a span to a failure that has none, as it came before the listeners or after them.
func (f *Folder) traceFailure(m *message, failure *Failure) {
	if f.traces(m) && f.span == nil {
		_, end := f.tracer.Begin(context.Background(), f.Plan.Name, m.event)
		end(failure)
	}
}
