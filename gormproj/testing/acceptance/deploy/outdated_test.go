package deploy_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestSomeRowsAreOutdatedUntilSomeoneDecides(t *testing.T) {
	type obstacle struct {
		option  gormproj.Option
		reason  string
		healthy bool
	}
	eachOf(t, map[string]obstacle{
		"manual":    {gormproj.ManualRebuild(), "ManualRebuild", true},
		"lockable":  {gormproj.Lockable(), "Lockable", false},
		"live-only": {gormproj.On(func(Refunded, *Account) {}, gormproj.IgnoreOnRebuild()), "live-only", false},
	}, func(t *testing.T, d dbtest.Database, o obstacle) {
		release(t, d, chargeAndRefund, accounts(charge, o.option))
		p := start(t, d, accounts(double, o.option))
		p.wantOutdated("accounts", "now gives other results", o.reason)
		testapp.Equal(t, p.healthy(), o.healthy)
		p.Deliver(charged(5)...)
		p.wantTotal("a", 110)
		testapp.Must(t, p.Resume(t.Context(), "accounts"))
		p.wantLive("accounts")
		p.MustStop()

		p = start(t, d, accounts(double, o.option))
		p.wantLive("accounts")
		p.wantRebuilds(0)
		p.MustStop()

		p = start(t, d, accounts(triple, o.option))
		p.wantOutdated("accounts", o.reason)
		testapp.Must(t, p.Rebuild(testapp.Context(t), "accounts"))
		p.wantTotal("a", 315)
		p.wantLive("accounts")
	})
}

func TestARebuildInPlaceDoesNotStartByItself(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		writes, reset := gormproj.Listen(func(*gorm.DB, Refunded, *Account) {}), gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })
		release(t, d, chargeAndRefund, accounts(charge, writes, reset))
		p := start(t, d, accounts(double, writes, reset))
		p.wantOutdated("accounts", "in place")
		testapp.Must(t, p.Rebuild(testapp.Context(t), "accounts"))
		p.wantTotal("a", 200)
		p.wantLive("accounts")
	})
}

func TestRowsOfAListenerThatHasSentSQLAreNotRebuiltUnasked(t *testing.T) {
	type Visit struct{ ID string }
	each(t, func(t *testing.T, d dbtest.Database) {
		visits := gormproj.Entity[Visit]("visits", gormproj.On(func(Charged, *Visit) {}))
		var old *process
		reads := gormproj.Listen(func(ctx context.Context, _ Refunded, _ *Account) error {
			_, err := gormproj.NewRepository[Visit](old.Engine).Count(ctx, gormproj.Predicate{})
			return err
		})
		old = idle(t, d, events, accounts(charge, reads), visits)
		testapp.Must(t, old.Start(testapp.Context(t)))
		old.Deliver(chargeAndRefund...)
		old.MustStop()
		start(t, d, accounts(double, reads)).wantOutdated("accounts", "has sent SQL")
	})
}

func TestAnImpureListenerIsReportedAndRebuildsNothing(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		random := gormproj.On(func(_ Charged, a *Account) { a.Total = int(rand.Int32()) })
		release(t, d, charged(1, 2, 3), accounts(random))
		p := start(t, d, accounts(random, gormproj.On(func(Charged, *Account) {})))
		p.wantLive("accounts")
		testapp.Mentions(t, errors.New(p.StatusOf("accounts").Error), "outdated_test.go:", "two results")
		p.wantRebuilds(0)
		p.MustStop()

		p = start(t, d, accounts(random, refund))
		p.Deliver(Refunded{"a", 1})
		p.MustStop()
		start(t, d, accounts(random)).wantOutdated("accounts", "no longer hears refunded", "not pure")
	})
}

func TestARebuildRepeatsNoSideEffectButDeliversWhatIsOwed(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mail mailbox
		old := start(t, d, accounts(charge, mail.listener(), gormproj.OnError(gormproj.Park)))
		old.Deliver(charged(100)...)
		mail.setBroken(true)
		old.Deliver(charged(5)...)
		old.MustStop()
		mail.setBroken(false)

		p := start(t, d, accounts(double, mail.listener(), gormproj.OnError(gormproj.Park), gormproj.Version(2)))
		p.wantTotal("a", 210)
		testapp.Must(t, p.Rebuild(testapp.Context(t), "accounts"))
		mail.want(t, 100, 5)
		testapp.Equal(t, p.StatusOf("accounts").Parked, 0)
	})
}

func TestEffectsAreRepeatedOnlyWithOnReset(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var mail mailbox
		release(t, d, charged(100), gormproj.Effects("mail", mail.listener()))
		p := start(t, d, gormproj.Effects("mail", mail.listener(), gormproj.Version(2)))
		p.Deliver(charged(5)...)
		testapp.Mentions(t, p.Rebuild(t.Context(), "mail"), "OnReset")
		mail.want(t, 100, 5)
		p.MustStop()

		reset := gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })
		p = start(t, d, gormproj.Effects("mail", mail.listener(), gormproj.Version(2), reset))
		testapp.Must(t, p.Rebuild(testapp.Context(t), "mail"))
		mail.want(t, 100, 5, 100, 5)
	})
}

func TestEffectsThatCanBeUndoneAreOutdatedByTheirUpstreamsCode(t *testing.T) {
	eachOf(t, map[string]string{"itself": "totals", "its upstream": "accounts"}, func(t *testing.T, d dbtest.Database, rebuilt string) {
		var heard mailbox
		totals := gormproj.Effects("totals", gormproj.OnReset(func(ctx context.Context, _ *gorm.DB) error { return heard.send(ctx, Charged{}) }),
			gormproj.Listen(func(ctx context.Context, a Account) error { return heard.send(ctx, Charged{Cents: a.Total}) }))
		release(t, d, charged(10, 5), accounts(charge, gormproj.PublishState()), totals)
		p := start(t, d, accounts(double, gormproj.PublishState()), totals)
		p.wantOutdated("totals", `in its upstream "accounts"`, "in place")
		testapp.Must(t, p.Rebuild(testapp.Context(t), rebuilt))
		p.wantLive("totals")
		heard.want(t, 10, 15, 0, 20, 30)
	})
}

func TestARebuildThatWouldLosePublishedEventsIsRefused(t *testing.T) {
	eachOf(t, stores, func(t *testing.T, d dbtest.Database, s store) {
		old := start(t, d, s("accounts", charge, refund))
		testapp.Must(t, gormproj.Publish(old.DB, Refunded{"a", 30}))
		old.Deliver(charged(100)...)
		testapp.Mentions(t, old.Rebuild(t.Context(), "accounts"), "published events refunded", "IgnoreOnRebuild")
		old.MustStop()
		testapp.Mentions(t, refusal(t, d, events, s("accounts", charge, refund, gormproj.Version(2))), "published events refunded")

		p := start(t, d, s("accounts", double, refund))
		p.wantOutdated("accounts", "published events")
		p.wantTotal("a", 70)
		p.MustStop()

		liveOnly := gormproj.On(func(e Refunded, a *Account) { a.Total -= e.Cents }, gormproj.IgnoreOnRebuild())
		start(t, d, s("accounts", double, liveOnly, gormproj.Version(2))).wantTotal("a", 200)
	})
}

func TestRowsThatImpureCodeHasMadeAreNotRebuiltUnasked(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, charged(1, 2, 3), accounts(gormproj.On(func(_ Charged, a *Account) { a.Total = int(rand.Int32()) })))
		release(t, d, []any{Refunded{"a", 1}}, accounts(charge)) // as a coarse clock does, it looks pure to its own process
		start(t, d, accounts(charge, refund)).wantOutdated("accounts", "not pure")
	})
}
