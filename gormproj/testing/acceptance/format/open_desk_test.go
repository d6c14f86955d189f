package format_test

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// searchIndex records what the mirror sends.
type searchIndex struct {
	mu   sync.Mutex
	sent map[int64]string
}

func (s *searchIndex) send(_ context.Context, put, deleted []OpenTicket) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range put {
		s.sent[o.ID] = fmt.Sprint(o.Subject, "|", o.Agent, "|", o.Latest)
	}
	for _, o := range deleted {
		s.sent[o.ID] = "deleted"
	}
	return nil
}

func (s *searchIndex) received() map[int64]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.sent)
}

func TestViewsAndMirrorsCarryOn(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		index := searchIndex{sent: map[int64]string{}}
		app := testapp.New(t, db, config, desk{send: index.send}.projections()...)
		before := lastRebuilds(t, app)
		testapp.Equal(t, app.StatusOf("search").Unsent, 2)
		testapp.Equal(t, app.StatusOf("comments").Intake != nil, true)
		testapp.Equal(t, app.StatusOf("threads").Position, 90) // under its new name, without RenamedFrom
		var stale []string
		testapp.Must(t, db.Raw("SELECT id || agent || latest FROM open_tickets ORDER BY id").Scan(&stale).Error)
		testapp.Equal(t, stale, []string{"1Anna[66][65]", "2Bob", "5Cyd", "7", "8"})

		testapp.Must(t, app.Start(testapp.Context(t)))
		app.MustSync()
		wantAll(t, app,
			OpenTicket{ID: 1, Subject: `Printer "ž" jams\`, AgentID: 1, Hours: 0.1, Due: &epoch, Scan: []byte{0, 0xff}, Agent: "Annie", Latest: "[65][63]"},
			OpenTicket{ID: 2, Subject: "VPN", AgentID: 2, Agent: "Bobby"},
			OpenTicket{ID: 3, Subject: "Badge", AgentID: 1, Agent: "Annie"},
			OpenTicket{ID: 5, Subject: "Mouse", AgentID: 3, Hours: 1.5},
			OpenTicket{ID: 7, Subject: "Desk lamp"},
			OpenTicket{ID: 8, Subject: "Call back"})
		wantAll(t, app, Thread{ID: 1, Comments: 64, Last: 65})
		// It owed 6 and 7, and has no cause to send 8.
		testapp.Equal(t, index.received(), map[int64]string{
			1: `Printer "ž" jams\|Annie|[65][63]`, 2: "VPN|Bobby|", 3: "Badge|Annie|", 5: "Mouse||", 6: "deleted", 7: "Desk lamp||",
		})
		testapp.Equal(t, app.StatusOf("search").Unsent, 0)

		write(t, db, "DELETE FROM comments WHERE id > 2") // which leaves only the far page of the collection's index
		app.MustSync()
		testapp.Equal(t, index.received()[1], `Printer "ž" jams\|Annie|[2][1]`)
		wantAll(t, app, Thread{ID: 1, Comments: 2, Last: 2})
		testapp.Equal(t, rebuiltSince(t, app, before), []string{"accounts"}) // whose rebuild the dumps have half done
	})
}

// Under ExternalSchema the engine cannot replace the triggers, so it must accept them as they were made.
func TestRestoredTriggersCarryOn(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, format int) {
		script, err := gormproj.UpgradeSQL(db, format)
		testapp.Must(t, err)
		testapp.Must(t, apply(db, script))
		// A reconcile would find only the last of these names.
		write(t, db, "UPDATE agents SET name = 'An' WHERE id = 1", "UPDATE agents SET name = 'A' WHERE id = 1")

		config := config
		config.ExternalSchema = true
		app := testapp.Start(t, db, config, desk{send: discardRows}.projections()...)
		app.MustSync()
		write(t, db, "INSERT INTO tickets (id, subject, agent_id) VALUES (9, 'Desk', 1)", "DELETE FROM tickets WHERE id = 2",
			"INSERT INTO comments (id, ticket_id, body) VALUES (67, 9, 'Soon')")
		app.MustSync()
		testapp.Want(app, 9, OpenTicket{ID: 9, Subject: "Desk", AgentID: 1, Agent: "A", Latest: "[Soon]"})
		testapp.WantAbsent[OpenTicket](app, 2)

		var history []string
		for entry, err := range app.Events(gormproj.AllTenants(t.Context()), gormproj.EventQuery{Names: []string{"agents"}}) {
			testapp.Must(t, err)
			history = append(history, fmt.Sprint(entry.Event, entry.RowDeleted))
		}
		testapp.Equal(t, history, []string{
			"{1 Ann} false", "{2 Bob} false", "{3 Cyd} false", "{1 Anna} false", "{2 Bobby} false", "{3 } true", "{1 Annie} false", "{1 An} false", "{1 A} false",
		})
	})
}

func TestACompactedLogIsWhole(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		ctx := gormproj.AllTenants(testapp.Context(t))
		app := testapp.Start(t, db, config, desk{send: discardRows}.projections()...)
		app.MustSync()
		// The restore has caused a reconcile, which must take each stored image for its row.
		testapp.Equal(t, count(t, db, "gormproj_events WHERE kind = 5 AND position > 78"), 0)
		for _, name := range []string{"tickets", "agents", "comments", "open-tickets", "threads"} {
			v, err := app.Verify(ctx, name)
			testapp.Must(t, err)
			testapp.Equal(t, []any{name, v.Checked > 0, v.Differing == 0}, []any{name, true, true})
		}
	})
}
