package entity_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// step is an event that asks for the N-th edit of a script.
type step struct {
	ID string `proj:"aggregateId"`
	N  int
}

type removed struct {
	ID string `proj:"aggregateId"`
}

const name = "models"

var noon = time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC)

// script is a projection of M whose step events run the edits.
func script[M any](edits ...func(*M)) gormproj.Definition {
	return gormproj.Entity[M](name,
		gormproj.On(func(e step, m *M) { edits[e.N](m) }),
		gormproj.On(func(removed, *M) {}, gormproj.Delete()),
	)
}

func each(t *testing.T, test func(*testing.T, *gorm.DB)) {
	t.Helper()
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d.Open(t)) })
}

func rebuild(t *testing.T, app *testapp.App) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), name))
}

// wantRow checks a model through the repository, and through the app's own GORM query.
func wantRow[M any](t *testing.T, app *testapp.App, id string, want M) {
	t.Helper()
	testapp.Want(app, id, want)
	var got M
	testapp.Must(t, app.DB.Take(&got, "id = ?", id).Error)
	testapp.Equal(t, got, want)
}

func count(t *testing.T, db *gorm.DB, table string) (n int64) {
	t.Helper()
	testapp.Must(t, db.Table(table).Count(&n).Error)
	return n
}

// refusal is the error with which an engine declines to run the projection.
func refusal(t *testing.T, db *gorm.DB, cfg gormproj.Config, p gormproj.Projection) error {
	t.Helper()
	cfg.Events = gormproj.InferEvents(nil, []gormproj.Projection{p})
	app := testapp.New(t, db, cfg)
	if err := app.Register(p); err != nil {
		return err
	}
	return app.Start(testapp.Context(t))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testapp.Must(t, err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }
