package reading_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (p process) wantEvents(q gormproj.EventQuery, want ...any) {
	p.t.Helper()
	var got []any
	for _, entry := range collect(p.t, p.Events(p.ctx, q)) {
		got = append(got, entry.Event)
	}
	testapp.Equal(p.t, got, want)
}

func TestEventsSelectsFromAllThatWasCommitted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d)
		a1, b, both, torn, a2 := Noted{"a", "1"}, Noted{"b", "x"}, Circulated{[]string{"a", "b"}, "2"}, Torn{"a"}, Noted{"a", "2"}
		p.Append(a1, b)
		testapp.Must(t, gormproj.Publish(p.DB, Noted{"a", "live only"}))
		wantError(t, p.DB.Transaction(func(tx *gorm.DB) error { return errors.Join(gormproj.Append(tx, Noted{"a", "undone"}), errBang) }), errBang)
		p.Append(both, torn, a2)

		p.wantEvents(gormproj.EventQuery{}, a1, b, both, torn, a2)
		p.wantEvents(gormproj.EventQuery{Aggregate: "a"}, a1, torn, a2)
		p.wantEvents(gormproj.EventQuery{Aggregate: "nobody"})
		p.wantEvents(gormproj.EventQuery{Names: []string{"torn", "circulated"}}, both, torn)
		p.wantEvents(gormproj.EventQuery{Names: []string{"unknown"}})
		p.wantEvents(gormproj.EventQuery{After: 2, Limit: 2}, both, torn)
		p.wantEvents(gormproj.EventQuery{Aggregate: "a", Names: []string{"noted"}, After: 1, Limit: 1}, a2)
		p.wantEvents(gormproj.EventQuery{After: 99})

		testapp.Mentions(t, firstError(p.Events(p.ctx, gormproj.EventQuery{Limit: -1})), "Limit")
		testapp.Mentions(t, firstError(p.Events(p.ctx, gormproj.EventQuery{Aggregate: struct{ A, B string }{}})), "no registered event has an aggregate id like")
	})
}

func TestAnEntryIsTheEventAsItWasStored(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d, entity.pages())
		record := gormproj.Record{ID: "id", Time: day(2), Event: Noted{"a", strings.Repeat("long", 1000)}, Metadata: gormproj.Metadata{"by": "Ada"}}
		testapp.Must(t, gormproj.Import(p.DB, record, record))
		testapp.Must(t, p.Start(p.ctx))
		want := gormproj.Entry{Record: record, Name: "noted", Position: 1}
		testapp.Equal(t, collect(t, p.Events(p.ctx, gormproj.EventQuery{})), []gormproj.Entry{want})
		testapp.Equal(t, collect(t, p.pages.History(p.ctx, "a"))[0].Entry, want)
	})
}

func TestEventsGoesOnPastOneThatCannotBeDecoded(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		idle(t, d).Append(Torn{"a"}, Noted{"a", "1"})
		p := idleOn(t, d.Open(t), gormproj.Config{Events: events[:1]})
		var got []any
		var problems []error
		for entry, err := range p.Events(p.ctx, gormproj.EventQuery{}) {
			got, problems = append(got, entry.Event), append(problems, err)
		}
		testapp.Equal(t, got, []any{json.RawMessage(`{"Page":"a"}`), Noted{"a", "1"}})
		testapp.Mentions(t, problems[0], "position 1", "torn")
		testapp.Must(t, problems[1])
	})
}

func TestIteratorsStreamPagesAndHoldNoConnection(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const many = 2100 // more than a page of any kind
		p := idleOn(t, withOneConnection(t, d), gormproj.Config{Events: events}, entity.pages())
		p.Append(notes("a", "", many)...)
		last := int64(many)
		// The body appends, and the iterator must end at what was committed before it began.
		wantAll := func(positions iter.Seq[int64]) {
			t.Helper()
			var count int64
			through := last
			for position := range positions {
				count++
				if position != count {
					t.Fatalf("got position %d; want %d", position, count)
				}
				if count%1000 == 1 {
					testapp.Must(t, gormproj.Append(p.DB.WithContext(p.ctx), Noted{"a", ""}))
					p.number()
					last++
				}
			}
			testapp.Equal(t, count, through)
		}
		for _, q := range []gormproj.EventQuery{{}, {Aggregate: "a"}} {
			wantAll(func(yield func(int64) bool) {
				p.Events(p.ctx, q)(func(e gormproj.Entry, err error) bool { testapp.Must(t, err); return yield(e.Position) })
			})
		}
		wantAll(func(yield func(int64) bool) {
			p.pages.History(p.ctx, "a")(func(c gormproj.Change[Page], err error) bool { testapp.Must(t, err); return yield(c.Position) })
		})

		// A later page is read only when the loop comes to it.
		ctx, cancel := context.WithCancel(p.ctx)
		defer cancel()
		var err error
		for _, err = range p.Events(ctx, gormproj.EventQuery{}) {
			cancel()
		}
		wantError(t, err, context.Canceled)
	})
}

func TestWhatWouldWaitForAListenerIsRefusedInsideIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var p process
		var problems []error
		p = idle(t, d, entity.pages(), gormproj.Effects("reader", gormproj.Listen(func(ctx context.Context, _ Noted) {
			problems = []error{
				firstError(p.Events(ctx, gormproj.EventQuery{})), firstError(p.pages.History(ctx, "a")),
				errorOf(p.pages.At(ctx, "a", day(1))), errorOf(p.pages.Latest(ctx, "a")), p.pages.Wait(ctx),
				firstError(p.pages.Watch(ctx, "a")), firstError(p.pages.WatchQuery(ctx, gormproj.Query{Limit: 1})),
			}
		})))
		testapp.Must(t, p.Start(p.ctx))
		p.Deliver(Noted{"a", "1"})
		p.MustStop()
		testapp.Equal(t, len(problems), 7)
		for _, err := range problems {
			testapp.Mentions(t, err, "inside a listener")
		}
	})
}
