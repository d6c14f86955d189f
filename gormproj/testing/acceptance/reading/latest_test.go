package reading_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestLatestIsRightWhereverDeliveryStands(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages(gormproj.Partitions(3)))
		wantError(t, errorOf(p.pages.Latest(p.ctx, "a")), gormproj.ErrNotFound)
		p.Append(Noted{"a", "1"})
		p.wantLatest("a", "1") // never started
		testapp.Must(t, p.Start(p.ctx))
		p.Deliver(Noted{"a", "2"}, Noted{"b", "x"})
		p.wantLatest("a", "12") // caught up
		testapp.Must(t, p.Pause(p.ctx, "pages"))
		p.Append(Circulated{[]string{"a"}, "3"}, Torn{"b"})
		p.wantLatest("a", "123") // behind
		wantError(t, errorOf(p.pages.Latest(p.ctx, "b")), gormproj.ErrNotFound)
		p.MustStop()
		p.Append(Noted{"a", "4"})
		p.wantLatest("a", "1234") // in the outbox
		p.Append(Noted{"a", "!"})
		wantError(t, errorOf(p.pages.Latest(p.ctx, "a")), errBang)
	})
}

func TestLatestFoldsOnlyTheLagAndWritesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var folds, effects atomic.Int64
		p := running(t, d, s.pages(gormproj.On(func(Noted, *Page) { folds.Add(1) }), gormproj.Listen(func(Noted) { effects.Add(1) })))
		p.Deliver(notes("a", "1", 5)...)
		p.MustStop()
		p.Append(Noted{"a", "2"}, Noted{"b", "x"})
		testapp.Must(t, gormproj.Publish(p.DB, Noted{"a", "3"}))
		folds.Store(0)
		effects.Store(0)
		p.wantLatest("a", "1111123")
		testapp.Equal(t, []int64{folds.Load(), effects.Load(), p.count("gormproj_outbox")}, []int64{2, 0, 3})
		testapp.Want(p.App, "a", Page{"a", "11111"})
	})
}

// gate holds up the delivery of one note, in a listener that Latest and Lock do not run.
type gate struct{ reached, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 1), make(chan struct{})} }

func (g gate) before(note string) gormproj.Option {
	return gormproj.Listen(func(ctx context.Context, e Noted) error {
		if e.Note != note {
			return nil
		}
		select {
		case g.reached <- struct{}{}:
		default:
		}
		select {
		case <-g.opened:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func TestLatestWaitsForNoWorker(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		g := newGate()
		p := running(t, d, s.pages(g.before("2")))
		p.Append(Noted{"a", "1"}, Noted{"a", "2"}, Noted{"a", "3"})
		testapp.Receive(t, g.reached)
		p.wantLatest("a", "123")
	})
}

func TestLatestHasEachEventOnceWhileDeliveryRuns(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages())
		for n := 1; n <= 25; n++ {
			p.Append(Noted{"a", "x"})
			p.wantLatest("a", strings.Repeat("x", n))
			p.wantLatest("a", strings.Repeat("x", n))
		}
	})
}

func TestLatestReplaysAKeyWhoseRowIsAnotherVersions(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		old := running(t, d, s.pages())
		old.Deliver(Noted{"a", "1"})
		old.MustStop()
		old.Append(Noted{"a", "2"})
		upgraded := idle(t, d, s.pages(gormproj.Version(2), commas))
		upgraded.wantLatest("a", "1,2,")
		testapp.Must(t, upgraded.Start(upgraded.ctx))
		upgraded.Deliver(Noted{"a", "3"})
		upgraded.wantLatest("a", "1,2,3,")
		old.wantLatest("a", "123")
	})
}

func TestAReplayedLatestIsTheSameOnceTheEventsAreNumbered(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d, entity.pages(gormproj.On(func(_ Noted, p *Page) { p.Text += " live" }, gormproj.IgnoreOnRebuild())))
		p.Append(Noted{"a", "1"})
		testapp.Must(t, gormproj.Publish(p.DB, Noted{"a", "published"}))
		p.wantLatest("a", "1")
		p.number()
		p.wantLatest("a", "1")
		testapp.Must(t, p.Start(p.ctx))
		p.MustSync()
		testapp.Want(p.App, "a", Page{"a", "1"})
	})
}

func TestAParkedKeyIsAnErrorUntilItIsRetried(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var broken atomic.Bool
		p := running(t, d, s.pages(failingOn("2", &broken), gormproj.OnError(gormproj.Park), gormproj.Lockable())).canLock()
		p.Deliver(Noted{"a", "1"}, Noted{"a", "2"}, Noted{"a", "3"}, Noted{"b", "x"})
		broken.Store(false)
		testapp.Mentions(t, errorOf(p.pages.Latest(p.ctx, "a")), "parked")
		testapp.Mentions(t, p.tryLock("a"), "parked")
		p.wantLatest("b", "x")
		testapp.Must(t, p.Retry(p.ctx, "pages", p.firstLetter()))
		p.wantLatest("a", "123")
		testapp.Must(t, p.tryLock("a"))
	})
}

func TestLatestFailsWhereItCannotFoldAnEvent(t *testing.T) {
	type stamped struct {
		Page string `proj:"aggregateId"`
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d, entity.pages(gormproj.On(func(e Torn, _ *Page) { panic("torn " + e.Page) })))
		p.Append(Torn{"b"})
		testapp.Mentions(t, errorOf(p.pages.Latest(p.ctx, "b")), "torn b")

		// A process at the same Version hears an event that this one has no type for.
		newer := idleOn(t, d.Open(t), gormproj.Config{Events: append([]gormproj.EventType{gormproj.Event[stamped]("stamped")}, events...)},
			entity.pages(gormproj.On(func(stamped, *Page) {})))
		testapp.Must(t, newer.Start(newer.ctx))
		newer.MustStop()
		newer.Append(Noted{"a", "1"}, stamped{"a"})
		testapp.Mentions(t, errorOf(p.pages.Latest(p.ctx, "a")), "no type for the event stamped")
	})
}

func TestLatestStepsOverWhatAFormerPartitioningApplied(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var broken atomic.Bool
		code := failingOn("first", &broken)
		pages := []string{"a", "b", "c", "d", "e", "f"}
		p := running(t, d, entity.pages(code, gormproj.Partitions(2)))
		p.Append(Noted{"stuck", "first"}, Circulated{pages, "1"})
		testapp.Until(t, "one partition has halted, and the other has gone on", func() bool {
			return p.StatusOf("pages").State == gormproj.StateHalted && p.count("pages") > 0
		})
		testapp.Must(t, p.Pause(p.ctx, "pages"))
		p.MustStop()

		p = running(t, d, entity.pages(code, gormproj.Partitions(3)))
		testapp.Equal(t, p.StatusOf("pages").Position, 0)
		p.Append(Circulated{pages, "2"})
		for _, page := range pages {
			p.wantLatest(page, "12")
		}
	})
}

func TestLatestCountsAnImportOnlyIfItsIDIsNew(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d, entity.pages())
		p.importOn(day(1), "logged", Noted{"a", "1"})
		p.number()
		p.importOn(day(1), "logged", Noted{"a", "1"})
		p.importOn(day(1), "twice", Noted{"a", "2"})
		p.importOn(day(1), "twice", Noted{"a", "2"})
		p.importOn(day(1), "taken", Noted{"b", "x"})
		testapp.Mentions(t, gormproj.Import(p.DB, gormproj.Record{ID: "taken", Time: day(1), Event: Noted{"a", " under b's id"}}), "another event")
		p.wantLatest("a", "12")
		p.number()
		p.wantLatest("a", "12")
	})
}
