package listeners

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTheNameKeysTheCheckpointNotTheGoType(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		before := testapp.Start(t, db, config, accounts(gormproj.On(deposit)))
		before.Deliver(deposited{"a", 1})
		before.MustStop()

		after := testapp.Start(t, db, config, gormproj.Entity[renamed]("accounts",
			gormproj.On(func(e deposited, r *renamed) { r.Balance += e.Amount })))
		after.Deliver(deposited{"a", 2})
		testapp.Want(after, "a", renamed{ID: "a", Balance: 3})
		testapp.Equal(t, after.StatusOf("accounts").Change, "")
	})
}

type renamed account

func (renamed) TableName() string { return "accounts" }

func TestAModelStartsAtZeroWithItsKeyAndIsLoadedAfterwards(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		p := define("accounts", gormproj.On(func(e deposited, a *account) {
			a.Trail += fmt.Sprintf("%s=%d;", a.ID, a.Balance)
			a.Balance += e.Amount
		}))
		app := testapp.Start(t, db, config, p)
		app.Deliver(deposited{"a", 1}, deposited{"b", 5})
		app.MustStop()

		app = testapp.Start(t, db, config, p)
		app.Deliver(deposited{"a", 2})
		testapp.Want(app, "a", account{"a", 3, "a=0;a=1;"})
		testapp.Want(app, "b", account{"b", 5, "b=0;"})
	})
}

func TestInitMakesTheFirstModelAndTheEngineSetsItsKey(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, config,
			accounts(gormproj.On(deposit), gormproj.Init(func(key string) account { return account{"wrong", 100, "for " + key} })),
			gormproj.JSON[other]("others",
				gormproj.On(func(e deposited, o *other) { o.Balance += e.Amount }),
				gormproj.Init(func() other { return other{Balance: 50} })))
		app.Deliver(deposited{"a", 1})
		app.Deliver(deposited{"a", 2})
		testapp.Want(app, "a", account{"a", 103, "for a"})
		testapp.Want(app, "a", other{"a", 53})
		testapp.WantAbsent[account](app, "wrong")
	})
}

func TestChangingTheKeyIsAnError(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		rekey, site := gormproj.On(func(_ closed, a *account) { a.ID, a.Balance = "b", 0 }), here()
		app := testapp.Start(t, db, config, define("accounts", gormproj.On(deposit), rekey))
		app.Deliver(deposited{"a", 1})
		testapp.Mentions(t, halt(t, app, closed{"a"}), "accounts", site, "key")
		testapp.Want(app, "a", account{ID: "a", Balance: 1})
		testapp.WantAbsent[account](app, "b")
	})
}

func TestGlobalHasOneModelKeyedByTheName(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		app := testapp.Start(t, db, config, define("totals", gormproj.Global(), gormproj.On(deposit), mark[keyless]("keyless"),
			gormproj.Init(func(key string) account { return account{Trail: key + ";"} })))
		app.Deliver(deposited{"a", 1}, deposited{"b", 2}, keyless{})
		testapp.Want(app, "totals", account{"totals", 3, "totals;keyless;"})
		testapp.WantAbsent[account](app, "a")
	})
}

func TestDeleteRemovesTheModelAfterEveryListenerHasRun(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		var seen journal[account]
		app := testapp.Start(t, db, config, define("accounts", gormproj.On(deposit),
			gormproj.Init(func() account { return account{Balance: 100} }),
			mark[closed]("delete", gormproj.Delete()),
			gormproj.On(func(_ closed, a *account) { seen.add(*a) }, gormproj.Order(1))))
		app.Deliver(deposited{"a", 1}, deposited{"b", 1})
		app.Deliver(closed{"a"})
		testapp.Equal(t, slices.Compact(seen.take()), []account{{"a", 101, "delete;"}})
		testapp.WantAbsent[account](app, "a")

		app.Deliver(closed{"a"}, closed{"never"})
		testapp.WantAbsent[account](app, "a")
		testapp.WantAbsent[account](app, "never")

		// The model is fresh whether or not the deletion shares a transaction with the next event.
		app.Deliver(deposited{"a", 2}, closed{"b"}, deposited{"b", 3})
		testapp.Want(app, "a", account{ID: "a", Balance: 102})
		testapp.Want(app, "b", account{ID: "b", Balance: 103})
	})
}

func TestEffectsStartAtTheHeadOnlyTheFirstTime(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var mailed journal[string]
		mailer := gormproj.Effects("mailer", gormproj.Listen(func(e opened) { mailed.add(e.Account) }))
		app := testapp.New(t, db, config, mailer)
		app.Append(opened{"history"})
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.Deliver(opened{"live"})
		app.MustStop()
		app.Append(opened{"downtime"})

		testapp.Start(t, db, config, mailer).MustSync()
		testapp.Equal(t, mailed.take(), []string{"live", "downtime"})
	})
}

func TestEffectsParkByTheEventsKey(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var mailed journal[deposited]
		refused := errors.New("refused")
		app := testapp.Start(t, db, config, gormproj.Effects("mailer", gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(keyless) error { return refused }),
			gormproj.Listen(func(e deposited) error {
				if e.Amount < 0 {
					return refused
				}
				mailed.add(e)
				return nil
			})))
		app.Deliver(deposited{"a", -1}, deposited{"a", 2}, deposited{"b", 3})
		testapp.Equal(t, mailed.take(), []deposited{{"b", 3}})
		testapp.Equal(t, app.StatusOf("mailer").Parked, 2)
		wantIs(t, halt(t, app, keyless{}), refused)
	})
}

func TestPartitionedEffectsKeepEachKeyInOrder(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[deposited]
		app := testapp.Start(t, db, config, gormproj.Effects("mailer", gormproj.Partitions(3),
			gormproj.Listen(seen.add),
			gormproj.Listen(func(keyless) { seen.add(deposited{Account: "keyless"}) })))
		events, want := []any{keyless{}}, map[string][]int64{"keyless": {0}}
		for i := range int64(24) {
			key := fmt.Sprint(i % 6)
			events, want[key] = append(events, deposited{key, i}), append(want[key], i)
		}
		app.Deliver(events...)
		got := map[string][]int64{}
		for _, e := range seen.take() {
			got[e.Account] = append(got[e.Account], e.Amount)
		}
		testapp.Equal(t, got, want)
	})
}
