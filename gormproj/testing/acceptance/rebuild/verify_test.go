package rebuild_test

import (
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func verify(t *testing.T, app *testapp.App) gormproj.Verification {
	t.Helper()
	v, err := app.Verify(testapp.Context(t), accounts)
	testapp.Must(t, err)
	return v
}

func TestVerifyFindsDriftAndChangesNothing(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		c, effects := times(1), &tally{}
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(s, listen[Deposited](effects)))
		app.Deliver(Deposited{"a", 1}, Deposited{"b", 0}, Named{"childless", "Cy"})
		before := rows(t, app)
		testapp.Equal(t, verify(t, app), gormproj.Verification{Checked: 3})
		c.factor.Store(2)
		testapp.Equal(t, verify(t, app), gormproj.Verification{Checked: 3, Differing: 1,
			Differences: []gormproj.Difference{{Key: "a", Live: account("a", 1), Replayed: account("a", 2)}}})
		testapp.Equal(t, rows(t, app), before)
		testapp.Equal(t, scalar[int](t, app.DB, "SELECT count(*) FROM gormproj_copies"), 0)
		effects.want(t, 2, 1)
	})
}

type undecodable struct{ ID string }

func (*undecodable) UnmarshalJSON(data []byte) error {
	if strings.Contains(string(data), "edited") {
		panic("cannot decode")
	}
	return nil
}

// Verify compares in a goroutine of its own, where the caller could not recover.
func TestVerifyReturnsAPanicInAModelsDecoder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		type Note struct {
			ID    string
			Inner undecodable
		}
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.JSON[Note]("notes", gormproj.On(func(Named, *Note) {})))
		app.Deliver(Named{"a", "Ann"})
		exec(t, app.DB, `UPDATE notes_json SET _document = '{"ID": "a", "Inner": {"ID": "edited"}}'`)
		_, err := app.Verify(testapp.Context(t), "notes")
		testapp.Mentions(t, err, "cannot decode")
	})
}

func TestVerifyFindsEditedMissingAndExtraRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		app.Deliver(Deposited{"child", 1}, Deposited{"edited", 2}, Deposited{"missing", 3}, Deposited{"right", 4})
		exec(t, app.DB, "UPDATE lines SET amount = 9 WHERE account_id = 'child'", "UPDATE accounts SET owner = 'x' WHERE id = 'edited'",
			"DELETE FROM lines WHERE account_id = 'missing'", "DELETE FROM accounts WHERE id = 'missing'",
			"INSERT INTO accounts (id, owner, balance) VALUES ('extra', '', 0)")
		live := rows(t, app)
		testapp.Equal(t, verify(t, app), gormproj.Verification{Checked: 5, Differing: 4, Differences: []gormproj.Difference{
			{Key: "child", Live: live[0], Replayed: account("child", 1)},
			{Key: "edited", Live: live[1], Replayed: account("edited", 2)},
			{Key: "extra", Live: live[2]},
			{Key: "missing", Replayed: account("missing", 3)},
		}})
		rebuild(t, app)
		testapp.Equal(t, verify(t, app), gormproj.Verification{Checked: 4})
	})
}

func TestVerifyFindsAListenerThatReadsTheClock(t *testing.T) {
	type Stamp struct {
		ID        string
		At        time.Time
		UpdatedAt time.Time
	}
	stores := map[string]store{"entity": gormproj.Entity[Stamp], "json": gormproj.JSON[Stamp], "memory": gormproj.InMemory[Stamp]}
	eachStore(t, stores, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, s(accounts,
			gormproj.On(func(_ Named, s *Stamp) { s.At = time.Now() }),
			gormproj.Listen(func(_ Deposited, s *Stamp, d gormproj.Delivery) { s.At = d.Time.In(time.FixedZone("", 3600)) })))
		app.Deliver(Named{Account: "impure"}, Deposited{Account: "pure"})
		v := verify(t, app)
		testapp.Equal(t, v.Differing, 1)
		testapp.Equal(t, v.Differences[0].Key, "impure")
	})
}

func TestVerifyRaisesNoFalseAlarmUnderTraffic(t *testing.T) {
	eachStore(t, allStores, func(t *testing.T, d dbtest.Database, s store) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(s, gormproj.Partitions(3)))
		app.Deliver(deposits(0, 16)...)
		stop := traffic(t, app, 16)
		for range 3 {
			testapp.Equal(t, verify(t, app), gormproj.Verification{Checked: keyCount})
		}
		n := stop()
		testapp.Equal(t, rows(t, app), cleanFold(n, 1))
	})
}
