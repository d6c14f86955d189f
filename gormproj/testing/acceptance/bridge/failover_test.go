package bridge_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// standby copies every table of an idle app. Putting the copies back is, to the app, a failover that loses the commits since.
func (w world) standby(app *testapp.App) (failOver func()) {
	w.Helper()
	tables, err := app.DB.Migrator().GetTables()
	testapp.Must(w, err)
	tables = slices.DeleteFunc(tables, func(table string) bool { return strings.HasPrefix(table, "sqlite_") || table == "gormproj_heartbeats" })
	each := func(statements string) error {
		return app.DB.Transaction(func(tx *gorm.DB) error {
			for _, table := range tables {
				if err := tx.Exec(fmt.Sprintf(statements, table)).Error; err != nil {
					return err
				}
			}
			return nil
		})
	}
	testapp.Must(w, each("CREATE TABLE standby_%[1]s AS SELECT * FROM %[1]s"))
	restore := "DELETE FROM %[1]s; INSERT INTO %[1]s SELECT * FROM standby_%[1]s"
	if w.kind == "postgres" {
		restore = "LOCK %[1]s; DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE SELECT * FROM standby_%[1]s"
	}
	return func() {
		w.Helper()
		testapp.Until(w, "the copies are put back without a deadlock", func() bool { return each(restore) == nil })
	}
}

func TestAnIngesterReadsAgainWhatItsDatabaseLost(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, reader := w.source(), w.reader()
		source.Append(deposits(0, 5)...)
		w.arrives(source, reader, deposits(0, 5)...)
		failOver := w.standby(reader)
		deliverEach(source, deposits(5, 9))
		w.arrives(source, reader, deposits(0, 9)...)

		failOver()
		testapp.Until(w, "it has caught up, though no new message came", func() bool { return reader.StatusOf("in").Position == 9 })
		w.arrives(source, reader, deposits(0, 9)...)
		source.Append(deposits(9, 12)...)
		w.arrives(source, reader, deposits(0, 12)...)
	})
}

func TestARelayCarriesOnWhenAFailoverLostOnlyItsProgress(t *testing.T) {
	eachDatabase(t, func(w world) {
		w = w.withStream(small)
		source, reader := w.source(), w.reader()
		source.Deliver(deposits(0, 5)...)
		release := w.stall(source.DB)
		source.Append(deposits(5, 30)...)
		w.troubled(source, "out", "stalled")
		failOver := w.standby(source)
		release()
		w.arrives(source, reader, deposits(0, 30)...)

		failOver()
		testapp.Until(w, "it has found its place, though no new event came", func() bool { return source.StatusOf("out").Position == 30 })
		source.Append(deposits(30, 33)...)
		w.arrives(source, reader, deposits(0, 33)...)
		testapp.Equal(w, w.relayed(), 33)
	})
}

func TestARelayHaltsWhenTheStreamHoldsEventsThatAFailoverLost(t *testing.T) {
	for name, added := range map[string][]any{"no new event": nil, "fewer new events": deposits(20, 21), "more new events": deposits(20, 30)} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				from, to := w.database(), w.database()
				source, reader := w.start(from, w.relay()), w.start(to, w.ingester(), accounts())
				source.Deliver(deposits(0, 5)...)
				failOver := w.standby(source)
				source.Append(deposits(5, 9)...)
				w.arrives(source, reader, deposits(0, 9)...)

				failOver()
				source.Append(added...)
				w.halts(source, "out", "message 2", "position 6", "failover", "start over")
				testapp.Equal(w, w.relayed(), 9)

				// Starting over, as the error says, adds the new events. The reader keeps the lost ones.
				source.MustStop()
				reader.MustStop()
				w = w.withStream(jetstream.StreamConfig{})
				source, reader = w.start(from, natsbridge.Relay("out-2", w.js, w.name)), w.start(to, natsbridge.Ingester("in-2", w.js, w.name), accounts())
				w.arrives(source, reader, append(deposits(0, 9), added...)...)
			})
		})
	}
}

func TestARelayComparesMoreThanTheStreamsLastEvent(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		source := w.start(d, w.relay())
		source.Deliver(deposits(0, 1)...)
		failOver := w.standby(source)
		same := gormproj.Record{ID: "imported on both sides", Time: time.Unix(1, 0), Event: Audited{}}
		source.Deliver(deposits(1, 2)...)
		testapp.Must(w, gormproj.Import(source.DB, same))
		source.MustSync()
		source.MustStop()

		failOver()
		source = testapp.New(w, d.Open(w), config, w.relay())
		source.Append(deposits(10, 11)...)
		testapp.Must(w, errors.Join(gormproj.Import(source.DB, same), source.Start(testapp.Context(w))))
		w.halted(source, "out", "message 2", "position 2", "failover")
	})
}

// The relay cannot know of lost events that have expired, so it publishes others at their positions.
func TestAnIngesterHaltsAtPositionsThatTheSourceHasReused(t *testing.T) {
	for name, write := range map[string]func(*gorm.DB, ...any) error{"appended": gormproj.Append, "published": gormproj.Publish} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				d := w.database()
				source, reader := w.start(d, w.relay()), w.reader()
				source.Deliver(deposits(0, 5)...)
				failOver := w.standby(source)
				source.Append(deposits(5, 9)...)
				w.arrives(source, reader, deposits(0, 9)...)
				source.MustStop()
				w.expireAll()

				failOver()
				source = w.start(d, w.relay())
				testapp.Must(w, write(source.DB, deposits(20, 26)...))
				source.MustSync()
				w.halted(reader, "in", "message 3", "another event came before", "failover", "start over")
				testapp.Equal(w, rows(w.T, reader), fold(deposits(0, 9)...))
			})
		})
	}
}
