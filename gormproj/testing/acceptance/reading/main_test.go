package reading_test

import (
	"context"
	"errors"
	"testing"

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

var entity store = gormproj.Entity[Page]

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
	dbtest.Each(t, test)
}

func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for kind, s := range map[string]store{"entity": entity, "json": gormproj.JSON[Page], "memory": gormproj.InMemory[Page]} {
		t.Run(kind, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) { test(t, d, s) })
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
	app := testapp.New(t, d.Open(t), gormproj.Config{Events: events}, projections...)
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
