package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"gorm.io/gorm"
	"gorm.io/plugin/dbresolver"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestDatabasesThatShareAConfigKeepTheirOwnEngines(t *testing.T) {
	t.Parallel()
	sharers := map[string]func(*gorm.Config) *gorm.Config{
		"one config":         func(c *gorm.Config) *gorm.Config { return c },
		"one map of plugins": func(c *gorm.Config) *gorm.Config { return &gorm.Config{Plugins: c.Plugins} },
	}
	for name, share := range sharers {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				config := &gorm.Config{Plugins: map[string]gorm.Plugin{}}
				databases := []dbtest.Database{d, another(t, d), another(t, d)}
				open := func(i int) *gorm.DB { return databases[i].Open(t, share(config)) }
				start := func(db *gorm.DB) *testapp.App {
					return testapp.Start(t, db, patientHook, journal(gormproj.Synchronous()))
				}
				first, second := open(0), open(1)
				apps := []*testapp.App{start(first)}
				testapp.Mentions(t, gormproj.Append(second, note(0)), "no engine")
				apps = append(apps, start(second), start(open(2)))

				for n, app := range apps {
					app.Append(note(n))
					appendExplicitly(t, app.DB, n)
					testapp.Must(t, app.DB.Connection(func(conn *gorm.DB) error { return gormproj.Append(conn, note(n)) }))
				}
				for n, app := range apps {
					want := fmt.Sprint(n, n, n)
					wantHooked(app, want)
					testapp.Equal(t, count(t, databases[n].Open(t).Model(&trail{}).Where("seen = ?", want)), 1)
				}
			})
		})
	}
}

func TestDBResolverOnOneOfTheDatabasesThatShareTheirPlugins(t *testing.T) {
	beforeAndAfterNew(t, func(t *testing.T, d dbtest.Database, afterNew bool) {
		plugins := map[string]gorm.Plugin{}
		plain := testapp.Start(t, another(t, d).Open(t, &gorm.Config{Plugins: plugins}), patientHook, journal(gormproj.Synchronous()))
		testapp.Must(t, d.Open(t).AutoMigrate(&trail{}))
		resolver := dbresolver.Register(dbresolver.Config{Sources: []gorm.Dialector{connect(t, d)}, Replicas: []gorm.Dialector{connect(t, another(t, d))}})
		resolved := startWith(t, d.Open(t, &gorm.Config{Plugins: plugins}), resolver, afterNew)
		appendExplicitly(t, plain.DB, 1)
		appendExplicitly(t, resolved.DB.Clauses(dbresolver.Write), 2)
		wantHooked(plain, "1")
		wantHooked(resolved, "2")
	})
}

// onUnhookedHandles runs test on each kind of handle that New cannot reach. The engine has yet to start.
func onUnhookedHandles(t *testing.T, d dbtest.Database, test func(t *testing.T, a *testapp.App, handle *gorm.DB)) {
	for name, session := range map[string]*gorm.Session{"derived before New": {}, "prepared before New": {PrepareStmt: true}, "connection": nil} {
		t.Run(name, func(t *testing.T) {
			db := withRows(t, another(t, d).Open(t), row{ID: 1})
			testapp.Must(t, db.AutoMigrate(&order{}))
			newApp := func() *testapp.App { return testapp.New(t, db, patientHook, journal(gormproj.Synchronous())) }
			if session != nil {
				early := db.WithContext(t.Context()).Session(session)
				test(t, newApp(), early)
				return
			}
			a := newApp()
			testapp.Must(t, db.Connection(func(conn *gorm.DB) error {
				test(t, a, conn.Session(&gorm.Session{NewDB: true}))
				return nil
			}))
		})
	}
}

func TestAHandleWithoutTheHookGetsItWhereverItCan(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		onUnhookedHandles(t, d, func(t *testing.T, a *testapp.App, handle *gorm.DB) {
			testapp.Must(t, a.Start(testapp.Context(t)))
			testapp.Must(t, gormproj.Append(handle, note(1)))
			wantHooked(a, "1")

			wantIs(t, handle.Create(&order{N: -1, Fail: true}).Error, errBoom)
			testapp.Must(t, handle.Create(&order{N: 2}).Error)
			wantHooked(a, "1 2")

			testapp.Must(t, gormproj.Transact(handle, func(tx *gorm.DB) error {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				wantIs(t, tx.WithContext(ctx).Transaction(func(inner *gorm.DB) error {
					testapp.Must(t, gormproj.Append(inner, note(-1)))
					cancel() // GORM's drivers hide that this stops the rollback
					return ctx.Err()
				}), context.Canceled)
				return gormproj.Append(tx, note(3))
			}))
			wantHooked(a, "1 2 3")
		})
	})
}

func TestTransactKeepsCommitOrderOnAHandleWithoutTheHook(t *testing.T) {
	t.Parallel()
	onUnhookedHandles(t, dbtest.Postgres(t), func(t *testing.T, a *testapp.App, handle *gorm.DB) {
		testapp.Must(t, gormproj.Transact(handle, func(late *gorm.DB) error {
			testapp.Must(t, gormproj.Append(late, note(2)))
			testapp.Must(t, a.DB.Transaction(func(tx *gorm.DB) error { return errors.Join(touch(tx, 1), gormproj.Append(tx, note(1))) }))
			return touch(late, 1)
		}))
		testapp.Must(t, a.Start(testapp.Context(t)))
		wantTrail(a, "1 2")
	})
}

func TestATransactionWithoutTheHookIsRefusedAndStoresNothing(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		onUnhookedHandles(t, d, func(t *testing.T, a *testapp.App, handle *gorm.DB) {
			tx := handle.Begin()
			defer tx.Rollback() // before the connection is closed, which waits for it
			testapp.Mentions(t, gormproj.Append(tx, note(1)), "commit hook", "gormproj.Transact")
			testapp.Must(t, tx.Commit().Error)

			pool, err := a.DB.DB()
			testapp.Must(t, err)
			own, err := pool.BeginTx(t.Context(), nil)
			testapp.Must(t, err)
			defer func() { _ = own.Rollback() }()
			given := a.DB.WithContext(t.Context())
			for _, given.Statement.ConnPool = range []gorm.ConnPool{own, &shardedPool{own}} {
				testapp.Mentions(t, gormproj.Append(given, note(2)), "commit hook", "*sql.Tx")
			}
			testapp.Must(t, own.Commit())

			testapp.Must(t, a.Start(testapp.Context(t)))
			wantTrail(a, "")
		})
	})
}

func TestAppendDoesNotCommitATransactionThatWasBegunWithSQL(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal())
		testapp.Must(t, a.DB.Connection(func(conn *gorm.DB) error {
			testapp.Must(t, conn.Exec("BEGIN").Error)
			testapp.Mentions(t, gormproj.Append(conn, note(1)), "transaction")
			return conn.Exec("ROLLBACK").Error
		}))
		wantTrail(a, "")
	})
}

func TestAModelHookAppendsUnderShardingWithoutADefaultTransaction(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]bool{"plain": false, "prepared": true} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				db := d.Open(t, &gorm.Config{SkipDefaultTransaction: true, PrepareStmt: prepare})
				testapp.Must(t, d.Open(t).AutoMigrate(&order{}))
				app := startWith(t, db, sharder{}, true)
				testapp.Must(t, db.Create(&order{N: 1}).Error)
				wantHooked(app, "1")
				testapp.Must(t, db.Transaction(func(tx *gorm.DB) error { return tx.Create(&order{N: 2}).Error }))
				wantHooked(app, "1 2")
			})
		})
	}
}

func TestATransactionWhoseContextEndsFreesItsConnection(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, openWithOneConnection(t, d), defaults, journal())
		ctx, cancel := context.WithCancel(t.Context())
		testapp.Must(t, gormproj.Append(a.DB.WithContext(ctx).Begin(), note(1)))
		cancel()
		testapp.Must(t, gormproj.Append(a.DB.WithContext(testapp.Context(t)), note(2)))
		wantTrail(a, "2")
	})
}
