package bridge_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The brokers of the tests that do them no harm: shared has one node, and replicated three.
// A replicated stream costs several times as much, so most tests do without.
var shared, replicated *natstest.Cluster

var replicateAll = flag.Bool("bridge.replicated", false, "give the shared broker three nodes too")

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		log.Fatal(runChild(role))
	}
	// The tests mostly wait for the broker's timers, so more of them can run than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	flag.Parse()
	dbtest.Main(withBrokers{m})
}

type withBrokers struct{ tests *testing.M }

func (m withBrokers) Run() int {
	startShared := natstest.StartSingle
	if *replicateAll {
		startShared = natstest.Start
	}
	var err error
	if shared, err = startShared(); err != nil {
		log.Fatal(err)
	}
	if replicated, err = natstest.Start(); err != nil {
		log.Fatal(err)
	}
	code := m.tests.Run()
	if err := errors.Join(shared.Close(), replicated.Close()); err != nil {
		log.Fatal(err)
	}
	return code
}

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int64
	Note    string `json:",omitempty"`
}

// Audited has no aggregate id.
type Audited struct{ By string }

var config = gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Deposited]("bank.Deposited"), gormproj.Event[Audited]("bank.Audited")}}

// Account shows any lost, repeated or swapped deposit.
type Account struct {
	ID           string
	Count, Trail int64
}

func (a *Account) deposit(e Deposited) { a.Count, a.Trail = a.Count+1, a.Trail*31+e.Amount }

func accounts() gormproj.Definition {
	return gormproj.Entity[Account]("accounts", gormproj.On(func(e Deposited, a *Account) { a.deposit(e) }))
}

func deposits(from, to int) (events []any) {
	for i := from; i < to; i++ {
		events = append(events, Deposited{Account: fmt.Sprint("a-", i%37), Amount: int64(i)})
	}
	return events
}

func fold(events ...any) map[string]Account {
	all := map[string]Account{}
	for _, e := range events {
		if e, ok := e.(Deposited); ok {
			a := all[e.Account]
			a.ID = e.Account
			a.deposit(e)
			all[a.ID] = a
		}
	}
	return all
}

func rows(t *testing.T, app *testapp.App) map[string]Account {
	t.Helper()
	all := map[string]Account{}
	for a, err := range gormproj.NewRepository[Account](app.Engine).All(testapp.Context(t), gormproj.Query{}) {
		testapp.Must(t, err)
		all[a.ID] = a
	}
	return all
}

// world is a stream, and as many databases of one kind as a test wants.
type world struct {
	*testing.T
	kind    string
	cluster *natstest.Cluster
	broker  *server.Server // set by withBroker, until that is restarted
	js      jetstream.JetStream
	stream  jetstream.Stream
	name    string
}

func eachDatabase(t *testing.T, test func(w world)) { eachDatabaseOn(t, shared, test) }

func eachDatabaseOn(t *testing.T, cluster *natstest.Cluster, test func(w world)) {
	t.Parallel()
	kinds := []string{"sqlite"}
	if dbtest.InSample(t) {
		kinds = append(kinds, "postgres")
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(world{T: t, kind: kind, cluster: cluster}.withStream(jetstream.StreamConfig{}))
		})
	}
}

// withStream returns the world with a new stream, and a connection of its own.
func (w world) withStream(config jetstream.StreamConfig) world {
	w.Helper()
	js, err := natstest.Connect(w.cluster.URL())
	testapp.Must(w, err)
	w.Cleanup(js.Conn().Close)
	config.Name = rand.Text()
	w.js, w.name = js, config.Name
	w.stream, err = natstest.CreateStream(js, config)
	testapp.Must(w, err)
	if w.cluster == shared || w.cluster == replicated {
		// A stream that stays behind slows every later test. Only speed depends on this, so it may fail.
		w.Cleanup(func() { _ = js.DeleteStream(context.Background(), config.Name) })
	}
	return w
}

func (w world) database() dbtest.Database {
	if w.kind == "sqlite" {
		return dbtest.SQLite(w)
	}
	return dbtest.Postgres(w)
}

func (w world) start(d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	w.Helper()
	return testapp.Start(w, d.Open(w), config, projections...)
}

func (w world) relay() gormproj.Definition { return natsbridge.Relay("out", w.js, w.name) }

func (w world) ingester(opts ...natsbridge.Option) gormproj.Definition {
	return natsbridge.Ingester("in", w.js, w.name, opts...)
}

func (w world) source() *testapp.App { return w.start(w.database(), w.relay()) }

func (w world) reader(opts ...natsbridge.Option) *testapp.App {
	return w.start(w.database(), w.ingester(opts...), accounts())
}

// arrives checks that the reader ends up with the fold of the events.
func (w world) arrives(source, reader *testapp.App, events ...any) {
	w.Helper()
	source.MustSync()
	reader.MustSync()
	testapp.Equal(w, rows(w.T, reader), fold(events...))
}

func (w world) state() jetstream.StreamState {
	w.Helper()
	var info *jetstream.StreamInfo
	testapp.Until(w, "the stream answers", func() bool {
		stream, err := w.js.Stream(w.Context(), w.name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err == nil
	})
	return info.State
}

// nodes waits until the stream has a leader and every replica is current.
func (w world) nodes() (nodes *jetstream.ClusterInfo) {
	w.Helper()
	testapp.Until(w, "every replica is current", func() bool {
		info, err := w.stream.Info(w.Context())
		if err != nil {
			return false
		}
		nodes = info.Cluster
		return nodes.Leader != "" && len(nodes.Replicas) == 2 && nodes.Replicas[0].Current && nodes.Replicas[1].Current
	})
	return nodes
}

// relayed counts the events in the stream, repeats too.
func (w world) relayed() (events int) {
	w.Helper()
	state := w.state()
	for sequence := max(1, state.FirstSeq); sequence <= state.LastSeq; sequence++ {
		var raw *jetstream.RawStreamMsg
		testapp.Until(w, "the stream answers", func() bool {
			raw, _ = w.stream.GetMsg(w.Context(), sequence)
			return raw != nil
		})
		var m struct{ Events []json.RawMessage }
		testapp.Must(w, json.Unmarshal(raw.Data, &m))
		events += len(m.Events)
	}
	return events
}

// small makes a stream whose messages hold only a few events each.
var small = jetstream.StreamConfig{MaxMsgSize: 1000}

func (w world) reconfigure(change func(*jetstream.StreamConfig)) {
	w.Helper()
	config := w.stream.CachedInfo().Config
	change(&config)
	_, err := w.js.UpdateStream(testapp.Context(w), config)
	testapp.Must(w, err)
}

// halted checks that Sync fails, and that Status tells why.
func (w world) halted(app *testapp.App, name string, parts ...string) {
	w.Helper()
	err := app.Sync(testapp.Context(w))
	if testapp.Mentions(w, err, parts...); !errors.Is(err, gormproj.ErrHalted) {
		w.Fatalf("Sync: %v; want ErrHalted", err)
	}
	testapp.Until(w, "it shows as halted", func() bool { return app.StatusOf(name).State == gormproj.StateHalted })
	testapp.Mentions(w, errors.New(app.StatusOf(name).Error), parts...)
}

// recovers waits until a bridge has got past an obstacle by itself.
func (w world) recovers(app *testapp.App, name string) {
	w.Helper()
	testapp.Until(w, name+" is live", func() bool { return app.StatusOf(name).State == gormproj.StateLive })
}

// witness gathers what a listener sees.
type witness[T any] struct {
	mu   sync.Mutex
	seen []T
}

func (w *witness[T]) add(value T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, value)
}

func (w *witness[T]) all() []T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}
