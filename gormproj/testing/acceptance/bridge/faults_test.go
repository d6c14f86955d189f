package bridge_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// alone is for tests of hundreds of round trips, each of which takes a second in a process full of parallel tests.
func alone(t *testing.T, test func(w world)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel() // only with the other database
			test(world{T: t, kind: kind})
		})
	}
}

func TestTheStreamsLeaderStopsUnderLoad(t *testing.T) {
	if testing.Short() {
		t.Skip("the broker's elections take many seconds")
	}
	alone(t, func(w world) {
		cluster, err := natstest.Start()
		testapp.Must(w, err)
		w.Cleanup(func() { testapp.Must(w, cluster.Close()) })
		w.cluster = cluster
		w = w.withStream(small)
		const each = 300
		source, reader := w.source(), w.reader()
		for round := range 2 {
			leader, before := w.nodes().Leader, w.state().LastSeq
			source.Append(deposits(round*each, (round+1)*each)...)
			testapp.Until(w, "the relay is under way", func() bool { return w.state().LastSeq > before })
			restart := cluster.Stop(leader)
			w.arrives(source, reader, deposits(0, (round+1)*each)...)
			testapp.Must(w, restart())
		}
		testapp.Equal(w, w.relayed(), 2*each)
	})
}

const roleVariable = "NATSBRIDGE_TEST_ROLE"

// runChild runs a relay or an ingester until it is killed, or its parent ends.
func runChild(role string) error {
	var kind, dsn, url, stream string
	if _, err := fmt.Sscanf(role, "%q %q %q %q %q", &role, &kind, &dsn, &url, &stream); err != nil {
		return err
	}
	db, err := gorm.Open(map[string]func(string) gorm.Dialector{"sqlite": sqlite.Open, "postgres": postgres.Open}[kind](dsn))
	if err != nil {
		return err
	}
	js, err := natstest.Connect(url)
	if err != nil {
		return err
	}
	engine, err := gormproj.New(db, config)
	if err == nil {
		err = engine.Register(map[string]gormproj.Projection{"out": natsbridge.Relay("out", js, stream), "in": natsbridge.Ingester("in", js, stream)}[role])
	}
	if err == nil {
		err = engine.Start(context.Background())
	}
	if err == nil {
		_, err = io.ReadAll(os.Stdin)
	}
	return err
}

func (w world) spawn(role string, d dbtest.Database) (kill func()) {
	w.Helper()
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), fmt.Sprintf("%s=%q %q %q %q %q", roleVariable, role, d.Name, d.DSN, w.cluster.URL(), w.name))
	child.Stderr = os.Stderr
	_, err := child.StdinPipe()
	testapp.Must(w, err)
	testapp.Must(w, child.Start())
	kill = func() { _, _ = child.Process.Kill(), child.Wait() }
	w.Cleanup(kill)
	return kill
}

// stall makes a database's checkpoints refuse to move, so that a batch stays half done.
func (w world) stall(db *gorm.DB) (release func()) {
	w.Helper()
	create := `CREATE TRIGGER stall BEFORE UPDATE ON gormproj_checkpoints WHEN new.position > old.position BEGIN SELECT raise(ABORT, 'stalled'); END`
	drop := "DROP TRIGGER stall"
	if w.kind == "postgres" {
		create = `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''stalled''; END';
			CREATE TRIGGER stall BEFORE UPDATE ON gormproj_checkpoints FOR EACH ROW WHEN (new.position > old.position) EXECUTE FUNCTION stall()`
		drop = "DROP FUNCTION stall CASCADE"
	}
	testapp.Must(w, db.Exec(create).Error)
	return func() { testapp.Must(w, db.Exec(drop).Error) }
}

func TestBothAreKilledMidBatch(t *testing.T) {
	alone(t, func(w world) {
		if testing.Short() && w.kind == "postgres" {
			w.Skip("with -short, this runs only on SQLite")
		}
		w.cluster = replicated
		w = w.withStream(small)
		const each, rounds = 300, 2
		from, to := w.database(), w.database()
		source, reader := testapp.New(w, from.Open(w), config), w.start(to, accounts())
		for round := range rounds {
			source.Append(deposits(round*each, (round+1)*each)...)
			published, ingested := w.state().LastSeq, reader.StatusOf("accounts").Position
			kill := w.spawn("out", from)
			testapp.Until(w, "the relay is under way", func() bool { return w.state().LastSeq > published })
			kill()
			kill = w.spawn("in", to)
			testapp.Until(w, "the ingester is under way", func() bool { return reader.StatusOf("accounts").Position > ingested })
			kill()
		}
		w.arrives(w.start(from, w.relay()), w.start(to, w.ingester(), accounts()), deposits(0, rounds*each)...)
		testapp.Equal(w, w.relayed(), rounds*each)
	})
}

func TestAnIngestersEventsCommitOnlyWithItsPlace(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		release := w.stall(reader.DB)
		source.Deliver(deposits(0, 10)...)
		w.troubled(reader, "in", "stalled")
		testapp.Equal(w, reader.StatusOf("accounts").Lag, 0)
		release()
		w.arrives(source, reader, deposits(0, 10)...)
	})
}

// The broker has forgotten the messages altogether, let alone their ids.
func TestARelayThatLostItsPlacePublishesAgainAfterTheDuplicateWindow(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		w = w.withStream(jetstream.StreamConfig{Duplicates: 100 * time.Millisecond})
		from := w.database()
		source, reader := w.start(from, w.relay()), w.reader()
		release := w.stall(source.DB)
		events := deposits(0, 10)
		source.Append(events[:9]...)
		testapp.Must(w, gormproj.Publish(source.DB, events[9]))
		w.troubled(source, "out", "stalled")
		source.MustStop()
		reader.MustSync()
		testapp.Equal(w, rows(w.T, reader)["a-0"].Count, 1)

		w.reconfigure(func(c *jetstream.StreamConfig) { c.MaxAge = 200 * time.Millisecond })
		testapp.Until(w, "they have expired", func() bool { return w.state().Msgs == 0 })
		w.reconfigure(func(*jetstream.StreamConfig) {})
		release()
		w.arrives(w.start(from, w.relay()), reader, events...)
		testapp.Equal(w, w.relayed(), 10)
	})
}

func TestAMessageThatComesTwiceIsAppliedOnce(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		source.Deliver(deposits(0, 3)...)
		raw, err := w.stream.GetMsg(testapp.Context(w), 1)
		testapp.Must(w, err)
		w.publish(raw.Data)
		source.Append(deposits(3, 6)...)
		w.arrives(source, reader, deposits(0, 6)...)
	})
}
