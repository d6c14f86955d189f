package bridge_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAFullAccountStopsTheRelay(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, _ = w.withBroker(server.Options{})
		limitStorage := func(bytes int64) {
			limits := server.JetStreamAccountLimits{MaxMemory: -1, MaxStore: bytes, MaxStreams: -1, MaxConsumers: -1}
			testapp.Must(w, w.broker.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": limits}))
		}
		d := w.database()
		source, reader := w.start(d, w.relay()), w.reader()
		source.Deliver(Audited{}) // the broker checks the limit only once something is stored
		limitStorage(1000)
		event := Deposited{"a", 1, strings.Repeat("x", 2000)}
		source.Append(event)
		w.halts(testapp.New(w, d.Open(w), config), "out", "no storage left", "position 2", "limits exceeded for account")

		limitStorage(1 << 20)
		w.recovers(source, "out")
		w.arrives(source, reader, event)
	})
}

func TestAFullServerStopsTheRelay(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, _ = w.withBroker(server.Options{JetStreamMaxStore: 1000, JetStreamMaxMemory: 1 << 20})
		source := w.source()
		source.Deliver(Deposited{"a", 1, strings.Repeat("x", 2000)})
		source.Append(Audited{})
		w.halts(source, "out", "no storage left", "position 2")
	})
}

func TestAnAccountThatAllowsOnlyThreeReplicas(t *testing.T) {
	t.Parallel()
	cluster, err := natstest.Start()
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, cluster.Close()) })
	onDiskOnly := server.JetStreamAccountLimits{MaxStore: 1 << 30, MaxStreams: -1, MaxConsumers: -1}
	testapp.Must(t, cluster.SetLimits(map[string]server.JetStreamAccountLimits{"R3": onDiskOnly}))
	w := world{T: t, kind: "sqlite", cluster: cluster}.withStream(jetstream.StreamConfig{})
	_, err = w.js.CreateStream(testapp.Context(w), jetstream.StreamConfig{Name: "single", Replicas: 1})
	testapp.Mentions(w, err, "tiered limit")

	source, reader := w.source(), w.reader()
	source.Deliver(deposits(0, 3)...)
	testapp.Until(w, "the ingester has read the stream", func() bool {
		s := reader.StatusOf("in")
		if strings.Contains(s.Error, "tiered limit") {
			w.Fatal(s.Error)
		}
		return s.Position > 0
	})
	source.Append(deposits(3, 6)...)
	w.arrives(source, reader, deposits(0, 6)...)
}

// withMarkers returns the world with a stream that adds a marker when its last message expires.
func (w world) withMarkers(lifetime time.Duration) world {
	return w.withStream(jetstream.StreamConfig{SubjectDeleteMarkerTTL: lifetime, AllowMsgTTL: true, AllowRollup: true})
}

func TestADeleteMarkerIsNoEvent(t *testing.T) {
	for name, lifetime := range map[string]time.Duration{"in the stream": time.Hour, "expired unread": time.Second} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				w = w.withMarkers(lifetime)
				source, reader := w.source(), w.reader()
				source.Append(deposits(0, 3)...)
				w.arrives(source, reader, deposits(0, 3)...)
				reader.MustStop()
				w.expireIntoMarker()
				if lifetime == time.Second {
					testapp.Until(w, "the marker has expired", func() bool { return w.state().Msgs == 0 })
				}

				testapp.Must(w, reader.Start(testapp.Context(w)))
				reader.MustSync()
				source.Append(deposits(3, 6)...)
				w.arrives(source, reader, deposits(0, 6)...)
			})
		})
	}
}

// expireIntoMarker waits until a marker has taken the place of the stream's messages, and lets later ones stay.
// MaxAge ends the marker too, so on a very slow machine it may be gone by then.
func (w world) expireIntoMarker() {
	w.Helper()
	end := w.state().LastSeq
	w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxAge, c.Duplicates = time.Second, time.Second })
	testapp.Until(w, "there is a marker", func() bool { return w.state().LastSeq > end })
	w.reconfigure(func(*jetstream.StreamConfig) {})
}

func TestADeleteMarkerDoesNotHideEventsThatExpiredUnread(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withMarkers(time.Hour)
		w.source().Deliver(deposits(0, 3)...)
		w.expireIntoMarker()
		last := w.state().FirstSeq - 1
		w.halted(w.reader(), "in", fmt.Sprint("messages 1 to ", last), "expired or were deleted unread")
	})
}

// oneConsumer makes a stream that has room for one consumer, and would keep an abandoned one for long.
var oneConsumer = jetstream.StreamConfig{MaxConsumers: 1, ConsumerLimits: jetstream.StreamConsumerLimits{InactiveThreshold: time.Hour}}

func TestAnIngesterLeavesNoConsumerBehind(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(oneConsumer)
		source, d := w.source(), w.database()
		for i := range 3 {
			reader := w.start(d, w.ingester(), accounts())
			source.Append(deposits(i, i+1)...)
			w.arrives(source, reader, deposits(0, i+1)...)
			reader.MustStop()
			testapp.Until(w, "the consumer is gone", func() bool { return w.state().Consumers == 0 })
		}

		// At an obstacle it starts a new consumer for each try.
		reader, stray := w.start(d, w.ingester(), accounts()), w.publish([]byte("hello"))
		w.halted(reader, "in", "malformed")
		testapp.Must(w, w.stream.DeleteMsg(testapp.Context(w), stray))
		source.Deliver(deposits(3, 4)...)
		w.recovers(reader, "in")
		w.arrives(source, reader, deposits(0, 4)...)
	})
}

func TestAKilledIngestersConsumerExpiresSoon(t *testing.T) {
	t.Parallel()
	w := world{T: t, kind: "sqlite", cluster: replicated}.withStream(oneConsumer)
	source, d := w.source(), w.database()
	kill := w.spawn("in", d)
	testapp.Until(w, "it has a consumer", func() bool { return w.state().Consumers == 1 })
	kill()
	source.Append(deposits(0, 3)...)
	w.arrives(source, w.start(d, w.ingester(), accounts()), deposits(0, 3)...)
}

func TestAnIngesterWithoutRoomForAConsumerSaysSo(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(oneConsumer)
		_, err := w.stream.CreateConsumer(testapp.Context(w), jetstream.ConsumerConfig{Durable: "other"})
		testapp.Must(w, err)
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 3)...)
		w.troubled(reader, "in", "each process needs one consumer")

		testapp.Must(w, w.stream.DeleteConsumer(testapp.Context(w), "other"))
		w.arrives(source, reader, deposits(0, 3)...)
	})
}
