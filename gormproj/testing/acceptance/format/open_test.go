package format_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// load fills a database from the dump of a format.
func load(t *testing.T, d dbtest.Database, format int) *gorm.DB {
	t.Helper()
	sql, err := os.ReadFile(fmt.Sprintf("testdata/%s-%d.sql", d.Name, format))
	testapp.Must(t, err)
	pool, err := d.Open(t).DB()
	testapp.Must(t, err)
	_, err = pool.ExecContext(t.Context(), string(sql))
	testapp.Must(t, err)
	return d.Open(t)
}

// eachFormat runs test on both databases for each format from first to last.
func eachFormat(t *testing.T, first, last int, test func(t *testing.T, d dbtest.Database, format int)) {
	t.Parallel()
	for format := first; format <= last; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, format) })
		})
	}
}

// eachDump runs test on the dumps of the format since and of all later ones.
func eachDump(t *testing.T, since int, test func(t *testing.T, db *gorm.DB, format int)) {
	eachFormat(t, since, current, func(t *testing.T, d dbtest.Database, format int) { test(t, load(t, d, format), format) })
}

func TestEveryReleasedFormatCarriesOn(t *testing.T) { eachDump(t, 1, carriesOn) }

// carriesOn finishes all that was under way in the dump of a format.
func carriesOn(t *testing.T, db *gorm.DB, format int) {
	base, waiting := aroundBank(format)
	ctx := testapp.Context(t)
	status := testapp.New(t, db, config).StatusOf("accounts")
	testapp.Equal(t, []int64{status.Position, status.Lag, status.Rebuild.Position}, []int64{base + applied, committed - applied + waiting, base + rebuilt})

	var mu sync.Mutex
	var folded []int64
	app := testapp.Start(t, db, config, code{base: base, folded: func(position int64) {
		mu.Lock()
		defer mu.Unlock()
		folded = append(folded, position)
	}}.projections()...)
	app.MustSync()
	mu.Lock()
	testapp.Equal(t, slices.Min(folded), rebuilt+1) // the rebuild did not start over
	mu.Unlock()

	letters, err := app.DeadLetters(gormproj.AllTenants(ctx), "trails", gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	var parked []int64
	for _, l := range letters {
		parked = append(parked, l.Position-base)
	}
	testapp.Equal(t, parked, []int64{poisoned, poisoned + 3, poisoned + 6, poisoned + 9})
	testapp.Mentions(t, errors.New(letters[0].Error), "poisoned")
	testapp.Must(t, app.Retry(gormproj.AllTenants(ctx), "trails", letters[0].ID))

	testapp.Must(t, gormproj.Import(db, gormproj.Record{ID: "imported-1", Time: epoch, Event: nth(1)}))
	testapp.Must(t, gormproj.Append(db.WithContext(gormproj.WithMetadata(ctx, gormproj.Metadata{"tenant": "acme"})), nth(committed+1)))
	app.MustSync()

	const last = committed + 1
	for i, owner := range owners {
		account, trail := Account{ID: owner, Opened: epoch}, Trail{ID: owner, Tenant: "acme"}
		for amount := int64(i + 1); amount <= last; amount += 3 {
			account.Balance, account.Lines = account.Balance+amount, append(account.Lines, Line{owner, len(account.Lines) + 1, amount})
			trail.Amounts = append(trail.Amounts, amount)
		}
		testapp.Want(app, owner, account)
		testapp.Want(app, owner, trail)
	}
	testapp.Want(app, "totals", Total{"totals", last, last * (last + 1) / 2})
	trails, err := gormproj.NewRepository[Trail](app.Engine).Count(ctx, gormproj.Field("Tenant").Eq("acme"))
	testapp.Must(t, err)
	testapp.Equal(t, trails, 3)
	testapp.Equal(t, app.StatusOf("accounts").Version, 2)
}

func TestAFormatThatTheCodeCannotUseIsRefusedUntouched(t *testing.T) {
	eachDump(t, 1, func(t *testing.T, db *gorm.DB, format int) {
		_, others := aroundBank(format)
		testapp.Must(t, db.Exec("INSERT INTO gormproj_migrations (format, oldest) VALUES (999, 999)").Error)
		_, err := gormproj.New(db, config)
		testapp.Mentions(t, err, "format 999", "upgrade gormproj")
		testapp.Mentions(t, gormproj.Append(db, nth(1)), "no engine")
		var waiting int64
		testapp.Must(t, db.Table("gormproj_outbox").Count(&waiting).Error)
		testapp.Equal(t, waiting, committed-logged+others)
	})
}

func TestATypeThatWouldMisreadTheEventsIsRefusedBeforeTheUpgrade(t *testing.T) {
	type renamed struct {
		Account string `proj:"aggregateId"`
		Cents   int64
	}
	eachDump(t, 1, func(t *testing.T, db *gorm.DB, format int) {
		_, err := gormproj.New(db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[renamed]("bank.Deposited")}})
		testapp.Mentions(t, err, "bank.Deposited", `json:"Amount"`, `DroppedField("Amount")`)
		testapp.Equal(t, formatOf(t, db), format)
	})
}
