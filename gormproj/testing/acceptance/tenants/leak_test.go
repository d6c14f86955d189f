package tenants_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// awkward are tenants whose names a careless encoding or comparison would confuse.
var awkward = []string{"a", "A", "ab", `a","c1`, `a'\%`, "a b", "a,}", "7", strings.Repeat("é", 70) + "1", strings.Repeat("é", 70) + "2"}

func secretOf(tenant string) string { return fmt.Sprintf("secret%d.", slices.Index(awkward, tenant)) }

// seedAwkward gives every tenant the same keys. Its customer c3 is parked.
func seedAwkward(p process) {
	for _, tenant := range awkward {
		secret := secretOf(tenant)
		p.appendAs(tenant, CustomerSaved{ID: "c1", Name: secret}, CustomerSaved{ID: "c2", Name: secret}, CustomerSaved{ID: "c3", Name: secret, Poisoned: true})
	}
	p.MustSync()
}

// shown is all that a call gave.
func shown(results ...any) string { return fmt.Sprintf("%+v", results) }

func firstOf[T any](seq iter.Seq2[T, error]) (first T, err error) {
	for first, err = range seq {
		break
	}
	return first, err
}

func collect[T any](seq iter.Seq2[T, error]) (all []T, _ error) {
	for value, err := range seq {
		if err != nil {
			return all, err
		}
		all = append(all, value)
	}
	return all, nil
}

type customerFinders struct {
	FindByNameNot func(context.Context, string) ([]Customer, error)
}

// read is a call that could show a tenant's data.
type read func(ctx context.Context, r *gormproj.Repository[Customer], p process) (any, error)

var (
	name = gormproj.Field("Name")
	// escapes tries to get past the tenant's filter.
	escapes = gormproj.Query{Limit: 100, Where: gormproj.Or(name.HasPrefix("secret"), gormproj.Not(gormproj.Field("Tenant").Eq("a")))}
)

// modelReads has every method of Repository that gives data. Each must show the tenant's secret.
var modelReads = map[string]read{
	"Get": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return r.Get(ctx, "c1")
	},
	"Find": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return r.Find(ctx, escapes)
	},
	"Page": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return r.Page(ctx, escapes)
	},
	"All": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return collect(r.All(ctx, escapes))
	},
	"Count": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		var counted []string
		for _, tenant := range awkward {
			count, err := r.Count(ctx, gormproj.Not(name.Ne(secretOf(tenant))))
			if err != nil {
				return nil, err
			}
			counted = append(counted, strings.Repeat(secretOf(tenant), int(count)))
		}
		return counted, nil
	},
	"Bind": func(ctx context.Context, r *gormproj.Repository[Customer], p process) (any, error) {
		var finders customerFinders
		testapp.Must(p.t, r.Bind(&finders))
		return finders.FindByNameNot(ctx, "")
	},
	"In": func(ctx context.Context, r *gormproj.Repository[Customer], p process) (any, error) {
		found, err := r.In(p.DB).Find(ctx, escapes)
		if errors.Is(err, errors.ErrUnsupported) { // it is in memory
			return r.Find(ctx, escapes)
		}
		return found, err
	},
	"History": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return collect(r.History(ctx, "c1"))
	},
	"At": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return r.At(ctx, "c1", time.Now().Add(time.Hour))
	},
	"Latest": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return r.Latest(ctx, "c1")
	},
	"Lock": func(ctx context.Context, r *gormproj.Repository[Customer], p process) (locked any, err error) {
		err = gormproj.Transact(p.DB.WithContext(ctx), func(tx *gorm.DB) (err error) {
			locked, _, err = r.Lock(tx, "c1")
			return err
		})
		return locked, err
	},
	"Watch": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return firstOf(r.Watch(ctx, "c1"))
	},
	"WatchQuery": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return firstOf(r.WatchQuery(ctx, escapes))
	},
}

// secretsIfOne stands in for the result of a call that only counts letters, of which each tenant has one.
func secretsIfOne(ctx context.Context, p process, countedOne bool) []gormproj.DeadLetter {
	if own := p.letters(ctx, "customers"); countedOne == (len(own) == 1) {
		return own
	}
	return p.letters(p.everyone(), "customers")
}

// logReads is modelReads for the methods of Engine.
var logReads = map[string]read{
	"Events": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		whole, err := collect(p.Events(ctx, gormproj.EventQuery{}))
		return shown(whole, shown(collect(p.Events(ctx, gormproj.EventQuery{Aggregate: "c1"})))), err
	},
	"DeadLetters": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return p.DeadLetters(ctx, "customers", gormproj.DeadLetterQuery{Limit: 1})
	},
	"DeadLetterCauses": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		causes, err := p.DeadLetterCauses(ctx, "customers")
		return secretsIfOne(ctx, p, len(causes) == 1 && causes[0].Letters == 1), err
	},
	"RetryAll": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		done, err := p.RetryAll(ctx, "customers", gormproj.DeadLetterQuery{}, nil)
		return secretsIfOne(ctx, p, done.Total == 1), err
	},
	"Retry": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		var problems []error
		for _, l := range p.letters(p.everyone(), "customers") {
			problems = append(problems, p.Retry(ctx, "customers", l.ID))
		}
		return problems, nil
	},
	"Redact": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		var seen []gormproj.Record
		_, err := p.Redact(ctx, "c2", func(r *gormproj.Record) error { seen = append(seen, *r); return nil })
		return seen, err
	},
	"RedactEvents": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		var seen []gormproj.Record
		_, err := p.RedactEvents(ctx, gormproj.EventQuery{}, func(r *gormproj.Record) error { seen = append(seen, *r); return nil })
		return seen, err
	},
}

// haltReports are the methods whose only data is in the text of a halt.
var haltReports = map[string]read{
	"Status": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return p.Status(ctx)
	},
	"Sync": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return nil, p.Sync(ctx)
	},
	"Wait": func(ctx context.Context, r *gormproj.Repository[Customer], _ process) (any, error) {
		return nil, r.Wait(ctx)
	},
	"Verify": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return p.Verify(ctx, "customers")
	},
	"Rebuild": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return nil, p.Rebuild(ctx, "customers")
	},
	"RebuildKey": func(ctx context.Context, _ *gormproj.Repository[Customer], p process) (any, error) {
		return nil, p.RebuildKey(ctx, "customers", "c1")
	},
}

func TestEveryMethodIsCheckedForLeaks(t *testing.T) {
	// These give no data. Discard finds its letter as Retry does.
	checked := []string{"Register", "Start", "Stop", "Pause", "Resume", "Retire", "EraseTenant", "AcceptLoss", "Discard", "ModelsSQL"}
	for _, reads := range []map[string]read{modelReads, logReads, haltReports} {
		checked = slices.AppendSeq(checked, maps.Keys(reads))
	}
	for _, owner := range []reflect.Type{reflect.TypeFor[*gormproj.Engine](), reflect.TypeFor[*gormproj.Repository[Customer]]()} {
		for method := range owner.Methods() {
			if !slices.Contains(checked, method.Name) {
				t.Errorf("no test shows that %s keeps tenants apart: add it to this file", method.Name)
			}
		}
	}
}

func wantSecrets(t *testing.T, what, text string, want ...string) {
	t.Helper()
	for _, tenant := range awkward {
		if strings.Contains(text, secretOf(tenant)) != slices.Contains(want, tenant) {
			t.Fatalf("%s should show the secrets of %q and no others, but gave %s", what, want, text)
		}
	}
}

func TestNoReadShowsAnotherTenantsData(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, allIn(s).customers())
		seedAwkward(p)
		customers := gormproj.NewRepository[Customer](p.Engine)
		for _, reads := range []map[string]read{modelReads, logReads} {
			for method, call := range reads {
				for _, tenant := range awkward {
					result, err := call(p.as(tenant), customers, p)
					testapp.Must(t, err)
					wantSecrets(t, method, shown(result), tenant)
				}
				wantSecrets(t, method, shown(call(p.as("nobody"), customers, p)))
			}
		}
	})
}

func TestForgettingTheTenantIsAnError(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, allIn(s).customers())
		seedAwkward(p)
		customers := gormproj.NewRepository[Customer](p.Engine)
		reads := maps.Clone(modelReads)
		reads["Redact"], reads["RebuildKey"] = logReads["Redact"], haltReports["RebuildKey"]
		for method, call := range reads {
			for _, ctx := range []context.Context{p.ctx, p.as(""), gormproj.WithMetadata(p.ctx, gormproj.Metadata{"tenant-id": "a"})} {
				result, err := call(ctx, customers, p)
				wantError(t, err, gormproj.ErrNoTenant)
				wantSecrets(t, method, shown(result, err))
			}
		}
		wantSecrets(t, "AllTenants", shown(all[Customer](p.everyone(), p)), awkward...)
		_, err := customers.Get(p.everyone(), "c1")
		wantError(t, err, gormproj.ErrNoTenant)
	})
}

func TestAnotherTenantsPageTokenShowsNothingOfTheirs(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, allIn(s).customers())
		seedAwkward(p)
		customers := gormproj.NewRepository[Customer](p.Engine)
		for _, issuer := range []context.Context{p.as("a"), p.everyone()} {
			first, err := customers.Page(issuer, gormproj.Query{Limit: 1})
			testapp.Must(t, err)
			for _, tenant := range awkward[1:] {
				page, _ := customers.Page(p.as(tenant), gormproj.Query{After: first.Next}) // refusing it would do too
				testapp.Equal(t, slices.ContainsFunc(page.Items, func(c Customer) bool { return c.Tenant != tenant }), false)
			}
		}
	})
}

func TestAHaltDoesNotQuoteItsEventToAnotherTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Customer]("customers", gormproj.Listen(func(e CustomerSaved, _ *Customer) error { return errors.New(e.Name) })))
		p.appendAs("a", CustomerSaved{ID: "c1", Name: secretOf("a")})
		wantSecrets(t, "an operator's Sync", shown(p.Sync(p.ctx)), "a")
		customers := gormproj.NewRepository[Customer](p.Engine)
		wantError(t, customers.Wait(p.as("A")), gormproj.ErrHalted)
		for _, reads := range []map[string]read{modelReads, haltReports} {
			for method, call := range reads {
				wantSecrets(t, method, shown(call(p.as("A"), customers, p)))
			}
		}
	})
}

func TestATenantCannotDiscardAnothersLetter(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").customers())
		seedAwkward(p)
		letter := p.letters(p.as("a"), "customers")[0]
		testapp.Equal(t, letter.Tenant, "a")
		wantError(t, p.Discard(p.as("A"), "customers", letter.ID), gormproj.ErrNotFound)
		testapp.Must(t, p.Discard(p.as("a"), "customers", letter.ID))
		testapp.Equal(t, len(p.letters(p.everyone(), "customers")), len(awkward)-1)
	})
}

// sharedRates is a shared upstream whose changes reach every tenant's invoices, where fill runs.
func sharedRates(check func(RateSet) error, fill func(Currency, *Invoice)) []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[Currency]("currencies", gormproj.Shared(), gormproj.PublishState(), gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(e RateSet, m *Currency) error { m.Rate = e.Rate; return check(e) })),
		gormproj.Entity[Invoice]("invoices", gormproj.PublishState(), gormproj.Join[Currency]("CurrencyID", fill),
			gormproj.On(func(e Invoiced, m *Invoice) { m.CurrencyID, m.Customer = e.Currency, e.Item })),
	}
}

func TestARetryThatFailsOnAnotherTenantsRowTellsNothingOfIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var mended atomic.Bool
		p := start(t, d, sharedRates(func(RateSet) error {
			if !mended.Load() {
				return errors.New("not yet")
			}
			return nil
		}, func(c Currency, m *Invoice) {
			if c.Rate > 0 {
				panic(m.Customer)
			}
		})...)
		p.appendAs("A", Invoiced{ID: "i", Currency: "eur", Item: secretOf("A")})
		unaware(t, d).appendAs("a", RateSet{"eur", 2})
		p.MustSync()
		mended.Store(true)
		err := p.Retry(p.as("a"), "currencies", p.letters(p.as("a"), "currencies")[0].ID)
		testapp.Mentions(t, err, "another tenant")
		wantSecrets(t, "Retry", shown(err, p.letters(p.as("a"), "invoices")))
	})
}

func TestAListenerOnOneTenantsRowGetsNothingOfAnothersEvent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		kept := make(chan context.Context, 1)
		p := start(t, d, append(sharedRates(func(RateSet) error { return nil }, func(c Currency, m *Invoice) { m.Rate = c.Rate }),
			gormproj.Effects("alerts", gormproj.Listen(func(ctx context.Context, tx *gorm.DB, i Invoice) error {
				if i.Rate == 0 {
					return nil
				}
				kept <- context.WithoutCancel(ctx)
				return gormproj.Append(tx, CustomerRemoved{"c"})
			}, gormproj.IgnoreOnRebuild())))...)
		p.appendAs("A", Invoiced{ID: "i", Currency: "eur"})
		testapp.Must(t, gormproj.Append(unaware(t, d).DB.WithContext(gormproj.WithMetadata(p.as("a"), gormproj.Metadata{"user": secretOf("a")})), RateSet{"eur", 2}))
		p.MustSync()
		events, err := collect(p.Events(testapp.Receive(t, kept), gormproj.EventQuery{}))
		testapp.Must(t, err)
		testapp.Equal(t, len(events), 2)
		wantSecrets(t, "Events", shown(events))
	})
}

func TestWithTenantConfinesWritesToo(t *testing.T) {
	p := start(t, dbtest.SQLite(t), allIn("entity").customers())
	other := gormproj.Metadata{"tenant-id": "b"}
	testapp.Mentions(t, gormproj.Append(p.DB.WithContext(gormproj.WithMetadata(p.as("a"), other)), CustomerSaved{ID: "c"}), "another tenant")
	record := gormproj.Record{ID: "1", Time: time.Now(), Event: CustomerSaved{ID: "c"}, Metadata: other}
	testapp.Mentions(t, gormproj.Import(p.DB.WithContext(p.as("a")), record), "another tenant")
}

func TestTheHistoryOfASharedModelLeavesOutOtherTenantsEvents(t *testing.T) {
	p := start(t, dbtest.SQLite(t), gormproj.Entity[Turnover]("turnover", gormproj.On(func(e Invoiced, m *Turnover) { m.Amount += e.Amount })))
	for _, tenant := range awkward[:2] {
		p.appendAs(tenant, Invoiced{ID: "i", Item: secretOf(tenant)})
	}
	wantSecrets(t, "History", shown(collect(gormproj.NewRepository[Turnover](p.Engine).History(p.as("a"), "i"))), "a")
}
