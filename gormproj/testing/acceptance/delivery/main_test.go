package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func each(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Helper()
	t.Parallel()
	dbtest.Sample(t, test)
}

var (
	errBoom  = errors.New("boom")
	defaults = gormproj.Config{}
	// hookOnly polls so seldom that only the commit hook can deliver.
	hookOnly = gormproj.Config{PollInterval: time.Hour}
)

type noted struct {
	Key string `proj:"aggregateId"`
	N   int
}

func note(n int) noted { return noted{"k", n} }

// notes returns the events numbered from first to last.
func notes(first, last int) (events []any) {
	for n := first; n <= last; n++ {
		events = append(events, note(n))
	}
	return events
}

// trail shows every event applied to it, so a loss, a repeat or a swap changes it.
type trail struct{ ID, Seen string }

func (m *trail) add(n int) { m.Seen = strings.TrimSpace(fmt.Sprint(m.Seen, " ", n)) }

func journal(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[trail]("journal", append(opts, gormproj.On(func(e noted, m *trail) { m.add(e.N) }))...)
}

// wantTrail waits for the journal, and checks it.
func wantTrail(a *testapp.App, seen string) {
	a.MustSync("journal")
	if seen == "" {
		testapp.WantAbsent[trail](a, "k")
		return
	}
	testapp.Want(a, "k", trail{"k", seen})
}

// awaitTrail does not call Sync, which would itself look for events.
func awaitTrail(t *testing.T, db *gorm.DB, seen string) {
	t.Helper()
	testapp.Until(t, "the journal reads "+seen, func() bool { return count(t, db.Model(&trail{}).Where("seen = ?", seen)) == 1 })
}

// tally counts events that should be numbered 1, 2, 3 and so on.
type tally struct {
	ID               string
	Count, Misplaced int
}

func counter(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[tally]("counter", append(opts, gormproj.On(func(e noted, m *tally) {
		if m.Count++; m.Count != e.N {
			m.Misplaced++
		}
	}))...)
}

// row belongs to the app, not to a projection.
type row struct{ ID, N int }

func withRows(t *testing.T, db *gorm.DB, rows ...row) *gorm.DB {
	t.Helper()
	testapp.Must(t, db.AutoMigrate(&row{}))
	for _, r := range rows {
		testapp.Must(t, db.Create(&r).Error)
	}
	return db
}

func touch(tx *gorm.DB, id int) error {
	return tx.Exec("UPDATE rows SET n = n + 1 WHERE id = ?", id).Error
}

func count(t *testing.T, query *gorm.DB) int {
	t.Helper()
	var n int64
	testapp.Must(t, query.Count(&n).Error)
	return int(n)
}

func begin(t *testing.T, db *gorm.DB) *gorm.DB {
	t.Helper()
	tx := db.Begin()
	testapp.Must(t, tx.Error)
	t.Cleanup(func() { tx.Rollback() })
	return tx
}

func wantIs(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Fatalf("got %v, want %v", err, target)
		}
	}
}

// gate holds up a listener.
type gate struct {
	reached, opened chan struct{}
	once            sync.Once
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

func (g *gate) open() { close(g.opened) }

func (g *gate) pass(ctx context.Context) error {
	g.once.Do(func() { close(g.reached) })
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// at is a listener that waits at the gate with event n.
func (g *gate) at(n int) gormproj.Option {
	return gormproj.Listen(func(ctx context.Context, e noted) error {
		if e.N != n {
			return nil
		}
		return g.pass(ctx)
	})
}

// failAt is a listener that fails on event n, after the others have changed the model.
func failAt(n int) gormproj.Option {
	return gormproj.Listen(func(e noted, _ *trail) error {
		if e.N == n {
			return errBoom
		}
		return nil
	}, gormproj.Order(1))
}

// record is a listener that writes each event through its transaction.
func record() gormproj.Option {
	return gormproj.Listen(func(tx *gorm.DB, e noted) error { return tx.Create(&row{N: e.N}).Error })
}

func recorded(t *testing.T, db *gorm.DB) (numbers []int) {
	t.Helper()
	testapp.Must(t, db.Model(&row{}).Order("id").Pluck("n", &numbers).Error)
	return numbers
}
