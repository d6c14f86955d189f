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
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// overdrawable fails on a negative amount, until it is mended.
func overdrawable(mended *atomic.Bool, opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[balance]("balances", append(opts, gormproj.Listen(func(e paid, b *balance) error {
		if e.Amount < 0 && !mended.Load() {
			return errors.New("overdrawn: " + e.Account)
		}
		b.Total += e.Amount
		return nil
	}))...)
}

// probe is the SDK with its in-memory readers.
type probe struct {
	t       *testing.T
	reader  *sdkmetric.ManualReader
	spans   *tracetest.SpanRecorder
	tracers *sdktrace.TracerProvider
	stop    func() error
}

func instrument(t *testing.T, app *testapp.App) *probe {
	t.Helper()
	p := &probe{t: t, reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	p.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(p.spans))
	var err error
	p.stop, err = admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(p.reader)), p.tracers)
	testapp.Must(t, err)
	return p
}

func onlyLetter(t *testing.T, app *testapp.App, name string) string {
	t.Helper()
	letters, err := app.DeadLetters(t.Context(), name, gormproj.DeadLetterQuery{Limit: 1})
	testapp.Must(t, err)
	testapp.Equal(t, len(letters), 1)
	return letters[0].ID
}

func TestInstrumentTakesOneAtATimeUntilStopped(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		_, err := admin.Instrument(nil, nil, nil)
		testapp.Mentions(t, err, "needs an engine")

		app := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool)))
		first := instrument(t, app)
		refused := &probe{t: t, reader: sdkmetric.NewManualReader()}
		_, err = admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(refused.reader)), nil)
		testapp.Mentions(t, err, "already instrumented")
		testapp.Equal(t, refused.collect(), readings{})

		testapp.Must(t, first.stop())
		second := instrument(t, app)
		testapp.Must(t, first.stop()) // which must leave the second alone
		app.Deliver(paid{Account: "a", Amount: 1})
		second.await(readings{"events.applied live balances": 1})
		testapp.Equal(t, first.collect(), readings{})
		testapp.Equal(t, len(first.spans.Ended()), 0)
	})
}

func TestInstrumentTakesNilProviders(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool), gormproj.OnError(gormproj.Skip)))
		p := instrument(t, app)
		testapp.Must(t, p.stop())
		p.reader = sdkmetric.NewManualReader()
		deliver := func(stop func() error, err error) {
			testapp.Must(t, err)
			app.Deliver(paid{Account: "a", Amount: 1})
			app.Deliver(paid{Account: "a", Amount: -1})
			testapp.Must(t, stop())
		}
		deliver(admin.Instrument(app.Engine, nil, nil))
		deliver(admin.Instrument(app.Engine, sdkmetric.NewMeterProvider(sdkmetric.WithReader(p.reader)), nil))
		deliver(admin.Instrument(app.Engine, nil, p.tracers))
		p.await(readings{"events.applied live balances": 1, "failures error live balances": 3})
		testapp.Equal(t, len(p.spans.Ended()), 1+3)
	})
}

// trail keeps each message from Info up, with its letter and the user on its context.
type trail struct {
	mu    sync.Mutex
	lines []string
}

type userKey struct{}

func (*trail) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h *trail) WithAttrs([]slog.Attr) slog.Handler             { return h }
func (h *trail) WithGroup(string) slog.Handler                  { return h }

func (h *trail) Handle(ctx context.Context, r slog.Record) error {
	words := []string{r.Message}
	for a := range r.Attrs {
		if a.Key == "letter" {
			words = append(words, a.Value.String())
		}
	}
	// The cutover is made by whichever worker gets there, the caller's or the engine's.
	if user, ok := ctx.Value(userKey{}).(string); ok && r.Message != "rebuilt" {
		words = append(words, "by", user)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lines = append(h.lines, strings.Join(words, " "))
	return nil
}

func TestTheLogTellsWhatOperatorsDid(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var trail trail
		var mended atomic.Bool
		app := testapp.Start(t, d.Open(t), gormproj.Config{Logger: slog.New(&trail), Attempts: 1}, overdrawable(&mended, gormproj.OnError(gormproj.Park)))
		ctx := context.WithValue(testapp.Context(t), userKey{}, "ops")

		app.Deliver(paid{Account: "a", Amount: -1})
		discarded := onlyLetter(t, app, "balances")
		testapp.Must(t, app.Discard(ctx, "balances", discarded))
		app.Deliver(paid{Account: "b", Amount: -1})
		retried := onlyLetter(t, app, "balances")
		testapp.Mentions(t, app.Retry(ctx, "balances", retried), "overdrawn")
		mended.Store(true)
		testapp.Must(t, app.Retry(ctx, "balances", retried))
		testapp.Mentions(t, app.Pause(ctx, "mistyped"), "not found")
		testapp.Must(t, app.Pause(ctx, "balances"))
		testapp.Must(t, app.Resume(ctx, "balances"))
		_, err := app.Redact(ctx, "a", func(r *gormproj.Record) error { r.Metadata["redacted"] = true; return nil })
		testapp.Must(t, err)
		testapp.Must(t, app.Rebuild(ctx, "balances"))
		app.MustStop()
		testapp.Must(t, app.Retire(ctx, "balances"))

		testapp.Equal(t, slices.DeleteFunc(trail.lines, func(line string) bool { return strings.HasPrefix(line, "database trouble") }), []string{
			"event failed; parked " + discarded, "dead letter discarded " + discarded + " by ops",
			"event failed; parked " + retried, "dead letter failed again " + retried + " by ops", "dead letter retried " + retried + " by ops",
			"paused by ops", "resumed by ops", "redacted by ops", "rebuild started by ops", "rebuilt", "retired by ops",
		})
	})
}
