package chains_test

import (
	"errors"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// credited is the shape that Deposited once had.
type credited struct {
	To    string
	Cents int
}

func fromCents(old credited) Deposited { return Deposited{old.To, old.Cents / 100} }

func knowing(types ...gormproj.EventType) gormproj.Config {
	return gormproj.Config{Events: append(types, gormproj.Event[Opened]("opened"), gormproj.Event[Closed]("closed"))}
}

func TestFormerNamesAndUpcastersKeepOldPayloadsReadable(t *testing.T) {
	type paidIn Deposited
	each(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.New(t, d.Open(t), knowing(gormproj.Event[credited]("credited"), gormproj.Event[paidIn]("paid-in")))
		old.Append(credited{"a", 100}, paidIn{"a", 2})

		var names journal
		app := testapp.Start(t, d.Open(t),
			knowing(gormproj.Event[Deposited]("deposited", gormproj.FormerName("paid-in"), gormproj.Upcast("credited", fromCents))),
			accounts(entity), trails(document, gormproj.Listen(func(_ Account, d gormproj.Delivery) { names.add(d.Name) })))
		app.Append(Deposited{"a", 3})
		old.Append(credited{"a", 400})
		app.MustSync()
		want := Trail{"a", "a=1;a=3;a=6;a=10;"}
		testapp.Want(app, "a", want)
		names.want(t, "credited", "paid-in", "deposited", "credited")
		rebuild(t, app, "accounts")
		testapp.Want(app, "a", Account{ID: "a", Balance: 10})
		testapp.Want(app, "a", want)
	})
}

func TestAnUpcasterThatPanicsHaltsBeforeItsEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.New(t, d.Open(t), knowing(gormproj.Event[credited]("credited")))
		broken := gormproj.Upcast("credited", func(credited) Deposited { panic("no rate") })
		app := testapp.Start(t, d.Open(t), knowing(gormproj.Event[Deposited]("deposited", broken)), accounts(entity))
		app.Append(Deposited{"a", 1})
		old.Append(credited{"a", 200})
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "credited", "no rate")
		testapp.Want(app, "a", Account{ID: "a", Balance: 1})
	})
}

func TestMistakesInFormerNamesAreRefused(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		cfg := knowing(gormproj.Event[Deposited]("deposited",
			gormproj.FormerName("opened"), gormproj.FormerName(""),
			gormproj.Upcast("credited", func(credited) Closed { return Closed{} })))
		_, err := gormproj.New(db, cfg)
		testapp.Mentions(t, err, `"opened" is taken`, "1 to 255 bytes", `upcaster for "credited"`, "evolution_test.go:")
	})
}

type Charged struct {
	Account string `proj:"aggregateId"`
	Fee     int
}

func TestAnUnknownEventStopsOnlyItsListenersAndIsNotLost(t *testing.T) {
	deposited := gormproj.Event[Deposited]("deposited")
	startOld := func(t *testing.T, d dbtest.Database) *testapp.App {
		return testapp.Start(t, d.Open(t), knowing(deposited), accounts(entity), trails(entity), counts())
	}
	startNew := func(t *testing.T, d dbtest.Database) *testapp.App {
		charge := gormproj.On(func(e Charged, a *Account) { a.Balance -= e.Fee })
		return testapp.Start(t, d.Open(t), knowing(deposited, gormproj.Event[Charged]("charged")), accounts(entity, charge), trails(entity), counts())
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		old := startOld(t, d)
		old.Deliver(Deposited{"a", 10})
		next := startNew(t, d)
		next.MustStop()
		next.Append(Deposited{"a", 10}, Charged{"a", 1}, Deposited{"a", 10})

		check := func() {
			t.Helper()
			old.MustSync("counts")
			testapp.Want(old, "a", Count{"a", 3})
			wantBlocked(t, old, "accounts", "charged")
			testapp.Want(old, "a", Account{ID: "a", Balance: 20})
			testapp.Until(t, "the downstream stands before the event", func() bool { return old.StatusOf("trails").Position == 2 })
			testapp.Want(old, "a", Trail{"a", "a=10;a=20;"})
			wantBlocked(t, old, "trails", "charged")
		}
		check()
		old.MustStop()
		old = startOld(t, d)
		check()

		next = startNew(t, d)
		old.MustSync()
		testapp.Want(old, "a", Trail{"a", "a=10;a=20;a=19;a=29;"})
		next.MustStop()
		old.Deliver(Deposited{"a", 1})
		testapp.Want(old, "a", Trail{"a", "a=10;a=20;a=19;a=29;a=30;"})
	})
}

func TestNoPolicySkipsAnEventUnderANameThatTheProcessLacks(t *testing.T) {
	for name, policy := range map[string]gormproj.Policy{"halt": gormproj.Halt, "skip": gormproj.Skip, "park": gormproj.Park} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				projection := counts(gormproj.OnError(policy), gormproj.Partitions(2))
				renamed := knowing(gormproj.Event[Deposited]("deposited", gormproj.FormerName("paid-in")))
				old := testapp.Start(t, d.Open(t), knowing(gormproj.Event[Deposited]("paid-in")), projection)
				next := testapp.Start(t, d.Open(t), renamed, projection)
				next.MustStop()
				next.Append(Deposited{"a", 1})
				old.Append(Deposited{"a", 1})
				wantBlocked(t, old, "counts", "deposited")
				testapp.WantAbsent[Count](old, "a")

				testapp.Start(t, d.Open(t), renamed, projection).MustSync()
				testapp.Want(old, "a", Count{"a", 2})
			})
		})
	}
}

func TestARebuildByAProcessThatLacksANameLosesNothing(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.Start(t, d.Open(t), knowing(gormproj.Event[Deposited]("paid-in")), counts())
		old.Deliver(Deposited{"a", 1})
		next := testapp.Start(t, d.Open(t), knowing(gormproj.Event[Deposited]("deposited", gormproj.FormerName("paid-in"))), counts())
		next.Deliver(Deposited{"a", 1})
		next.MustStop()
		err := old.Rebuild(testapp.Context(t), "counts")
		testapp.Want(old, "a", Count{"a", 2})
		testapp.Mentions(t, err, "deposited")
	})
}

func wantBlocked(t *testing.T, app *testapp.App, projection, event string) {
	t.Helper()
	err := app.Sync(testapp.Context(t), projection)
	if testapp.Mentions(t, err, event); !errors.Is(err, gormproj.ErrHalted) {
		t.Fatalf("got %v; want ErrHalted", err)
	}
}

func TestADownstreamStopsAtAnEventThatOnlyItsUpstreamsNewProcessKnows(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		deposited := gormproj.Event[Deposited]("deposited")
		cfg := knowing(deposited, gormproj.Event[Charged]("charged"))
		charging := accounts(entity, gormproj.On(func(e Charged, a *Account) { a.Balance -= e.Fee }))
		old := testapp.Start(t, d.Open(t), knowing(deposited), accounts(entity), trails(entity))
		next := testapp.Start(t, d.Open(t), cfg, charging)
		next.Deliver(Deposited{"a", 10}, Charged{"a", 1}, Deposited{"a", 10})
		wantBlocked(t, old, "trails", "charged")
		old.MustStop()

		app := testapp.Start(t, d.Open(t), cfg, charging, trails(entity))
		app.MustSync()
		testapp.Want(app, "a", Trail{"a", "a=10;a=9;a=19;"})
	})
}
