package track_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func eachKindOfLog(t *testing.T, test func(d desk, opts ...gormproj.Option)) {
	for name, opts := range map[string][]gormproj.Option{"compacted": nil, "with history": {gormproj.KeepHistory()}} {
		t.Run(name, func(t *testing.T) { each(t, func(d desk) { test(d, opts...) }) })
	}
}

// meanwhile returns edit, which calls fn once it has had the first state with the subject.
func meanwhile(subject string, fn func(), edit func(*gormproj.Record) error) func(*gormproj.Record) error {
	var once sync.Once
	return func(r *gormproj.Record) error {
		if r.Event.(slimTicket).Subject == subject {
			defer once.Do(fn)
		}
		return edit(r)
	}
}

func TestARedactionOfAWholeTableLocksAndReplaysOnlyWhatChanges(t *testing.T) {
	eachKindOfLog(t, func(d desk, opts ...gormproj.Option) {
		const rows = 1200
		d.seed(rows)
		d.exec("UPDATE tickets SET subject = 'Marker' WHERE id IN (1, 700)")
		var othersFilled atomic.Int64
		app := d.start(gormproj.Config{}, append(tables(opts...), gormproj.Entity[TicketRow]("list", gormproj.From(func(t slimTicket, r *TicketRow) {
			if t.ID != 1 && t.ID != 700 && !testapp.Sampling() {
				othersFilled.Add(1)
			}
			r.Subject = t.Subject
		})))...)
		app.MustSync()
		d.exec("UPDATE tickets SET subject = 'gone' WHERE subject = 'Marker'")
		app.MustSync()
		othersFilled.Store(0)

		calls := 0
		count, err := app.RedactEvents(testapp.Context(d), ofTickets, func(r *gormproj.Record) error {
			calls++
			if calls%500 == 0 { // this would wait for the write lock, or for that of any entry
				d.exec("UPDATE gormproj_events SET metadata = metadata", fmt.Sprint("UPDATE agents SET name = 'Ann ", calls, "' WHERE id = 1"))
			}
			return blank(r)
		})
		testapp.Must(d, err)
		app.MustSync()
		testapp.Equal(d, []int{count, calls, d.traces("Marker"), int(othersFilled.Load())}, []int{rows + 2, rows + 2, 0, 0})
	})
}

func TestARefusalOnALaterPageLeavesEveryStateAsItWas(t *testing.T) {
	eachKindOfLog(t, func(d desk, opts ...gormproj.Option) {
		d.seed(600)
		d.exec("UPDATE tickets SET subject = 'Marker' WHERE id = 1")
		app := d.start(gormproj.Config{}, helpdesk(opts...)...)
		app.MustSync()
		d.exec("UPDATE tickets SET subject = 'gone' WHERE id = 1", "UPDATE tickets SET subject = 'Marker' WHERE id = 600")
		app.MustSync()
		before := testapp.Contents(d, d.db, "gormproj_events")
		_, err := app.RedactEvents(testapp.Context(d), ofTickets, blank)
		testapp.Mentions(d, err, "present state", "600")
		testapp.Equal(d, testapp.Contents(d, d.db, "gormproj_events"), before)
	})
}

func TestARowThatChangesDuringARedactionIsErasedByTheNext(t *testing.T) {
	eachKindOfLog(t, func(d desk, opts ...gormproj.Option) {
		d.seed(3)
		d.exec("UPDATE tickets SET subject = 'Marker' WHERE id = 1")
		app, ctx := d.start(gormproj.Config{}, helpdesk(opts...)...), testapp.Context(d)
		app.MustSync()
		testapp.Must(d, app.Pause(ctx, "list"))
		d.redact(app, ofTickets, meanwhile("Marker", func() {
			d.exec("UPDATE tickets SET subject = 'gone' WHERE id = 1")
			app.MustSync("load")
		}, leaveAlone))
		d.redact(app, ofTickets, blank)
		testapp.Equal(d, d.traces("Marker"), 0)
		testapp.Must(d, app.Resume(ctx, "list"))
		d.check(app)
	})
}

func TestARedactionBringsBackNothingThatAnotherHasErasedMeanwhile(t *testing.T) {
	eachKindOfLog(t, func(d desk, opts ...gormproj.Option) {
		d.seed(3)
		d.exec("UPDATE tickets SET subject = 'Marker' WHERE id = 1")
		app := d.start(gormproj.Config{}, helpdesk(opts...)...)
		app.MustSync()
		d.exec("UPDATE tickets SET agent_id = 2 WHERE id = 1")
		unassign := func(r *gormproj.Record) error {
			if t := r.Event.(slimTicket); t.AgentID == 1 {
				t.AgentID = 0
				r.Event = t
			}
			return nil
		}
		d.redact(app, ofTickets, meanwhile("Marker", func() {
			d.exec("UPDATE tickets SET subject = 'gone' WHERE id = 1")
			d.redact(app, ofTickets, blank)
		}, unassign))
		testapp.Equal(d, d.traces("Marker"), 0)
		for entry, err := range app.Events(testapp.Context(d), ofTickets) {
			testapp.Must(d, err)
			testapp.Equal(d, entry.Event.(slimTicket).AgentID == 1, false)
		}
		d.check(app)
	})
}

func TestAStateThatIsCompactedDuringARedactionLeavesAViewThatFailedOnItsSuccessor(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		d.exec("UPDATE tickets SET subject = 'Marker' WHERE id = 1")
		cfg := quick
		cfg.Attempts = 1
		app, ctx := d.start(cfg, append(tables(), gormproj.Entity[TicketRow]("list", gormproj.OnError(gormproj.Park), gormproj.From(func(t slimTicket, r *TicketRow) {
			if t.Subject == "gone" {
				panic(errors.ErrUnsupported)
			}
			r.Subject = t.Subject
		})))...), testapp.Context(d)
		app.MustSync()
		testapp.Must(d, app.Pause(ctx, "list"))
		d.exec("UPDATE tickets SET subject = 'gone' WHERE id = 1")
		d.redact(app, ofTickets, meanwhile("Marker", func() {
			testapp.Must(d, app.Resume(ctx, "list"))
			d.awaitLogged("tickets", 2)
		}, leaveAlone))
		testapp.Equal(d, d.traces("Marker"), 0)
	})
}

func TestAPausedViewLosesWhatAnEarlierRedactionGaveIt(t *testing.T) {
	for name, erase := range map[string]string{"changed": "UPDATE tickets SET subject = 'gone' WHERE id = 1", "deleted": "DELETE FROM tickets WHERE id = 1"} {
		t.Run(name, func(t *testing.T) {
			each(t, func(d desk) {
				d.seed(6)
				app, ctx := d.start(gormproj.Config{}, helpdesk()...), testapp.Context(d)
				app.MustSync()
				testapp.Must(d, errors.Join(app.Pause(ctx, "list"), app.Pause(ctx, "load")))
				for _, statement := range []string{"UPDATE tickets SET subject = 'Marker' WHERE id = 1", erase} {
					d.exec(statement)
					d.redact(app, ofTickets, leaveAlone)
				}
				testapp.Equal(d, d.traces("Marker"), 0)
				testapp.Must(d, errors.Join(app.Resume(ctx, "list"), app.Resume(ctx, "load")))
				d.check(app)
			})
		})
	}
}
