package tenants_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func errorOf[T any](_ T, err error) error { return err }

func TestEventsAndDeadLettersNeedATenantOrAll(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").customers())
		p.appendAs("a", CustomerSaved{ID: "c", Poisoned: true})
		p.MustSync()
		id := p.letters(p.everyone(), "customers")[0].ID
		for _, ctx := range []context.Context{p.ctx, p.as("")} {
			for _, err := range []error{
				errorOf(collect(p.Events(ctx, gormproj.EventQuery{}))),
				errorOf(p.DeadLetters(ctx, "customers", gormproj.DeadLetterQuery{})),
				errorOf(p.DeadLetterCauses(ctx, "customers")),
				errorOf(p.RetryAll(ctx, "customers", gormproj.DeadLetterQuery{}, nil)),
				p.Retry(ctx, "customers", id),
				p.Discard(ctx, "customers", id),
			} {
				wantError(t, err, gormproj.ErrNoTenant)
				testapp.Mentions(t, err, "gormproj.WithTenant", "gormproj.AllTenants")
			}
		}
		testapp.Equal(t, p.StatusOf("customers").Parked, 1)
		testapp.Must(t, p.Discard(p.everyone(), "customers", id))
		testapp.Must(t, errors.Join(p.Rebuild(p.ctx, "customers"), errorOf(p.Verify(p.ctx, "customers")), p.Pause(p.ctx, "customers")))
	})
}

func TestAutoRetryNeedsNoTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		p := start(t, d, gormproj.Entity[Customer]("customers", gormproj.OnError(gormproj.Park), gormproj.AutoRetry(time.Millisecond, time.Millisecond),
			gormproj.Listen(func(context.Context, CustomerSaved, *Customer) error {
				if !mended.Load() {
					return errors.New("not yet")
				}
				return nil
			})))
		p.appendAs("a", CustomerSaved{ID: "c"})
		p.MustSync()
		mended.Store(true)
		testapp.Until(t, "the key is free", func() bool { return p.StatusOf("customers").Parked == 0 })
	})
}

func TestStatusCountsOnlyTheTenantsLettersAndEvents(t *testing.T) {
	type counts struct {
		Parked     int
		Lag        int64
		HasLagTime bool
	}
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, allIn(s).customers())
		want := func(ctx context.Context, want counts) {
			t.Helper()
			all, err := p.Status(ctx)
			testapp.Must(t, err)
			testapp.Equal(t, counts{all[0].Parked, all[0].Lag, all[0].LagTime > 0}, want)
		}
		p.appendAs("a", CustomerSaved{ID: "c", Poisoned: true})
		p.appendAs("ab", CustomerSaved{ID: "c", Poisoned: true}, CustomerSaved{ID: "c"})
		p.MustSync()
		testapp.Must(t, p.Pause(p.ctx, "customers"))
		p.appendAs("ab", Voided{"i"})
		p.Append(RateSet{ID: "eur"})
		p.appendAs("c", CustomerSaved{ID: "c"}, CustomerSaved{ID: "c"})
		want(p.as("a"), counts{Parked: 1})
		if s == "memory" {
			return
		}

		p.MustStop()
		p = unaware(t, d)
		p.MustSync() // which numbers the events, while the next two stay in the outbox
		p.appendAs("ab", Voided{"i"})
		p.appendAs("new", Voided{"i"})
		want(p.as("a"), counts{Parked: 1})
		want(p.as("ab"), counts{2, 2, true})
		want(p.as("c"), counts{0, 2, true})
		want(p.as("new"), counts{0, 1, true})
		want(p.everyone(), counts{3, 6, true})

		exec(t, p.DB, `UPDATE gormproj_dead_letters SET work = replace(work, '"tenant":', '"unknown":')`) // as in format 1
		want(p.as("a"), counts{Parked: 1})
	})
}

func currencies(opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[Currency]("currencies", append(opts, gormproj.PublishState(), gormproj.On(func(e RateSet, m *Currency) { m.Rate = e.Rate }))...)
}

func TestAModelBesideATenantedOneMustBeTaggedOrShared(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		customers := allIn("entity").customers()
		for _, err := range []error{
			unaware(t, d).Register(currencies(), customers),
			testapp.New(t, d.Open(t), config, customers).Register(currencies()),
			testapp.New(t, d.Open(t), config, currencies()).Register(customers),
		} {
			testapp.Mentions(t, err, `projection "currencies"`, "closed_test.go:", `"customers"`, `proj:"tenant"`, "gormproj.Shared()")
		}
		p, listener := unaware(t, d), gormproj.Listen(func(Voided) {})
		testapp.Mentions(t, p.Register(allIn("entity").customers(gormproj.Shared())), "is Shared", `proj:"tenant"`)
		testapp.Mentions(t, p.Register(gormproj.Effects("mail", gormproj.Shared(), listener)), "no model", "Shared")
		testapp.Must(t, p.Register(currencies(gormproj.Shared())))
		testapp.Must(t, p.Register(customers, gormproj.Effects("mail", listener)))
	})
}

func TestAddingSharedRebuildsNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		before := start(t, d, currencies())
		before.Deliver(RateSet{"eur", 2})
		before.MustStop()
		exec(t, before.DB, "INSERT INTO currencies (id, rate) VALUES ('by hand', 1)") // which a rebuild would remove

		after := start(t, d, gormproj.Entity[Currency]("currencies", gormproj.Shared(), gormproj.PublishState(),
			gormproj.On(func(e RateSet, m *Currency) { m.Rate = e.Rate })), allIn("entity").customers())
		after.Deliver(RateSet{"usd", 3})
		status := after.StatusOf("currencies")
		testapp.Equal(t, []any{status.Change, status.Rebuild == nil, len(all[Currency](after.ctx, after))}, []any{"", true, 3})
	})
}

func TestATenantsEventForJoinedSharedDataIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, append(allIn("entity").projections()[:3], gormproj.Effects("feed",
			gormproj.Listen(func(ctx context.Context, tx *gorm.DB, e Voided) error {
				if gormproj.Append(tx, RateSet{e.ID, 1}) == nil {
					return errors.New("the inherited tenant was not refused")
				}
				return gormproj.Append(tx.WithContext(gormproj.AllTenants(ctx)), RateSet{e.ID, 3})
			}, gormproj.IgnoreOnRebuild())))...)
		request := p.as(marker)
		record := gormproj.Record{ID: "1", Time: time.Now(), Event: RateSet{"eur", 1}, Metadata: gormproj.Metadata{"tenant-id": marker}}
		for _, err := range []error{
			gormproj.Append(p.DB.WithContext(request), record.Event), gormproj.Publish(p.DB.WithContext(request), record.Event), gormproj.Import(p.DB, record),
		} {
			testapp.Mentions(t, err, "RateSet", `"currencies"`, `"invoices"`, "tx.WithContext(gormproj.AllTenants(ctx))")
		}

		p.appendAs("kept", Invoiced{ID: "1", Currency: "eur"}, Invoiced{ID: "2", Currency: "usd"})
		testapp.Must(t, gormproj.Transact(p.DB.WithContext(gormproj.WithMetadata(request, gormproj.Metadata{"user": marker})), func(tx *gorm.DB) error {
			return errors.Join(gormproj.Append(tx.WithContext(gormproj.AllTenants(request)), RateSet{"eur", 2}), gormproj.Append(tx, Voided{"usd"}))
		}))
		p.MustSync()
		p.MustSync() // for the listener's event
		p.mustErase(marker)
		testapp.Must(t, p.Rebuild(p.ctx, "currencies"))
		invoices := all[Invoice](p.as("kept"), p)
		testapp.Equal(t, []int64{invoices[0].Rate, invoices[1].Rate}, []int64{2, 3})
		testapp.Equal(t, p.tablesWith(marker), nil)
	})
}

func TestOnlyEventsThatReachSharedDataDirectlyAreRefused(t *testing.T) {
	type Quote struct{ ID string }
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := testapp.New(t, d.Open(t), config,
			currencies(gormproj.Shared(), gormproj.Key[RateSet](`ID == "" ? nil : ID`), gormproj.Listen(func(Voided) {})),
			gormproj.Entity[Quote]("quotes", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(Currency, *Quote) {})),
			allIn("entity").customers(),
			gormproj.Entity[Turnover]("turnover", gormproj.Shared(), gormproj.PublishState(), gormproj.Global(),
				gormproj.Group(func(_ Customer, sign int64, m *Turnover) { m.Amount += sign })),
			gormproj.Entity[Invoice]("invoices",
				gormproj.Lookup[Quote]("Currency", func(Invoiced, *Quote, *Invoice) {}), gormproj.Join[Turnover]("Region", func(Turnover, *Invoice) {})))
		tx := p.DB.WithContext(gormproj.WithTenant(t.Context(), "a"))
		testapp.Mentions(t, gormproj.Append(tx, RateSet{ID: "eur"}), `"currencies"`, `"invoices"`)
		// These have no key, reach no shared model, and reach one only through a tenanted one.
		testapp.Must(t, gormproj.Append(tx, RateSet{}, Voided{"i"}, CustomerSaved{ID: "c"}))
	})
}
