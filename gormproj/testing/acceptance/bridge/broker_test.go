package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// withBroker returns the world with a stream in a broker of its own, which has one node.
func (w world) withBroker(options server.Options) (_ world, stop func() (restart func())) {
	w.Helper()
	options.Host, options.Port, options.NoSigs, options.JetStream, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, true, w.TempDir()
	var node *server.Server
	start := func() {
		var err error
		node, err = server.NewServer(options.Clone())
		testapp.Must(w, err)
		node.Start()
		testapp.Until(w, "the broker listens", func() bool { return node.ReadyForConnections(time.Second) })
		options.Port = node.Addr().(*net.TCPAddr).Port
	}
	halt := func() { node.Shutdown(); node.WaitForShutdown() }
	start()
	w.Cleanup(halt)
	js, err := natstest.Connect(node.ClientURL())
	testapp.Must(w, err)
	w.Cleanup(js.Conn().Close)
	w.js, w.broker = js, node
	w.stream, err = js.CreateStream(testapp.Context(w), jetstream.StreamConfig{Name: w.name})
	testapp.Must(w, err)
	return w, func() func() {
		halt()
		testapp.Until(w, "the client has noticed", js.Conn().IsReconnecting)
		return start
	}
}

// barredFrom returns the world with a broker that ignores the app's requests on a subject.
func (w world) barredFrom(subject string) world {
	w.Helper()
	barred := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{subject}}}
	w, _ = w.withBroker(server.Options{NoAuthUser: "app", Users: []*server.User{{Username: "app", Permissions: barred}}})
	return w
}

// troubled waits until a bridge reports a transient error, and checks that it has not halted.
func (w world) troubled(app *testapp.App, name, says string) {
	w.Helper()
	testapp.Until(w, fmt.Sprintf("%s says %q", name, says), func() bool {
		s := app.StatusOf(name)
		if s.State == gormproj.StateHalted {
			w.Fatalf("%s has halted: %s", name, s.Error)
		}
		return strings.Contains(s.Error, says)
	})
}

func TestTheAppWorksWhileTheBrokerIsDown(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, stop := w.withBroker(server.Options{})
		source, reader := w.start(w.database(), w.relay(), accounts()), w.reader()
		source.Deliver(deposits(0, 3)...)
		restart := stop()
		source.Append(deposits(3, 6)...)
		source.MustSync("accounts")

		for name, app := range map[string]*testapp.App{"out": source, "in": reader} {
			w.troubled(app, name, "no connection")
			brief, cancel := context.WithTimeout(w.Context(), 100*time.Millisecond)
			err := app.Sync(brief)
			if cancel(); !errors.Is(err, context.DeadlineExceeded) {
				w.Errorf("Sync: %v; want it to wait for the broker", err)
			}
			testapp.Must(w, app.Pause(testapp.Context(w), name))
			app.MustStop()
			testapp.Must(w, app.Start(testapp.Context(w)))
			testapp.Must(w, app.Resume(testapp.Context(w), name))
		}
		restart()
		w.arrives(source, reader, deposits(0, 6)...)
	})
}

// slow is a client that stops at each look at a stream, until the test lets it go on or fail.
type slow struct {
	jetstream.JetStream
	asked  chan struct{}
	answer chan error // closed to let all go on
}

func (s slow) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	select {
	case s.asked <- struct{}{}:
	default:
	}
	if err := <-s.answer; err != nil {
		return nil, err
	}
	return s.JetStream.Stream(ctx, name)
}

func TestNeitherHoldsAConnectionWhileTheBrokerIsSilent(t *testing.T) {
	eachDatabase(t, func(w world) {
		js := slow{w.js, make(chan struct{}, 1), make(chan error)}
		defer close(js.answer)
		started := make(chan error, 2)
		for _, definition := range []gormproj.Definition{natsbridge.Relay("out", js, w.name), natsbridge.Ingester("in", js, w.name)} {
			db := w.database().Open(w)
			pool, err := db.DB()
			testapp.Must(w, err)
			pool.SetMaxOpenConns(1)
			app := testapp.New(w, db, config, definition)
			app.Append(Audited{})
			go func() { started <- app.Start(w.Context()) }()
			testapp.Receive(w, js.asked)
			testapp.Must(w, gormproj.Append(db.WithContext(testapp.Context(w)), Audited{}))
		}
		testapp.Must(w, testapp.Receive(w, started))
	})
}

func TestAFirstStartOutlastsALostRequest(t *testing.T) {
	eachDatabase(t, func(w world) {
		js := slow{JetStream: w.js, answer: make(chan error, 1)}
		js.answer <- context.DeadlineExceeded
		close(js.answer)
		w.start(w.database(), natsbridge.Ingester("in", js, w.name)).MustSync()
	})
}

func TestAFirstStartGivesUpOnABrokerThatIsDown(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, stop := w.withBroker(server.Options{})
		stop()
		d, brief := w.database(), config
		testapp.New(w, d.Open(w), config) // the migration is not to be hurried
		brief.TakeoverAfter = 5 * time.Second
		testapp.Mentions(w, testapp.New(w, d.Open(w), brief, w.ingester()).Start(testapp.Context(w)), "first start", "no connection")
	})
}

func TestALagThatCouldNotBeCountedSaysSo(t *testing.T) {
	eachDatabase(t, func(w world) {
		w = w.barredFrom("$JS.API.STREAM.MSG.GET.>")
		d := w.database()
		w.start(d, w.ingester()).MustStop()
		w.source().Deliver(deposits(0, 5)...)
		testapp.Mentions(w, errors.New(testapp.New(w, d.Open(w), config, w.ingester()).StatusOf("in").Error), w.name)
	})
}

func TestAnIngesterThatIsSentNothingSaysSo(t *testing.T) {
	eachDatabase(t, func(w world) {
		w = w.barredFrom("$JS.API.CONSUMER.MSG.NEXT.>")
		w.source().Deliver(Audited{})
		w.troubled(w.reader(), "in", "does not deliver message 1")
	})
}

func TestABrokerThatLimitsRequests(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, _ = w.withBroker(server.Options{JetStreamLimits: server.JSLimitOpts{MaxRequestBatch: 10}})
		w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxMsgSize = 600 })
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 30)...)
		w.arrives(source, reader, deposits(0, 30)...)
	})
}

func TestAStreamInADomain(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, _ = w.withBroker(server.Options{JetStreamDomain: "hub"})
		var err error
		w.js, err = jetstream.NewWithDomain(w.js.Conn(), "hub")
		testapp.Must(w, err)
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 3)...)
		w.arrives(source, reader, deposits(0, 3)...)
	})
}

// Any replica may answer a direct get, and one that lags would call a new message missing.
func TestOnlyTheLeaderIsAskedForAMessage(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(jetstream.StreamConfig{AllowDirect: true})
		direct, err := w.js.Conn().SubscribeSync("$JS.API.DIRECT.GET." + w.name)
		testapp.Must(w, err)
		source := w.source()
		source.Deliver(deposits(0, 3)...)
		w.arrives(source, w.reader(), deposits(0, 3)...)
		asked, _, err := direct.Pending()
		testapp.Must(w, err)
		testapp.Equal(w, asked, 0)
	})
}

// Without a leader, a replica tells of the stream as it last knew it, which may be short of its end.
func TestAReplicaWithoutALeaderIsNotBelieved(t *testing.T) {
	if testing.Short() {
		t.Skip("the broker takes many seconds to miss its leader")
	}
	t.Parallel()
	cluster, err := natstest.Start()
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, cluster.Close()) })
	w := world{T: t, kind: "sqlite", cluster: cluster}.withStream(jetstream.StreamConfig{})
	reader, nodes := w.reader(), w.nodes()
	cluster.Stop(nodes.Replicas[0].Name)
	cluster.Stop(nodes.Leader)
	w.troubled(reader, "in", "no leader")
}
