package mirror_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// marker is the data to be removed.
const marker = "zq7marker"

func redact(t *testing.T, app *testapp.App, id string) error {
	_, err := app.Redact(gormproj.AllTenants(testapp.Context(t)), id, func(r *gormproj.Record) error {
		if e, ok := r.Event.(Saved); ok {
			r.Event = Saved{e.ID, strings.ReplaceAll(e.Text, marker, "gone")}
		}
		return nil
	})
	return err
}

// wantNoTrace looks for the marker in every table.
func wantNoTrace(t *testing.T, app *testapp.App) {
	t.Helper()
	tables, err := app.DB.Migrator().GetTables()
	testapp.Must(t, err)
	for _, table := range tables {
		var rows []map[string]any
		testapp.Must(t, app.DB.Table(table).Find(&rows).Error)
		if dump := fmt.Sprintf("%s", rows); strings.Contains(dump, marker) {
			t.Errorf("%s still has the marker: %q", table, dump)
		}
	}
}

// removals take the marker out of what seed has appended.
var removals = map[string]struct {
	tenant string
	remove func(*testing.T, *testapp.App) error
	left   []Note
}{
	"Redact": {"acme", func(t *testing.T, app *testapp.App) error { return redact(t, app, "a") }, []Note{{"acme", "a", "gone"}, bystander}},
	"EraseTenant": {marker, func(t *testing.T, app *testapp.App) error {
		stale, err := app.EraseTenant(testapp.Context(t), marker)
		if err == nil && stale != nil {
			t.Errorf("%q are stale", stale)
		}
		return err
	}, []Note{bystander}},
}

var bystander = Note{"globex", "b", "one"}

func seed(t *testing.T, app *testapp.App, tenant string) {
	appendAs(t, app, bystander.Tenant, Saved{bystander.ID, bystander.Text})
	appendAs(t, app, tenant, Saved{"a", marker})
}

func TestARemovalReturnsWhenTheOutsideIsClean(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		x := noteIndex(t)
		app := start(t, d, notes(s), x.mirror())
		seed(t, app, "acme")
		app.MustSync()
		x.forget()
		testapp.Must(t, redact(t, app, "a"))
		x.wantSent([]Note{{"acme", "a", "gone"}})
		wantNoTrace(t, app)

		seed(t, app, marker)
		app.MustSync()
		x.forget()
		app.MustStop() // so that the caller must send
		testapp.Must(t, removals["EraseTenant"].remove(t, app))
		x.wantSent(nil, Note{Tenant: marker, ID: "a"})
		wantNoTrace(t, app)
		testapp.Equal(t, x.resets.Load(), 0)
	})
}

func TestARemovalWaitsForAWriteOfWhatItRemoves(t *testing.T) {
	t.Parallel()
	for name, removal := range removals {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				x := noteIndex(t)
				app := start(t, d, notes("entity"), x.mirror())
				appendAs(t, app, bystander.Tenant, Saved{bystander.ID, bystander.Text})
				app.MustSync()
				held, release := x.holdNext()
				seed(t, app, removal.tenant)
				testapp.Receive(t, held)
				removed := make(chan error, 1)
				go func() { removed <- removal.remove(t, app) }()
				testapp.Until(t, "only the sending is left", func() bool { return strings.Contains(app.StatusOf("index").Erasure, "yet to send") })
				testapp.Equal(t, len(removed), 0)
				release()
				testapp.Must(t, testapp.Receive(t, removed))
				x.want(removal.left...)
				wantNoTrace(t, app)
			})
		})
	}
}

func TestAnErasureReachesTheMirrorOfASharedProjection(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), x.mirror())
	appendAs(t, app, "globex", Saved{"a", "one"}, Saved{"other", "one"})
	appendAs(t, app, marker, Saved{"a", marker}, Saved{marker, "one"})
	app.MustSync()
	x.forget()
	testapp.Must(t, removals["EraseTenant"].remove(t, app))
	x.wantSent([]Doc{{"a", "one"}}, Doc{ID: marker})
	wantNoTrace(t, app)
}

func TestARedactionIsSentWhileTheUpstreamIsHalted(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, picky("entity", new(atomic.Bool)), x.mirror())
	app.Deliver(Saved{"a", marker})
	app.Append(Saved{"b", "bad"})
	testapp.Equal(t, errors.Is(app.Sync(testapp.Context(t)), gormproj.ErrHalted), true)
	testapp.Must(t, redact(t, app, "a"))
	x.want(Doc{"a", "gone"})
	wantNoTrace(t, app)
}

func TestTheKeysThatAFormerMirrorOwedAreErased(t *testing.T) {
	d := onSQLite(t)
	x := noteIndex(t)
	x.fail()
	app := start(t, d, notes("entity"), x.mirror())
	seed(t, app, marker)
	testapp.Until(t, "both are owed", func() bool { return app.StatusOf("index").Unsent == 2 })
	app.MustStop()

	app = start(t, d, notes("entity"), gormproj.Effects("index", gormproj.Listen(func(Note) {})))
	app.MustSync()
	testapp.Must(t, removals["EraseTenant"].remove(t, app))
	wantNoTrace(t, app)
}

func TestARemovalThatCannotBeSentStaysOwed(t *testing.T) {
	t.Parallel()
	for name, removal := range removals {
		for _, obstacle := range []string{"paused", "failing"} {
			t.Run(name+"/"+obstacle, func(t *testing.T) {
				eachDatabase(t, func(t *testing.T, d dbtest.Database) {
					ctx, x := testapp.Context(t), noteIndex(t)
					app := testapp.Start(t, d.Open(t), impatient, notes("entity"), x.mirror())
					seed(t, app, removal.tenant)
					app.MustSync()
					if obstacle == "paused" {
						testapp.Must(t, app.Pause(ctx, "index"))
					} else {
						x.fail()
					}
					testapp.Mentions(t, removal.remove(t, app), `"index"`, obstacle)
					testapp.Mentions(t, errors.New(app.StatusOf("index").Erasure), obstacle)
					x.want(Note{removal.tenant, "a", marker}, bystander)

					x.heal()
					if obstacle == "paused" {
						testapp.Must(t, app.Resume(ctx, "index"))
					}
					testapp.Until(t, "nothing is owed", func() bool { return app.StatusOf("index").Erasure == "" })
					x.want(removal.left...)
					wantNoTrace(t, app)
				})
			})
		}
	}
}
