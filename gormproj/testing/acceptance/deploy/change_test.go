package deploy_test

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"strings"
	"testing"

	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var chargeAndRefund = []any{Charged{"a", 100, "shop"}, Refunded{"a", 30}}

func TestAChangeOfCodeRebuildsTheRowsAndIsNamed(t *testing.T) {
	type options = []gormproj.Option
	type change struct {
		from, to options
		key      string
		total    int
		cause    []string
	}
	withContext := gormproj.Listen(func(_ context.Context, _ Charged, a *Account) { a.Total++ })
	changes := map[string]change{
		"listener added":   {options{charge}, options{charge, refund}, "a", 70, []string{"it now hears refunded"}},
		"listener removed": {options{charge, refund}, options{charge}, "a", 100, []string{"it no longer hears refunded"}},
		"arithmetic":       {options{charge}, options{double}, "a", 200, []string{"fixtures_test.go:", "now gives other results", "after charged"}},
		"key":              {options{charge}, options{charge, gormproj.Key[Charged]("Shop")}, "shop", 100, []string{"the key for charged"}},
		"beside a context": {options{charge, withContext}, options{double, withContext}, "a", 201, []string{"now gives other results"}},
		"context added":    {options{charge}, options{charge, withContext}, "a", 101, []string{"gained or lost a listener for charged"}},
		"init": {options{charge}, options{charge, gormproj.Init(func(id string) Account { return Account{id, 5} })}, "a", 105,
			[]string{"now gives other results"}},
	}
	t.Parallel()
	for name, s := range stores {
		t.Run(name, func(t *testing.T) {
			eachOf(t, changes, func(t *testing.T, d dbtest.Database, c change) {
				release(t, d, chargeAndRefund, s("accounts", c.from...))
				p := start(t, d, s("accounts", c.to...))
				p.wantRebuilds(1, c.cause...)
				all, err := gormproj.NewRepository[Account](p.Engine).Find(t.Context(), gormproj.Query{})
				testapp.Must(t, err)
				testapp.Equal(t, all, []Account{{c.key, c.total}})
				p.wantLive("accounts")
			})
		})
	}
}

func TestANewFieldIsFilled(t *testing.T) {
	type Account struct {
		ID             string
		Total, Charges int
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, charged(100, 5), accounts(charge))
		p := start(t, d, gormproj.Entity[Account]("accounts", gormproj.On(func(e Charged, a *Account) { a.Total, a.Charges = a.Total+e.Cents, a.Charges+1 })))
		p.wantRebuilds(1, "its model now has the field")
		testapp.Want(p.App, "a", Account{"a", 105, 2})
	})
}

type Statement struct {
	ID    string
	Total int
}

func statements() gormproj.Definition {
	return gormproj.Entity[Statement]("statements", gormproj.On(func(a Account, s *Statement) { s.Total = a.Total }))
}

func TestADownstreamFollowsItsUpstreamsCode(t *testing.T) {
	upstreams := map[string]store{"entity": gormproj.Entity[Account], "memory": gormproj.InMemory[Account]}
	eachOf(t, upstreams, func(t *testing.T, d dbtest.Database, s store) {
		release(t, d, charged(100), s("accounts", charge, gormproj.PublishState()), statements())
		p := start(t, d, s("accounts", double, gormproj.PublishState()), statements())
		p.wantTotal("a", 200)
		testapp.Want(p.App, "a", Statement{"a", 200})
		testapp.Mentions(t, errors.New(p.logged()), `in its upstream \"accounts\"`)
	})
}

func TestCodeThatBehavesAlikeRebuildsNothing(t *testing.T) {
	type Debited struct {
		Owner  string `json:"Account" proj:"aggregateId"`
		Amount int    `json:"Cents"`
		Shop   string
		Note   string
	}
	type next struct {
		events     []gormproj.EventType
		projection gormproj.Definition
	}
	withNote := gormproj.On(func(e Debited, a *Account) { a.Total += e.Amount + len(e.Note) })
	eachOf(t, map[string]next{
		"same":                       {events, accounts(charge)},
		"refactored":                 {events, accounts(refactored)},
		"listener without events":    {events, accounts(charge, refund)},
		"context taken":              {events, accounts(gormproj.Listen(func(_ context.Context, e Charged, a *Account) { a.Total += e.Cents }))},
		"options that keep the rows": {events, accounts(charge, gormproj.Partitions(3), gormproj.OnError(gormproj.Park), gormproj.PublishState())},
		"event renamed in Go":        {[]gormproj.EventType{gormproj.Event[Debited]("charged")}, accounts(withNote)},
		"event stored anew":          {[]gormproj.EventType{gormproj.Event[Debited]("debited", gormproj.FormerName("charged"))}, accounts(withNote)},
		"model renamed in Go":        {events, gormproj.Entity[ledger]("accounts", gormproj.On(func(e Charged, l *ledger) { l.Sum += e.Cents }))},
	}, func(t *testing.T, d dbtest.Database, n next) {
		release(t, d, charged(100, 5, 7), accounts(charge))
		p := startWith(t, d, n.events, n.projection)
		p.wantLive("accounts")
		p.wantRebuilds(0)
	})
}

// ledger is Account, under other names in Go.
type ledger struct {
	Key string `gorm:"primaryKey;column:id"`
	Sum int    `gorm:"column:total"`
}

func (ledger) TableName() string { return "accounts" }

func TestARedactionIsNoChangeOfCode(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, accounts(charge))
		old.Deliver(charged(100, 5)...)
		old.MustStop()
		_, err := old.Redact(t.Context(), "a", func(r *gormproj.Record) error {
			r.Event = Charged{"a", 1, ""}
			return nil
		})
		testapp.Must(t, err)
		p := start(t, d, accounts(refactored))
		p.wantLive("accounts")
		p.wantRebuilds(0)
	})
}

func TestAFixForAnEventThatFailedRebuildsNothing(t *testing.T) {
	fragile := gormproj.On(func(e Charged, a *Account) { a.Total += e.Cents * (e.Cents - 5) / (e.Cents - 5) })
	eachOf(t, map[string]gormproj.Policy{"park": gormproj.Park, "skip": gormproj.Skip}, func(t *testing.T, d dbtest.Database, policy gormproj.Policy) {
		release(t, d, append(charged(100, 5, 7), Charged{"b", 1, ""}), accounts(fragile, gormproj.OnError(policy)))
		p := start(t, d, accounts(charge, gormproj.OnError(policy)))
		_, err := p.RetryAll(testapp.Context(t), "accounts", gormproj.DeadLetterQuery{}, nil)
		testapp.Must(t, err)
		p.wantTotal("a", 112)
		p.wantRebuilds(0)
	})
}

func TestDeadLettersFollowAChangeOfKey(t *testing.T) {
	fragile := gormproj.On(func(e Charged, a *Account) { a.Total += e.Cents * (e.Cents - 5) / (e.Cents - 5) })
	eachOf(t, map[string]gormproj.Policy{"park": gormproj.Park, "skip": gormproj.Skip}, func(t *testing.T, d dbtest.Database, policy gormproj.Policy) {
		var mail mailbox
		late := gormproj.Listen(mail.send, gormproj.Order(1))
		var heard mailbox
		downstream := gormproj.Effects("totals", gormproj.Listen(func(ctx context.Context, a Account) error { return heard.send(ctx, Charged{Cents: a.Total}) }))
		old := start(t, d, accounts(fragile, late, gormproj.OnError(policy), gormproj.PublishState()), downstream)
		old.Deliver(Charged{"a", 100, "shop"}, Charged{"b", 5, "shop"}, Charged{"c", 5, "shop"})
		letters, err := old.DeadLetters(t.Context(), "accounts", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		testapp.Must(t, old.Discard(t.Context(), "accounts", letters[1].ID))
		old.MustStop()

		p := start(t, d, accounts(charge, late, gormproj.OnError(policy), gormproj.PublishState(), gormproj.Key[Charged]("Shop")), downstream)
		p.wantTotal("shop", 100)
		_, err = p.RetryAll(testapp.Context(t), "accounts", gormproj.DeadLetterQuery{}, nil)
		testapp.Must(t, err)
		p.wantTotal("shop", 105)
		testapp.WantAbsent[Account](p.App, "b")
		mail.want(t, 100, 5)
		heard.want(t, 100, 105)
		testapp.Must(t, p.Rebuild(testapp.Context(t), "accounts"))
		p.wantTotal("shop", 105)
	})
}

// withNonce stores a text behind a random prefix, as encryption does.
type withNonce struct{}

func (withNonce) Value(_ context.Context, _ *schema.Field, _ reflect.Value, text any) (any, error) {
	return rand.Text() + ":" + text.(string), nil
}

func (withNonce) Scan(ctx context.Context, field *schema.Field, model reflect.Value, stored any) error {
	sealed, _ := stored.(string)
	_, text, _ := strings.Cut(sealed, ":")
	return field.Set(ctx, model, text)
}

func init() { schema.RegisterSerializer("nonce", withNonce{}) }

func TestAColumnWithANonceIsNoChangeOfCode(t *testing.T) {
	type Secret struct {
		ID   string
		Shop string `gorm:"serializer:nonce"`
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, charged(1, 2), gormproj.Entity[Secret]("secrets", gormproj.On(func(e Charged, s *Secret) { s.Shop = e.Shop })))
		p := start(t, d, gormproj.Entity[Secret]("secrets", gormproj.On(func(e Charged, s *Secret) { s.Shop = strings.Clone(e.Shop) })))
		p.wantLive("secrets")
		p.wantRebuilds(0)
		testapp.Equal(t, p.StatusOf("secrets").Error, "")
		p.MustStop()

		p = start(t, d, gormproj.Entity[Secret]("secrets", gormproj.On(func(e Charged, s *Secret) { s.Shop = strings.ToUpper(e.Shop) })))
		p.wantRebuilds(1)
		testapp.Want(p.App, "a", Secret{"a", "SHOP"})
	})
}

func TestANewIndexOnAJSONModelFindsWhatAnOldProcessWrites(t *testing.T) {
	former := gormproj.JSON[Account]("accounts", charge)
	type Account struct {
		ID    string
		Total int `proj:"index"`
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, former)
		old.Deliver(charged(100)...)
		next := start(t, d, gormproj.JSON[Account]("accounts", gormproj.On(func(e Charged, a *Account) { a.Total += e.Cents })))
		wantFound := func(total int) {
			t.Helper()
			found, err := gormproj.NewRepository[Account](next.Engine).Find(t.Context(), gormproj.Query{Where: gormproj.Field("Total").Eq(total)})
			testapp.Must(t, err)
			testapp.Equal(t, found, []Account{{"a", total}})
		}
		for total := 101; total < 106; total++ {
			old.Deliver(charged(1)...)
			wantFound(total)
		}
		old.MustStop()
		next.Deliver(Charged{"b", 1, ""})
		wantFound(105)
		next.wantRebuilds(0)
	})
}
