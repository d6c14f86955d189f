package main

import (
	"log"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/projections/projections/gormproj/admin"
)

// telemetry times a catch-up with the SDK's providers against one with none.
func telemetry(d *database) {
	want, _ := standard.seed(d)
	instrumented := func() time.Duration {
		engine, reader := d.engine(entity[int]()), sdkmetric.NewManualReader()
		stop := must(admin.Instrument(engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)), sdktrace.NewTracerProvider()))
		took := catchUpTime(engine)
		d.expect(nameOf[int](), want)
		check(engine.Stop(ctx))
		check(stop())
		if counted := applied(reader); counted != want.Movements {
			log.Panicf("the metrics count %d events, want %d", counted, want.Movements)
		}
		d.resetProjections(engine)
		return took
	}
	t := medians(instrumented, d.catchesUp(want, entity[int]()))
	d.compareRates("catch-up with OpenTelemetry, to no provider", standard.events, t[0], t[1])
}

func applied(reader sdkmetric.Reader) int64 {
	var collected metricdata.ResourceMetrics
	check(reader.Collect(ctx, &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		if m.Name == "gormproj.events.applied" {
			return m.Data.(metricdata.Sum[int64]).DataPoints[0].Value
		}
	}
	return 0
}
