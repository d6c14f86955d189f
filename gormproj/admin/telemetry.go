package admin

import (
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
)

const (
	telemetryScope = "github.com/projections/projections/gormproj"
	projectionKey  = attribute.Key("gormproj.projection.name")
)

// Instrument reports e's metrics and spans to OpenTelemetry until stop is called. Either provider may be nil.
// Call it before or after Register and Start; it fails if e is already instrumented. Call it in a process that
// only appends too, so that listeners' spans can link to that process's traces.
//
// Collecting metrics reads the database, so call stop before closing that.
//
// # Metrics
//
// Each has the attribute gormproj.projection.name, and those of a process's work also gormproj.lane: live, rebuild or verify. A first catch-up and
// a rebuild in place are in live.
//
//   - gormproj.events.applied counts a fan-out once, a dead letter when it is retried, and in a downstream each upstream state.
//   - gormproj.transaction.duration is a histogram, in seconds. In a backlog a transaction gathers events for 2 s, or for up to a quarter of
//     TakeoverAfter if it has many rows to write.
//   - gormproj.failures counts attempts, by error.type: panic, timeout, decode, error (a listener's, or a refused row) or database (transient, a broker's too).
//   - gormproj.projection.status has the attribute gormproj.projection.state, and gormproj.dead_letters has gormproj.dead_letter.verdict: skipped or parked.
//   - gormproj.lag.age is in seconds, and 0 if the first event was imported.
//
// The gauges come from one call of Status. If that fails or takes over 5 s, they are left out, and the error goes to otel.Handle.
//
// # Spans
//
// Append and Publish store their context's W3C traceparent. Each attempt at a live event has a consumer span, "process <projection>", linked to it, in
// any process and down every chain. History, a backlog from downtime, imports and replays have none. It is a root, but in Retry a child of the caller's.
//
// It covers the listeners, which find it in their context, and not the bulk write or the commit. Its attributes are gormproj.projection.name,
// gormproj.event.name, gormproj.event.id and gormproj.event.position. A failure sets its status and error.type, and one outside the listeners
// gets a span of its own. An event that was rolled back with a neighbour has a span for each run.
func Instrument(e *gormproj.Engine, meters metric.MeterProvider, tracers trace.TracerProvider) (stop func() error, err error) {
	if e == nil {
		return nil, errors.New("gormproj: Instrument needs an engine")
	}
	var observer projection.Observer
	if tracers != nil {
		observer.Tracer = eventTracer{tracers.Tracer(telemetryScope)}
	}
	unregister := func() error { return nil }
	if meters != nil {
		m, err := newMetrics(e, meters.Meter(telemetryScope))
		if err != nil {
			return nil, fmt.Errorf("gormproj: create the metrics: %w", err)
		}
		observer.Meter, unregister = m, m.registration.Unregister
	}
	detach, ok := core(e).Observe(&observer)
	if !ok {
		return nil, errors.Join(errors.New("gormproj: the engine is already instrumented: call the earlier Instrument's stop first"), unregister())
	}
	return sync.OnceValue(func() error {
		detach()
		return unregister()
	}), nil
}

// errorType classifies an error. Telemetry never gets the error's text, which may quote a key or a payload
// that Redact could not erase from a collector.
func errorType(err error) attribute.KeyValue {
	kind := "error"
	switch failed, fromEvent := errors.AsType[*failure.Failure](err); {
	case !fromEvent:
		kind = "database"
	case failed.Letter.Stack != "":
		kind = "panic"
	case failed.TimedOut:
		kind = "timeout"
	case failed.Event != nil && failed.Event.Err != nil:
		kind = "decode"
	}
	return attribute.String("error.type", kind)
}
