package track_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var ofTickets = gormproj.EventQuery{Names: []string{"tickets"}}

func leaveAlone(*gormproj.Record) error { return nil }

func blank(r *gormproj.Record) error {
	if t := r.Event.(slimTicket); t.Subject == "Marker" {
		t.Subject = "gone"
		r.Event = t
	}
	return nil
}

func (d desk) redact(app *testapp.App, q gormproj.EventQuery, edit func(*gormproj.Record) error) {
	d.Helper()
	_, err := app.RedactEvents(testapp.Context(d), q, edit)
	testapp.Must(d, err)
}

func TestAListenerAtWorkMissesNoChangeForARedaction(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		var y diary
		app := d.start(gormproj.Config{}, append(tables(), y.of())...)
		app.MustSync()
		d.exec("UPDATE tickets SET subject = 'a' WHERE id = 1", "UPDATE tickets SET subject = 'b' WHERE id = 1", "DELETE FROM tickets WHERE id = 2")
		d.redact(app, ofTickets, leaveAlone)
		app.MustSync()
		testapp.Equal(d, y.take(), []string{"1 a", "1 b", "2 ticket 2 deleted"})
	})
}

func TestAPausedListenerStillHearsOfAnErasure(t *testing.T) {
	for name, c := range map[string]struct {
		opts []gormproj.Option
		want []string
	}{
		"compacted":    {nil, []string{"1 gone", "2  deleted"}},
		"with history": {[]gormproj.Option{gormproj.KeepHistory()}, []string{"1 gone", "2 gone deleted"}},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(d desk) {
				d.seed(3)
				d.exec("UPDATE tickets SET subject = 'Marker' WHERE id < 3")
				var y diary
				app, ctx := d.start(gormproj.Config{}, append(helpdesk(c.opts...), y.of())...), testapp.Context(d)
				app.MustSync()
				testapp.Must(d, errors.Join(app.Pause(ctx, "diary"), app.Pause(ctx, "load")))
				d.exec("UPDATE tickets SET subject = 'gone' WHERE id = 1", "DELETE FROM tickets WHERE id = 2")
				d.redact(app, ofTickets, blank)
				testapp.Equal(d, d.traces("Marker"), 0)
				testapp.Must(d, errors.Join(app.Resume(ctx, "diary"), app.Resume(ctx, "load")))
				d.check(app)
				testapp.Equal(d, y.take(), c.want)
				testapp.Must(d, app.Rebuild(ctx, "tickets"))
				d.check(app)
			})
		})
	}
}

func TestAParkedDeletionOutlastsARedaction(t *testing.T) {
	each(t, func(d desk) {
		d.seed(1)
		var mended, heard atomic.Bool
		revoke := gormproj.Effects("revoke", gormproj.OnError(gormproj.Park), gormproj.Listen(func(t slimTicket, delivery gormproj.Delivery) error {
			if !mended.Load() {
				return errors.New("down")
			}
			heard.Store(t.ID == 1 && delivery.Deleted)
			return nil
		}))
		app := d.start(gormproj.Config{Attempts: 1}, append(tables(), revoke)...)
		app.MustSync()
		d.exec("DELETE FROM tickets")
		app.MustSync()
		d.redact(app, ofTickets, leaveAlone)
		testapp.Equal(d, d.traces("ticket 1"), 0)
		mended.Store(true)
		_, err := app.RetryAll(testapp.Context(d), "revoke", gormproj.DeadLetterQuery{}, nil)
		testapp.Must(d, err)
		testapp.Equal(d, heard.Load(), true)
	})
}

func TestARedactionReachesAViewThatFailedOnTheErasureThoughTheLogIsCompacted(t *testing.T) {
	each(t, func(d desk) {
		d.exec("INSERT INTO agents VALUES (1, 'Marker')")
		cfg := quick
		cfg.Attempts = 1
		app := d.start(cfg, gormproj.Track[Agent]("agents"), gormproj.Entity[TicketRow]("list", gormproj.OnError(gormproj.Skip),
			gormproj.From(func(a Agent, r *TicketRow) { r.Agent = a.Name[:1] + a.Name[1:] })))
		app.MustSync()
		d.exec("UPDATE agents SET name = ''")
		app.MustSync()
		d.awaitLogged("agents", 1)
		d.redact(app, gormproj.EventQuery{Aggregate: 1}, leaveAlone)
		testapp.Equal(d, d.traces("Marker"), 0)
	})
}

func TestARedactionWaitsForAMirrorThoughTheLogIsCompacted(t *testing.T) {
	each(t, func(d desk) {
		d.exec("INSERT INTO agents VALUES (1, 'Marker')")
		var down atomic.Bool
		app := d.start(quick, gormproj.Track[Agent]("agents"), gormproj.Mirror("search", func(context.Context, []Agent, []Agent) error {
			if down.Load() {
				return errors.New("the index is down")
			}
			return nil
		}))
		app.MustSync()
		down.Store(true)
		d.exec("DELETE FROM agents")
		d.awaitLogged("agents", 0)
		ctx := testapp.Context(d)
		testapp.Must(d, app.Pause(ctx, "search")) // or else the call would wait until the failures are a stall
		_, err := app.Redact(ctx, 1, leaveAlone)
		testapp.Mentions(d, err, "search", "stays owed")
		down.Store(false)
		testapp.Must(d, app.Resume(ctx, "search"))
		d.redact(app, gormproj.EventQuery{Aggregate: 1}, leaveAlone)
	})
}

func TestAStateThatCannotBeReadIsRedactedToo(t *testing.T) {
	type Person struct {
		ID   int64
		Name string
		Age  int8
	}
	each(t, func(d desk) {
		d.exec("CREATE TABLE people (id bigint PRIMARY KEY, name text, age bigint)", "INSERT INTO people VALUES (1, 'Marker', 300777)")
		app := d.start(gormproj.Config{}, gormproj.Track[Person]("people", gormproj.KeepHistory()))
		app.MustSync()
		d.exec("UPDATE people SET name = 'gone', age = 30")
		d.redact(app, gormproj.EventQuery{Aggregate: 1}, func(r *gormproj.Record) error {
			r.Event = Person{1, "gone", r.Event.(Person).Age}
			return nil
		})
		testapp.Equal(d, d.traces("Marker")+d.traces(":300777")+d.traces(",300777"), 0)
	})
}

func TestRetireRemovesTheCopiesOfFormerListeners(t *testing.T) {
	type Pinged struct {
		ID int64 `proj:"aggregateId"`
	}
	each(t, func(d desk) {
		d.exec("INSERT INTO agents VALUES (1, 'Marker')")
		pinged := gormproj.Listen(func(Pinged) {})
		old := d.start(gormproj.Config{}, gormproj.Track[Agent]("agents"), gormproj.Effects("mail", pinged, gormproj.Listen(func(Agent) {})))
		old.MustSync()
		old.MustStop()
		app := d.another(gormproj.Config{}, gormproj.Effects("mail", pinged))
		testapp.Must(d, app.Retire(testapp.Context(d), "agents"))
		d.exec("DELETE FROM agents")
		testapp.Equal(d, d.traces("Marker"), 0)
	})
}
