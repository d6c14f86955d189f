package format_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/release"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The types of testdata/oldapp.
type (
	Sold struct {
		Item string `proj:"aggregateId"`
	}
	Stock struct {
		ID   string
		Sold int64
	}
)

var shop = gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Sold]("Sold")}}

func stocks() gormproj.Projection {
	return gormproj.Entity[Stock]("stocks", gormproj.PublishState(), gormproj.On(func(_ Sold, s *Stock) { s.Sold++ }))
}

// wantSold starts today's code, and checks that it ends up with every sale.
func wantSold(t *testing.T, d dbtest.Database, sales int64, more ...gormproj.Projection) {
	t.Helper()
	today := testapp.Start(t, d.Open(t), shop, append(more, stocks())...)
	today.MustSync()
	testapp.Want(today, "a", Stock{"a", sales})
	today.MustStop()
}

func TestTheUpgradeBesideAnOlderProcess(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds earlier releases")
	}
	t.Parallel()
	broker, err := natstest.StartSingle()
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, broker.Close()) })
	for format := range release.Commits {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			t.Parallel()
			app := buildOldApp(t, format, broker)
			for name, test := range map[string]func(*testing.T, dbtest.Database){
				"is refused while that runs":            app.holdsUpTheUpgrade,
				"follows its death":                     app.isKilled,
				"fails its appends":                     app.onlyAppends,
				"fails every write of one that is left": app.isOverlooked,
				"keeps the bridge whole":                app.bridges,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					dbtest.Each(t, test)
				})
			}
			t.Run("waits for its transaction", func(t *testing.T) { app.commitsMeanwhile(t, dbtest.Postgres(t)) })
		})
	}
}

func (app oldApp) holdsUpTheUpgrade(t *testing.T, d dbtest.Database) {
	const refusal = "a process of an earlier release of gormproj is running"
	old, db := app.run(t, d, "new", "start", "sell a"), d.Open(t)
	_, err := gormproj.New(db, shop)
	testapp.Mentions(t, err, refusal)
	script, err := gormproj.UpgradeSQL(db, app.format)
	testapp.Must(t, err)
	testapp.Mentions(t, apply(db, script), refusal)
	testapp.Mentions(t, db.Exec(script).Error, refusal)

	old.must("sell a", "sync stocks", "stop")
	testapp.Must(t, apply(db, script))
	wantSold(t, d, 2)
}

func (app oldApp) isKilled(t *testing.T, d dbtest.Database) {
	old := app.run(t, d, "new", "start", "sell a")
	testapp.Must(t, old.process.Kill())
	wantSold(t, d, 1)
}

func (app oldApp) onlyAppends(t *testing.T, d dbtest.Database) {
	old := app.run(t, d, "new", "sell a", "import 1", "import 1")
	wantSold(t, d, 2)
	testapp.Mentions(t, old.try("sell a"), "outbox")
	testapp.Mentions(t, app.run(t, d).try("new"), "format 3", "upgrade gormproj")
	wantSold(t, d, 2)
}

func (app oldApp) commitsMeanwhile(t *testing.T, d dbtest.Database) {
	slow := app.run(t, d, "new", "begin-selling a")
	db, upgrading, upgraded := d.Open(t), d.Open(t), make(chan error, 1)
	go func() {
		_, err := gormproj.New(upgrading, shop)
		upgraded <- err
	}()
	testapp.Until(t, "the upgrade waits for the outbox", func() (waits bool) {
		testapp.Must(t, db.Raw("SELECT count(*) > 0 FROM pg_locks WHERE relation = 'gormproj_outbox'::regclass AND NOT granted").Scan(&waits).Error)
		return waits
	})
	slow.must("commit")
	testapp.Must(t, testapp.Receive(t, upgraded))
	wantSold(t, d, 1)
}

func (app oldApp) newStream(t *testing.T) (js jetstream.JetStream, name string) {
	js, err := natstest.Connect(app.broker.URL())
	testapp.Must(t, err)
	t.Cleanup(js.Conn().Close)
	name = rand.Text()
	_, err = natstest.CreateStream(js, jetstream.StreamConfig{Name: name})
	testapp.Must(t, err)
	return js, name
}

// contents has the rows of every table.
func contents(t *testing.T, db *gorm.DB) map[string][]map[string]any {
	t.Helper()
	tables, err := db.Migrator().GetTables()
	testapp.Must(t, err)
	all := map[string][]map[string]any{}
	for _, table := range tables {
		var rows []map[string]any
		testapp.Must(t, db.Table(table).Find(&rows).Error)
		all[table] = rows
	}
	return all
}

func (app oldApp) isOverlooked(t *testing.T, d dbtest.Database) {
	js, stream := app.newStream(t)
	source := testapp.Start(t, dbtest.SQLite(t).Open(t), shop, natsbridge.Relay("out", js, stream))
	old, db := app.run(t, d, "new", "ingest "+stream, "start", "sell a", "sync stocks", "sync resales"), d.Open(t)
	testapp.Must(t, db.Exec("UPDATE gormproj_processes SET expires_us = 0").Error) // as if it had been frozen for long

	today := testapp.New(t, db, shop)
	today.Append(Sold{"a"})
	today.MustSync() // numbers it
	before := contents(t, db)
	source.Deliver(Sold{"a"})
	for _, command := range []string{"sell a", "import 1", "redact a", "pause stocks", "resume stocks", "rebuild stocks", "retire stocks"} {
		if old.try(command) == nil {
			t.Errorf("%s has succeeded", command)
		}
	}
	testapp.Until(t, "its poll and its ingester have failed", func() bool { return old.logged("cannot read the log") && old.logged("trouble.*projection=in") })
	old.must("stop")
	testapp.Equal(t, contents(t, db), before)
	wantSold(t, d, 3, natsbridge.Ingester("in", js, stream))
}

func (app oldApp) bridges(t *testing.T, reader dbtest.Database) {
	source := dbtest.SQLite(t)
	js, stream := app.newStream(t)
	oldSource := app.run(t, source, "new", "relay "+stream, "start", "sell a", "import 1", "sync out")
	app.run(t, reader, "new", "ingest "+stream, "start", "sync in", "stop")
	oldSource.must("sell a", "import 2", "sync out")
	wantSold(t, reader, 4, natsbridge.Ingester("in", js, stream))

	oldSource.must("redact a", "stop")
	today := testapp.Start(t, source.Open(t), shop, natsbridge.Relay("out", js, stream))
	testapp.Must(t, gormproj.Import(today.DB, gormproj.Record{ID: "2", Time: time.Unix(1, 0), Event: Sold{"a"}}))
	today.Deliver(Sold{"a"})
	wantSold(t, reader, 5, natsbridge.Ingester("in", js, stream))
	wantSold(t, dbtest.SQLite(t), 5, natsbridge.Ingester("in", js, stream))

	js, stream = app.newStream(t)
	testapp.Start(t, source.Open(t), shop, natsbridge.Relay("out again", js, stream)).MustSync()
	wantSold(t, reader, 5, natsbridge.Ingester("in again", js, stream))
}
