package listeners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestASideEffectListenerRunsOnceAnEventAndTouchesNoModel(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{1, 3} {
		t.Run(fmt.Sprint(partitions, " partitions"), func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				var seen journal[string]
				app := testapp.Start(t, db, config, accounts(gormproj.Partitions(partitions),
					gormproj.Key[broadcast]("Accounts"), mark[broadcast]("x"),
					gormproj.Listen(func(e broadcast) { seen.add(fmt.Sprint(e.Accounts)) }),
					gormproj.Listen(func(e opened) { seen.add(e.Account) }),
					gormproj.Listen(func(e keyless) { seen.add(e.ID) })))
				app.Deliver(broadcast{[]string{"a", "b", "c", "d"}}, broadcast{}, opened{"opened"}, keyless{"keyless"})
				testapp.Equal(t, slices.Sorted(slices.Values(seen.take())), []string{"[]", "[a b c d]", "keyless", "opened"})
				testapp.Want(app, "d", account{ID: "d", Trail: "x;"})
				testapp.WantAbsent[account](app, "opened")
			})
		})
	}
}

type audit struct{ Line string }

type actor struct {
	gormproj.Meta
	User string `meta:"user"`
}

func TestListenBindsParametersByTypeInAnyOrder(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.AutoMigrate(&audit{}))
		var seen journal[gormproj.Delivery]
		listen := func(e deposited, a *account, ctx context.Context, tx *gorm.DB, md gormproj.Metadata, who actor, d gormproj.Delivery) error { //nolint:revive // any order
			seen.add(d)
			a.Balance += e.Amount
			return tx.WithContext(ctx).Create(&audit{fmt.Sprint(md["user"], "/", who.User)}).Error
		}
		cfg, now := config, time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC)
		cfg.Now = func() time.Time { return now }
		app := testapp.Start(t, db, cfg, accounts(gormproj.Listen(listen),
			gormproj.Listen(func(d gormproj.Delivery, who actor, md gormproj.Metadata, tx *gorm.DB, ctx context.Context, a *account, e deposited) error { //nolint:revive // any order
				return listen(e, a, ctx, tx, md, who, d)
			})))
		appendWith(t, db, gormproj.Metadata{"user": "ann"}, opened{"a"}, deposited{"a", 2})
		app.MustSync()

		testapp.Want(app, "a", account{ID: "a", Balance: 4})
		var lines []audit
		testapp.Must(t, db.Find(&lines).Error)
		testapp.Equal(t, lines, []audit{{"ann/ann"}, {"ann/ann"}})
		got := seen.take()
		testapp.Must(t, uuid.Validate(got[0].EventID))
		want := gormproj.Delivery{EventID: got[0].EventID, Name: "test.deposited", Position: 2, Time: now, Key: "a"}
		testapp.Equal(t, got, []gormproj.Delivery{want, want})
	})
}

func TestAListenersErrorUndoesTheEventsTransaction(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.AutoMigrate(&audit{}))
		refused := errors.New("refused")
		app := testapp.Start(t, db, config, accounts(gormproj.On(deposit),
			gormproj.Listen(func(_ deposited, tx *gorm.DB) error { return errors.Join(tx.Create(&audit{"x"}).Error, refused) })))
		wantIs(t, halt(t, app, deposited{"a", 1}), refused)
		var rows int64
		testapp.Must(t, db.Model(&audit{}).Count(&rows).Error)
		testapp.Equal(t, rows, 0)
		testapp.WantAbsent[account](app, "a")
	})
}

func TestDeliveryTellsAFinalState(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[string]
		app := testapp.Start(t, db, config,
			accounts(gormproj.PublishState(), gormproj.On(deposit), mark[closed]("", gormproj.Delete())),
			gormproj.Effects("watcher", gormproj.Listen(func(a account, d gormproj.Delivery) { seen.add(fmt.Sprintln(a.Balance, d.Name, d.Key, d.Deleted)) })))
		app.Deliver(deposited{"a", 1}, closed{"a"})
		testapp.Equal(t, seen.take(), []string{"1 test.deposited a false\n", "1 test.closed a true\n"})
	})
}

func TestAnEventAndItsPointerAreTheSameEvent(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, config, accounts(gormproj.On(deposit),
			gormproj.On(func(e *deposited, a *account) { a.Balance += 10 * e.Amount }),
			gormproj.Listen(func(e *deposited, a *account) { a.Balance += 100 * e.Amount }),
			gormproj.On(func(e monetary, a *account) { a.Balance += 1000 * e.Sum() })))
		app.Deliver(deposited{"a", 1}, &deposited{"a", 2})
		testapp.Want(app, "a", account{ID: "a", Balance: 3333})
	})
}

func TestAnyMatchesRegisteredEventsOnly(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[any]
		app := testapp.Start(t, db, config, accounts(gormproj.PublishState(), gormproj.On(deposit)),
			gormproj.Effects("all", gormproj.Listen(seen.add)))
		testapp.Mentions(t, gormproj.Append(db, unregistered{}), "unregistered")
		app.Deliver(deposited{"a", 1}, &keyless{"k"})
		testapp.Equal(t, seen.take(), []any{deposited{"a", 1}, keyless{"k"}})
	})
}

// amounted has as many methods as owned, and a name that sorts before it.
type amounted interface{ Sum() int64 }

func TestEveryMatchingListenerRunsOnOneModelInOrder(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		cfg := gormproj.Config{Events: config.Events[:3]}
		app := testapp.Start(t, db, cfg, accounts(
			mark[any]("late", gormproj.Order(1)),
			mark[deposited]("first"), mark[*deposited]("second"), mark[deposited]("third"),
			mark[monetary]("monetary"), mark[owned]("owned"), mark[amounted]("amounted"), mark[any]("any"),
			mark[deposited]("early", gormproj.Order(-1))))
		app.Deliver(deposited{"a", 1}, opened{"b"}, closed{"c"})
		testapp.Want(app, "a", account{ID: "a", Trail: "early;any;amounted;owned;monetary;first;second;third;late;"})
		testapp.Want(app, "b", account{ID: "b", Trail: "any;owned;late;"})
		testapp.Want(app, "c", account{ID: "c", Trail: "any;late;"})
	})
}

// witness is a projection that records which of its listeners each event reaches.
func witness(define store, seen *journal[string]) gormproj.Definition {
	return define("accounts", mark[opened]("always"), mark[opened]("live", gormproj.IgnoreOnReplay()),
		gormproj.Listen(func(e opened, d gormproj.Delivery) { seen.add(fmt.Sprint(e.Account, " replay=", d.Replay)) }),
		gormproj.Listen(func(e opened) { seen.add("notified") }, gormproj.IgnoreOnRebuild()),
		gormproj.Listen(func(e opened) { seen.add("live") }, gormproj.IgnoreOnReplay()))
}

func TestWhichListenersHistoryImportsBacklogAndRebuildsSkip(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[string]
		p := witness(gormproj.Entity[account], &seen)
		app := testapp.New(t, db, config, p)
		app.Append(opened{"old"})
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.Deliver(opened{"new"})
		testapp.Equal(t, seen.take(), []string{"old replay=true", "new replay=false", "notified", "live"})
		testapp.Want(app, "new", account{ID: "new", Trail: "always;live;"})

		testapp.Must(t, gormproj.Import(db, gormproj.Record{ID: "1", Time: time.Unix(1, 0), Event: opened{"imported"}}))
		app.MustSync()
		testapp.Equal(t, seen.take(), []string{"imported replay=true"})

		app.MustStop()
		app.Append(opened{"backlog"})
		app = testapp.Start(t, db, config, p)
		app.Deliver(opened{"next"})
		testapp.Equal(t, seen.take(), []string{"backlog replay=true", "notified", "next replay=false", "notified", "live"})

		testapp.Must(t, app.Rebuild(testapp.Context(t), "accounts"))
		testapp.Equal(t, seen.take(), nil)
		testapp.Want(app, "new", account{ID: "new", Trail: "always;"})
	})
}

func TestAnInMemoryRestartIsARebuild(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		var seen journal[string]
		p := witness(gormproj.InMemory[account], &seen)
		app := testapp.Start(t, db, config, p)
		app.Deliver(opened{"a"})
		app.MustStop()
		testapp.Start(t, db, config, p).Deliver(opened{"b"})
		testapp.Equal(t, seen.take(), []string{"a replay=false", "notified", "live", "a replay=true", "b replay=false", "notified", "live"})
	})
}

func TestJoiningRunningPeersDoesNotMoveTheReplayBoundary(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var seen journal[string]
		p := witness(gormproj.Entity[account], &seen)
		first := testapp.Start(t, d.Open(t), config, p)
		testapp.Must(t, first.Pause(testapp.Context(t), "accounts"))
		first.Append(opened{"waiting"})

		second := testapp.Start(t, d.Open(t), config, p)
		first.MustStop()
		testapp.Must(t, second.Resume(testapp.Context(t), "accounts"))
		second.MustSync()
		testapp.Equal(t, seen.take(), []string{"waiting replay=false", "notified", "live"})
	})
}
