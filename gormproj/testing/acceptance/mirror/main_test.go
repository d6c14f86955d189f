// Package mirror_test tests Mirror on documents, which it sends to a map or to a Redis server.
package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		mirrorUntilKilled()
		return
	}
	dbtest.Main(m)
}

type (
	Saved struct {
		ID   string `proj:"aggregateId"`
		Text string
	}
	Removed struct {
		ID string `proj:"aggregateId"`
	}
	Doc struct{ ID, Text string }
	// Note is a Doc that is kept per tenant.
	Note struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Text   string
	}
)

var (
	config = gormproj.Config{Attempts: 1, Events: []gormproj.EventType{gormproj.Event[Saved]("Saved"), gormproj.Event[Removed]("Removed")}}
	// impatient soon sees a stall. A busy machine may cost it its claim, so its tests must allow for writes that are repeated.
	impatient = gormproj.Config{Attempts: 1, Events: config.Events, TakeoverAfter: 600 * time.Millisecond}

	errDown = errors.New("the index is down")
)

// store names one of the three, as a generic function cannot be a value.
type store string

// upstream defines "docs", whose models last until they are Removed.
func upstream[M any](s store, opts ...gormproj.Option) gormproj.Projection {
	opts = append(opts, gormproj.On(func(Removed, *M) {}, gormproj.Delete()), gormproj.PublishState())
	switch s {
	case "json":
		return gormproj.JSON[M]("docs", opts...)
	case "memory":
		return gormproj.InMemory[M]("docs", opts...)
	}
	return gormproj.Entity[M]("docs", opts...)
}

func docs(s store, opts ...gormproj.Option) gormproj.Projection {
	return upstream[Doc](s, append(opts, gormproj.On(func(e Saved, d *Doc) { d.Text = e.Text }))...)
}

func notes(s store) gormproj.Projection {
	return upstream[Note](s, gormproj.On(func(e Saved, n *Note) { n.Text = e.Text }))
}

// numbered returns the events for n documents, and those.
func numbered(n int, text string) (events []any, all []Doc) {
	for i := range n {
		doc := Doc{fmt.Sprintf("%04d", i), text}
		events, all = append(events, Saved(doc)), append(all, doc)
	}
	return events, all
}

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

// onSQLite is for a test of what is the same on every database, as PostgreSQL costs several times as much.
func onSQLite(t *testing.T) dbtest.Database {
	t.Parallel()
	return dbtest.SQLite(t)
}

// eachStore runs one of the three on PostgreSQL, which the test's name picks, and the others on SQLite.
func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for i, s := range []store{"entity", "json", "memory"} {
		onPostgres := i == len(t.Name())%3 && dbtest.InSample(t)
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			if onPostgres {
				test(t, dbtest.Postgres(t), s)
			} else {
				test(t, dbtest.SQLite(t), s)
			}
		})
	}
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), config, projections...)
}

func appendAs(t *testing.T, app *testapp.App, tenant string, events ...any) {
	t.Helper()
	testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)), events...))
}

func awaitStall(t *testing.T, app *testapp.App, parts ...string) (status gormproj.Status) {
	t.Helper()
	testapp.Until(t, fmt.Sprintf("the mirror stalls with %q", parts), func() bool {
		status = app.StatusOf("index")
		return status.State == gormproj.StateStalled && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(status.Error, part) })
	})
	return status
}

// index is the outside. It fails the test on a write that breaks the contract.
type index[M comparable] struct {
	t *testing.T
	// key returns a model with only the key.
	key func(M) M
	// before, if set, runs ahead of each write, and may fail it.
	before atomic.Pointer[func(ctx context.Context, put []M) error]
	resets atomic.Int64

	mu           sync.Mutex
	rows         map[M]M
	put, deleted []M // since the last wantSent
}

func newIndex[M comparable](t *testing.T, key func(M) M) *index[M] {
	return &index[M]{t: t, key: key, rows: map[M]M{}}
}

func docIndex(t *testing.T) *index[Doc] { return newIndex(t, func(d Doc) Doc { return Doc{ID: d.ID} }) }

func noteIndex(t *testing.T) *index[Note] {
	return newIndex(t, func(n Note) Note { return Note{Tenant: n.Tenant, ID: n.ID} })
}

func (x *index[M]) mirror(opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Mirror("index", x.write, append(opts, gormproj.OnReset(x.reset))...)
}

func (x *index[M]) write(ctx context.Context, put, deleted []M) error {
	keys := map[M]bool{}
	for _, m := range put {
		keys[x.key(m)] = true
	}
	for _, m := range deleted {
		if keys[x.key(m)] = true; m != x.key(m) {
			x.t.Errorf("the deleted %+v has more than its key", m)
		}
	}
	if n := len(put) + len(deleted); n == 0 || n > 500 || n != len(keys) {
		x.t.Errorf("a write has %d models under %d keys", n, len(keys))
	}
	if before := x.before.Load(); before != nil {
		if err := (*before)(ctx, put); err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, m := range put {
		x.rows[x.key(m)] = m
	}
	for _, m := range deleted {
		delete(x.rows, m)
	}
	x.put, x.deleted = append(x.put, put...), append(x.deleted, deleted...)
	return nil
}

func (x *index[M]) reset(context.Context, *gorm.DB) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	clear(x.rows)
	x.resets.Add(1)
	return nil
}

func (x *index[M]) onWrite(before func(ctx context.Context, put []M) error) { x.before.Store(&before) }

func (x *index[M]) fail() { x.onWrite(func(context.Context, []M) error { return errDown }) }

func (x *index[M]) heal() { x.before.Store(nil) }

// holdNext keeps the next write from landing, whatever its context says, until release is called.
func (x *index[M]) holdNext() (held <-chan context.Context, release func()) {
	entered, released := make(chan context.Context, 1), make(chan struct{})
	x.onWrite(func(ctx context.Context, _ []M) error {
		x.heal()
		entered <- ctx
		select {
		case <-released:
		case <-x.t.Context().Done():
		}
		return nil
	})
	return entered, func() { close(released) }
}

func (x *index[M]) has(m M) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.rows[x.key(m)] == m
}

func (x *index[M]) want(rows ...M) {
	x.t.Helper()
	x.mu.Lock()
	defer x.mu.Unlock()
	testapp.Equal(x.t, spelled(slices.Collect(maps.Values(x.rows))), spelled(rows))
}

// wantSent checks all that has been written since it or forget was last called.
func (x *index[M]) wantSent(put []M, deleted ...M) {
	x.t.Helper()
	gotPut, gotDeleted := x.forget()
	testapp.Equal(x.t, spelled(gotPut), spelled(put))
	testapp.Equal(x.t, spelled(gotDeleted), spelled(deleted))
}

func (x *index[M]) forget() (put, deleted []M) {
	x.mu.Lock()
	defer x.mu.Unlock()
	put, deleted, x.put, x.deleted = x.put, x.deleted, nil, nil
	return put, deleted
}

// spelled returns the models as sorted text.
func spelled[M any](models []M) (texts []string) {
	for _, m := range models {
		texts = append(texts, fmt.Sprint(m))
	}
	slices.Sort(texts)
	return texts
}
