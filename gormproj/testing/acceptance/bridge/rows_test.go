package bridge_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Teller's changes are compacted, and Customer's kept.
type (
	Teller struct {
		ID   int64
		Name string
	}
	Customer Teller
)

func TestARelayLeavesRowsOut(t *testing.T) {
	eachDatabase(t, func(w world) {
		ctx, d, reader := testapp.Context(w), w.database(), w.reader()
		db, compacting := d.Open(w), config
		compacting.PublishGrace = 20 * time.Millisecond
		testapp.Must(w, db.AutoMigrate(&Teller{}, &Customer{}))
		testapp.Must(w, db.Exec("INSERT INTO tellers VALUES (1, 'a'), (2, 'b'); INSERT INTO customers VALUES (1, 'secret')").Error)
		start := func() *testapp.App {
			return testapp.Start(w, d.Open(w), compacting, w.relay(), gormproj.Track[Teller]("tellers"), gormproj.Track[Customer]("customers", gormproj.KeepHistory()))
		}
		source := start()
		count := func(app *testapp.App, condition string) (n int) {
			testapp.Must(w, app.DB.Raw("SELECT count(*) FROM gormproj_events WHERE "+condition).Scan(&n).Error)
			return n
		}

		var events []any
		var messages uint64
		// check finds anything but the events, each in a message of its own.
		check := func() {
			w.Helper()
			w.arrives(source, reader, events...)
			testapp.Equal(w, []int{count(source, "name NOT LIKE 'gormproj.table:%'"), w.relayed(), count(reader, "1 = 1")}, []int{len(events), len(events), len(events)})
			testapp.Equal(w, w.state().LastSeq, messages)
		}
		deposit := func() {
			w.Helper()
			events, messages = append(events, deposits(len(events), len(events)+1)...), messages+1
			source.Append(events[len(events)-1])
			check()
		}
		change := func(statement string) {
			w.Helper()
			testapp.Must(w, source.DB.Exec(statement).Error)
			check()
		}
		compactTo := func(tellers int) {
			w.Helper()
			testapp.Until(w, "the tellers are compacted", func() bool { return count(source, "name = 'gormproj.table:tellers'") == tellers })
			check()
		}
		restart := func() {
			w.Helper()
			source.MustStop()
			source = start()
		}

		check() // the log has only rows
		deposit()
		change("UPDATE tellers SET name = 'c'")
		deposit()
		change("UPDATE tellers SET name = 'd'")
		restart()
		deposit()

		change("DELETE FROM tellers WHERE id = 2")
		compactTo(1) // which removes the log's end
		deposit()
		change("DELETE FROM tellers")
		compactTo(0)
		restart()
		deposit()

		change("UPDATE customers SET name = 'gone'")
		_, err := source.RedactEvents(ctx, gormproj.EventQuery{Names: []string{"customers"}}, func(r *gormproj.Record) error {
			r.Event = Customer{ID: 1, Name: "gone"}
			return nil
		})
		testapp.Must(w, err)
		testapp.Equal(w, count(source, "payload LIKE '%secret%'"), 0)
		check()
		deposit()

		late := w.reader() // reads the whole stream at once
		w.arrives(source, late, events...)
	})
}
