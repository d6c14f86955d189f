package deploy_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func only[E any](opts ...gormproj.EventOption) []gormproj.EventType {
	return []gormproj.EventType{gormproj.Event[E]("charged", opts...)}
}

func TestATypeThatWouldMisreadStoredEventsIsRefused(t *testing.T) {
	type renamed struct {
		Account, Shop string
		AmountCents   int
	}
	type tagged struct {
		Account, Shop string
		AmountCents   int `json:"Cents"`
	}
	type retyped struct{ Account, Shop, Cents string }
	type fewer struct{ Account string }
	type more struct {
		Charged
		Note string
	}
	eachOf(t, map[string]bool{"numbered": true, "in the outbox": false}, func(t *testing.T, d dbtest.Database, numbered bool) {
		old := idle(t, d, events)
		if old.Append(charged(100)...); numbered {
			release(t, d, charged(5), accounts(charge))
		}
		testapp.Mentions(t, refusal(t, d, only[renamed]()), `event "charged"`, `"Cents"`, `"AmountCents"`, `json:"Cents"`, `DroppedField("Cents")`, "Upcast")
		testapp.Mentions(t, refusal(t, d, only[retyped]()), `event "charged"`, `"Cents"`, "kind", "Upcast")
		for _, accepted := range [][]gormproj.EventType{only[tagged](), only[fewer](), only[more](), only[renamed](gormproj.DroppedField("Cents"))} {
			testapp.Must(t, refusal(t, d, accepted))
		}
	})
}

func TestARenameIsFoundAtAnyDepthAndInTwoSteps(t *testing.T) {
	type order[L any] struct{ Lines map[string][]*L }
	type first struct{ Units, Cents int }
	type dropped struct{ Units int }
	type added struct{ Units, Price int }
	each(t, func(t *testing.T, d dbtest.Database) {
		idle(t, d, only[order[first]]()).Append(order[first]{})
		idle(t, d, only[order[dropped]]()).Append(order[dropped]{})
		testapp.Mentions(t, refusal(t, d, only[order[added]]()), `DroppedField("Lines.Cents")`, "Lines.Price")
		idle(t, d, only[order[added]](gormproj.DroppedField("Lines.Cents"))).Append(order[added]{})
		testapp.Must(t, refusal(t, d, only[order[first]]())) // a rollback
	})
}

func TestATypeMayChangeFreelyUntilAnEventIsStored(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		idle(t, d, only[struct{ Cents int }]())
		testapp.Must(t, refusal(t, d, only[struct{ Cents, Currency string }]()))
	})
}

func TestAStoredNameThatWasHeardMustBeAccountedFor(t *testing.T) {
	all := map[string]store{"entity": gormproj.Entity[Account], "json": gormproj.JSON[Account], "memory": gormproj.InMemory[Account]}
	eachOf(t, all, func(t *testing.T, d dbtest.Database, s store) {
		release(t, d, chargeAndRefund, s("accounts", charge, refund))
		renamed := []gormproj.EventType{gormproj.Event[Charged]("charged"), gormproj.Event[Refunded]("repaid")}
		for version := 1; version <= 2; version++ {
			testapp.Mentions(t, refusal(t, d, renamed, s("accounts", charge, refund, gormproj.Version(version))),
				`FormerName("refunded")`, `Upcast("refunded"`, `ObsoleteEvent("refunded")`)
		}
		p := startWith(t, d, append(only[Charged](), gormproj.Event[Refunded]("repaid", gormproj.FormerName("refunded"))), s("accounts", charge, refund))
		p.wantTotal("a", 70)
		p.MustStop()
		startWith(t, d, append(only[Charged](), gormproj.ObsoleteEvent("refunded")), s("accounts", charge)).wantTotal("a", 100)
	})
}

func TestEventsAreFoundByAnAggregateIDThatTheyWereNotStoredUnder(t *testing.T) {
	type byShop struct {
		Account string
		Cents   int
		Shop    string `proj:"aggregateId"`
	}
	type unfiled struct {
		Account, Shop string
		Cents         int
	}
	upcast := gormproj.Upcast("charged", func(e byShop) Charged { return Charged(e) })
	type move struct {
		from, to []gormproj.EventType
		stored   any
	}
	eachOf(t, map[string]move{
		"moved":  {only[byShop](), events, byShop{"a", 100, "shop"}},
		"added":  {only[unfiled](), events, unfiled{"a", "shop", 100}},
		"upcast": {only[byShop](), []gormproj.EventType{gormproj.Event[Charged]("debited", upcast)}, byShop{"a", 100, "shop"}},
	}, func(t *testing.T, d dbtest.Database, m move) {
		idle(t, d, m.from).Append(m.stored)
		p, ctx := startWith(t, d, m.to, accounts(charge, gormproj.Lockable())), testapp.Context(t)
		repository := gormproj.NewRepository[Account](p.Engine)
		p.Deliver(charged(5)...)
		testapp.Must(t, p.RebuildKey(ctx, "accounts", "a"))
		p.wantTotal("a", 105)
		testapp.Must(t, gormproj.Transact(p.DB, func(tx *gorm.DB) error {
			locked, _, err := repository.Lock(tx, "a")
			testapp.Equal(t, locked.Total, 105)
			return err
		}))
		var totals []int
		for change, err := range repository.History(ctx, "a") {
			testapp.Must(t, err)
			totals = append(totals, change.Model.Total)
		}
		testapp.Equal(t, totals, []int{100, 105})
		found := 0
		for _, err := range p.Events(ctx, gormproj.EventQuery{Aggregate: "a"}) {
			testapp.Must(t, err)
			found++
		}
		testapp.Equal(t, found, 2)
		redacted, err := p.Redact(ctx, "a", func(r *gormproj.Record) error {
			r.Event = Charged{"a", 1, ""}
			return nil
		})
		testapp.Must(t, err)
		testapp.Equal(t, redacted, 2)
	})
}

func TestAnEventThatAnEarlierBuildStoresLaterIsNotMisread(t *testing.T) {
	type earlier struct {
		Account string `proj:"aggregateId"`
		Amount  int
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		old := idle(t, d, only[earlier]())
		next := start(t, d, accounts(charge))
		next.Deliver(charged(5)...)
		old.Append(earlier{"a", 30})
		testapp.Mentions(t, next.Sync(testapp.Context(t)), "charged", `DroppedField("Amount")`)
		next.MustStop()
		startWith(t, d, only[Charged](gormproj.DroppedField("Amount")), accounts(charge)).wantTotal("a", 5)
	})
}
