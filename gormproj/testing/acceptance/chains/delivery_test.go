package chains_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	Valuable interface{ Worth() int }
	Count    struct {
		ID string
		N  int
	}
)

func (c *Count) Worth() int { return -c.N }

func counts(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.JSON[Count]("counts", append(opts, gormproj.On(func(_ Deposited, c *Count) { c.N++ }))...)
}

func TestAnInterfaceListenerHearsEveryPublishedModelThatImplementsIt(t *testing.T) {
	for seen, opts := range map[string][]gormproj.Option{"5;-1;11;-2;": {gormproj.PublishState()}, "5;11;": nil} {
		t.Run(fmt.Sprint(len(opts)+1, " published"), func(t *testing.T) {
			each(t, func(t *testing.T, d dbtest.Database) {
				app := start(t, d, accounts(entity), counts(opts...),
					gormproj.Entity[Trail]("trails", gormproj.On(func(v Valuable, t *Trail) { t.Seen += fmt.Sprint(v.Worth(), ";") })))
				app.Deliver(Deposited{"a", 5}, Deposited{"a", 6})
				testapp.Want(app, "a", Trail{"a", seen})
			})
		})
	}
}

func TestAListenerOnAnyHearsEventsButNoStates(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, accounts(entity), trails(entity, gormproj.On(func(_ any, t *Trail) { t.Seen += "event;" })))
		app.Deliver(Deposited{"a", 5})
		testapp.Want(app, "a", Trail{"a", "event;a=5;"})
	})
}

func TestAStateCarriesItsEventsMetadataAndReplayFlag(t *testing.T) {
	type actor struct {
		gormproj.Meta
		User string `meta:"user"`
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		var live, fresh journal
		projections := []gormproj.Projection{
			accounts(entity),
			gormproj.JSON[Left]("left", gormproj.PublishState(), gormproj.On(func(a Account, l *Left) { l.N = a.Balance })),
			gormproj.Entity[Trail]("trails",
				gormproj.Listen(func(_ Left, t *Trail, by actor, md gormproj.Metadata, d gormproj.Delivery) {
					t.Seen += fmt.Sprintf("%d %s %v %t;", d.Position, by.User, md["trace"], d.Replay)
				}),
				gormproj.Listen(func(l Left) { live.add(l.N) }, gormproj.IgnoreOnReplay()),
				gormproj.Listen(func(l Left) { fresh.add(l.N) }, gormproj.IgnoreOnRebuild())),
		}
		deposit := func(app *testapp.App, user string) {
			ctx := gormproj.WithMetadata(t.Context(), gormproj.Metadata{"user": user, "trace": int64(1<<53 + 1)})
			testapp.Must(t, gormproj.Append(app.DB.WithContext(ctx), Deposited{"a", 1}))
		}
		app := start(t, d, projections[0])
		deposit(app, "history")
		app.MustStop()
		app = start(t, d, projections...)
		deposit(app, "live")
		app.MustSync()
		app.MustStop()
		deposit(app, "backlog")
		app = start(t, d, projections...)
		app.MustSync()
		const seen = "1 history 9007199254740993 true;2 live 9007199254740993 %t;3 backlog 9007199254740993 true;"
		testapp.Want(app, "a", Trail{"a", fmt.Sprintf(seen, false)})
		rebuild(t, app, "trails")
		testapp.Want(app, "a", Trail{"a", fmt.Sprintf(seen, true)})
		live.want(t, "2")
		fresh.want(t, "2", "3")
	})
}

func TestAnEffectsDownstreamSkipsHistoryButSeesWholeStates(t *testing.T) {
	for _, up := range stores {
		t.Run(string(up), func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				var mailed journal
				mail := gormproj.Effects("mail", gormproj.Listen(func(a Account, d gormproj.Delivery) { mailed.add(d.Key, ": ", describe(a, d)) }))
				app := start(t, d, accounts(up))
				app.Deliver(Deposited{"a", 1}, Deposited{"a", 2})
				app.MustStop()
				app = start(t, d, accounts(up), mail)
				app.Deliver(Deposited{"a", 3})
				app.MustStop()
				app.Append(Closed{"a"}, Closed{"a"})
				start(t, d, accounts(up), mail).MustSync()
				mailed.want(t, "a: a=6", "a: a=6 closed final")
			})
		})
	}
}

func TestADownstreamWritesThroughItsTransactionOncePerState(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		testapp.Must(t, db.Exec("CREATE TABLE audit (balance integer)").Error)
		var failed atomic.Bool
		app := testapp.Start(t, db, gormproj.Config{}, accounts(memory), gormproj.Effects("audit", gormproj.Listen(func(a Account, tx *gorm.DB) error {
			err := tx.Exec("INSERT INTO audit VALUES (?)", a.Balance).Error
			if a.Balance == 3 && !failed.Swap(true) {
				return errFragile
			}
			return err
		})))
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2}, Deposited{"a", 3})
		var balances []int
		testapp.Must(t, db.Raw("SELECT balance FROM audit ORDER BY 1").Scan(&balances).Error)
		testapp.Equal(t, balances, []int{1, 3, 6})
	})
}

var errFragile = errors.New("fragile")

// fragile fails on one balance until it is mended.
func fragile(balance int, mended *atomic.Bool) gormproj.Option {
	return gormproj.Listen(func(a Account, _ *Trail) error {
		if a.Balance == balance && !mended.Load() {
			return errFragile
		}
		return nil
	})
}

func TestAHaltedDownstreamHoldsBackNeitherUpstreamNorSibling(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := start(t, d, accounts(entity), trails(entity, fragile(3, &mended)),
			gormproj.JSON[Left]("left", gormproj.On(func(a Account, l *Left) { l.N = a.Balance })))
		app.Append(Deposited{"a", 1}, Deposited{"a", 2})
		if err := app.Sync(testapp.Context(t), "accounts"); !errors.Is(err, gormproj.ErrHalted) || !errors.Is(err, errFragile) {
			t.Fatalf("got %v; want the downstream's halt", err)
		}
		app.Append(Deposited{"a", 3})
		app.MustSync("left")
		testapp.Want(app, "a", Account{ID: "a", Balance: 6})
		testapp.Want(app, "a", Left{"a", 6})
		testapp.Want(app, "a", Trail{"a", "a=1;"})

		mended.Store(true)
		testapp.Must(t, app.Resume(testapp.Context(t), "trails"))
		app.MustSync()
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;a=6;"})
	})
}

func TestAParkedStateIsRetriedAsItWasPublished(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := start(t, d, accounts(entity), trails(entity, fragile(3, &mended), gormproj.OnError(gormproj.Park)))
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2}, Deposited{"b", 9}, Deposited{"a", 3}, Closed{"a"})
		testapp.Want(app, "a", Trail{"a", "a=1;"})
		testapp.Want(app, "b", Trail{"b", "b=9;"})

		mended.Store(true)
		retryFirst(t, app, "trails", 3)
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;a=6;a=6 closed final;"})
	})
}

func TestAnEventThatTheUpstreamSkippedPublishesNothingUntilRetried(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		app := start(t, d, trails(entity), accounts(entity, gormproj.OnError(gormproj.Skip), gormproj.Listen(func(e Deposited) error {
			if e.Amount == 2 && !mended.Load() {
				return errFragile
			}
			return nil
		})))
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2}, Deposited{"b", 3})
		testapp.Want(app, "a", Trail{"a", "a=1;"})
		rebuild(t, app, "trails")
		testapp.Want(app, "a", Trail{"a", "a=1;"})

		mended.Store(true)
		retryFirst(t, app, "accounts", 1)
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;"})
	})
}

func retryFirst(t *testing.T, app *testapp.App, name string, of int) {
	t.Helper()
	letters, err := app.DeadLetters(testapp.Context(t), name, gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	testapp.Equal(t, len(letters), of)
	testapp.Must(t, app.Retry(testapp.Context(t), name, letters[0].ID))
	app.MustSync()
}
