// Package reading_test covers reading the log and one key's models, deciding on them, and watching them.
package reading_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type (
	// Noted adds to the text of a page, which so shows any lost, repeated or swapped event.
	Noted struct {
		Page string `proj:"aggregateId"`
		Note string
	}
	// Circulated fans out, by a key that is no aggregate id.
	Circulated struct {
		Pages []string
		Note  string
	}
	Torn struct {
		Page string `proj:"aggregateId"`
	}
	Page struct{ ID, Text string }
)

var events = []gormproj.EventType{gormproj.Event[Noted]("noted"), gormproj.Event[Circulated]("circulated"), gormproj.Event[Torn]("torn")}

type store func(name string, opts ...gormproj.Option) gormproj.Definition

var (
	entity store = gormproj.Entity[Page]
	memory store = gormproj.InMemory[Page]
	stores       = map[string]store{"entity": entity, "json": gormproj.JSON[Page], "memory": memory}
)

// pages fails on the note "!".
func (s store) pages(opts ...gormproj.Option) gormproj.Definition {
	return s("pages", append(opts,
		gormproj.Listen(func(e Noted, p *Page) error {
			p.Text += e.Note
			if e.Note == "!" {
				return errBang
			}
			return nil
		}),
		gormproj.Key[Circulated]("Pages"),
		gormproj.On(func(e Circulated, p *Page) { p.Text += e.Note }),
		gormproj.On(func(Torn, *Page) {}, gormproj.Delete()))...)
}

var errBang = errors.New("bang")

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for kind, s := range stores {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, s) })
		})
	}
}

// process is one engine, with its repository of pages.
type process struct {
	*testapp.App
	t     *testing.T
	ctx   context.Context
	pages *gormproj.Repository[Page]
}

// idle returns a process that has not started.
func idle(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) process {
	t.Helper()
	return idleOn(t, d.Open(t), gormproj.Config{Events: events}, projections...)
}

func idleOn(t *testing.T, db *gorm.DB, cfg gormproj.Config, projections ...gormproj.Projection) process {
	t.Helper()
	app := testapp.New(t, db, cfg, projections...)
	return process{app, t, testapp.Context(t), gormproj.NewRepository[Page](app.Engine)}
}

func running(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) process {
	t.Helper()
	p := idle(t, d, projections...)
	testapp.Must(t, p.Start(p.ctx))
	return p
}

func (p process) wantLatest(key, text string) {
	p.t.Helper()
	page, err := p.pages.Latest(p.ctx, key)
	testapp.Must(p.t, err)
	testapp.Equal(p.t, page, Page{key, text})
}

func wantError(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v; want %v", err, target)
	}
}

// onPostgres is for what needs two writers at once, or roles.
func onPostgres(t *testing.T) dbtest.Database {
	t.Parallel()
	return dbtest.Postgres(t)
}

func eachStoreOnPostgres(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for kind, s := range stores {
		t.Run(kind, func(t *testing.T) { test(t, onPostgres(t), s) })
	}
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}

func (p process) count(table string) (rows int64) {
	p.t.Helper()
	testapp.Must(p.t, p.DB.Table(table).Count(&rows).Error)
	return rows
}

// number moves the committed events into the log.
func (p process) number() {
	p.t.Helper()
	collect(p.t, p.Events(p.ctx, gormproj.EventQuery{Names: []string{"no such event"}}))
}

// firstLetter returns the ID of the oldest dead letter.
func (p process) firstLetter() string {
	p.t.Helper()
	letters, err := p.DeadLetters(p.ctx, "pages", gormproj.DeadLetterQuery{})
	testapp.Must(p.t, err)
	return letters[0].ID
}

// withOneConnection returns a handle that hangs if a connection is held while another is needed.
func withOneConnection(t *testing.T, d dbtest.Database) *gorm.DB {
	t.Helper()
	db := d.Open(t)
	pool, err := db.DB()
	testapp.Must(t, err)
	pool.SetMaxOpenConns(1)
	return db
}

func collect[T any](t *testing.T, values iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for value, err := range values {
		testapp.Must(t, err)
		all = append(all, value)
	}
	return all
}

// firstError returns nil if there is none.
func firstError[T any](values iter.Seq2[T, error]) error {
	for _, err := range values {
		if err != nil {
			return err
		}
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }

// inBackground returns a channel for fn's result.
func inBackground(fn func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- fn() }()
	return done
}

func day(n int) time.Time { return time.Date(2020, time.January, n, 0, 0, 0, 0, time.UTC) }

func (p process) importOn(when time.Time, id string, event any) {
	p.t.Helper()
	testapp.Must(p.t, gormproj.Import(p.DB, gormproj.Record{ID: id, Time: when, Event: event}))
}

// notes returns n events for the page.
func notes(page, note string, n int) []any { return slices.Repeat([]any{Noted{page, note}}, n) }

// failingOn makes the listeners fail on a note while broken is set.
func failingOn(note string, broken *atomic.Bool) gormproj.Option {
	broken.Store(true)
	return gormproj.Listen(func(e Noted, _ *Page) error {
		if e.Note == note && broken.Load() {
			return errBang
		}
		return nil
	})
}

// commas is code of another version, which gives other models.
var commas = gormproj.On(func(_ Noted, p *Page) { p.Text += "," }, gormproj.Order(1))
