package admin_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

type otelPaid struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

type otelBalance struct {
	ID    string
	Total int64
}

// otelBalances fails on a negative amount, until it is mended.
func otelBalances(mended *atomic.Bool, opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[otelBalance]("balances", append(opts, gormproj.Listen(func(e otelPaid, b *otelBalance) error {
		if e.Amount < 0 && !mended.Load() {
			return errors.New("overdrawn: " + e.Account)
		}
		b.Total += e.Amount
		return nil
	}))...)
}

// otelProbe is the SDK with its in-memory readers.
type otelProbe struct {
	t       *testing.T
	reader  *sdkmetric.ManualReader
	spans   *tracetest.SpanRecorder
	tracers *sdktrace.TracerProvider
	stop    func() error
}

func otelInstrument(t *testing.T, app *rig.App) *otelProbe {
	t.Helper()
	p := &otelProbe{t: t, reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	p.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(p.spans))
	var err error
	p.stop, err = admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(p.reader)), p.tracers)
	rig.Must(t, err)
	return p
}

func otelOnlyLetter(t *testing.T, app *rig.App, name string) string {
	t.Helper()
	letters, err := app.DeadLetters(t.Context(), name, 0, 1)
	rig.Must(t, err)
	rig.Equal(t, len(letters), 1)
	return letters[0].ID
}

func TestInstrumentTakesOneAtATimeUntilStopped(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		_, err := admin.Instrument(nil, nil, nil)
		rig.Mentions(t, err, "needs an engine")

		app := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(new(atomic.Bool)))
		first := otelInstrument(t, app)
		refused := &otelProbe{t: t, reader: sdkmetric.NewManualReader()}
		_, err = admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(refused.reader)), nil)
		rig.Mentions(t, err, "already instrumented")
		rig.Equal(t, refused.collect(), otelPoints{})

		rig.Must(t, first.stop())
		second := otelInstrument(t, app)
		rig.Must(t, first.stop()) // which must leave the second alone
		app.Deliver(otelPaid{"a", 1})
		second.await(otelPoints{"events.applied live balances": 1})
		rig.Equal(t, first.collect(), otelPoints{})
		rig.Equal(t, len(first.spans.Ended()), 0)
	})
}

func TestInstrumentTakesNilProviders(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := rig.Start(t, d.Open(t), gormproj.Config{}, otelBalances(new(atomic.Bool), gormproj.OnError(gormproj.Skip)))
		p := otelInstrument(t, app)
		rig.Must(t, p.stop())
		p.reader = sdkmetric.NewManualReader()
		deliver := func(stop func() error, err error) {
			rig.Must(t, err)
			app.Deliver(otelPaid{"a", 1})
			app.Deliver(otelPaid{"a", -1})
			rig.Must(t, stop())
		}
		deliver(admin.Instrument(app.Engine, nil, nil))
		deliver(admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(p.reader)), nil))
		deliver(admin.Instrument(app.Engine, nil, p.tracers))
		p.await(otelPoints{"events.applied live balances": 1, "failures error live balances": 3})
		rig.Equal(t, len(p.spans.Ended()), 1+3)
	})
}

// otelTrail keeps each message from Info up, with its letter and the user on its context.
type otelTrail struct {
	mu    sync.Mutex
	lines []string
}

type otelUser struct{}

func (*otelTrail) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h *otelTrail) WithAttrs([]slog.Attr) slog.Handler             { return h }
func (h *otelTrail) WithGroup(string) slog.Handler                  { return h }

func (h *otelTrail) Handle(ctx context.Context, r slog.Record) error {
	words := []string{r.Message}
	for a := range r.Attrs {
		if a.Key == "letter" {
			words = append(words, a.Value.String())
		}
	}
	// The switch is made by whichever worker gets there, the caller's or the engine's.
	if user, ok := ctx.Value(otelUser{}).(string); ok && r.Message != "rebuilt" {
		words = append(words, "by", user)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lines = append(h.lines, strings.Join(words, " "))
	return nil
}

func TestTheLogTellsWhatOperatorsDid(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var trail otelTrail
		var mended atomic.Bool
		app := rig.Start(t, d.Open(t), gormproj.Config{Logger: slog.New(&trail), Attempts: 1}, otelBalances(&mended, gormproj.OnError(gormproj.Park)))
		ctx := context.WithValue(rig.Context(t), otelUser{}, "ops")

		app.Deliver(otelPaid{"a", -1})
		discarded := otelOnlyLetter(t, app, "balances")
		rig.Must(t, app.Discard(ctx, "balances", discarded))
		app.Deliver(otelPaid{"b", -1})
		retried := otelOnlyLetter(t, app, "balances")
		rig.Mentions(t, app.Retry(ctx, "balances", retried), "overdrawn")
		mended.Store(true)
		rig.Must(t, app.Retry(ctx, "balances", retried))
		rig.Mentions(t, app.Pause(ctx, "mistyped"), "not found")
		rig.Must(t, app.Pause(ctx, "balances"))
		rig.Must(t, app.Resume(ctx, "balances"))
		_, err := app.Redact(ctx, "a", func(*gormproj.Record) error { return nil })
		rig.Must(t, err)
		rig.Must(t, app.Rebuild(ctx, "balances"))
		app.MustStop()
		rig.Must(t, app.Retire(ctx, "balances"))

		rig.Equal(t, slices.DeleteFunc(trail.lines, func(line string) bool { return strings.HasPrefix(line, "database trouble") }), []string{
			"event failed; parked " + discarded, "dead letter discarded " + discarded + " by ops",
			"event failed; parked " + retried, "dead letter failed again " + retried + " by ops", "dead letter retried " + retried + " by ops",
			"paused by ops", "resumed by ops", "redacted by ops", "rebuild started by ops", "rebuilt", "retired by ops",
		})
	})
}
