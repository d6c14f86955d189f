package admin_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// command appends an event under a span, and returns that as another process sees it.
func (p *probe) command(app *testapp.App, event any) trace.SpanContext {
	p.t.Helper()
	ctx, span := p.tracers.Tracer("app").Start(p.t.Context(), "command")
	defer span.End()
	testapp.Must(p.t, app.DB.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return gormproj.Append(tx, event) }))
	return span.SpanContext().WithRemote(true)
}

// spansOf returns a projection's spans, which must be so many, and each linked to the command.
func (p *probe) spansOf(projection string, count int, command trace.SpanContext) (spans tracetest.SpanStubs) {
	p.t.Helper()
	for _, span := range tracetest.SpanStubsFromReadOnlySpans(p.spans.Ended()) {
		if span.Name == "process "+projection {
			testapp.Equal(p.t, len(span.Links), 1)
			testapp.Equal(p.t, span.Links[0].SpanContext, command)
			spans = append(spans, span)
		}
	}
	testapp.Equal(p.t, len(spans), count)
	return spans
}

func attributesOf(span tracetest.SpanStub) map[attribute.Key]any {
	all := map[attribute.Key]any{}
	for _, a := range span.Attributes {
		all[a.Key] = a.Value.AsInterface()
	}
	return all
}

func TestSpansLinkToACommandInAnotherProcessAndDownChains(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var id string
		var inContext, inTx trace.SpanContext
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("paid")}}
		app := testapp.Start(t, d.Open(t), cfg,
			overdrawable(new(atomic.Bool), gormproj.PublishState()),
			gormproj.Effects("mail", gormproj.Listen(func(ctx context.Context, _ balance, d gormproj.Delivery) {
				id, inContext = d.EventID, trace.SpanContextFromContext(ctx)
			})),
			gormproj.Effects("audit", gormproj.Listen(func(tx *gorm.DB, _ paid) { inTx = trace.SpanContextFromContext(tx.Statement.Context) })),
		)
		p := instrument(t, app)
		writer := testapp.New(t, d.Open(t), cfg)
		command := instrument(t, writer).command(writer, paid{Account: "a", Amount: 1})
		app.MustSync()
		app.MustStop()

		span := p.spansOf("balances", 1, command)[0]
		testapp.Equal(t, attributesOf(span), map[attribute.Key]any{
			"gormproj.projection.name": "balances", "gormproj.event.name": "paid", "gormproj.event.id": id, "gormproj.event.position": int64(1),
		})
		testapp.Equal(t, span.SpanKind, trace.SpanKindConsumer)
		testapp.Equal(t, span.Status.Code, codes.Unset)
		testapp.Equal(t, inContext, p.spansOf("mail", 1, command)[0].SpanContext)
		testapp.Equal(t, inTx, p.spansOf("audit", 1, command)[0].SpanContext)
	})
}

func TestOnlyLiveEventsHaveSpans(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.New(t, d.Open(t), gormproj.Config{}, overdrawable(new(atomic.Bool), gormproj.OnError(gormproj.Skip)))
		p := instrument(t, app)
		app.Append(paid{Account: "history", Amount: 1}, paid{Account: "history", Amount: -1})
		testapp.Must(t, app.Start(t.Context()))
		app.MustSync()
		app.MustStop()
		app.Append(paid{Account: "backlog", Amount: 1})
		testapp.Must(t, app.Start(t.Context()))
		testapp.Must(t, gormproj.Import(app.DB, gormproj.Record{ID: "old", Time: time.Now(), Event: paid{Account: "imported", Amount: 1}}))
		app.Deliver(paid{Account: "live", Amount: 1})
		testapp.Must(t, app.Rebuild(t.Context(), "balances"))
		_, err := app.Verify(t.Context(), "balances")
		testapp.Must(t, err)

		spans := tracetest.SpanStubsFromReadOnlySpans(p.spans.Ended())
		testapp.Equal(t, len(spans), 1)
		testapp.Equal(t, attributesOf(spans[0])["gormproj.event.position"], any(int64(5)))
		testapp.Equal(t, len(spans[0].Links), 0) // its command had no span
	})
}

func TestEachFailedAttemptIsOnASpanWithoutItsText(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 2}, overdrawable(&mended, gormproj.OnError(gormproj.Park)))
		p := instrument(t, app)
		command := p.command(app, paid{Account: "secret", Amount: -1})
		app.MustSync()
		mended.Store(true)
		ctx, request := p.tracers.Tracer("app").Start(t.Context(), "retry")
		testapp.Must(t, app.Retry(ctx, "balances", onlyLetter(t, app, "balances")))

		spans := p.spansOf("balances", 3, command)
		for _, span := range spans[:2] {
			testapp.Equal(t, span.Status.Code, codes.Error)
			testapp.Equal(t, attributesOf(span)["error.type"], "error")
			if told := fmt.Sprint(attributesOf(span), span.Status, span.Events); strings.Contains(told, "secret") {
				t.Errorf("the span tells the key: %s", told)
			}
		}
		testapp.Equal(t, spans[2].Status.Code, codes.Unset)
		testapp.Equal(t, spans[2].Parent, request.SpanContext())
	})
}

func TestARefusedRowIsOnASpanAndIsNotApplied(t *testing.T) {
	type limited struct {
		ID    string
		Total int64 `gorm:"check:total >= 0"`
	}
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[limited]("limited",
			gormproj.OnError(gormproj.Skip), gormproj.On(func(e paid, l *limited) { l.Total += e.Amount })))
		p := instrument(t, app)
		command := p.command(app, paid{Account: "a", Amount: -1})
		app.MustSync()
		testapp.Equal(t, p.spansOf("limited", 3, command)[2].Status.Code, codes.Error) // after the listener's two, which went well
		app.Deliver(paid{Account: "a", Amount: 1})
		p.await(readings{"events.applied live limited": 1, "failures error live limited": 1})
	})
}

func TestStoppingIsNoFailure(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		entered := make(chan struct{})
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects("mail", gormproj.Listen(func(ctx context.Context, _ paid) error {
			close(entered)
			<-ctx.Done()
			return ctx.Err()
		})))
		p := instrument(t, app)
		command := p.command(app, paid{Account: "a", Amount: 1})
		testapp.Receive(t, entered)
		app.MustStop()
		testapp.Equal(t, p.spansOf("mail", 1, command)[0].Status.Code, codes.Unset)
		for name := range p.collect() {
			if strings.HasPrefix(name, "failures") || strings.HasPrefix(name, "events.applied") {
				t.Errorf("%s is counted", name)
			}
		}
	})
}
