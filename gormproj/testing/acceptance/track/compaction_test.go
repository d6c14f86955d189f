package track_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (d desk) awaitLogged(name string, want int64) {
	d.Helper()
	testapp.Until(d, fmt.Sprint("the log has ", want, " rows"), func() bool { return d.logged(name) == want })
}

func TestCompactionKeepsEachRowsLatestState(t *testing.T) {
	each(t, func(d desk) {
		d.seed(600)
		app := d.start(quick, helpdesk()...)
		for i := range 5 {
			d.exec(fmt.Sprint("UPDATE tickets SET agent_id = (id + ", i, ") % 3"))
		}
		d.exec("DELETE FROM tickets WHERE id > 500", "UPDATE tickets SET deleted_at = '2020-01-01' WHERE id > 400")
		d.awaitLogged("tickets", 400)
		d.check(app)
		testapp.Must(d, app.Rebuild(testapp.Context(d), "tickets")) // which also counts the log, and would find a gap
		d.check(app)
		testapp.Equal(d, d.logged("tickets"), 400)
	})
}

func TestCompactionWaitsForEveryStoredProjection(t *testing.T) {
	each(t, func(d desk) {
		d.seed(3)
		var y diary
		app := d.start(quick, append(helpdesk(), y.of(gormproj.IgnoreOnRebuild()))...)
		app.MustSync()
		d.exec("DELETE FROM agents WHERE id = 3")
		app.MustSync()
		testapp.Must(d, app.Pause(testapp.Context(d), "diary"))
		d.exec("UPDATE tickets SET subject = 'a' WHERE id = 1", "UPDATE tickets SET subject = 'b' WHERE id = 1", "DELETE FROM tickets WHERE id = 1")
		d.awaitLogged("agents", 2)
		testapp.Equal(d, d.logged("tickets"), 6)
		testapp.Must(d, app.Resume(testapp.Context(d), "diary"))
		d.awaitLogged("tickets", 2)
		testapp.Equal(d, y.take(), []string{"1 a", "1 b", "1 b deleted"})
	})
}

func TestCompactionKeepsWhatADeadLetterNeeds(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		var y diary
		var mended atomic.Bool
		cfg := quick
		cfg.Attempts = 1
		app := d.start(cfg, append(tables(), gormproj.Effects("diary", gormproj.OnError(gormproj.Skip), gormproj.Listen(func(t slimTicket) error {
			if t.Subject == "bad" && !mended.Load() {
				return errors.ErrUnsupported
			}
			y.note(t.Subject)
			return nil
		}, gormproj.IgnoreOnRebuild())))...)
		app.MustSync()
		d.exec("UPDATE tickets SET subject = 'bad' WHERE id = 1", "UPDATE tickets SET subject = 'good' WHERE id = 1", "DELETE FROM tickets")
		d.awaitLogged("tickets", 2)
		y.take()
		mended.Store(true)
		letters, err := app.DeadLetters(testapp.Context(d), "diary", gormproj.DeadLetterQuery{})
		testapp.Must(d, err)
		testapp.Must(d, app.Retry(testapp.Context(d), "diary", letters[0].ID))
		testapp.Equal(d, y.take(), []string{"bad"})
		d.awaitLogged("tickets", 0)
	})
}

func TestAReaderInMemoryThatIsOvertakenStartsAgain(t *testing.T) {
	each(t, func(d desk) {
		d.seed(10)
		app := d.start(quick, append(tables(), ticketList(gormproj.InMemory[TicketRow]))...)
		app.MustSync()
		testapp.Must(d, app.Pause(testapp.Context(d), "list"))
		d.exec("DELETE FROM tickets WHERE id < 5")
		d.awaitLogged("tickets", 6)
		testapp.Must(d, app.Resume(testapp.Context(d), "list"))
		equalsSQL[TicketRow](d, app, listSQL)
	})
}

func TestAChangeOfCodeIsNoticedAfterCompaction(t *testing.T) {
	each(t, func(d desk) {
		d.seed(50)
		old := d.start(quick, helpdesk()...)
		old.MustSync()
		d.exec("UPDATE tickets SET subject = 'again'", "UPDATE agents SET name = name || '!'")
		d.awaitLogged("tickets", 50)
		d.awaitLogged("agents", 3)
		old.MustStop()
		app := d.another(quick, append(tables(), gormproj.Entity[TicketRow]("list",
			gormproj.From(func(t slimTicket, r *TicketRow) { r.Subject, r.AgentID = strings.ToUpper(t.Subject), t.AgentID }),
			gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name })))...)
		equalsSQL[TicketRow](d, app, strings.Replace(listSQL, "t.subject", "upper(t.subject) AS subject", 1))
	})
}

func TestBelowACompactedTableTimestampsAreLeftToTheFills(t *testing.T) {
	type Stamped struct {
		ID                   int64
		CreatedAt, UpdatedAt time.Time
	}
	each(t, func(d desk) {
		d.seed(1)
		noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
		app := d.start(gormproj.Config{}, append(tables(), gormproj.Entity[Stamped]("stamped", gormproj.From(func(_ slimTicket, s *Stamped) { s.CreatedAt = noon })))...)
		app.MustSync()
		testapp.Want(app, 1, Stamped{ID: 1, CreatedAt: noon})
	})
}

type Edits struct{ ID, N int64 }

func edits() gormproj.Projection {
	return gormproj.Entity[Edits]("edits", gormproj.On(func(_ slimTicket, e *Edits) { e.N++ }))
}

func subjects(d desk, app *testapp.App, key any) (history []string) {
	d.Helper()
	for change, err := range gormproj.NewRepository[slimTicket](app.Engine).History(testapp.Context(d), key) {
		testapp.Must(d, err)
		history = append(history, change.Model.Subject+map[bool]string{true: " deleted"}[change.Deleted])
	}
	return history
}

func TestKeepHistoryKeepsEveryChange(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		app := d.start(quick, gormproj.Track[Agent]("agents"), gormproj.Track[slimTicket]("tickets", gormproj.KeepHistory()), edits())
		app.MustSync()
		tickets, ctx := gormproj.NewRepository[slimTicket](app.Engine), testapp.Context(d)
		d.exec("UPDATE tickets SET subject = 'second' WHERE id = 1", "DELETE FROM agents WHERE id = 1")
		d.awaitLogged("agents", 2)
		between := time.Now()
		d.exec("DELETE FROM agents WHERE id = 2")
		d.awaitLogged("agents", 1)
		d.exec("DELETE FROM tickets WHERE id = 1")
		testapp.Equal(d, subjects(d, app, 1), []string{"ticket 1", "second", "second deleted"})
		then, err := tickets.At(ctx, 1, between)
		testapp.Must(d, err)
		testapp.Equal(d, then.Subject, "second")
		testapp.Must(d, app.Rebuild(ctx, "edits"))
		app.MustSync()
		testapp.Want(app, 1, Edits{1, 3})
		testapp.Want(app, 2, slimTicket{ID: 2, Subject: "ticket 2", AgentID: 2})
		_, err = gormproj.NewRepository[Agent](app.Engine).At(ctx, 3, between)
		testapp.Mentions(d, err, "KeepHistory")

		app.MustStop() // a build without the option loses nothing
		testapp.Must(d, d.another(quick, tables()...).Retire(ctx, "edits"))
		d.exec("DELETE FROM agents")
		d.awaitLogged("agents", 0)
		testapp.Equal(d, d.logged("tickets"), 4)
	})
}

// renamedTicket has the notes in place of the subject.
type renamedTicket struct {
	ID        int64
	Notes     string
	AgentID   int64
	DeletedAt gorm.DeletedAt
}

func (renamedTicket) TableName() string { return "tickets" }

func TestAHistoryIsNeverMisread(t *testing.T) {
	each(t, func(d desk) {
		d.seed(1)
		d.start(gormproj.Config{}, tables(gormproj.KeepHistory())...).MustStop()
		renamed := testapp.New(d, d.db, gormproj.Config{}, gormproj.Track[renamedTicket]("tickets", gormproj.KeepHistory()))
		testapp.Mentions(d, renamed.Start(testapp.Context(d)), `column:subject`, `DroppedColumn("subject")`)
		d.start(gormproj.Config{}, gormproj.Track[renamedTicket]("tickets", gormproj.KeepHistory(), gormproj.DroppedColumn("subject"))).MustStop()
		d.start(gormproj.Config{}, tables(gormproj.KeepHistory())...).MustSync() // a rollback
	})
}
