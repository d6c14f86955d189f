package columns_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/datatypes"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func eachStore[M any](t *testing.T, test func(t *testing.T, db *gorm.DB, define func(string, ...gormproj.Option) gormproj.Definition)) {
	t.Helper()
	t.Parallel()
	for store, define := range map[string]func(string, ...gormproj.Option) gormproj.Definition{
		"entity": gormproj.Entity[M], "json": gormproj.JSON[M], "memory": gormproj.InMemory[M],
	} {
		t.Run(store, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) { test(t, db, define) })
		})
	}
}

func wantCount[M any](t *testing.T, app *testapp.App, where gormproj.Predicate, want int64) {
	t.Helper()
	got, err := gormproj.NewRepository[M](app.Engine).Count(testapp.Context(t), where)
	testapp.Must(t, err)
	testapp.Equal(t, got, want)
}

func get[M any](t *testing.T, app *testapp.App, key any) M {
	t.Helper()
	model, err := gormproj.NewRepository[M](app.Engine).Get(testapp.Context(t), key)
	testapp.Must(t, err)
	return model
}

func TestADateKeepsItsDay(t *testing.T) {
	type invoice struct {
		ID  string
		Due datatypes.Date `proj:"index"`
	}
	eachStore[invoice](t, func(t *testing.T, db *gorm.DB, define func(string, ...gormproj.Option) gormproj.Definition) {
		app := testapp.Start(t, db, gormproj.Config{}, define(name, edits(func(i *invoice) { i.Due = datatypes.Date(tenthMarch) }, func(*invoice) {})))
		app.Deliver(step{"a", 0}, step{"a", 1})
		testapp.Equal(t, time.Time(get[invoice](t, app, "a").Due).Format(time.DateOnly), "2024-03-10")
		wantCount[invoice](t, app, gormproj.Field("Due").Eq(datatypes.Date(tenthMarch)), 1)
		wantVerified(t, app)
	})
}

func TestATimestampWithoutAZoneKeepsItsInstant(t *testing.T) {
	type visit struct {
		ID        string
		At, Never time.Time `gorm:"type:timestamp"`
		CreatedAt time.Time `gorm:"type:timestamp"`
	}
	t.Parallel()
	db := zonedPostgres(t)
	repeated := time.Date(2018, 2, 18, 2, 30, 0, 0, time.UTC) // the second 23:30, as summer time ended
	p := gormproj.Entity[visit](name, gormproj.OnError(gormproj.Skip),
		edits(func(v *visit) { v.At = odd }, func(*visit) {}, func(v *visit) { v.At = repeated }))
	for i, n := range []int{0, 1, 1} {
		app := testapp.Start(t, db, gormproj.Config{}, p)
		testapp.Must(t, gormproj.Import(db, gormproj.Record{ID: fmt.Sprint(i), Time: odd, Event: step{"a", n}}))
		app.MustSync()
		testapp.Want(app, "a", visit{ID: "a", At: odd, CreatedAt: odd})
		app.MustStop()
	}
	var stored visit
	testapp.Must(t, db.First(&stored).Error)
	testapp.Equal(t, stored.At, odd)
	wantCount[visit](t, testapp.New(t, db, gormproj.Config{}, p), gormproj.Field("At").Eq(odd), 1)

	app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, p)
	app.Deliver(step{"b", 2})
	wantFailure(t, app, "b", "field At", "timestamptz")
	wantVerified(t, app)
}

func TestGormValueIsUsedForChildrenAndQueries(t *testing.T) {
	type card struct {
		WalletID string `gorm:"primaryKey"`
		Number   sealed `gorm:"primaryKey"`
		Holder   sealedInSQL
	}
	type wallet struct {
		ID    string
		PIN   sealed
		Cards []card
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[wallet](name,
			edits(func(w *wallet) { w.PIN, w.Cards = "1234", []card{{Number: "42", Holder: sealedInSQL{"kim"}}} })))
		app.Deliver(step{"a", 0})
		testapp.Equal(t, pluck(t, db, "SELECT pin || ' ' || number || ' ' || holder FROM wallets, cards"), []string{"sealed:1234 sealed:42 sealed:KIM"})
		testapp.Want(app, "a", wallet{"a", "1234", []card{{"a", "42", sealedInSQL{"KIM"}}}})
		wantCount[wallet](t, app, gormproj.Field("PIN").Eq("1234"), 1)
		wantVerified(t, app)
	})
}

func TestRoundingDoesNotDependOnBatchesOrOnWhereTheModelIsKept(t *testing.T) {
	type balance struct {
		ID     string
		Amount float64 `gorm:"type:decimal(20,2)"`
	}
	type mirror struct {
		ID     string
		Amount float64
	}
	t.Parallel()
	for _, size := range []int{1, 2, 0} {
		t.Run(fmt.Sprint("batch of ", size), func(t *testing.T) {
			t.Parallel()
			app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{BatchSize: size},
				gormproj.Entity[balance](name, gormproj.PublishState(), edits(func(b *balance) { b.Amount += 0.004 }, func(b *balance) { b.Amount += 0.006 })),
				gormproj.InMemory[mirror]("mirror", gormproj.On(func(b balance, m *mirror) { m.Amount = b.Amount })))
			app.Deliver(step{"a", 0}, step{"a", 0}, step{"a", 1}, step{"a", 1}, step{"a", 0})
			testapp.Want(app, "a", balance{"a", 0.02})
			testapp.Want(app, "a", mirror{"a", 0.02})
			wantVerified(t, app)
			rebuild(t, app)
			testapp.Want(app, "a", balance{"a", 0.02})
		})
	}
}

func TestADocumentKeptInMemoryEqualsAReloadedOne(t *testing.T) {
	type quote struct {
		ID    string
		Price decimal.Decimal `proj:"index"`
		Terms datatypes.JSON
		Seen  string
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		p := gormproj.JSON[quote](name, edits(
			func(q *quote) { q.Price, q.Terms = decimal.New(50, -2), datatypes.JSON(`{"b":1,  "a":2}`) },
			func(q *quote) { q.Seen = fmt.Sprint(q.Price.Exponent(), q.Terms) }))
		app := testapp.Start(t, db, gormproj.Config{}, p)
		app.Deliver(step{"kept", 0}, step{"kept", 1}, step{"reloaded", 0})
		app.MustStop()
		app = testapp.Start(t, db, gormproj.Config{}, p)
		app.Deliver(step{"reloaded", 1})
		testapp.Equal(t, get[quote](t, app, "kept").Seen, get[quote](t, app, "reloaded").Seen)
		wantVerified(t, app)
	})
}

// growing has no Scan to take off what its Value adds.
type growing string

func (g growing) Value() (driver.Value, error) {
	if g == "" {
		return "", nil
	}
	return "x" + string(g), nil
}

// keyless fails as GormValue methods do.
type keyless string

func (k keyless) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	if k != "" {
		_ = db.AddError(errors.New("no encryption key"))
	}
	return gorm.Expr("?", "")
}

func TestOnlyValuesThatWouldBeDamagedAreRefused(t *testing.T) {
	type fragile struct {
		ID      string
		Growing growing
		Secret  keyless
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, gormproj.Entity[fragile](name, gormproj.OnError(gormproj.Skip),
			edits(func(f *fragile) { f.Growing = "a" }, func(f *fragile) { f.Secret = "a" }, func(*fragile) {})))
		app.Deliver(step{"growing", 0}, step{"secret", 1}, step{"sound", 2})
		wantFailure(t, app, "growing", "field Growing", "Scan")
		wantFailure(t, app, "secret", "field Secret", "no encryption key")
		testapp.Equal(t, pluck(t, db, "SELECT id FROM fragiles"), []string{"sound"})
	})
}

func TestAValueThatDoesNotFitFailsItsOwnEvent(t *testing.T) {
	type narrow struct {
		ID      string
		Code    string         `gorm:"size:2"`
		Amount  float64        `gorm:"type:numeric(3,1)"`
		Address *string        `gorm:"type:inet"`
		Clock   datatypes.Time // its Scan takes half a second, as PostgreSQL spells it, for 5 ns
	}
	t.Parallel()
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[narrow](name, gormproj.OnError(gormproj.Skip), edits(
		func(n *narrow) { *n = narrow{ID: n.ID} },
		func(n *narrow) { n.Code = "abc" },
		func(n *narrow) { n.Amount = 99.95 },
		func(n *narrow) { n.Address = new("nowhere") },
		func(n *narrow) { n.Clock = datatypes.NewTime(1, 2, 3, 5e8) })))
	app.Deliver(step{"a", 1}, step{"a", 0}, step{"b", 2}, step{"b", 0}, step{"c", 3}, step{"c", 0}, step{"d", 4})
	wantFailure(t, app, "a", "field Code", "too long")
	wantFailure(t, app, "b", "field Amount", "too large")
	wantFailure(t, app, "c", "field Address", "inet")
	wantFailure(t, app, "d", "field Clock", "changes each time")
	wantVerified(t, app)
}

func TestAUUIDThatItsColumnWouldPadIsRefused(t *testing.T) {
	type device struct {
		ID     string
		Fitted uuid.UUID  `gorm:"type:char(36)"`
		Padded *uuid.UUID `gorm:"type:char(40)"`
	}
	t.Parallel()
	id := uuid.MustParse(upperUUID)
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[device](name, gormproj.OnError(gormproj.Skip),
		edits(func(d *device) { d.Fitted = id }, func(d *device) { d.Padded = &id })))
	app.Deliver(step{"a", 0}, step{"a", 1})
	wantFailure(t, app, "a", "field Padded", "read back")
	testapp.Want(app, "a", device{ID: "a", Fitted: id})
}
