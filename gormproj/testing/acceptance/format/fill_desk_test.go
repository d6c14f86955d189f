package format_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// takeInDesk comes before any other projection has started, as that would hold compaction back.
func takeInDesk(t *testing.T, d dbtest.Database, config gormproj.Config) {
	db := d.Open(t)
	testapp.Must(t, db.AutoMigrate(&Ticket{}, &Agent{}, &Comment{}))
	testapp.Must(t, db.Create([]Agent{{1, "Ann"}, {2, "Bob"}, {3, "Cyd"}}).Error)
	testapp.Must(t, db.Create([]Ticket{
		{ID: 1, Subject: "Printer \"ž\" jams\\", AgentID: 1, Hours: 0.1, Due: &epoch, Scan: []byte{0, 0xff}},
		{ID: 2, Subject: "VPN", AgentID: 2},
		{ID: 3, Subject: "Badge", AgentID: 1, Closed: true},
		{ID: 4, Subject: "Spam"},
		{ID: 5, Subject: "Mouse", AgentID: 3},
		{ID: 6, Subject: "Chair", AgentID: 3},
		{ID: 7, Subject: "Lamp"},
		{ID: 8, Subject: "Door"},
	}).Error)
	for id := int64(1); id <= 66; id++ { // more than one page of either index holds
		testapp.Must(t, db.Create(&Comment{ID: id, TicketID: 1, Posted: epoch.Add(time.Duration(id) * time.Hour), Body: fmt.Sprint(id)}).Error)
	}

	config.PublishGrace = time.Millisecond
	app := testapp.Start(t, db, config, deskTables()...)
	app.MustSync()
	// A reconcile logs the lost row again.
	write(t, db, "DELETE FROM gormproj_events WHERE name = 'gormproj.table:tickets' AND aggregate = '2'")
	testapp.Must(t, app.AcceptLoss(t.Context()))
	app.MustSync()

	write(t, db, "UPDATE agents SET name = 'Anna' WHERE id = 1", "UPDATE tickets SET hours = 1.5 WHERE id = 5", "DELETE FROM tickets WHERE id = 4")
	app.MustSync()
	testapp.Until(t, "the tickets are compacted", func() bool { return count(t, db, "gormproj_events WHERE name = 'gormproj.table:tickets'") == 7 })
	app.MustStop()
}

// fillDesk leaves a renamed projection, a mirror that owes rows, a reconcile under way, and changes that the next engine numbers but does not apply.
func fillDesk(t *testing.T, d dbtest.Database, config gormproj.Config) {
	app := testapp.Start(t, d.Open(t), config, desk{send: discardRows, threads: "talks"}.projections()...)
	app.MustSync()
	write(t, app.DB, "UPDATE tickets SET subject = 'Call Secret Name' WHERE id = 8", "UPDATE tickets SET subject = 'Call back' WHERE id = 8")
	_, err := app.RedactEvents(t.Context(), gormproj.EventQuery{Names: []string{"tickets"}, Aggregate: int64(8)}, func(*gormproj.Record) error { return nil })
	testapp.Must(t, err)
	app.MustSync()
	app.MustStop()

	refuse := func(context.Context, []OpenTicket, []OpenTicket) error { return errors.New("the index is down") }
	app = testapp.Start(t, d.Open(t), config, desk{send: refuse, renamedFrom: "talks"}.projections()...)
	write(t, app.DB, "UPDATE tickets SET subject = 'Desk lamp' WHERE id = 7", "DELETE FROM tickets WHERE id = 6")
	app.MustSync("threads")
	testapp.Until(t, "the mirror owes both", func() bool { return app.StatusOf("search").Unsent == 2 })
	app.MustStop()

	testapp.Must(t, app.Pause(t.Context(), "comments"))
	testapp.Mentions(t, app.Rebuild(testapp.Context(t), "comments"), "paused")
	testapp.Must(t, app.Resume(t.Context(), "comments"))

	write(t, app.DB, "UPDATE agents SET name = 'Bobby' WHERE id = 2", "DELETE FROM agents WHERE id = 3")
	testapp.Must(t, app.DB.Delete(&Comment{ID: 66}).Error)
}

// waitingWrites are in the dumps' outbox.
var waitingWrites = []string{
	"UPDATE agents SET name = 'Annie' WHERE id = 1",
	"UPDATE tickets SET closed = false WHERE id = 3",
	"DELETE FROM comments WHERE id = 64",
}
