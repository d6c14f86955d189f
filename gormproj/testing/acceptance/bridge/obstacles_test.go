package bridge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (w world) publish(body []byte) uint64 {
	w.Helper()
	ack, err := w.js.Publish(testapp.Context(w), w.name, body)
	testapp.Must(w, err)
	return ack.Sequence
}

func TestAMalformedMessageStopsTheReaderUntilItIsDeleted(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		source, reader := w.source(), w.reader()
		source.Deliver(deposits(0, 3)...)
		stray := w.publish([]byte("hello"))
		source.Deliver(deposits(3, 6)...)

		w.halted(reader, "in", "message 2", "malformed", "delete it")
		reader.MustSync("accounts")
		testapp.Equal(w, rows(w.T, reader), fold(deposits(0, 3)...))

		testapp.Must(w, w.stream.DeleteMsg(testapp.Context(w), stray))
		w.recovers(reader, "in")
		w.arrives(source, reader, deposits(0, 6)...)
	})
}

func TestAnEventTooLargeStopsTheRelayBeforeIt(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(jetstream.StreamConfig{MaxMsgSize: 1000})
		source, reader := w.source(), w.reader()
		events := []any{Deposited{"a", 1, ""}, Deposited{"a", 2, strings.Repeat("x", 2000)}, Deposited{"a", 3, ""}}
		source.Append(events...)
		w.halted(source, "out", "bank.Deposited at position 2", "message size of 1000")
		testapp.Equal(w, w.relayed(), 1)

		w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxMsgSize = -1 })
		w.recovers(source, "out")
		events = append(events, Deposited{"b", 4, strings.Repeat("x", 2<<20)}, Deposited{"a", 5, ""})
		source.Append(events[3:]...)
		w.halted(source, "out", "position 4", "max_payload of 1048576")
		testapp.Equal(w, w.relayed(), 3)

		_, err := source.Redact(testapp.Context(w), "b", func(r *gormproj.Record) error {
			r.Event = Deposited{"b", 4, ""}
			return nil
		})
		testapp.Must(w, err)
		w.recovers(source, "out")
		w.arrives(source, reader, events...)
	})
}

func TestAFullStreamStopsTheRelay(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(jetstream.StreamConfig{MaxMsgs: 2, Discard: jetstream.DiscardNew})
		source, reader := w.source(), w.reader()
		source.Deliver(deposits(0, 1)...)
		source.Deliver(deposits(1, 2)...)
		source.Append(deposits(2, 5)...)
		w.halted(source, "out", "position 3", "maximum messages")
		w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxMsgs = -1 })
		w.recovers(source, "out")
		w.arrives(source, reader, deposits(0, 5)...)
	})
}

func TestMessagesThatAreGoneUnreadStopTheReader(t *testing.T) {
	for name, lose := range map[string]struct {
		do   func(w world)
		says string
	}{
		"expired": {func(w world) {
			w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxAge, c.Duplicates = 100*time.Millisecond, 100*time.Millisecond })
			testapp.Until(w, "they have expired", func() bool { return w.state().Msgs == 0 })
		}, "messages 2 to 3"},
		"deleted": {func(w world) { testapp.Must(w, w.stream.DeleteMsg(testapp.Context(w), 2)) }, "positions 4 to 5"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				from, to := w.database(), w.database()
				source, reader := w.start(from, w.relay()), w.start(to, w.ingester(), accounts())
				source.Append(deposits(0, 3)...)
				w.arrives(source, reader, deposits(0, 3)...)
				reader.MustStop()
				source.Deliver(deposits(3, 5)...)
				source.Deliver(deposits(5, 6)...)
				lose.do(w)

				reader = w.start(to, w.ingester(), accounts())
				w.halted(reader, "in", lose.says, "expired or were deleted unread", "start over")
				reader.MustSync("accounts")
				testapp.Equal(w, rows(w.T, reader), fold(deposits(0, 3)...))

				// Starting over, as the error says, adds what is missing.
				reader.MustStop()
				w = w.withStream(jetstream.StreamConfig{})
				source = w.start(from, natsbridge.Relay("out-2", w.js, w.name))
				w.arrives(source, w.start(to, natsbridge.Ingester("in-2", w.js, w.name), accounts()), deposits(0, 6)...)
			})
		})
	}
}

func TestAReplacedStreamStopsBoth(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 3)...)
		w.arrives(source, reader, deposits(0, 3)...)
		w.replaceStream()

		source.Append(deposits(3, 6)...)
		for name, app := range map[string]*testapp.App{"out": source, "in": reader} {
			testapp.Until(w, name+" sees the new stream", func() bool { return strings.Contains(app.StatusOf(name).Error, "had 1 before") })
			w.halted(app, name, "was replaced")
		}
		testapp.Equal(w, w.relayed(), 0)
	})
}

func TestASecondSourceCannotShareAStream(t *testing.T) {
	eachDatabase(t, func(w world) {
		first, second := w.source(), w.source()
		first.Deliver(deposits(0, 3)...)
		second.Append(deposits(3, 9)...)
		w.halted(second, "out", "another log")
		testapp.Equal(w, w.relayed(), 3)
	})
}

// A live-only event that the log lacks may have been pruned, but not if the log has never come that far.
func TestASecondSourceCannotShareAStreamThatEndsInAPublishedEvent(t *testing.T) {
	eachDatabase(t, func(w world) {
		first, second := w.source(), w.source()
		testapp.Must(w, gormproj.Publish(first.DB, deposits(0, 3)...))
		first.MustSync()
		second.Append(Audited{})
		w.halted(second, "out", "another log")
		testapp.Equal(w, w.relayed(), 3)
	})
}

func TestARelayNamesWhatIsWrongWithItsStream(t *testing.T) {
	eachDatabase(t, func(w world) {
		wild := w.withStream(jetstream.StreamConfig{Subjects: []string{w.name + ".>"}})
		for stream, says := range map[string]string{"absent": "create it", wild.name: "wildcards"} {
			source := w.start(w.database(), natsbridge.Relay("out", w.js, stream))
			source.Append(Audited{})
			w.halted(source, "out", stream, says)
		}
	})
}

func TestALockableProjectionInAnotherProcessStopsTheReader(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, d := w.source(), w.database()
		fold := gormproj.On(func(e Deposited, a *Account) { a.deposit(e) })
		testapp.New(w, d.Open(w), config, gormproj.Entity[Account]("accounts", fold, gormproj.Lockable()))
		reader := w.start(d, w.ingester())
		source.Deliver(deposits(0, 3)...)
		testapp.Until(w, "the reader says why it has stopped", func() bool {
			return strings.Contains(reader.StatusOf("in").Error, `lockable projection "accounts" hears bank.Deposited`)
		})

		upgraded := w.start(d, gormproj.Entity[Account]("accounts", fold, gormproj.Version(2)))
		w.recovers(reader, "in")
		reader.MustSync()
		w.arrives(source, upgraded, deposits(0, 3)...)
	})
}

func TestALockableProjectionMayNotHearWhatAnIngesterAdds(t *testing.T) {
	eachDatabase(t, func(w world) {
		app := testapp.New(w, w.database().Open(w), config)
		lockable := gormproj.Entity[Account]("accounts", gormproj.On(func(Deposited, *Account) {}), gormproj.Lockable())
		testapp.Mentions(w, app.Register(lockable, w.ingester()), `"accounts"`, "bank.Deposited", `ingester "in"`, "natsbridge.Only")
		testapp.Must(w, app.Register(lockable, w.ingester(natsbridge.Only("bank.Audited")), w.relay()))
	})
}
