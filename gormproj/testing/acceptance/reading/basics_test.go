package reading_test

import (
	"fmt"
	"iter"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestHistoryAndEventsNeedNoRunningEngine(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages())
		p.Append(Noted{"a", "1"}, Noted{"b", "x"}, Circulated{[]string{"b", "a"}, "2"}, Torn{"a"}, Torn{"a"}, Noted{"a", "3"})
		testapp.Must(t, gormproj.Publish(p.DB, Noted{"a", "live only"}))
		var got []string
		for change, err := range p.pages.History(p.ctx, "a") {
			testapp.Must(t, err)
			got = append(got, fmt.Sprint(change.Position, change.Name, change.Model, change.Deleted))
		}
		testapp.Equal(t, got, []string{"1noted{a 1} false", "3circulated{a 12} false", "4torn{a 12} true", "6noted{a 3} false"})

		var entries []any
		for entry, err := range p.Events(p.ctx, gormproj.EventQuery{Aggregate: "a", Names: []string{"noted"}}) {
			testapp.Must(t, err)
			entries = append(entries, entry.Event)
		}
		testapp.Equal(t, entries, []any{Noted{"a", "1"}, Noted{"a", "3"}})
	})
}

func TestLatestIsRightWhereverDeliveryStands(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages(gormproj.Partitions(3)))
		_, err := p.pages.Latest(p.ctx, "a")
		wantError(t, err, gormproj.ErrNotFound)
		p.Append(Noted{"a", "1"})
		p.wantLatest("a", "1") // never started
		testapp.Must(t, p.Start(p.ctx))
		p.Deliver(Noted{"a", "2"})
		p.wantLatest("a", "12") // caught up
		testapp.Must(t, p.Pause(p.ctx, "pages"))
		p.Append(Circulated{[]string{"a"}, "3"})
		p.wantLatest("a", "123") // behind
		p.MustStop()
		p.Append(Noted{"a", "4"})
		p.wantLatest("a", "1234") // in the outbox
		idle(t, d, s.pages(gormproj.Version(2), gormproj.On(func(_ Noted, p *Page) { p.Text += "," }))).wantLatest("a", ",1,23,4")
		p.Append(Noted{"a", "!"})
		_, err = p.pages.Latest(p.ctx, "a")
		wantError(t, err, errBang)
	})
}

func TestLockedDecisionsSeeEveryEarlierOne(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		const writers, each = 4, 5
		p := running(t, d, s.pages(gormproj.Lockable()))
		var group errgroup.Group
		group.SetLimit(writers)
		for range writers * each {
			group.Go(func() error {
				return gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
					page, _, err := p.pages.Lock(tx, "a")
					if err != nil {
						return err
					}
					return gormproj.Append(tx, Noted{"a", string(rune('a' + len(page.Text)))})
				})
			})
		}
		testapp.Must(t, group.Wait())
		testapp.Must(t, p.pages.Wait(p.ctx))
		testapp.Want(p.App, "a", Page{"a", "abcdefghijklmnopqrst"})

		stranger := idle(t, d)
		testapp.Mentions(t, gormproj.Append(stranger.DB, Noted{"a", "?"}), `lockable projection "pages"`)
	})
}

func TestAWatchFollowsThisProcessAndOthers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		worker := running(t, d, entity.pages())
		for key, watcher := range map[string]process{"a": worker, "b": idle(t, d, entity.pages())} {
			next, stop := iter.Pull2(watcher.pages.Watch(watcher.ctx, key))
			_, err, _ := next()
			wantError(t, err, gormproj.ErrNotFound)
			for _, text := range []string{"1", "11"} {
				worker.Append(Noted{"other", "x"}, Noted{key, "1"})
				page, err, _ := next()
				testapp.Must(t, err)
				testapp.Equal(t, page, Page{key, text})
			}
			stop()
		}
	})
}
