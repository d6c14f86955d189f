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
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// readings has values by the metric's name and its attributes' values, in the order of their keys.
// A histogram's value is its count.
type readings map[string]float64

func (p *probe) collect() readings {
	p.t.Helper()
	var collected metricdata.ResourceMetrics
	testapp.Must(p.t, p.reader.Collect(p.t.Context(), &collected))
	points := readings{}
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
				eachPoint(data.DataPoints, add)
			case metricdata.Gauge[int64]:
				eachPoint(data.DataPoints, add)
			case metricdata.Gauge[float64]:
				eachPoint(data.DataPoints, add)
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					add(point.Attributes, float64(point.Count))
				}
			}
		}
	}
	return points
}

func eachPoint[N int64 | float64](points []metricdata.DataPoint[N], add func(attribute.Set, float64)) {
	for _, point := range points {
		add(point.Attributes, float64(point.Value))
	}
}

// await checks some points. Work is counted just after its commit, which Sync may see first.
func (p *probe) await(want readings) {
	p.t.Helper()
	got := readings{}
	testapp.Until(p.t, fmt.Sprint("the metrics reach ", want), func() bool {
		all, reached := p.collect(), true
		for name, value := range want {
			if point, ok := all[name]; ok {
				got[name] = point
			}
			reached = reached && got[name] >= value
		}
		return reached
	})
	testapp.Equal(p.t, got, want)
}

func TestAStallReachesTheMetricsOfAnotherProcess(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{TakeoverAfter: 6 * time.Second}, overdrawable(new(atomic.Bool)))
		p := instrument(t, testapp.New(t, d.Open(t), gormproj.Config{}))
		testapp.Must(t, app.DB.Exec("ALTER TABLE balances RENAME TO elsewhere").Error)
		app.Append(paid{Account: "a", Amount: 1})
		p.await(readings{"projection.status balances stalled": 1, "projection.status balances catching-up": 0})
	})
}

func TestMetricsFollowAParkedKey(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(&mended, gormproj.OnError(gormproj.Park)))
		p := instrument(t, app)
		app.Deliver(paid{Account: "a", Amount: 1})
		p.await(readings{"events.applied live balances": 1, "transaction.duration live balances": 1})

		// The events before the bad one are folded, rolled back and folded again.
		app.Deliver(paid{Account: "a", Amount: 1}, paid{Account: "b", Amount: 1}, paid{Account: "b", Amount: -1}, paid{Account: "b", Amount: 1}, paid{Account: "a", Amount: 1})
		p.await(readings{
			"events.applied live balances": 4, "failures error live balances": 3,
			"dead_letters parked balances": 2, "dead_letters skipped balances": 0,
		})

		letter := onlyLetter(t, app, "balances")
		testapp.Mentions(t, app.Retry(t.Context(), "balances", letter), "overdrawn")
		p.await(readings{"events.applied live balances": 4, "failures error live balances": 4})
		mended.Store(true)
		testapp.Must(t, app.Retry(t.Context(), "balances", letter))
		p.await(readings{"events.applied live balances": 6, "dead_letters parked balances": 0})

		testapp.Must(t, app.Rebuild(t.Context(), "balances"))
		_, err := app.Verify(t.Context(), "balances")
		testapp.Must(t, err)
		p.await(readings{"events.applied live balances": 6, "events.applied rebuild balances": 6, "events.applied verify balances": 6})
	})
}

func TestAFanOutAcrossPartitionsIsAppliedOnce(t *testing.T) {
	type split struct{ Accounts []string }
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool), gormproj.Partitions(4),
			gormproj.Key[split]("Accounts"), gormproj.On(func(_ split, b *balance) { b.Total++ })))
		p := instrument(t, app)
		app.Deliver(split{strings.Fields("a b c d e f g h")}, paid{Account: "a", Amount: 1}, paid{Account: "b", Amount: 1})
		app.MustStop()
		p.await(readings{"events.applied live balances": 3})
	})
}

func TestMetricsTellOfLagAndAHalt(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		anHourAgo := func() time.Time { return time.Now().Add(-time.Hour) }
		app := testapp.New(t, d.Open(t), gormproj.Config{Now: anHourAgo, Events: []gormproj.EventType{gormproj.Event[paid]("paid")}})
		p := instrument(t, app)
		testapp.Equal(t, p.collect(), readings{})
		testapp.Must(t, app.Register(overdrawable(&mended)))
		p.await(readings{"projection.status balances stopped": 1})

		testapp.Must(t, app.Start(t.Context()))
		app.Append(paid{Account: "a", Amount: 1}, paid{Account: "a", Amount: -1}, paid{Account: "a", Amount: 1})
		p.await(readings{
			"projection.status balances halted": 1, "projection.status balances stopped": 0, "projection.status balances live": 0,
			"lag.events balances": 2, "events.applied live balances": 1,
		})
		if age := p.collect()["lag.age balances"]; age < time.Hour.Seconds() {
			t.Errorf("the lag is %v s, for an event of an hour ago", age)
		}

		mended.Store(true)
		testapp.Must(t, app.Resume(t.Context(), "balances"))
		app.MustSync()
		p.await(readings{"projection.status balances live": 1, "projection.status balances halted": 0, "lag.events balances": 0, "lag.age balances": 0})
	})
}

func TestMetricsTellOfAHaltedRebuild(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		mended.Store(true)
		old := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(&mended))
		p := instrument(t, old)
		old.Deliver(paid{Account: "a", Amount: 1}, paid{Account: "a", Amount: -1}, paid{Account: "a", Amount: 1})
		p.await(readings{"rebuild.halted balances": 0, "rebuild.remaining balances": 0})
		testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool), gormproj.Version(2)))
		p.await(readings{"rebuild.halted balances": 1, "rebuild.remaining balances": 2, "projection.status balances live": 1})
	})
}

func TestFailuresAreCountedByKind(t *testing.T) {
	type garbled struct{ Account, Amount string }
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1, ListenerTimeout: time.Millisecond, Events: []gormproj.EventType{gormproj.Event[paid]("paid")}},
			gormproj.Effects("mail", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(ctx context.Context, e paid) error {
				if e.Amount == 0 {
					panic("nothing was paid")
				}
				<-ctx.Done()
				return ctx.Err()
			})))
		p := instrument(t, app)
		testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[garbled]("paid")}}).Append(garbled{"a", "much"})
		app.Deliver(paid{Account: "a", Amount: 0}, paid{Account: "a", Amount: 1})
		p.await(readings{"failures decode live mail": 1, "failures panic live mail": 1, "failures timeout live mail": 1, "dead_letters skipped mail": 3})
	})
}

func TestCountersOutliveTheDatabase(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool)))
		p := instrument(t, app)
		testapp.Must(t, app.DB.Exec("ALTER TABLE gormproj_checkpoints RENAME TO elsewhere").Error)
		app.Append(paid{Account: "a", Amount: 1})
		testapp.Until(t, "the trouble is counted", func() bool { return p.collect()["failures database live balances"] > 0 })
		if lag, reported := p.collect()["lag.events balances"]; reported {
			t.Errorf("a lag of %v is reported, but it cannot be known", lag)
		}
	})
}
