package bridge_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func firstRecord(amount int64) gormproj.Record {
	return gormproj.Record{ID: "1", Time: time.Unix(1, 0), Event: Deposited{Account: "a", Amount: amount}}
}

func TestAnIDBelongsToItsSource(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		reader := w.start(d, accounts())
		testapp.Must(w, gormproj.Import(reader.DB, firstRecord(1)))
		want := []any{firstRecord(1).Event}
		for _, amount := range []int64{2, 3, 3} {
			w := w.withStream(jetstream.StreamConfig{})
			source := w.source()
			testapp.Must(w, gormproj.Import(source.DB, firstRecord(amount)))
			source.MustSync()
			w.start(d, natsbridge.Ingester(w.name, w.js, w.name)).MustSync()
			want = append(want, firstRecord(amount).Event)
		}
		reader.MustSync()
		testapp.Equal(w, rows(w.T, reader), fold(want...))
	})
}

func TestAnIDThatAppendMadeIsARepeatFromAnotherSourceOnlyWithItsContent(t *testing.T) {
	eachDatabase(t, func(w world) {
		d := w.database()
		reader := w.start(d, accounts())
		for _, amount := range []int64{2, 3, 3} {
			w := w.withStream(jetstream.StreamConfig{})
			source, record := w.source(), firstRecord(amount)
			record.ID = "01890a5d-ac96-774b-bcce-b302099a8057"
			testapp.Must(w, gormproj.Import(source.DB, record))
			source.MustSync()
			w.start(d, natsbridge.Ingester(w.name, w.js, w.name)).MustSync()
		}
		reader.MustSync()
		testapp.Equal(w, rows(w.T, reader), fold(firstRecord(2).Event, firstRecord(3).Event))
	})
}

func TestStartingOverRepeatsNothingThatEitherSideHasRedacted(t *testing.T) {
	eachDatabase(t, func(w world) {
		from, to := w.database(), w.database()
		source, reader := w.start(from, w.relay()), w.start(to, w.ingester(), accounts())
		var events []any
		for _, account := range []string{"at the source", "at the reader"} {
			e := Deposited{Account: account, Amount: 1, Note: "personal"}
			testapp.Must(w, errors.Join(gormproj.Import(source.DB, gormproj.Record{ID: account, Time: time.Unix(1, 0), Event: e}), gormproj.Append(source.DB, e)))
			events = append(events, e, e)
		}
		w.arrives(source, reader, events...)
		for account, app := range map[string]*testapp.App{"at the source": source, "at the reader": reader} {
			_, err := app.Redact(testapp.Context(w), account, func(r *gormproj.Record) error {
				r.Event = Deposited{Account: account, Amount: 1}
				return nil
			})
			testapp.Must(w, err)
		}

		w = w.withStream(jetstream.StreamConfig{})
		source = w.start(from, natsbridge.Relay("out again", w.js, w.name))
		w.arrives(source, w.start(to, natsbridge.Ingester("in again", w.js, w.name), accounts()), events...)
	})
}

func TestAnEventThatComesByTwoRoutesIsLoggedOnce(t *testing.T) {
	eachDatabase(t, func(w world) {
		onward := w.withStream(jetstream.StreamConfig{})
		source, between := w.source(), w.start(w.database(), w.ingester(), onward.relay())
		reader := w.start(w.database(), w.ingester(), natsbridge.Ingester("detour", w.js, onward.name), accounts())
		testapp.Must(w, gormproj.Import(source.DB, firstRecord(1)))
		source.Deliver(deposits(0, 1)...)
		between.MustSync()
		w.arrives(source, reader, firstRecord(1).Event, deposits(0, 1)[0])
	})
}

func TestAnIngesterWaitsForAnOpenImportOfTheSameEvents(t *testing.T) {
	t.Parallel()
	w := world{T: t, kind: "postgres", cluster: shared}.withStream(jetstream.StreamConfig{})
	source, reader, ctx := w.source(), w.reader(), testapp.Context(t)
	testapp.Must(t, reader.Pause(ctx, "in"))
	source.Deliver(deposits(0, 3)...)
	seeding := reader.DB.Begin()
	defer seeding.Rollback()
	for entry, err := range source.Events(ctx, gormproj.EventQuery{}) {
		testapp.Must(t, errors.Join(err, gormproj.Import(seeding, entry.Record)))
	}
	testapp.Must(t, reader.Resume(ctx, "in"))
	testapp.Until(t, "the ingester says why it waits", func() bool { return reader.StatusOf("in").Error != "" })
	testapp.Must(t, seeding.Commit().Error)
	w.arrives(source, reader, deposits(0, 3)...)
}

func TestAnImportOnASnapshotRepeatsNothingThatWasIngestedSince(t *testing.T) {
	t.Parallel()
	w := world{T: t, kind: "postgres", cluster: shared}.withStream(jetstream.StreamConfig{})
	source, reader := w.source(), w.reader()
	seeding := reader.DB.Begin(&sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	defer seeding.Rollback()
	testapp.Must(t, errors.Join(seeding.Exec("SELECT 1").Error, gormproj.Import(source.DB, firstRecord(1))))
	w.arrives(source, reader, firstRecord(1).Event)

	another := firstRecord(2)
	another.ID = "2"
	testapp.Must(t, gormproj.Import(seeding, firstRecord(1), another))
	testapp.Must(t, seeding.Commit().Error)
	reader.MustSync()
	testapp.Equal(t, rows(t, reader), fold(firstRecord(1).Event, another.Event))
}
