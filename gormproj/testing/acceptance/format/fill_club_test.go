package format_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// fillVisits comes before any projection that would keep its published event from being pruned.
func fillVisits(t *testing.T, d dbtest.Database, config gormproj.Config) {
	config.PublishGrace = time.Millisecond
	app := testapp.Start(t, d.Open(t), config, append(visits(), branchIngester("in", branchStream(t, branchMessages[:2])))...)
	app.MustSync()
	of := func(tenant string) *gorm.DB { return app.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)) }
	testapp.Must(t, gormproj.Publish(of("hooli"), Visited{"gym"}))
	testapp.Must(t, gormproj.Append(of("umbrella"), Visited{"gym"}))
	testapp.Must(t, gormproj.Append(of("acme"), Visited{"gym"}))
	app.MustSync()
	testapp.Until(t, "the published event is pruned", func() bool { return count(t, app.DB, "gormproj_events WHERE kind = 1") == 0 })
	testapp.Mentions(t, app.RebuildKey(gormproj.WithTenant(testapp.Context(t), "acme"), "rooms", "gym"), `"crowds"`, "outdated")
	app.MustStop()
}

// fillClub leaves a letter with each verdict, a change of code, and a redaction and a retry that the downstreams have yet to serve.
func fillClub(t *testing.T, d dbtest.Database, config gormproj.Config) {
	ctx := gormproj.AllTenants(testapp.Context(t))
	app := testapp.Start(t, d.Open(t), config, club{broken: true, old: true}.projections()...)
	testapp.Must(t, gormproj.Import(app.DB, enrolment))
	app.Deliver(Enrolled{"m-1", "Ada"}, Enrolled{"m-2", "Ben"}, Paid{"m-1", 100}, Paid{"m-1", 1}, Paid{"m-2", 200}, Paid{"m-2", 300}, Paid{"m-2", 2}, Paid{"m-3", 3})
	letters, err := app.DeadLetters(ctx, "members", gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	testapp.Must(t, app.Discard(ctx, "members", letters[1].ID))
	app.MustSync()
	app.MustStop()

	app = testapp.Start(t, d.Open(t), config, club{broken: true}.projections()...)
	testapp.Until(t, "the scores are outdated", func() bool { return app.StatusOf("scores").State == gormproj.StateOutdated })
	app.MustSync("fees")
	testapp.Want(app, "m-3", Fee{"m-3", 30})
	app.MustStop()

	upstream := testapp.Start(t, d.Open(t), config, members(false))
	_, err = upstream.Redact(ctx, "m-3", func(r *gormproj.Record) error {
		if _, ok := r.Event.(Enrolled); ok {
			r.Event = Enrolled{"m-3", "anonymous"}
		}
		return nil
	})
	testapp.Mentions(t, err, `"cards"`, "stays owed")
	testapp.Must(t, upstream.Retry(ctx, "members", letters[0].ID))
	upstream.MustStop()
}

// interruptErasure leaves a tenant's events deleted, and its models in place. No engine may start afterwards, as it would finish that.
func interruptErasure(t *testing.T, d dbtest.Database, config gormproj.Config) {
	app := testapp.New(t, d.Open(t), config)
	write(t, app.DB, "CREATE UNIQUE INDEX no_second_erasure ON gormproj_repairs (kind) WHERE kind = 'erased'")
	_, err := app.EraseTenant(testapp.Context(t), "umbrella")
	testapp.Mentions(t, err, "record the repair")
	// Its lease has ended, whatever the clock of the machine that opens the dump.
	write(t, app.DB, "DROP INDEX no_second_erasure", "UPDATE gormproj_erasures SET renewed_us = 1")
}
