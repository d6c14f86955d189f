package tenants_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestJoinsAndGroupsStayWithinATenant(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, allIn(s).projections()...)
		p.appendAs("a", CustomerSaved{ID: "c", Name: "Ann", Region: "north"}, Invoiced{"i", "c", "eur", "nails", 5})
		p.appendAs("b", Invoiced{"i", "c", "eur", "tacks", 7})
		p.Append(RateSet{"eur", 2}) // a shared model reaches every tenant's rows
		p.MustSync()
		testapp.Equal(t, p.rowsOf("a"), rows{
			[]Customer{{"c", "a", "Ann", "north"}},
			[]Invoice{{"a", "i", "c", "eur", "Ann", "north", 5, 2, []Line{{Number: 1, Item: "nails"}}}},
			[]Sales{{"a", "north", 10}},
			[]Activity{{"a", "Ann;"}},
		}, anyStore)
		testapp.Equal(t, p.rowsOf("b"), rows{
			[]Customer{}, []Invoice{{"b", "i", "c", "eur", "", "", 7, 2, []Line{{Number: 1, Item: "tacks"}}}}, []Sales{}, []Activity{},
		}, anyStore)
		testapp.Want(p.App, "turnover", Turnover{"turnover", 12})
		activity, err := gormproj.NewRepository[Activity](p.Engine).Get(p.as("a"), "activity")
		testapp.Must(t, err)
		testapp.Equal(t, activity, Activity{"a", "Ann;"})
	})
}

func TestAnEventWithoutATenantIsRefusedOrFails(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Customer]("customers", gormproj.On(func(CustomerSaved, *Customer) {})))
		for _, value := range []any{nil, "", 1.5, true, []string{"a"}} {
			tx := p.DB.WithContext(gormproj.WithMetadata(p.ctx, gormproj.Metadata{"tenant-id": value}))
			wantError(t, gormproj.Append(tx, CustomerSaved{ID: "c"}), gormproj.ErrNoTenant)
		}
		p.Deliver(RateSet{ID: "eur"})
		testapp.New(t, d.Open(t), config).Append(CustomerSaved{ID: "c"}) // this process cannot know
		wantError(t, p.Sync(p.ctx), gormproj.ErrNoTenant)
	})
}

type Seat struct {
	Org    int64  `gorm:"primaryKey;autoIncrement:false" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	Opened string
}

func TestListenersDealInTheRestOfTheKeyAndATenantMayBeAnInteger(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, define[Seat](s, "seats",
			gormproj.Init(func(id string) Seat { return Seat{Opened: id} }),
			gormproj.Listen(func(_ Voided, m *Seat, d gormproj.Delivery) { m.Opened += fmt.Sprint(" ", d.Key) })))
		testapp.Must(t, gormproj.Append(p.DB.WithContext(gormproj.WithMetadata(p.ctx, gormproj.Metadata{"tenant-id": 7})), Voided{"s"}))
		p.appendAs("7", Voided{"s"})
		p.MustSync()
		testapp.Equal(t, all[Seat](p.as("7"), p), []Seat{{7, "s", "s s s"}})
		events, err := collect(p.Events(p.as("7"), gormproj.EventQuery{}))
		testapp.Must(t, err)
		testapp.Equal(t, len(events), 2)
		testapp.Mentions(t, gormproj.Append(p.DB.WithContext(p.as("007")), Voided{"s"}), `spell it "7"`)
	})
}

func TestAListenerWorksAsItsEventsTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var customers atomic.Pointer[gormproj.Repository[Customer]]
		p := start(t, d, allIn("entity").customers(), gormproj.Effects("billing",
			gormproj.Listen(func(ctx context.Context, tx *gorm.DB, e Voided) error {
				found, err := customers.Load().Find(ctx, gormproj.Query{})
				if err != nil {
					return err
				}
				return gormproj.Append(tx, CustomerSaved{ID: e.ID, Name: fmt.Sprint(len(found), " before")})
			}, gormproj.IgnoreOnRebuild())))
		customers.Store(gormproj.NewRepository[Customer](p.Engine))
		p.appendAs("a", CustomerSaved{ID: "c1"}, CustomerSaved{ID: "c2"})
		p.MustSync()
		p.appendAs("b", Voided{"c3"})
		p.MustSync()
		p.MustSync()
		testapp.Equal(t, all[Customer](p.as("b"), p), []Customer{{ID: "c3", Tenant: "b", Name: "0 before"}})
	})
}

func TestALockHoldsOneTenantsKeyOnly(t *testing.T) {
	t.Parallel()
	p := start(t, dbtest.Postgres(t), allIn("entity").customers())
	customers := gormproj.NewRepository[Customer](p.Engine)
	testapp.Must(t, gormproj.Transact(p.DB.WithContext(p.as("a")), func(tx *gorm.DB) error {
		absent, _, err := customers.Lock(tx, "c")
		testapp.Must(t, err)
		testapp.Equal(t, absent, Customer{ID: "c", Tenant: "a"})
		p.appendAs("b", CustomerSaved{ID: "c"})
		rival := p.DB.WithContext(p.as("a")).Begin()
		defer rival.Rollback()
		exec(t, rival, "SET LOCAL lock_timeout = '10ms'")
		testapp.Mentions(t, gormproj.Append(rival, CustomerSaved{ID: "c"}), "lock timeout")
		return nil
	}))
}

func TestEventsThenImportCopiesATenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		from, to := start(t, d, allIn("entity").customers()), start(t, dbtest.SQLite(t), allIn("entity").customers())
		seed(from, "moved")
		seed(from, "stays")
		for entry, err := range from.Events(from.as("moved"), gormproj.EventQuery{}) {
			testapp.Must(t, err)
			testapp.Must(t, gormproj.Import(to.DB, entry.Record))
		}
		from.MustSync()
		to.MustSync()
		testapp.Equal(t, all[Customer](to.everyone(), to), all[Customer](from.as("moved"), from))
	})
}

func TestMistakesWithTenantsAreStartupErrors(t *testing.T) {
	type outsideKey struct {
		ID     string
		Tenant string `proj:"tenant"`
	}
	type twice struct {
		A string `gorm:"primaryKey" proj:"tenant"`
		B string `gorm:"primaryKey" proj:"tenant"`
	}
	type Note struct{ ID, Tenant, BookID, PageID string }
	type Page struct {
		Tenant, BookID, ID string `gorm:"primaryKey"`
		Notes              []Note `gorm:"foreignKey:Tenant,BookID,PageID;references:Tenant,BookID,ID"`
	}
	type Book struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Pages  []Page `gorm:"foreignKey:Tenant,BookID;references:Tenant,ID"`
	}
	currencies := gormproj.Entity[Currency]("currencies", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(RateSet, *Currency) {}))
	for want, mistaken := range map[string]gormproj.Projection{
		"must be part of the primary key": gormproj.Entity[outsideKey]("m", gormproj.On(func(Voided, *outsideKey) {})),
		"tag Note.Tenant":                 gormproj.Entity[Book]("m", gormproj.On(func(Voided, *Book) {})),
		"several fields":                  gormproj.Entity[twice]("m", gormproj.On(func(Voided, *twice) {})),
		"the tenant is the whole key":     gormproj.Entity[Activity]("m", gormproj.On(func(Voided, *Activity) {})),
		"into a model that all tenants share": gormproj.Entity[Turnover]("m",
			gormproj.On(func(Voided, *Turnover) {}), gormproj.Join[Customer]("ID", func(Customer, *Turnover) {})),
		"into a model that is kept per tenant": gormproj.Entity[Sales]("m",
			gormproj.Key[Currency]("ID"), gormproj.Group(func(Currency, int64, *Sales) {})),
	} {
		engine, err := gormproj.New(dbtest.SQLite(t).Open(t), config)
		testapp.Must(t, err)
		testapp.Mentions(t, engine.Register(currencies, allIn("entity").customers(), mistaken), want)
	}
}
