package delivery_test

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTransactionTimeoutShrinksTheBatches(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	slow := counter(gormproj.On(func(noted, *tally) { time.Sleep(5 * time.Millisecond) })) // the listener's own work
	setUp := testapp.Start(t, d.Open(t), defaults, slow)
	setUp.MustStop()
	if setUp.DB.Exec("SHOW transaction_timeout").Error != nil {
		t.Skip("transaction_timeout needs PostgreSQL 17")
	}
	setUp.Append(notes(1, 300)...)
	app := testapp.Start(t, d.With("transaction_timeout", "500ms").Open(t), defaults, slow)
	app.MustSync()
	testapp.Want(app, "k", tally{"k", 300, 0})
}
