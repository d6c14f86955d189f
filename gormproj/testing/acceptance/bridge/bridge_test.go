package bridge_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAListenerSeesTheSameOnBothSides(t *testing.T) {
	type sight struct {
		Event    Deposited
		Metadata gormproj.Metadata
		Delivery gormproj.Delivery
	}
	eachDatabaseOn(t, replicated, func(w world) {
		var here, there witness[sight]
		watch := func(by *witness[sight]) gormproj.Definition {
			return gormproj.Effects("watch", gormproj.Listen(func(e Deposited, md gormproj.Metadata, d gormproj.Delivery) { by.add(sight{e, md, d}) }))
		}
		source := w.start(w.database(), w.relay(), watch(&here))
		reader := w.start(w.database(), w.ingester(), watch(&there))

		md := gormproj.Metadata{"tenant": "ü\r\n<b>", "big": int64(1<<62 + 1), "long": strings.Repeat("x", 65_000)}
		tx := source.DB.WithContext(gormproj.WithMetadata(w.Context(), md))
		testapp.Must(w, gormproj.Append(tx, Deposited{"a \"1\"\n>.*", 1<<62 + 1, "\x00\\ <&>"}))
		testapp.Must(w, gormproj.Publish(source.DB, Deposited{Account: "live-only"}))
		testapp.Must(w, gormproj.Import(source.DB, gormproj.Record{ID: "old\r\n1", Time: time.Date(1931, 1, 2, 3, 4, 5, 6000, time.UTC), Event: Deposited{}}))
		source.MustSync()
		reader.MustSync()

		testapp.Equal(w, len(there.all()), 3)
		testapp.Equal(w, there.all(), here.all())
	})
}

func TestThePastIsNeverLive(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		write := func(app *testapp.App, account string) {
			testapp.Must(w, gormproj.Publish(app.DB, Deposited{Account: account + ", published"}))
			app.Deliver(Deposited{Account: account})
		}
		var mailed [2]witness[string]
		read := func(i int) *testapp.App {
			mail := gormproj.Listen(func(e Deposited) { mailed[i].add(e.Account) }, gormproj.IgnoreOnRebuild())
			return w.start(w.database(), w.ingester(), accounts(), gormproj.Effects("mail", mail))
		}
		early := read(0)
		write(testapp.New(w, d.Open(w), config), "before the relay")
		source := w.start(d, w.relay())
		write(source, "between")
		late := read(1)
		write(source, "after")
		early.MustSync()
		late.MustSync()

		testapp.Equal(w, mailed[0].all(), []string{"between, published", "between", "after, published", "after"})
		testapp.Equal(w, mailed[1].all(), []string{"after, published", "after"})
		testapp.Equal(w, slices.Sorted(maps.Keys(rows(w.T, late))), []string{"after", "after, published", "before the relay", "between"})
	})
}

func TestShardsTogetherEqualOneFold(t *testing.T) {
	eachDatabase(t, func(w world) {
		source := w.source()
		var audits [2]witness[Audited]
		var shards []*testapp.App
		for i := range 2 {
			shards = append(shards, w.start(w.database(), w.ingester(natsbridge.Shard(i, 2)), accounts(), gormproj.Effects("audit", gormproj.Listen(audits[i].add))))
		}
		events := append(deposits(0, 300), Audited{"ann"})
		source.Deliver(events...)

		together := map[string]Account{}
		for i, shard := range shards {
			shard.MustSync()
			testapp.Must(w, shard.Rebuild(testapp.Context(w), "accounts"))
			own := rows(w.T, shard)
			if len(own) == 0 {
				w.Errorf("shard %d is empty", i)
			}
			for id := range own {
				home, err := natsbridge.ShardOf(id, 2)
				testapp.Must(w, err)
				testapp.Equal(w, home, i)
			}
			maps.Copy(together, own)
			testapp.Equal(w, audits[i].all(), []Audited{{"ann"}})
		}
		testapp.Equal(w, together, fold(events...))
	})
}

// Readers have stored their shards by this function.
func TestShardsNeverChange(t *testing.T) {
	var got []int
	for _, id := range []any{"", "a-1", "a-2", "žluť", 0, 42} {
		shard, err := natsbridge.ShardOf(id, 1000)
		testapp.Must(t, err)
		got = append(got, shard)
	}
	testapp.Equal(t, got, []int{668, 165, 726, 158, 394, 159})
	_, err := natsbridge.ShardOf("a-1", 0)
	testapp.Mentions(t, err, "at least 1 shard")
}

func TestSeveralSourcesFeedOneReaderWhichMayTakeASubset(t *testing.T) {
	eachDatabase(t, func(w world) {
		other := w.withStream(jetstream.StreamConfig{})
		first, second := w.source(), other.source()
		var audits witness[Audited]
		reader := w.start(w.database(), w.ingester(natsbridge.Only("bank.Deposited")), natsbridge.Ingester("other", other.js, other.name),
			accounts(), gormproj.Effects("audit", gormproj.Listen(audits.add)))
		own := Deposited{Account: "own"}
		reader.Append(own)
		first.Append(append(deposits(0, 100), Audited{"first"})...)
		second.Deliver(Deposited{Account: "second"}, Audited{"second"})

		w.arrives(first, reader, append(deposits(0, 100), own, Deposited{Account: "second"})...)
		testapp.Equal(w, audits.all(), []Audited{{"second"}})
	})
}

func TestTwoDatabasesCanFeedEachOther(t *testing.T) {
	eachDatabase(t, func(w world) {
		back := w.withStream(jetstream.StreamConfig{})
		left := w.start(w.database(), w.relay(), back.ingester(), accounts())
		right := w.start(w.database(), back.relay(), w.ingester(), accounts())
		events := []any{Deposited{Account: "left"}, Deposited{Account: "right"}}
		left.Append(events[0])
		right.Append(events[1])
		for range 2 {
			left.MustSync()
			w.arrives(right, left, events...)
		}
		testapp.Equal(w, rows(w.T, right), fold(events...))
		testapp.Equal(w, w.relayed(), 2)
	})
}

func TestManyProcessesShareARelayAndAnIngester(t *testing.T) {
	eachDatabaseOn(t, replicated, func(w world) {
		from, to := w.database(), w.database()
		var sources, readers []*testapp.App
		for range 3 {
			sources, readers = append(sources, w.start(from, w.relay())), append(readers, w.start(to, w.ingester(), accounts()))
		}
		for i := range 30 {
			sources[i%3].Append(deposits(20*i, 20*i+20)...)
		}
		w.arrives(sources[0], readers[1], deposits(0, 600)...)
		testapp.Equal(w, w.relayed(), 600)
	})
}

func TestABacklogOfSeveralBatches(t *testing.T) {
	t.Parallel()
	w := world{T: t, kind: "sqlite", cluster: shared}.withStream(jetstream.StreamConfig{})
	source, events := w.source(), deposits(0, 4200)
	source.Deliver(events...)
	w.arrives(source, w.reader(), events...)
}

func TestLargeEventsPassThroughPoolsOfOneConnection(t *testing.T) {
	eachDatabase(t, func(w world) {
		w, _ = w.withBroker(server.Options{}) // on a busy machine, replicating them outlasts the relay's requests
		start := func(projections ...gormproj.Projection) *testapp.App {
			db := w.database().Open(w)
			pool, err := db.DB()
			testapp.Must(w, err)
			pool.SetMaxOpenConns(1)
			return testapp.Start(w, db, config, projections...)
		}
		// Each needs a message of its own, and together they are more than one request to the broker brings.
		var events []any
		for i := range int64(27) {
			events = append(events, Deposited{"a", i, strings.Repeat("x", 200_000)})
		}
		source := start(w.relay())
		source.Deliver(events...)
		w.arrives(source, start(w.ingester(), accounts()), events...)
	})
}

func TestTheListenersTimeoutDoesNotBindEither(t *testing.T) {
	eachDatabase(t, func(w world) {
		brief := config
		brief.ListenerTimeout = time.Nanosecond
		d := w.database()
		source, reader := testapp.Start(w, w.database().Open(w), brief, w.relay()), testapp.Start(w, d.Open(w), brief, w.ingester())
		source.Deliver(deposits(0, 3)...)
		reader.MustSync()
		w.arrives(source, w.start(d, accounts()), deposits(0, 3)...)
	})
}

// The ingester and the outbox's mover both number events, and here both bring the same ids.
func TestAnIngesterRacesTheReadersOwnImports(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		var events []any
		for round := range 30 {
			var records []gormproj.Record
			for i, e := range deposits(10*round, 10*round+10) {
				records, events = append(records, gormproj.Record{ID: fmt.Sprint(round, "-", i), Time: time.Unix(1, 0), Event: e}), append(events, e)
			}
			testapp.Must(w, gormproj.Import(source.DB, records...))
			testapp.Must(w, gormproj.Import(reader.DB, records...))
		}
		w.arrives(source, reader, events...)
		testapp.Equal(w, reader.StatusOf("accounts").Position, 300)
	})
}

func TestStatusShowsTheLagOfBoth(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		source, reader, ctx := w.source(), w.start(d, w.ingester(), accounts()), testapp.Context(w)
		lags := func(s gormproj.Status, store string, state gormproj.State, lag int64) {
			w.Helper()
			testapp.Equal(w, []any{s.Store, s.State, s.Lag, s.LagTime > 0}, []any{store, state, lag, lag > 0})
		}
		testapp.Must(w, errors.Join(source.Pause(ctx, "out"), reader.Pause(ctx, "in")))
		source.Append(deposits(0, 5)...)
		lags(source.StatusOf("out"), "relay", gormproj.StatePaused, 5)

		testapp.Must(w, source.Resume(ctx, "out"))
		source.MustSync()
		lags(source.StatusOf("out"), "relay", gormproj.StateLive, 0)
		var paused gormproj.Status
		testapp.Until(w, "the broker answers in time", func() bool { paused = reader.StatusOf("in"); return paused.Error == "" })
		lags(paused, "ingester", gormproj.StatePaused, 5)

		// The reader's own log is no measure of the ingester, even to a process that does not have it.
		reader.Append(slices.Repeat([]any{Audited{}}, 20)...)
		testapp.Must(w, reader.Resume(ctx, "in"))
		w.arrives(source, reader, deposits(0, 5)...)
		outsider := testapp.New(w, d.Open(w), config)
		outsider.MustSync("in")
		lags(outsider.StatusOf("in"), "ingester", gormproj.StateLive, 0)

		if err := reader.Rebuild(ctx, "in"); !errors.Is(err, errors.ErrUnsupported) {
			w.Errorf("Rebuild: %v; want ErrUnsupported", err)
		}
	})
}

func TestAnIngesterDoesNotKeepPublishedEventsFromBeingPruned(t *testing.T) {
	eachDatabase(t, func(w world) {
		brief := config
		brief.PublishGrace = time.Millisecond
		reader := testapp.Start(w, w.database().Open(w), brief, w.ingester())
		testapp.Must(w, gormproj.Publish(reader.DB, deposits(0, 5)...))
		reader.MustSync()
		testapp.Until(w, "all but the last are pruned", func() bool {
			var left int64
			testapp.Must(w, reader.DB.Table("gormproj_events").Count(&left).Error)
			return left == 1
		})
	})
}

func TestMistakesAreReportedAtStartup(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		err := testapp.New(w, d.Open(w), config).Register(natsbridge.Relay("out", nil, ""), w.ingester(natsbridge.Shard(2, 2), natsbridge.Only()))
		testapp.Mentions(w, err, `"out"`, "bridge_test.go", "JetStream is nil", "no name", `"in"`, "Shard(2, 2)", "Only")

		start := func(p gormproj.Projection) error {
			return testapp.New(w, d.Open(w), config, p).Start(testapp.Context(w))
		}
		testapp.Mentions(w, start(natsbridge.Ingester("in", w.js, "absent")), `stream "absent"`, "create it")
		queue := w.withStream(jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy})
		testapp.Mentions(w, start(queue.ingester()), "limits retention")

		testapp.Must(w, start(w.ingester(natsbridge.Shard(0, 2))))
		testapp.Mentions(w, start(w.ingester(natsbridge.Shard(0, 3))), "shard 0 of 2", "shard 0 of 3", "new name")
		testapp.Mentions(w, start(w.ingester()), "new name")
	})
}

func TestBothWireIntoFx(t *testing.T) {
	eachDatabase(t, func(w world) {
		run := func(projections fx.Option) (app struct {
			fx.In
			Engine *gormproj.Engine
		}) {
			a := fxtest.New(w, fx.NopLogger, fxmodule.Module, projections, fx.Populate(&app),
				fx.Supply(w.database().Open(w), config, fx.Annotate(w.js, fx.As(new(jetstream.JetStream)))), fx.Invoke(appendOne))
			w.Cleanup(a.RequireStart().RequireStop)
			testapp.Must(w, app.Engine.Sync(testapp.Context(w)))
			return app
		}
		run(fxmodule.Projections(func(js jetstream.JetStream) gormproj.Definition { return natsbridge.Relay("out", js, w.name) }))
		reader := run(fxmodule.Projections(accounts, func(js jetstream.JetStream) gormproj.Definition { return natsbridge.Ingester("in", js, w.name) }))
		got, err := gormproj.NewRepository[Account](reader.Engine).Get(testapp.Context(w), "a")
		testapp.Must(w, err)
		testapp.Equal(w, got.Count, 2) // its own and the source's
	})
}

func appendOne(db *gorm.DB, _ *gormproj.Engine) error {
	return gormproj.Append(db, Deposited{Account: "a"})
}
