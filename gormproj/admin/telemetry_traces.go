package admin

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/projections/projections/gormproj/internal/eventlog"
)

// eventTracer is a projection.Tracer. The log holds a W3C traceparent, whichever propagator the app uses.
type eventTracer struct{ tracer trace.Tracer }

const traceparent = "traceparent"

func (eventTracer) Origin(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceparent]
}

func (t eventTracer) Begin(ctx context.Context, projection string, e *eventlog.Event) (context.Context, func(error)) {
	// A link, not a parent: the command has ended, and a dead letter may be retried days later.
	var links []trace.Link
	command := trace.LinkFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceparent: e.Trace}))
	if command.SpanContext.IsValid() {
		links = append(links, command)
	}
	ctx, span := t.tracer.Start(ctx, "process "+projection, trace.WithSpanKind(trace.SpanKindConsumer), trace.WithLinks(links...), trace.WithAttributes(
		projectionKey.String(projection),
		attribute.String("gormproj.event.name", e.Name),
		attribute.String("gormproj.event.id", e.ID),
		attribute.Int64("gormproj.event.position", e.Position),
	))
	return ctx, func(err error) {
		if err != nil && ctx.Err() == nil { // being stopped is no failure
			span.SetAttributes(errorType(err))
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}
