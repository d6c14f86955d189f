package bridge_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// replaceStream deletes the stream, and makes an empty one under its name.
func (w world) replaceStream() {
	w.Helper()
	testapp.Must(w, w.js.DeleteStream(testapp.Context(w), w.name))
	_, err := natstest.CreateStream(w.js, jetstream.StreamConfig{Name: w.name})
	testapp.Must(w, err)
}

// deliverEach makes a message of each event.
func deliverEach(source *testapp.App, events []any) {
	for _, e := range events {
		source.Deliver(e)
	}
}

// halts is halted for an obstacle that Sync has no reason to wait for.
func (w world) halts(app *testapp.App, name string, parts ...string) {
	w.Helper()
	testapp.Until(w, name+" halts", func() bool { return app.StatusOf(name).State == gormproj.StateHalted })
	testapp.Mentions(w, errors.New(app.StatusOf(name).Error), parts...)
}

// expireAll waits until the stream's messages have expired, and lets later ones stay.
func (w world) expireAll() {
	w.Helper()
	end := w.state().LastSeq
	w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxAge, c.Duplicates = 100*time.Millisecond, 100*time.Millisecond })
	testapp.Until(w, "they have expired", func() bool { return w.state().FirstSeq > end })
	w.reconfigure(func(*jetstream.StreamConfig) {})
}

// forgetAnchor leaves an ingester's records as a release without anchors wrote them.
func (w world) forgetAnchor(reader *testapp.App) {
	w.Helper()
	testapp.Must(w, reader.DB.Exec("DELETE FROM gormproj_copies").Error)
}

// The new stream's sequences and positions continue the old one's, so only its events tell it apart.
func TestAnIngesterHaltsAtAnotherStreamUnderTheSameName(t *testing.T) {
	for name, c := range map[string]struct {
		messages int
		opts     []natsbridge.Option
		then     func(w world, source, reader *testapp.App)
	}{
		"longer":        {messages: 4},
		"as long":       {messages: 2},
		"none is taken": {messages: 4, opts: []natsbridge.Option{natsbridge.Only("bank.Audited")}},
		"no anchor":     {messages: 4, then: func(w world, _, reader *testapp.App) { w.forgetAnchor(reader) }},
		"its start has expired": {messages: 2, then: func(w world, source, _ *testapp.App) {
			w.expireAll()
			source.Deliver(deposits(20, 21)...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				source, reader := w.source(), w.reader(c.opts...)
				deliverEach(source, deposits(0, 2))
				reader.MustSync()
				before := rows(w.T, reader)
				source.MustStop()
				reader.MustStop()

				w.replaceStream()
				source = w.source()
				deliverEach(source, deposits(10, 10+c.messages))
				if c.then != nil {
					c.then(w, source, reader)
				}
				testapp.Must(w, reader.Start(testapp.Context(w)))
				w.halts(reader, "in", "message 2", "was replaced", "start over")
				reader.MustSync("accounts")
				testapp.Equal(w, rows(w.T, reader), before)
			})
		})
	}
}

func TestARunningIngesterStaysHaltedWhenTheNewStreamOutgrowsTheOld(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 1)...)
		w.arrives(source, reader, deposits(0, 1)...)
		source.MustStop()
		w.replaceStream()
		testapp.Until(w, "it has seen the new stream", func() bool { return strings.Contains(reader.StatusOf("in").Error, "had 1 before") })

		deliverEach(w.source(), deposits(10, 13))
		testapp.Until(w, "it has seen the new messages", func() bool { return strings.Contains(reader.StatusOf("in").Error, "is not the one") })
		w.halted(reader, "in", "was replaced")
		testapp.Equal(w, rows(w.T, reader), fold(deposits(0, 1)...))
	})
}

func TestARelayHaltsAtAnotherStreamOfTheSameLength(t *testing.T) {
	eachDatabase(t, func(w world) {
		source := w.source()
		source.Deliver(deposits(0, 1)...)
		source.MustStop()
		w.replaceStream()
		w.source().Deliver(deposits(10, 11)...)

		source.Append(deposits(1, 2)...)
		testapp.Must(w, source.Start(testapp.Context(w)))
		w.halted(source, "out", "another log")
		testapp.Equal(w, w.relayed(), 1)
	})
}

func TestBothCarryOnInAStreamThatWasRestoredWhole(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 3)...)
		w.arrives(source, reader, deposits(0, 3)...)
		source.MustStop()
		reader.MustStop()
		raw, err := w.stream.GetMsg(testapp.Context(w), 1)
		testapp.Must(w, err)
		w.replaceStream()
		w.publish(raw.Data)

		testapp.Must(w, errors.Join(source.Start(testapp.Context(w)), reader.Start(testapp.Context(w))))
		source.Append(deposits(3, 6)...)
		w.arrives(source, reader, deposits(0, 6)...)
	})
}

func TestAnIngesterCarriesOnWithoutAnAnchorAndAfterItsMessageHasExpired(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		for i, meanwhile := range []func(){func() {}, func() { w.forgetAnchor(reader) }, w.expireAll} {
			reader.MustStop()
			meanwhile()
			source.Deliver(deposits(i, i+1)...)
			testapp.Must(w, reader.Start(testapp.Context(w)))
			w.arrives(source, reader, deposits(0, i+1)...)
		}
	})
}
