package history_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// driver plays steps on real engines.
type driver struct {
	t        *testing.T
	database dbtest.Database
	specs    system
	faults   sync.Map
	// writer commits the events while the main process is stopped.
	writer     *testapp.App
	main, peer *testapp.App
	settings   start // the main process's
	operations int
	imported   []event
}

func newDriver(t *testing.T, database dbtest.Database, specs system) *driver {
	d := &driver{t: t, database: database, specs: slices.Clone(specs)}
	d.writer = testapp.New(t, database.Open(t), gormproj.Config{Events: eventTypes})
	testapp.Must(t, d.writer.DB.AutoMigrate(&effect{}))
	return d
}

func (d *driver) apply(s step) (result outcome) {
	ctx := d.context()
	var err error
	switch s := s.(type) {
	case commit:
		err = d.db().Transaction(func(tx *gorm.DB) error { return d.write(tx, s.Events) })
		d.imported = append(d.imported, filter(s.Events, func(e event) bool { return e.Imported })...)
	case reimport:
		err = d.reimport()
	case rollBack:
		tx := d.db().Begin()
		err = errors.Join(d.write(tx, s.Events), tx.Rollback().Error)
	case heal:
		d.faults.Delete(s.Position)
	case pause:
		err = d.operator(s.Name).Pause(ctx, s.Name)
	case resume:
		err = d.operator(s.Name).Resume(ctx, s.Name)
	case resolve:
		result.FailedAgain, err = d.resolve(ctx, s)
	case rebuild:
		err = d.operator(s.Name).Rebuild(ctx, s.Name)
	case rebuildKey:
		err = d.operator(s.Name).RebuildKey(ctx, s.Name, s.Key)
	case verify:
		result.Differing, err = d.verify(ctx, s.Name)
	case redact:
		result.Redacted, err = d.main.Redact(ctx, s.Account, func(r *gormproj.Record) error {
			r.Event = posted(s)
			return nil
		})
	case start:
		d.main, d.settings = d.start(d.specs, s), s
	case stop:
		d.stop(d.main)
		d.main = nil
	case startPeer:
		d.peer = d.start(filter(d.specs, func(s spec) bool { return s.Store != memoryStore }), start(s))
	case stopPeer:
		d.stop(d.peer)
		d.peer = nil
	case deploy:
		d.deploy(s)
	case check:
	default:
		d.t.Fatalf("the driver does not know the step %T", s)
	}
	testapp.Must(d.t, err)
	return result
}

// context ends when a call has hung.
func (d *driver) context() context.Context {
	ctx, cancel := context.WithTimeout(d.t.Context(), *patience)
	d.t.Cleanup(cancel)
	return ctx
}

func (d *driver) db() *gorm.DB {
	if d.main == nil {
		return d.writer.DB
	}
	return d.main.DB
}

func (d *driver) write(tx *gorm.DB, events []event) error {
	for _, e := range events {
		if e.Fault != nil {
			d.faults.Store(e.Position, e.Fault)
		}
		var err error
		if e.Imported {
			err = gormproj.Import(tx, e.record())
		} else {
			err = gormproj.Append(tx, e.payload())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e event) record() gormproj.Record {
	return gormproj.Record{ID: fmt.Sprint("imported-", e.Position), Time: time.Unix(e.Position, 0), Event: e.payload()}
}

func (d *driver) reimport() error {
	var records []gormproj.Record
	for _, e := range d.imported {
		records = append(records, e.record())
		e.Kind, e.Accounts, e.Amount = posting, []string{"another"}, 1
		testapp.Mentions(d.t, gormproj.Import(d.db(), e.record()), "has the id of another event")
	}
	return gormproj.Import(d.db(), records...)
}

// operator returns the process to operate a projection from. They take turns, but only the main one reaches what is in its memory.
func (d *driver) operator(name string) *testapp.App {
	d.operations++
	inMemory := d.specs[d.specs.index(name)].Store == memoryStore || d.specs.feedsStore(name, memoryStore)
	if d.peer == nil || inMemory || d.operations%2 == 0 {
		return d.main
	}
	return d.peer
}

func (d *driver) resolve(ctx context.Context, s resolve) (failedAgain bool, err error) {
	letters := d.deadLetters(s.Name)
	i := slices.IndexFunc(letters, func(l gormproj.DeadLetter) bool {
		return l.Upstream == "" && l.Position == s.Position && l.Key == s.Key
	})
	if i < 0 {
		return false, errors.New("the dead letter has gone")
	}
	if s.Discard {
		err = d.operator(s.Name).Discard(ctx, s.Name, letters[i].ID)
	} else {
		err = d.operator(s.Name).Retry(ctx, s.Name, letters[i].ID)
	}
	if errors.Is(err, errFault) {
		return true, nil
	}
	return false, err
}

func (d *driver) deadLetters(name string) []gormproj.DeadLetter {
	letters, err := d.main.DeadLetters(d.context(), name, gormproj.DeadLetterQuery{Limit: 100_000})
	testapp.Must(d.t, err)
	return letters
}

func (d *driver) verify(ctx context.Context, name string) (differing []string, err error) {
	verification, err := d.operator(name).Verify(ctx, name)
	for _, difference := range verification.Differences {
		differing = append(differing, difference.Key)
	}
	slices.Sort(differing)
	return differing, err
}

func (d *driver) start(specs system, settings start) *testapp.App {
	var projections []gormproj.Projection
	for _, s := range specs {
		projections = append(projections, define(d.specs, s, settings.Partitions, &d.faults))
	}
	config := gormproj.Config{Events: eventTypes, BatchSize: settings.BatchSize, Attempts: 2}
	db := d.database.Open(d.t)
	pool, err := db.DB()
	testapp.Must(d.t, err)
	pool.SetMaxIdleConns(16) // or opening connections takes most of the time on PostgreSQL
	return testapp.Start(d.t, db, config, projections...)
}

// stop ends those of the processes that are running, and frees their connections.
func (d *driver) stop(processes ...*testapp.App) {
	for _, process := range processes {
		if process == nil {
			continue
		}
		process.MustStop()
		pool, err := process.DB.DB()
		testapp.Must(d.t, err)
		testapp.Must(d.t, pool.Close())
	}
}

func (d *driver) deploy(s deploy) {
	old := []*testapp.App{d.main, d.peer}
	if !s.Rolling {
		d.stop(old...)
	}
	d.specs[d.specs.index(s.Name)].Version++
	d.main, d.peer = d.start(d.specs, d.settings), nil
	if s.Rolling {
		testapp.Until(d.t, "the new version has taken over", func() bool { return d.main.StatusOf(s.Name).Rebuild == nil })
		d.stop(old...)
	}
}
