package listeners

import (
	"context"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestSyncAndRebuildInsideAListenerAreErrors(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var results journal[error]
		app := testapp.New(t, db, config)
		wait := func(ctx context.Context) {
			results.add(app.Sync(ctx))
			results.add(app.Rebuild(ctx, "accounts"))
		}
		testapp.Must(t, app.Register(accounts(
			gormproj.Listen(func(ctx context.Context, _ opened) { wait(ctx) }),
			gormproj.On(func(opened, *account) { wait(t.Context()) }))))
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.Deliver(opened{"a"})
		errs := results.take()
		testapp.Equal(t, len(errs), 4)
		for _, err := range errs {
			testapp.Mentions(t, err, "listener")
		}
	})
}

func TestARepositoryJoinsTheListenersTransaction(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[int64]
		app := testapp.New(t, db, config)
		repository := gormproj.NewRepository[account](app.Engine)
		testapp.Must(t, app.Register(accounts(gormproj.On(deposit),
			gormproj.Listen(func(ctx context.Context, e closed) error {
				a, err := repository.Get(ctx, e.Account)
				seen.add(a.Balance)
				return err
			}),
			gormproj.Listen(func(ctx context.Context, tx *gorm.DB, e opened) error {
				if err := tx.Create(&account{ID: e.Account, Balance: 7}).Error; err != nil {
					return err
				}
				a, err := repository.Get(ctx, e.Account)
				seen.add(a.Balance)
				return err
			}))))
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.Deliver(deposited{"a", 1}, deposited{"a", 2}, closed{"a"}, opened{"uncommitted"})
		testapp.Equal(t, seen.take(), []int64{3, 7})
	})
}

func TestAppendingIsRefusedInAListenerThatARebuildRuns(t *testing.T) {
	for name, listener := range map[string]func(db *gorm.DB) any{
		"its transaction": func(*gorm.DB) any {
			return func(_ opened, tx *gorm.DB) error { return gormproj.Append(tx, deposited{"a", 1}) }
		},
		"its context": func(db *gorm.DB) any {
			return func(ctx context.Context, _ opened) error {
				return gormproj.Append(db.WithContext(ctx), deposited{"a", 1})
			}
		},
		"a captured handle": func(db *gorm.DB) any {
			return func(opened) error { return gormproj.Append(db, deposited{"a", 1}) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				app := testapp.Start(t, db, config, accounts(gormproj.On(deposit), gormproj.Listen(listener(db))))
				testapp.Mentions(t, halt(t, app, opened{"a"}), "IgnoreOnRebuild")
			})
		})
	}
}

func TestAListenerThatRebuildsSkipMayAppend(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		bonus := func(e opened, tx *gorm.DB) error { return gormproj.Append(tx, deposited{e.Account, 5}) }
		app := testapp.Start(t, db, config, accounts(gormproj.On(deposit),
			gormproj.Listen(bonus, gormproj.IgnoreOnRebuild()), gormproj.Listen(bonus, gormproj.IgnoreOnReplay())))
		app.Deliver(opened{"a"})
		app.MustSync() // for the listeners' own events
		testapp.Want(app, "a", account{ID: "a", Balance: 10})
		testapp.Must(t, app.Rebuild(testapp.Context(t), "accounts"))
		app.MustSync()
		testapp.Want(app, "a", account{ID: "a", Balance: 10})
	})
}
