package reading_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (p process) wantHistory(key string, texts ...string) {
	p.t.Helper()
	var got []string
	for _, change := range collect(p.t, p.pages.History(p.ctx, key)) {
		got = append(got, change.Model.Text)
	}
	testapp.Equal(p.t, got, texts)
}

func TestHistoryNeedsNoRunningEngine(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages())
		p.Append(Noted{"a", "1"}, Noted{"b", "x"}, Circulated{[]string{"b", "a"}, "2"}, Torn{"a"}, Torn{"a"}, Noted{"a", "3"})
		testapp.Must(t, gormproj.Publish(p.DB, Noted{"a", "live only"}))
		var got []string
		for _, change := range collect(t, p.pages.History(p.ctx, "a")) {
			got = append(got, fmt.Sprint(change.Position, change.Name, change.Model, change.Deleted))
		}
		testapp.Equal(t, got, []string{"1noted{a 1} false", "3circulated{a 12} false", "4torn{a 12} true", "6noted{a 3} false"})
		p.wantHistory("nobody")
		testapp.Mentions(t, firstError(p.pages.History(p.ctx, 7)), "pages")

		p.Append(Noted{"a", "!"})
		wantError(t, firstError(p.pages.History(p.ctx, "a")), errBang)
		for _, err := range p.pages.History(p.ctx, "a") {
			testapp.Must(t, err)
			break // it would panic if the error were yielded now
		}
	})
}

func TestHistoryRunsListenersAsARebuildDoesButNoSideEffect(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var effects atomic.Int64
		p := running(t, d, entity.pages(gormproj.Listen(func(Noted) { effects.Add(1) }),
			gormproj.On(func(_ Noted, p *Page) { p.Text += " live" }, gormproj.Order(1), gormproj.IgnoreOnRebuild())))
		p.Deliver(Noted{"a", "1"})
		p.wantHistory("a", "1")
		testapp.Want(p.App, "a", Page{"a", "1 live"})
		testapp.Equal(t, effects.Load(), 1)
	})
}

func TestHistoryLeavesOutSkippedAndDiscardedWorkButNotParked(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var broken atomic.Bool
		p := running(t, d, s.pages(failingOn("2", &broken), gormproj.OnError(gormproj.Skip)))
		p.Deliver(Noted{"a", "1"}, Noted{"a", "2"}, Noted{"a", "3"})
		broken.Store(false)
		p.wantHistory("a", "1", "13")
		testapp.Must(t, p.Retry(p.ctx, "pages", p.firstLetter()))
		p.wantHistory("a", "1", "12", "123")
		p.wantLatest("a", "132")
		p.MustStop()

		p = running(t, d, s.pages(failingOn("x", &broken), gormproj.OnError(gormproj.Park)))
		p.Deliver(Noted{"b", "x"}, Noted{"b", "y"})
		broken.Store(false)
		p.wantHistory("b", "x", "xy")
		testapp.Must(t, p.Discard(p.ctx, "pages", p.firstLetter()))
		p.wantHistory("b", "y")
	})
}

func TestAtFoldsTheEventsUpToATimeInTheLogsOrder(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages())
		p.importOn(day(3), "late", Noted{"a", "3"})
		p.importOn(day(2), "early", Noted{"a", "2"})
		p.importOn(day(5), "last", Torn{"a"})
		for when, text := range map[time.Time]string{day(2): "2", day(3).Add(-time.Nanosecond): "2", day(3): "32", day(4): "32"} {
			page, err := p.pages.At(p.ctx, "a", when)
			testapp.Must(t, err)
			testapp.Equal(t, page, Page{"a", text})
		}
		for _, when := range []time.Time{{}, day(1), day(5)} {
			wantError(t, errorOf(p.pages.At(p.ctx, "a", when)), gormproj.ErrNotFound)
		}
	})
}

// wantReplays checks every way of replaying the key.
func (p process) wantReplays(key, text string) {
	p.t.Helper()
	changes := collect(p.t, p.pages.History(p.ctx, key))
	testapp.Equal(p.t, changes[len(changes)-1].Model, Page{key, text})
	page, err := p.pages.At(p.ctx, key, time.Now().Add(time.Hour))
	testapp.Must(p.t, err)
	testapp.Equal(p.t, page, Page{key, text})
	testapp.Must(p.t, p.DB.Where("id = ?", key).Delete(&Page{}).Error)
	testapp.Must(p.t, p.RebuildKey(p.ctx, "pages", key))
	testapp.Want(p.App, key, Page{key, text})
}

func TestAReplayOfOneKeyReadsNoOtherAggregatesEvents(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, entity.pages())
		p.Deliver(Noted{"a", "1"}, Noted{"b", "x"}, Noted{"a", "2"})
		p.MustStop()
		exec(t, p.DB, "UPDATE gormproj_events SET payload = 'damaged' WHERE position = 2")
		p = idle(t, d, entity.pages())
		p.wantReplays("a", "12")
		p.wantEvents(gormproj.EventQuery{Aggregate: "a"}, Noted{"a", "1"}, Noted{"a", "2"})
		testapp.Mentions(t, firstError(p.pages.History(p.ctx, "b")), "noted")
	})
}

func TestEventsStoredWithoutAnIDOrUnderAFormerNameAreFound(t *testing.T) {
	type (
		untagged struct{ Page, Note string }
		// signed was stored under its author's id.
		signed struct {
			Author     string `proj:"aggregateId"`
			Page, Note string
		}
	)
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		old := idleOn(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[untagged]("noted"), gormproj.Event[signed]("signed")}})
		old.Append(untagged{"a", "1"}, untagged{"b", "x"}, signed{"b", "a", "2"}, signed{"a", "b", "y"})
		noted := gormproj.Event[Noted]("noted", gormproj.Upcast("signed", func(e signed) Noted { return Noted{e.Page, e.Note} }))
		p := idleOn(t, d.Open(t), gormproj.Config{Events: append([]gormproj.EventType{noted}, events[1:]...)}, entity.pages())
		p.Append(Noted{"a", "3"})
		old.Append(untagged{"a", "4"}, signed{"b", "a", "5"})
		p.wantLatest("a", "12345") // from the log and the outbox

		testapp.Must(t, p.Start(p.ctx))
		p.MustSync()
		p.wantReplays("a", "12345")
		p.wantEvents(gormproj.EventQuery{Aggregate: "a", Names: []string{"noted"}, Limit: 2}, Noted{"a", "1"}, Noted{"a", "2"})
		formers := collect(t, p.Events(p.ctx, gormproj.EventQuery{Names: []string{"signed"}}))
		testapp.Equal(t, len(formers), 3)
		testapp.Equal(t, formers[0].Name, "signed")
	})
}

func TestNoConnectionKeepsAnOldSnapshotOnceStatementsAreReused(t *testing.T) {
	t.Parallel()
	p := running(t, dbtest.SQLite(t), entity.pages())
	for range 12 {
		p.Deliver(Noted{"a", "1"})
		testapp.Must(t, p.RebuildKey(p.ctx, "pages", "a"))
	}
	p.MustStop()
	var checkpoint struct{ Busy int }
	testapp.Must(t, p.DB.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&checkpoint).Error)
	testapp.Equal(t, checkpoint.Busy, 0)
}
