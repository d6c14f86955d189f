package delivery_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// order appends from a model hook, and may fail afterwards.
type order struct {
	ID, N int
	Fail  bool
}

func (o *order) AfterCreate(tx *gorm.DB) error { return gormproj.Append(tx, note(o.N)) }

func (o *order) AfterSave(*gorm.DB) error { return failIf(o.Fail) }

func failIf(fail bool) error {
	if fail {
		return errBoom
	}
	return nil
}

func transact(db *gorm.DB, n int, fail bool) error {
	return db.Transaction(func(tx *gorm.DB) error { return errors.Join(gormproj.Append(tx, note(n)), failIf(fail)) })
}

var handles = map[string]gorm.Config{
	"plain":                  {},
	"PrepareStmt":            {PrepareStmt: true},
	"SkipDefaultTransaction": {SkipDefaultTransaction: true},
}

func TestOnlyCommittedEventsArriveAndTheHookBringsThem(t *testing.T) {
	t.Parallel()
	commands := []func(db *gorm.DB, n int, fail bool) error{
		transact,
		func(db *gorm.DB, n int, fail bool) error {
			tx := db.Begin()
			if err := errors.Join(gormproj.Append(tx, note(n)), failIf(fail)); err != nil {
				return errors.Join(err, tx.Rollback().Error)
			}
			return tx.Commit().Error
		},
		func(db *gorm.DB, n int, fail bool) error {
			return transact(db.Session(&gorm.Session{PrepareStmt: true}), n, fail)
		},
		func(db *gorm.DB, n int, fail bool) error { return db.Create(&order{N: n, Fail: fail}).Error },
		func(db *gorm.DB, n int, fail bool) error {
			return gorm.G[order](db).Create(context.Background(), &order{N: n, Fail: fail})
		},
	}
	for name, config := range handles {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				config := config
				a := testapp.Start(t, d.Open(t, &config), hookOnly, journal())
				testapp.Must(t, a.DB.AutoMigrate(&order{}))
				var want trail
				for i, command := range commands {
					if inModelHook := i > 2; !inModelHook || !config.SkipDefaultTransaction { // otherwise there is nothing to roll back
						wantIs(t, command(a.DB, -1, true), errBoom)
					}
					testapp.Must(t, command(a.DB, i, false))
					want.add(i)
					awaitTrail(t, a.DB, want.Seen)
				}
				a.Append(note(9))
				awaitTrail(t, a.DB, want.Seen+" 9")
			})
		})
	}
}

func TestNothingArrivesBeforeTheOuterCommit(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, journal())
		tx := begin(t, a.DB)
		testapp.Must(t, transact(tx, 1, false))
		wantTrail(a, "")
		testapp.Must(t, tx.Commit().Error)
		wantTrail(a, "1")
	})
}

func TestRolledBackSavepointsDeliverNothing(t *testing.T) {
	t.Parallel()
	for name, config := range handles {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				config := config
				a := testapp.Start(t, d.Open(t, &config), defaults, journal())
				tx := begin(t, a.DB)
				testapp.Must(t, gormproj.Append(tx, note(1)))
				wantIs(t, tx.Transaction(func(middle *gorm.DB) error {
					testapp.Must(t, gormproj.Append(middle, note(2)))
					testapp.Must(t, transact(middle, 3, false))
					return errBoom
				}), errBoom)
				testapp.Must(t, tx.SavePoint("named").Error)
				testapp.Must(t, gormproj.Append(tx, note(4)))
				testapp.Must(t, tx.RollbackTo("named").Error)
				testapp.Must(t, tx.Commit().Error)
				wantTrail(a, "1")

				tx = begin(t, a.DB)
				testapp.Must(t, gormproj.Append(tx, note(5)))
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				wantIs(t, tx.WithContext(ctx).Transaction(func(inner *gorm.DB) error {
					testapp.Must(t, gormproj.Append(inner, note(6)))
					cancel() // GORM's drivers hide that this stops the rollback
					return ctx.Err()
				}), context.Canceled)
				if err := tx.Commit().Error; err != nil {
					wantTrail(a, "1")
				} else {
					wantTrail(a, "1 5")
				}
			})
		})
	}
}

type measured struct {
	Text  string
	Value float64
}

func TestARefusedEventStoresNoneOfItsAppend(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		type stranger struct{}
		events := []gormproj.EventType{gormproj.Event[noted]("noted"), gormproj.Event[measured]("measured")}
		a := testapp.Start(t, d.Open(t), gormproj.Config{Events: events}, journal())
		tx := begin(t, a.DB)
		testapp.Mentions(t, gormproj.Append(tx, note(1), stranger{}), "stranger")
		testapp.Mentions(t, gormproj.Append(tx, note(2), measured{Text: "\xff"}), "UTF-8")
		testapp.Mentions(t, gormproj.Append(tx, note(3), measured{Value: math.NaN()}), "NaN")
		testapp.Mentions(t, gormproj.Append(tx, note(4), nil), "nil")
		testapp.Mentions(t, gormproj.Append(tx, note(5), (*noted)(nil)), "nil")
		testapp.Must(t, gormproj.Append(tx, &noted{"k", 6}))
		testapp.Must(t, tx.Commit().Error)
		wantTrail(a, "6")
	})
}

func TestAnEventTypeThatWouldLoseDataIsRefused(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	type lossy struct{ hidden int }
	db := d.Open(t)
	_, err := gormproj.New(db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[lossy]("lossy")}})
	if err == nil {
		err = gormproj.Append(db, lossy{hidden: 1})
	}
	testapp.Mentions(t, err, "hidden")
}

func TestAPoolOfOneConnectionIsEnough(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := withRows(t, d.Open(t))
		pool, err := db.DB()
		testapp.Must(t, err)
		pool.SetMaxOpenConns(1)
		a := testapp.Start(t, db, gormproj.Config{SynchronousTimeout: time.Minute}, journal(gormproj.Synchronous(), record()), counter())
		for n := 1; n <= 3; n++ {
			testapp.Must(t, transact(db, n, false))
		}
		testapp.Want(a, "k", trail{"k", "1 2 3"})
		testapp.Must(t, a.Rebuild(testapp.Context(t), "counter"))
		a.MustSync()
		testapp.Want(a, "k", tally{ID: "k", Count: 3})
		testapp.Equal(t, recorded(t, db), []int{1, 2, 3})
	})
}

func TestOneAppendTakesTwentyThousandEvents(t *testing.T) {
	if testing.Short() {
		t.Skip("a very large case")
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), defaults, counter())
		a.Deliver(notes(1, 20_000)...)
		testapp.Want(a, "k", tally{ID: "k", Count: 20_000})
	})
}

func TestOneEventFansOutToSeventyThousandKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("a very large case")
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		type cell struct{ ID, N int }
		a := testapp.Start(t, d.Open(t), gormproj.Config{TakeoverAfter: 2 * time.Minute}, gormproj.Entity[cell]("cells",
			gormproj.KeyFunc(func(e noted) (ids []int) {
				for id := range e.N {
					ids = append(ids, id)
				}
				return ids
			}),
			gormproj.On(func(_ noted, c *cell) { c.N++ })))
		a.Deliver(note(70_000))
		testapp.Equal(t, count(t, a.DB.Model(&cell{}).Where("n = 1")), 70_000)
	})
}

func TestACommitThatFailsDeliversNothing(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, withRows(t, d.Open(t)), defaults, journal())
		testapp.Must(t, a.DB.Exec("CREATE TABLE links (target bigint REFERENCES rows (id) DEFERRABLE INITIALLY DEFERRED)").Error)
		tx := begin(t, a.DB)
		testapp.Must(t, gormproj.Append(tx, note(1)))
		testapp.Must(t, tx.Exec("INSERT INTO links VALUES (1)").Error)
		testapp.Mentions(t, tx.Commit().Error, "constraint")
		testapp.Must(t, a.DB.Connection(func(conn *gorm.DB) error {
			testapp.Mentions(t, gormproj.Transact(conn, func(tx *gorm.DB) error {
				return errors.Join(gormproj.Append(tx, note(1)), tx.Exec("INSERT INTO links VALUES (1)").Error)
			}), "constraint")
			return gormproj.Append(conn, note(2))
		}))
		a.Append(note(3))
		wantTrail(a, "2 3")
	})
}

func TestAnOversizedEventIsRefusedByItsLimit(t *testing.T) {
	t.Parallel()
	a := testapp.Start(t, dbtest.SQLite(t).Open(t), defaults, journal())
	testapp.Mentions(t, gormproj.Append(a.DB, noted{Key: strings.Repeat("k", 16<<20)}), "16 MiB")
	ctx := gormproj.WithMetadata(t.Context(), gormproj.Metadata{"bulk": strings.Repeat("m", 64<<10)})
	testapp.Mentions(t, gormproj.Append(a.DB.WithContext(ctx), note(1)), "64 KiB")
	wantTrail(a, "")
}
