package delivery_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/plugin/dbresolver"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// startWith starts a synchronous journal that only the commit hook can wake, with a plugin added before or after New.
func startWith(t *testing.T, db *gorm.DB, plugin gorm.Plugin, afterNew bool) *testapp.App {
	t.Helper()
	if !afterNew {
		testapp.Must(t, db.Use(plugin))
	}
	app := testapp.New(t, db, patientHook, journal(gormproj.Synchronous()))
	if afterNew {
		testapp.Must(t, db.Use(plugin))
	}
	testapp.Must(t, app.Start(testapp.Context(t)))
	return app
}

var patientHook = gormproj.Config{PollInterval: time.Hour, SynchronousTimeout: time.Minute}

func beforeAndAfterNew(t *testing.T, test func(t *testing.T, d dbtest.Database, afterNew bool)) {
	t.Helper()
	t.Parallel()
	for name, afterNew := range map[string]bool{"before New": false, "after New": true} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) { test(t, d, afterNew) })
		})
	}
}

// wantHooked checks the journal without waiting: a commit that had the hook has waited already.
func wantHooked(app *testapp.App, seen string) { testapp.Want(app, "k", trail{"k", seen}) }

// appendExplicitly uses a transaction of the app's, which nothing but the hook can tell the engine of.
func appendExplicitly(t *testing.T, db *gorm.DB, n int) {
	t.Helper()
	testapp.Must(t, db.Transaction(func(tx *gorm.DB) error { return gormproj.Append(tx, note(n)) }))
}

// receipt appends an event from a GORM hook.
type receipt struct{ ID int }

func (r *receipt) AfterCreate(tx *gorm.DB) error { return gormproj.Append(tx, note(r.ID)) }

func TestNewOnADerivedHandleHooksTheRootToo(t *testing.T) {
	t.Parallel()
	for name, session := range map[string]gorm.Session{"plain": {}, "prepared": {PrepareStmt: true}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				root := d.Open(t)
				ctx, cancel := context.WithCancel(t.Context())
				derived := root.Session(&session).WithContext(ctx)
				app := testapp.Start(t, derived, patientHook, journal(gormproj.Synchronous()))
				appendExplicitly(t, derived, 1)
				wantHooked(app, "1")
				cancel()
				appendExplicitly(t, root, 2)
				wantHooked(app, "1 2")
			})
		})
	}
}

// connect returns a dialector whose pool is closed with the test.
func connect(t *testing.T, d dbtest.Database) gorm.Dialector {
	t.Helper()
	pool, err := d.Open(t).DB()
	testapp.Must(t, err)
	if d.Name == "postgres" {
		return postgres.New(postgres.Config{Conn: pool})
	}
	return dbtest.SQLiteDialector(pool)
}

// another returns an empty database of d's kind, which is also what a replica that lags looks like.
func another(t *testing.T, d dbtest.Database) dbtest.Database {
	t.Helper()
	if d.Name == "postgres" {
		return dbtest.Postgres(t)
	}
	return dbtest.SQLite(t)
}

func TestWithDBResolverTheEngineKeepsItsHookAndThePrimary(t *testing.T) {
	for name, c := range map[string]struct{ prepare, ownSource bool }{"plain": {}, "prepared": {prepare: true}, "own source": {ownSource: true}} {
		t.Run(name, func(t *testing.T) {
			beforeAndAfterNew(t, func(t *testing.T, d dbtest.Database, afterNew bool) {
				testapp.Must(t, d.Open(t).AutoMigrate(&receipt{}, &trail{})) // the replica has neither
				db, replica := d.Open(t, &gorm.Config{PrepareStmt: c.prepare}), another(t, d)
				config := dbresolver.Config{Replicas: []gorm.Dialector{connect(t, replica)}}
				if c.ownSource {
					config.Sources = []gorm.Dialector{connect(t, d)}
				}
				app := startWith(t, db, dbresolver.Register(config), afterNew)

				appendExplicitly(t, db, 1)
				wantHooked(app, "1")
				appendExplicitly(t, db.Clauses(dbresolver.Write), 2)
				wantHooked(app, "1 2")
				testapp.Must(t, db.Create(&receipt{3}).Error)
				wantHooked(app, "1 2 3")

				app.MustStop()
				app = testapp.Start(t, db, patientHook, journal(gormproj.Synchronous()))
				appendExplicitly(t, db, 4)
				wantHooked(app, "1 2 3 4")

				tables, err := replica.Open(t).Migrator().GetTables()
				testapp.Must(t, err)
				testapp.Equal(t, len(tables), 0)
				testapp.Mentions(t, db.Find(&[]trail{}).Error, "trails") // the app's reads still go to the replica
			})
		})
	}
}

func TestDBResolverCanStillSizeThePool(t *testing.T) {
	beforeAndAfterNew(t, func(t *testing.T, d dbtest.Database, afterNew bool) {
		db := d.Open(t)
		startWith(t, db, dbresolver.Register(dbresolver.Config{}).SetMaxOpenConns(7), afterNew)
		pool, err := db.DB()
		testapp.Must(t, err)
		testapp.Equal(t, pool.Stats().MaxOpenConnections, 7)
	})
}

// sharder treats the connection pool as gorm.io/sharding does. It sends the table receipts to receipts_0.
type sharder struct{}

func (sharder) Name() string { return "gorm:sharding" }

func (s sharder) Initialize(db *gorm.DB) error {
	wrap := func(db *gorm.DB) { db.Statement.ConnPool = &shardedPool{db.Statement.ConnPool} }
	return errors.Join(
		db.Callback().Create().Before("*").Register(s.Name(), wrap),
		db.Callback().Update().Before("*").Register(s.Name(), wrap),
		db.Callback().Delete().Before("*").Register(s.Name(), wrap),
		db.Callback().Query().Before("*").Register(s.Name(), wrap),
		db.Callback().Row().Before("*").Register(s.Name(), wrap),
		db.Callback().Raw().Before("*").Register(s.Name(), wrap))
}

type shardedPool struct{ gorm.ConnPool }

var toShard = strings.NewReplacer("`receipts`", "`receipts_0`", `"receipts"`, `"receipts_0"`).Replace

func (p *shardedPool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return p.ConnPool.ExecContext(ctx, toShard(query), args...)
}

func (p *shardedPool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.ConnPool.QueryContext(ctx, toShard(query), args...)
}

func (p *shardedPool) BeginTx(ctx context.Context, opts *sql.TxOptions) (gorm.ConnPool, error) {
	if beginner, ok := p.ConnPool.(gorm.ConnPoolBeginner); ok {
		return beginner.BeginTx(ctx, opts)
	}
	return p, nil
}

func (p *shardedPool) Commit() error { return p.end(gorm.TxCommitter.Commit) }

func (p *shardedPool) Rollback() error { return p.end(gorm.TxCommitter.Rollback) }

// end takes any committer but a *sql.Tx for a transaction that it began itself.
func (p *shardedPool) end(how func(gorm.TxCommitter) error) error {
	_, plain := p.ConnPool.(*sql.Tx)
	if committer, ok := p.ConnPool.(gorm.TxCommitter); ok && !plain {
		return how(committer)
	}
	return nil
}

func TestWithShardingTransactionsStayWholeAndWritesReachTheirShard(t *testing.T) {
	beforeAndAfterNew(t, func(t *testing.T, d dbtest.Database, afterNew bool) {
		db, direct := d.Open(t), d.Open(t)
		testapp.Must(t, direct.Table("receipts_0").AutoMigrate(&receipt{}))
		app := startWith(t, db, sharder{}, afterNew)
		wantShard := func(want ...int) {
			t.Helper()
			var ids []int
			testapp.Must(t, direct.Table("receipts_0").Order("id").Pluck("id", &ids).Error)
			testapp.Equal(t, ids, want)
		}

		err := db.Transaction(func(tx *gorm.DB) error { return errors.Join(tx.Create(&receipt{1}).Error, errBoom) })
		testapp.Mentions(t, err, errBoom.Error())
		testapp.Must(t, db.Transaction(func(tx *gorm.DB) error {
			return errors.Join(tx.Create(&receipt{2}).Error, gormproj.Append(tx, note(3)))
		}))
		wantShard(2)
		wantHooked(app, "2 3")

		testapp.Must(t, db.Create(&receipt{4}).Error)
		wantHooked(app, "2 3 4")
		testapp.Must(t, db.Model(&receipt{}).Where("id = 4").Update("id", 5).Error)
		testapp.Must(t, db.Delete(&receipt{2}).Error)
		wantShard(5)
	})
}
