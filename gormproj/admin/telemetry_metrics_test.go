package admin_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

// otelPoints has values by the metric's name and its attributes' values, in the order of their keys.
// A histogram's value is its count.
type otelPoints map[string]float64

func (p *otelProbe) collect() otelPoints {
	p.t.Helper()
	var collected metricdata.ResourceMetrics
	rig.Must(p.t, p.reader.Collect(p.t.Context(), &collected))
	points := otelPoints{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			add := func(attributes attribute.Set, value float64) {
				name := strings.TrimPrefix(m.Name, "gormproj.")
				for _, a := range attributes.ToSlice() {
					name += " " + a.Value.AsString()
				}
				points[name] = value
			}
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				otelEach(data.DataPoints, add)
			case metricdata.Gauge[int64]:
				otelEach(data.DataPoints, add)
			case metricdata.Gauge[float64]:
				otelEach(data.DataPoints, add)
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					add(point.Attributes, float64(point.Count))
				}
			}
		}
	}
	return points
}

func otelEach[N int64 | float64](points []metricdata.DataPoint[N], add func(attribute.Set, float64)) {
	for _, point := range points {
		add(point.Attributes, float64(point.Value))
	}
}

// await checks some points. Work is counted just after its commit, which Sync may see first.
func (p *otelProbe) await(want otelPoints) {
	p.t.Helper()
	got := otelPoints{}
	rig.Until(p.t, fmt.Sprint("the metrics reach ", want), func() bool {
		all, reached := p.collect(), true
		for name, value := range want {
			if point, ok := all[name]; ok {
				got[name] = point
			}
			reached = reached && got[name] >= value
		}
		return reached
	})
	rig.Equal(p.t, got, want)
}

func TestMetricsFollowAParkedKey(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(&mended, gormproj.OnError(gormproj.Park)))
		p := otelInstrument(t, app)
		app.Deliver(otelPaid{"a", 1})
		p.await(otelPoints{"events.applied live balances": 1, "transaction.duration live balances": 1})

		// The events before the bad one are folded, rolled back and folded again.
		app.Deliver(otelPaid{"a", 1}, otelPaid{"b", 1}, otelPaid{"b", -1}, otelPaid{"b", 1}, otelPaid{"a", 1})
		p.await(otelPoints{
			"events.applied live balances": 4, "failures error live balances": 3,
			"dead_letters parked balances": 2, "dead_letters skipped balances": 0,
		})

		letter := otelOnlyLetter(t, app, "balances")
		rig.Mentions(t, app.Retry(t.Context(), "balances", letter), "overdrawn")
		p.await(otelPoints{"events.applied live balances": 4, "failures error live balances": 4})
		mended.Store(true)
		rig.Must(t, app.Retry(t.Context(), "balances", letter))
		p.await(otelPoints{"events.applied live balances": 6, "dead_letters parked balances": 0})

		rig.Must(t, app.Rebuild(t.Context(), "balances"))
		_, err := app.Verify(t.Context(), "balances")
		rig.Must(t, err)
		p.await(otelPoints{"events.applied live balances": 6, "events.applied rebuild balances": 6, "events.applied verify balances": 6})
	})
}

func TestAFanOutAcrossPartitionsIsAppliedOnce(t *testing.T) {
	type split struct{ Accounts []string }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(new(atomic.Bool), gormproj.Partitions(4),
			gormproj.Key[split]("Accounts"), gormproj.On(func(_ split, b *otelBalance) { b.Total++ })))
		p := otelInstrument(t, app)
		app.Deliver(split{strings.Fields("a b c d e f g h")}, otelPaid{"a", 1}, otelPaid{"b", 1})
		app.MustStop()
		p.await(otelPoints{"events.applied live balances": 3})
	})
}

func TestMetricsTellOfLagAndAHalt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		anHourAgo := func() time.Time { return time.Now().Add(-time.Hour) }
		app := rig.New(t, d.Open(t), gormproj.Config{Now: anHourAgo, Events: []gormproj.EventType{gormproj.Event[otelPaid]("paid")}})
		p := otelInstrument(t, app)
		rig.Equal(t, p.collect(), otelPoints{})
		rig.Must(t, app.Register(otelBalances(&mended)))
		p.await(otelPoints{"projection.status balances stopped": 1})

		rig.Must(t, app.Start(t.Context()))
		app.Append(otelPaid{"a", 1}, otelPaid{"a", -1}, otelPaid{"a", 1})
		p.await(otelPoints{
			"projection.status balances halted": 1, "projection.status balances stopped": 0, "projection.status balances live": 0,
			"lag.events balances": 2, "events.applied live balances": 1,
		})
		if age := p.collect()["lag.age balances"]; age < time.Hour.Seconds() {
			t.Errorf("the lag is %v s, for an event of an hour ago", age)
		}

		mended.Store(true)
		rig.Must(t, app.Resume(t.Context(), "balances"))
		app.MustSync()
		p.await(otelPoints{"projection.status balances live": 1, "projection.status balances halted": 0, "lag.events balances": 0, "lag.age balances": 0})
	})
}

func TestMetricsTellOfAHaltedRebuild(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		mended.Store(true)
		old := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(&mended))
		p := otelInstrument(t, old)
		old.Deliver(otelPaid{"a", 1}, otelPaid{"a", -1}, otelPaid{"a", 1})
		p.await(otelPoints{"rebuild.halted balances": 0, "rebuild.remaining balances": 0})
		rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(new(atomic.Bool), gormproj.Version(2)))
		p.await(otelPoints{"rebuild.halted balances": 1, "rebuild.remaining balances": 2, "projection.status balances live": 1})
	})
}

func TestFailuresAreCountedByKind(t *testing.T) {
	type garbled struct{ Account, Amount string }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := rig.Start(t, d.Open(t), gormproj.Config{Attempts: 1, ListenerTimeout: time.Millisecond, Events: []gormproj.EventType{gormproj.Event[otelPaid]("paid")}},
			gormproj.Effects("mail", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(ctx context.Context, e otelPaid) error {
				if e.Amount == 0 {
					panic("nothing was paid")
				}
				<-ctx.Done()
				return ctx.Err()
			})))
		p := otelInstrument(t, app)
		rig.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[garbled]("paid")}}).Append(garbled{"a", "much"})
		app.Deliver(otelPaid{"a", 0}, otelPaid{"a", 1})
		p.await(otelPoints{"failures decode live mail": 1, "failures panic live mail": 1, "failures timeout live mail": 1, "dead_letters skipped mail": 3})
	})
}

func TestCountersOutliveTheDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(new(atomic.Bool)))
		p := otelInstrument(t, app)
		rig.Must(t, app.DB.Exec("ALTER TABLE gormproj_checkpoints RENAME TO elsewhere").Error)
		app.Append(otelPaid{"a", 1})
		rig.Until(t, "the trouble is counted", func() bool { return p.collect()["failures database live balances"] > 0 })
		if lag, reported := p.collect()["lag.events balances"]; reported {
			t.Errorf("a lag of %v is reported, but it cannot be known", lag)
		}
	})
}
