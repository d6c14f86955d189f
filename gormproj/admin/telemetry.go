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
