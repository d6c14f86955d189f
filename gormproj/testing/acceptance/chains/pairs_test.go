package chains_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// eachPair runs test for every upstream store and downstream store, on both databases.
func eachPair(t *testing.T, test func(t *testing.T, d dbtest.Database, up, down store)) {
	t.Parallel()
	for _, up := range stores {
		for _, down := range stores {
			t.Run(string(up+" to "+down), func(t *testing.T) {
				t.Parallel()
				dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, up, down) })
			})
		}
	}
}

func TestAnyStoreFeedsAnyStoreLiveAndAcrossARestart(t *testing.T) {
	eachPair(t, func(t *testing.T, d dbtest.Database, up, down store) {
		app := start(t, d, trails(down), accounts(up))
		app.Deliver(Deposited{"a", 1})
		app.Deliver(Deposited{"b", 10}, Deposited{"a", 2}, Deposited{"a", 3})
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;a=6;"})
		app.MustStop()

		app.Append(Deposited{"b", 20}, Closed{"a"}, Closed{"never opened"})
		app = start(t, d, accounts(up), trails(down))
		app.Deliver(Deposited{"a", 7}, Closed{"b"}, Closed{"b"})
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;a=6;a=6 closed final;a=7;"})
		testapp.Want(app, "b", Trail{"b", "b=10;b=30;b=30 closed final;"})
		testapp.WantAbsent[Trail](app, "never opened")
		testapp.Want(app, "a", Account{ID: "a", Balance: 7})
		testapp.WantAbsent[Account](app, "b")
	})
}

func TestADownstreamAddedLaterOrRebuiltAloneSeesEveryState(t *testing.T) {
	eachPair(t, func(t *testing.T, d dbtest.Database, up, down store) {
		var notified journal
		upstream := accounts(up, gormproj.Listen(func(e Deposited) { notified.add(e.Amount) }, gormproj.IgnoreOnRebuild()))
		app := start(t, d, upstream)
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2}, Closed{"a"}, Closed{"a"}, Deposited{"a", 3})
		app.MustStop()

		app = start(t, d, upstream, trails(down))
		app.Deliver(Deposited{"a", 4})
		const seen = "a=1;a=3;a=3 closed final;a=3;a=7;"
		testapp.Want(app, "a", Trail{"a", seen})

		rebuild(t, app, "trails")
		testapp.Want(app, "a", Trail{"a", seen})
		app.Deliver(Deposited{"a", 5})
		testapp.Want(app, "a", Trail{"a", seen + "a=12;"})
		testapp.Want(app, "a", Account{ID: "a", Balance: 12})
		notified.want(t, "1", "2", "3", "4", "5")
	})
}

func TestRebuildingAnUpstreamRepeatsNothingDownstream(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mailed journal
		app := start(t, d, accounts(entity), trails(document),
			gormproj.Effects("mail", gormproj.Listen(func(a Account) { mailed.add(a.Balance) })))
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2})
		rebuild(t, app, "accounts")
		app.Deliver(Deposited{"a", 3})
		testapp.Want(app, "a", Trail{"a", "a=1;a=3;a=6;"})
		mailed.want(t, "1", "3", "6")
	})
}

func TestADownstreamFollowsANewVersionOfItsUpstream(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, accounts(entity), trails(entity))
		app.Deliver(Deposited{"a", 1}, Deposited{"a", 2})
		app.MustStop()

		bonus := gormproj.On(func(_ Deposited, a *Account) { a.Balance += 100 })
		app = start(t, d, accounts(entity, gormproj.Version(2), bonus), trails(entity))
		app.Deliver(Deposited{"a", 3})
		testapp.Want(app, "a", Trail{"a", "a=101;a=203;a=306;"})
	})
}
