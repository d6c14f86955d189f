package listeners

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/rig"
)

func TestTheNameKeysTheCheckpointNotTheGoType(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		before := rig.Start(t, db, config, accounts(gormproj.On(deposit)))
		before.Deliver(deposited{"a", 1})
		before.MustStop()

		after := rig.Start(t, db, config, gormproj.Entity[renamed]("accounts",
			gormproj.On(func(e deposited, r *renamed) { r.Balance += 10 * e.Amount })))
		after.Deliver(deposited{"a", 2})
		rig.Want(after, "a", renamed{ID: "a", Balance: 21})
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
		app := rig.Start(t, db, config, p)
		app.Deliver(deposited{"a", 1}, deposited{"b", 5})
		app.MustStop()

		app = rig.Start(t, db, config, p)
		app.Deliver(deposited{"a", 2})
		rig.Want(app, "a", account{"a", 3, "a=0;a=1;"})
		rig.Want(app, "b", account{"b", 5, "b=0;"})
	})
}

func TestInitMakesTheFirstModelAndTheEngineSetsItsKey(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := rig.Start(t, db, config,
			accounts(gormproj.On(deposit), gormproj.Init(func(key string) account { return account{"wrong", 100, "for " + key} })),
			gormproj.JSON[other]("others",
				gormproj.On(func(e deposited, o *other) { o.Balance += e.Amount }),
				gormproj.Init(func() other { return other{Balance: 50} })))
		app.Deliver(deposited{"a", 1})
		app.Deliver(deposited{"a", 2})
		rig.Want(app, "a", account{"a", 103, "for a"})
		rig.Want(app, "a", other{"a", 53})
		rig.WantAbsent[account](app, "wrong")
	})
}

func TestChangingTheKeyIsAnError(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		rekey, site := gormproj.On(func(_ closed, a *account) { a.ID, a.Balance = "b", 0 }), here()
		app := rig.Start(t, db, config, define("accounts", gormproj.On(deposit), rekey))
		app.Deliver(deposited{"a", 1})
		rig.Mentions(t, halt(t, app, closed{"a"}), "accounts", site, "key")
		rig.Want(app, "a", account{ID: "a", Balance: 1})
		rig.WantAbsent[account](app, "b")
	})
}

func TestGlobalHasOneModelKeyedByTheName(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		app := rig.Start(t, db, config, define("totals", gormproj.Global(), gormproj.On(deposit), mark[keyless]("keyless"),
			gormproj.Init(func(key string) account { return account{Trail: key + ";"} })))
		app.Deliver(deposited{"a", 1}, deposited{"b", 2}, keyless{})
		rig.Want(app, "totals", account{"totals", 3, "totals;keyless;"})
		rig.WantAbsent[account](app, "a")
	})
}

func TestDeleteRemovesTheModelAfterEveryListenerHasRun(t *testing.T) {
	eachStore[account](t, func(t *testing.T, db *gorm.DB, define store) {
		var seen journal[account]
		app := rig.Start(t, db, config, define("accounts", gormproj.On(deposit),
			gormproj.Init(func() account { return account{Balance: 100} }),
			mark[closed]("delete", gormproj.Delete()),
			gormproj.On(func(_ closed, a *account) { seen.add(*a) }, gormproj.Order(1))))
		app.Deliver(deposited{"a", 1}, deposited{"b", 1})
		app.Deliver(closed{"a"})
		rig.Equal(t, slices.Compact(seen.take()), []account{{"a", 101, "delete;"}})
		rig.WantAbsent[account](app, "a")

		app.Deliver(closed{"a"}, closed{"never"})
		rig.WantAbsent[account](app, "a")
		rig.WantAbsent[account](app, "never")

		// The model is fresh whether or not the deletion shares a transaction with the next event.
		app.Deliver(deposited{"a", 2}, closed{"b"}, deposited{"b", 3})
		rig.Want(app, "a", account{ID: "a", Balance: 102})
		rig.Want(app, "b", account{ID: "b", Balance: 103})
	})
}

func TestEffectsStartAtTheHeadOnlyTheFirstTime(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var mailed journal[string]
		mailer := gormproj.Effects("mailer", gormproj.Listen(func(e opened) { mailed.add(e.Account) }))
		app := rig.New(t, db, config, mailer)
		app.Append(opened{"history"})
		rig.Must(t, app.Start(rig.Context(t)))
		app.Deliver(opened{"live"})
		app.MustStop()
		app.Append(opened{"downtime"})

		rig.Start(t, db, config, mailer).MustSync()
		rig.Equal(t, mailed.take(), []string{"live", "downtime"})
	})
}

func TestEffectsParkByTheEventsKey(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var mailed journal[deposited]
		refused := errors.New("refused")
		app := rig.Start(t, db, config, gormproj.Effects("mailer", gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(keyless) error { return refused }),
			gormproj.Listen(func(e deposited) error {
				if e.Amount < 0 {
					return refused
				}
				mailed.add(e)
				return nil
			})))
		app.Deliver(deposited{"a", -1}, deposited{"a", 2}, deposited{"b", 3})
		rig.Equal(t, mailed.take(), []deposited{{"b", 3}})
		rig.Equal(t, app.StatusOf("mailer").Parked, 2)
		wantIs(t, halt(t, app, keyless{}), refused)
	})
}

func TestPartitionedEffectsKeepEachKeyInOrder(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[deposited]
		app := rig.Start(t, db, config, gormproj.Effects("mailer", gormproj.Partitions(3),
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
		rig.Equal(t, got, want)
	})
}
