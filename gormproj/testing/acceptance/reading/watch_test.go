package reading_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// follower takes a watch's values one at a time.
type follower[T any] struct {
	t    *testing.T
	pull func() (T, error, bool)
}

func follow[T any](t *testing.T, watch iter.Seq2[T, error]) follower[T] {
	pull, stop := iter.Pull2(watch)
	t.Cleanup(stop)
	return follower[T]{t, pull}
}

func (f follower[T]) next() (T, error) {
	f.t.Helper()
	value, err, more := f.pull()
	if !more {
		f.t.Fatal("the watch has ended")
	}
	return value, err
}

func (f follower[T]) want(want T) {
	f.t.Helper()
	got, err := f.next()
	testapp.Must(f.t, err)
	testapp.Equal(f.t, got, want)
}

func (f follower[T]) wantAbsent() {
	f.t.Helper()
	wantError(f.t, errorOf(f.next()), gormproj.ErrNotFound)
}

func (f follower[T]) wantEnd() {
	f.t.Helper()
	if value, err, more := f.pull(); more {
		f.t.Fatalf("got %v, %v; want the end", value, err)
	}
}

func (p process) watch(key string) follower[Page] { return follow(p.t, p.pages.Watch(p.ctx, key)) }

func TestAWatchYieldsOnlyChangesAndEndsWithItsContext(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages(gormproj.Partitions(2)))
		ctx, cancel := context.WithCancel(p.ctx)
		defer cancel()
		w := follow(t, p.pages.Watch(ctx, "a"))
		w.wantAbsent()
		p.Append(Noted{"a", "1"})
		w.want(Page{"a", "1"})
		p.watch("a").want(Page{"a", "1"})

		other := p.watch("b")
		other.wantAbsent()
		p.Deliver(Noted{"a", ""})
		p.Append(Noted{"b", "x"})
		other.want(Page{"b", "x"})
		p.Append(Torn{"a"})
		w.wantAbsent()
		cancel()
		w.wantEnd()
		testapp.Mentions(t, firstError(p.pages.Watch(p.ctx, 7)), `"pages"`, "int")
	})
}

func TestAWatchFollowsCommitsRetriesAndRebuildsInAnyProcess(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var broken atomic.Bool
		code := s.pages(failingOn("2", &broken), gormproj.OnError(gormproj.Skip), gormproj.Partitions(2))
		p := running(t, d, code)
		watches := []follower[Page]{p.watch("a")}
		if errorOf(p.pages.In(p.DB).Count(p.ctx, gormproj.Predicate{})) == nil { // the models are stored
			watches = append(watches, idle(t, d, code).watch("a"))
		}
		want := func(text string) {
			t.Helper()
			for _, w := range watches {
				w.want(Page{"a", text})
			}
		}
		p.Deliver(Noted{"a", "1"}, Noted{"a", "2"})
		want("1")
		p.Append(Noted{"a", "3"})
		want("13")
		broken.Store(false)
		testapp.Must(t, p.Retry(p.ctx, "pages", p.firstLetter()))
		want("132")
		testapp.Must(t, p.Rebuild(p.ctx, "pages"))
		want("123")
		testapp.Must(t, errorOf(p.Redact(p.ctx, "a", func(r *gormproj.Record) error {
			r.Event = Noted{"a", "-"}
			return nil
		})))
		testapp.Must(t, p.RebuildKey(p.ctx, "pages", "a"))
		want("---")
	})
}

func TestAWatchOutlivesStartsAndStops(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := idle(t, d, s.pages())
		w := p.watch("a")
		testapp.Mentions(t, errorOf(w.next()), "pages") // there is nothing to read yet
		for _, text := range []string{"x", "xx"} {
			p.Append(Noted{"a", "x"})
			testapp.Must(t, p.Start(p.ctx))
			for page, _ := w.next(); page.Text != text; {
				page, _ = w.next()
			}
			p.MustStop()
		}
	})
}

func TestASlowReaderSkipsToTheNewestStateAndHoldsNobodyBack(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idleOn(t, withOneConnection(t, d), gormproj.Config{Events: events}, entity.pages())
		testapp.Must(t, p.Start(p.ctx))
		slow, quick := p.watch("a"), p.watch("a")
		slow.wantAbsent()
		quick.wantAbsent()
		for _, text := range []string{"x", "xx", "xxx"} {
			p.Append(Noted{"a", "x"})
			quick.want(Page{"a", text})
		}
		p.watch("b").wantAbsent() // so the last load has reached every watch
		slow.want(Page{"a", "xxx"})
	})
}

func TestAWatchThatBeginsAsTheLastOneEndsGetsItsFirstValue(t *testing.T) {
	t.Parallel()
	p := running(t, dbtest.SQLite(t), memory.pages())
	p.Deliver(Noted{"a", "1"})
	ended, cancel := context.WithCancel(p.ctx)
	cancel()
	for range 1000 {
		testapp.Must(t, firstError(p.pages.Watch(ended, "a")))
		var first Page
		for page, err := range p.pages.Watch(p.ctx, "a") {
			testapp.Must(t, err)
			first = page
			break
		}
		testapp.Equal(t, first, Page{"a", "1"})
	}
}

func TestAWatchYieldsTheErrorOfADamagedRowAndGoesOn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, stores["json"].pages())
		p.Deliver(Noted{"a", "1"}, Noted{"b", "2"})
		exec(t, p.DB, `UPDATE pages_json SET _document = '{"Text": 7}' WHERE _key = 'a'`)
		damaged, sound := p.watch("a"), p.watch("b")
		testapp.Mentions(t, errorOf(damaged.next()), "Text")
		sound.want(Page{"b", "2"})
		testapp.Must(t, p.RebuildKey(p.ctx, "pages", "a"))
		damaged.want(Page{"a", "1"})
	})
}

func TestWatchesWaitOutAnOutage(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		worker := running(t, d, entity.pages())
		worker.Deliver(Noted{"a", "1"})
		p, line := behindProxy(t, d)
		one, query := p.watch("a"), follow(t, p.pages.WatchQuery(p.ctx, gormproj.Query{Limit: 5}))
		one.want(Page{"a", "1"})
		query.want([]Page{{"a", "1"}})

		line.down.Store(true)
		worker.Deliver(Noted{"a", "2"})
		begunMeanwhile := inBackground(func() error {
			for _, err := range p.pages.Watch(p.ctx, "a") {
				return err
			}
			return errors.New("the watch has ended")
		})
		testapp.Until(t, "reads have failed", func() bool { return line.refused.Load() >= 3 })
		line.down.Store(false)
		one.want(Page{"a", "12"})
		query.want([]Page{{"a", "12"}})
		testapp.Must(t, testapp.Receive(t, begunMeanwhile))
	})
}

func TestManyWatchesCostNoQueryEachAndShareOneLoad(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const many = 2000
		worker := running(t, d, entity.pages())
		p, line := behindProxy(t, d)
		ctx, cancel := context.WithCancel(p.ctx)
		var watches sync.WaitGroup
		defer watches.Wait()
		defer cancel()
		texts := make(chan string, 2*many)
		for i := range many {
			watches.Go(func() {
				for page, err := range p.pages.Watch(ctx, fmt.Sprint(i)) {
					if err != nil && !errors.Is(err, gormproj.ErrNotFound) {
						t.Error(err)
					}
					texts <- page.Text
				}
			})
		}
		for range many {
			testapp.Receive(t, texts)
		}
		idleFor := func(polls int64) {
			polls += line.polls.Load()
			testapp.Until(t, "the checkpoints have been polled", func() bool { return line.polls.Load() >= polls })
		}
		line.loads.Store(0)
		idleFor(2)
		testapp.Equal(t, line.loads.Load(), 0)

		worker.Append(Circulated{[]string{"1", "2"}, "x"})
		testapp.Equal(t, []string{testapp.Receive(t, texts), testapp.Receive(t, texts)}, []string{"x", "x"})
		idleFor(2)
		// A bulk load takes a statement for each few hundred keys on SQLite.
		if loads := line.loads.Load(); loads < 1 || loads > many/100 || len(texts) > 0 {
			t.Errorf("one commit took %d loads, and woke %d other watches", loads, len(texts))
		}
	})
}

func TestWatchQueryYieldsWhenItsResultChanges(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages())
		ctx, cancel := context.WithCancel(p.ctx)
		defer cancel()
		w := follow(t, p.pages.WatchQuery(ctx, gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Desc()}, Limit: 2}))
		w.want([]Page{})
		p.Append(Circulated{[]string{"a", "b", "c"}, "1"})
		w.want([]Page{{"c", "1"}, {"b", "1"}})

		p.Deliver(Noted{"a", "2"}) // beyond the limit
		appended := inBackground(func() error { return gormproj.Append(p.DB, Torn{"c"}) })
		w.want([]Page{{"b", "1"}, {"a", "12"}})
		testapp.Must(t, testapp.Receive(t, appended))
		cancel()
		w.wantEnd()

		for problem, q := range map[string]gormproj.Query{"Limit": {}, "Absent": {Where: gormproj.Field("Absent").Eq(1), Limit: 1}} {
			invalid := follow(t, p.pages.WatchQuery(p.ctx, q))
			testapp.Mentions(t, errorOf(invalid.next()), problem)
			invalid.wantEnd()
		}
	})
}
