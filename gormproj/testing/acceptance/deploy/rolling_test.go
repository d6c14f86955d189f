package deploy_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestACanaryChangesNothingAndARollOutRebuildsOnce(t *testing.T) {
	eachOf(t, stores, func(t *testing.T, d dbtest.Database, s store) {
		var mail mailbox
		old := start(t, d, s("accounts", charge, mail.listener()))
		old.Deliver(charged(100)...)
		canary := start(t, d, s("accounts", double, mail.listener()))
		canary.Deliver(charged(5)...)
		canary.wantTotal("a", 105)
		testapp.Mentions(t, errors.New(canary.StatusOf("accounts").Change), "now gives other results")
		testapp.Equal(t, canary.healthy(), true)
		canary.MustStop()
		old.Deliver(charged(7)...)
		old.wantTotal("a", 112)
		old.wantRebuilds(0)

		next := start(t, d, s("accounts", double, mail.listener()))
		old.MustStop()
		next.Append(charged(1)...)
		next.awaitTotal("a", 226)
		next.wantRebuilds(1)
		mail.want(t, 100, 5, 7, 1)
	})
}

// With an empty log the two pass for the same, so both deliver. After a repair the rows are not compared with a replay.
func TestACanaryThatStepsBackLeavesNoRowsOfItsOwn(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	old := start(t, d, accounts(charge))
	testapp.Must(t, old.Rebuild(testapp.Context(t), "accounts"))
	canary := start(t, d, accounts(double))
	for range 5 {
		canary.Deliver(charged(1)...)
	}
	testapp.Until(t, "the canary sees that it differs", func() bool { return canary.StatusOf("accounts").Change != "" })
	canary.MustStop()
	old.awaitTotal("a", 5)
}

func TestARollbackHealsButTwoBuildsDoNotFlap(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, charged(100), accounts(charge))
		for i, listener := range []gormproj.Option{double, charge, double} {
			p := start(t, d, accounts(listener))
			p.wantTotal("a", []int{200, 100, 200}[i])
			p.MustStop()
		}
		p := start(t, d, accounts(charge))
		p.wantOutdated("accounts", "alternating")
		testapp.Must(t, p.Rebuild(testapp.Context(t), "accounts"))
		p.wantTotal("a", 100)
		p.wantLive("accounts")
	})
}

func TestARunningProcessRegainsTheRowsFromAHigherVersionThatIsGone(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, accounts(charge))
		old.Deliver(charged(100)...)
		next := start(t, d, accounts(double, gormproj.Version(2)))
		next.wantTotal("a", 200)
		next.MustStop()
		old.Append(charged(5)...)
		old.awaitTotal("a", 105)
		testapp.Equal(t, old.StatusOf("accounts").Version, 1)
	})
}

func TestNeitherAnUnstartedEngineNorOneWithoutTheProjectionTakesOver(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, charged(100), accounts(charge))
		reader := idle(t, d, events, accounts(double))
		testapp.Want(reader.App, "a", Account{"a", 100})
		release(t, d, charged(5))
		p := start(t, d, accounts(charge))
		p.wantTotal("a", 105)
		p.wantRebuilds(0)
	})
}

func TestARollbackFromANewLockableLetsAppendsThrough(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, accounts(charge))
		old.Deliver(charged(100)...)
		next := idle(t, d, events, accounts(charge, gormproj.Lockable()))
		testapp.Mentions(t, gormproj.Append(old.DB, charged(1)...), "accounts")
		next.MustStop()
		testapp.Until(t, "the old process may append", func() bool { return gormproj.Append(old.DB, charged(5)...) == nil })
		old.wantTotal("a", 105)
	})
}

func TestWaitDoesNotWaitForARebuild(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var holding atomic.Bool
		entered, released := make(chan struct{}, 1), make(chan struct{})
		letGo := sync.OnceFunc(func() { close(released) })
		defer letGo()
		// Samples leave out a listener that takes a context, so only the rebuild is held.
		gate := gormproj.Listen(func(_ context.Context, _ Refunded, _ *Account) {
			if holding.CompareAndSwap(true, false) {
				entered <- struct{}{}
				<-released
			}
		})
		release(t, d, chargeAndRefund, accounts(charge, gate))
		holding.Store(true)
		p := start(t, d, accounts(double, gate))
		testapp.Receive(t, entered)
		p.Append(Charged{"b", 1, ""})
		testapp.Must(t, gormproj.NewRepository[Account](p.Engine).Wait(testapp.Context(t)))
		testapp.Want(p.App, "b", Account{"b", 2})
		testapp.Want(p.App, "a", Account{"a", 100})
		testapp.Mentions(t, errors.New(p.StatusOf("accounts").Rebuild.Cause), "now gives other results")
		letGo()
		p.wantTotal("a", 200)
	})
}

func TestRenamedFromCarriesOn(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mail mailbox
		release(t, d, charged(100), accounts(charge), gormproj.Effects("mail", mail.listener()))
		release(t, d, charged(5))
		testapp.Mentions(t, refusal(t, d, events, gormproj.Entity[Account]("totals", charge)), "RenamedFrom")

		p := start(t, d, gormproj.Entity[Account]("totals", charge, gormproj.RenamedFrom("accounts")),
			gormproj.Effects("receipts", mail.listener(), gormproj.RenamedFrom("mail")))
		p.wantTotal("a", 105)
		p.wantLive("receipts")
		p.wantRebuilds(0)
		p.MustStop()

		p = start(t, d, gormproj.Entity[Account]("totals", charge), gormproj.Effects("receipts", mail.listener()))
		p.Deliver(charged(7)...)
		p.wantTotal("a", 112)
		mail.want(t, 100, 5, 7)
		all, err := p.Status(t.Context())
		testapp.Must(t, err)
		testapp.Equal(t, len(all), 2)
	})
}
