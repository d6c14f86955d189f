package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/state"
)

const (
	laneKey    = attribute.Key("gormproj.lane")
	stateKey   = attribute.Key("gormproj.projection.state")
	verdictKey = attribute.Key("gormproj.dead_letter.verdict")

	// collectTimeout keeps a database that hangs from holding up the app's other metrics.
	collectTimeout = 5 * time.Second
)

// metrics implements projection.Meter. Its counters measure this process's work, and its gauges the state that
// all processes share.
type metrics struct {
	engine       *gormproj.Engine
	registration metric.Registration

	applied, failures metric.Int64Counter
	duration          metric.Float64Histogram

	status, lag, letters, remaining, rebuildHalted metric.Int64ObservableGauge
	lagTime                                        metric.Float64ObservableGauge
}

func newMetrics(e *gormproj.Engine, meter metric.Meter) (_ *metrics, err error) {
	counter := func(name, unit, description string) metric.Int64Counter {
		c, failure := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		err = errors.Join(err, failure)
		return c
	}
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		g, failure := meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		err = errors.Join(err, failure)
		return g
	}
	duration, durationErr := meter.Float64Histogram("gormproj.transaction.duration", metric.WithUnit("s"),
		metric.WithDescription("Duration of the transactions that applied events."),
		metric.WithExplicitBucketBoundaries(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30))
	lagTime, lagTimeErr := meter.Float64ObservableGauge("gormproj.lag.age", metric.WithUnit("s"),
		metric.WithDescription("Age of the first event that the projection has not passed."))
	m := &metrics{
		engine: e, duration: duration, lagTime: lagTime,
		applied:       counter("gormproj.events.applied", "{event}", "Events applied and committed."),
		failures:      counter("gormproj.failures", "{failure}", "Failed attempts at an event, or at the database."),
		status:        gauge("gormproj.projection.status", "", "1 for the state that the projection is in, and 0 for the others."),
		lag:           gauge("gormproj.lag.events", "{event}", "Committed events that the projection has not passed."),
		letters:       gauge("gormproj.dead_letters", "{letter}", "Dead letters that wait to be retried or discarded."),
		remaining:     gauge("gormproj.rebuild.remaining", "{event}", "Events that a rebuild has yet to replay."),
		rebuildHalted: gauge("gormproj.rebuild.halted", "", "1 while a rebuild is halted, and otherwise 0."),
	}
	if err := errors.Join(err, durationErr, lagTimeErr); err != nil {
		return nil, err
	}
	m.registration, err = meter.RegisterCallback(m.collect, m.status, m.lag, m.lagTime, m.letters, m.remaining, m.rebuildHalted)
	return m, err
}

func (m *metrics) Applied(projection string, lane state.Lane, events int, took time.Duration) {
	of := metric.WithAttributes(projectionKey.String(projection), laneKey.String(string(lane)))
	m.applied.Add(context.Background(), int64(events), of)
	m.duration.Record(context.Background(), took.Seconds(), of)
}

func (m *metrics) Failed(projection string, lane state.Lane, err error) {
	m.failures.Add(context.Background(), 1, metric.WithAttributes(projectionKey.String(projection), laneKey.String(string(lane)), errorType(err)))
}

// collect returns no error, as the SDK would then export none of the app's metrics.
func (m *metrics) collect(ctx context.Context, o metric.Observer) error {
	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	statuses, err := m.engine.Status(ctx)
	if err != nil {
		otel.Handle(fmt.Errorf("collect the projections' gauges: %w", err))
	}
	for _, s := range statuses {
		m.observe(o, s)
	}
	return nil
}

// observe reports zeros too, so that an alert ends when its cause does.
func (m *metrics) observe(o metric.Observer, s gormproj.Status) {
	with := func(more ...attribute.KeyValue) metric.ObserveOption {
		return metric.WithAttributes(append(more, projectionKey.String(s.Name))...)
	}
	for _, state := range states {
		o.ObserveInt64(m.status, oneIf(s.State == state), with(stateKey.String(string(state))))
	}
	o.ObserveInt64(m.lag, s.Lag, with())
	o.ObserveFloat64(m.lagTime, s.LagTime.Seconds(), with())
	o.ObserveInt64(m.letters, int64(s.Skipped), with(verdictKey.String(string(state.Skipped))))
	o.ObserveInt64(m.letters, int64(s.Parked), with(verdictKey.String(string(state.Parked))))
	rebuild := cmp.Or(s.Rebuild, &gormproj.RebuildProgress{})
	o.ObserveInt64(m.remaining, max(0, rebuild.Target-rebuild.Position), with())
	o.ObserveInt64(m.rebuildHalted, oneIf(rebuild.Error != ""), with())
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
