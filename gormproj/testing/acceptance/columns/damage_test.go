package columns_test

import (
	"errors"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// wantDamage checks that Verify reports the key and no other.
func wantDamage(t *testing.T, app *testapp.App, key, part string) {
	t.Helper()
	found := differences(t, app)
	if len(found) != 1 || found[0].Key != key {
		t.Fatalf("Verify found %+v; want one difference, under %q", found, key)
	}
	testapp.Mentions(t, errors.New(found[0].Damage), part)
}

func mend(t *testing.T, app *testapp.App, key any) {
	t.Helper()
	testapp.Must(t, app.RebuildKey(testapp.Context(t), name, key))
	app.MustSync()
	wantVerified(t, app)
}

func TestVerifyChecksADocumentsIndexedColumns(t *testing.T) {
	type payer struct {
		ID    string
		Sent  int       `proj:"index"`
		Rate  float64   `proj:"index"`
		Open  bool      `proj:"index"`
		Since time.Time `proj:"index"`
		Note  *string   `proj:"index"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.JSON[payer](name,
			edits(func(p *payer) { *p = payer{p.ID, 5, 0.1, true, odd, nil} })))
		app.Deliver(step{"a", 0}, step{"b", 0})
		wantVerified(t, app)
		for edit, part := range map[string]string{
			"sent = 999": "column sent", "open = false": "column open", "since = NULL": "column since", "note = ''": "column note",
			`_document = '{"Sent": "five"}'`: "Sent",
		} {
			exec(t, db, "UPDATE payers_json SET "+edit+" WHERE _key = 'b'")
			wantDamage(t, app, "b", part)
			mend(t, app, "b")
		}
	})
}

type (
	entry struct {
		LedgerID int `gorm:"primaryKey;autoIncrement:false"`
		Amount   int
	}
	ledger struct {
		ID    int `gorm:"primaryKey;type:int;autoIncrement:false"`
		Total int
		Last  entry
	}
)

var ledgers = gormproj.Entity[ledger](name, gormproj.On(func(_ counted[int], l *ledger) { l.Total++; l.Last.Amount = 1 }))

func startLedgers(t *testing.T, db *gorm.DB) *testapp.App {
	t.Helper()
	return testapp.Start(t, db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[counted[int]]("counted")}}, ledgers)
}

func TestARowThatCannotBeReadIsReportedByKeyAndMended(t *testing.T) {
	t.Parallel()
	for column, edit := range map[string]string{
		"total":  "UPDATE ledgers SET total = 'many' WHERE id = 2",
		"amount": "UPDATE entries SET amount = 'much' WHERE ledger_id = 2",
	} {
		t.Run(column, func(t *testing.T) {
			t.Parallel()
			db := dbtest.SQLite(t).Open(t)
			app := startLedgers(t, db)
			app.Deliver(counted[int]{1}, counted[int]{2}, counted[int]{3})
			app.MustStop()
			exec(t, db, edit)
			app = startLedgers(t, db)
			wantDamage(t, app, "2", "column "+column)
			_, err := gormproj.NewRepository[ledger](app.Engine).Get(testapp.Context(t), 2)
			testapp.Mentions(t, err, `row "2"`, "column "+column)

			app.Append(counted[int]{2})
			testapp.Mentions(t, app.Sync(testapp.Context(t)), `row "2"`, "RebuildKey")
			mend(t, app, 2)
			testapp.Want(app, 2, ledger{2, 2, entry{2, 1}})
		})
	}
}

func TestARowWhoseKeyCannotBeReadIsReportedAndRebuiltAway(t *testing.T) {
	t.Parallel()
	db := dbtest.SQLite(t).Open(t)
	exec(t, db, "CREATE TABLE `ledgers` (`id` int,`total` integer,PRIMARY KEY (`id`))") // not the rowid, so it takes text
	app := startLedgers(t, db)
	app.Deliver(counted[int]{1})
	exec(t, db, "INSERT INTO ledgers VALUES ('stray', 1)")
	wantDamage(t, app, "stray", "column id")
	rebuild(t, app)
	testapp.Equal(t, pluck(t, db, "SELECT id FROM ledgers"), []string{"1"})
}
