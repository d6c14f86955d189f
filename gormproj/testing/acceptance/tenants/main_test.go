package tenants_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) {
	if os.Getenv(dsnVariable) != "" {
		eraseUntilKilled()
		return
	}
	dbtest.Main(m)
}

type (
	RateSet struct {
		ID   string `proj:"aggregateId"`
		Rate int64
	}
	CustomerSaved struct {
		ID           string `proj:"aggregateId"`
		Name, Region string
		// Poisoned makes the listener fail.
		Poisoned bool
	}
	CustomerRemoved struct {
		ID string `proj:"aggregateId"`
	}
	Invoiced struct {
		ID                       string `proj:"aggregateId"`
		Customer, Currency, Item string
		Amount                   int64
	}
	Voided struct {
		ID string `proj:"aggregateId"`
	}
)

var config = gormproj.Config{Attempts: 1, Events: []gormproj.EventType{
	gormproj.Event[RateSet]("RateSet"), gormproj.Event[CustomerSaved]("CustomerSaved"), gormproj.Event[CustomerRemoved]("CustomerRemoved"),
	gormproj.Event[Invoiced]("Invoiced"), gormproj.Event[Voided]("Voided"),
}}

// Currency and Turnover are shared. The other models are kept per tenant.
type (
	Currency struct {
		ID   string
		Rate int64
	}
	Customer struct {
		ID           string `gorm:"primaryKey"`
		Tenant       string `gorm:"primaryKey" proj:"tenant"`
		Name, Region string
	}
	Invoice struct {
		Tenant                                   string `gorm:"primaryKey" proj:"tenant"`
		ID                                       string `gorm:"primaryKey"`
		CustomerID, CurrencyID, Customer, Region string
		Amount, Rate                             int64
		Lines                                    []Line `gorm:"foreignKey:Tenant,InvoiceID;references:Tenant,ID"`
	}
	Line struct {
		Tenant    string `gorm:"primaryKey" json:"-"`
		InvoiceID string `gorm:"primaryKey" json:"-"`
		Number    int    `gorm:"primaryKey;autoIncrement:false"`
		Item      string
	}
	Sales struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Value  int64
	}
	Activity struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		Names  string
	}
	Turnover struct {
		ID     string
		Amount int64
	}
)

type store string

func define[M any](s store, name string, opts ...gormproj.Option) gormproj.Projection {
	switch s {
	case "json":
		return gormproj.JSON[M](name, opts...)
	case "memory":
		return gormproj.InMemory[M](name, opts...)
	}
	return gormproj.Entity[M](name, opts...)
}

// code is the app's projections.
type code struct{ store store }

func allIn(s store) *code { return &code{store: s} }

func (c *code) customers(opts ...gormproj.Option) gormproj.Projection {
	return define[Customer](c.store, "customers", append(opts, gormproj.PublishState(), gormproj.Lockable(), gormproj.OnError(gormproj.Park),
		gormproj.Listen(func(e CustomerSaved, m *Customer) error {
			if e.Poisoned {
				return fmt.Errorf("cannot take %s", e.Name)
			}
			m.Name, m.Region = e.Name, e.Region
			return nil
		}),
		gormproj.On(func(CustomerRemoved, *Customer) {}, gormproj.Delete()))...)
}

func (c *code) projections() []gormproj.Projection {
	return []gormproj.Projection{
		define[Currency](c.store, "currencies", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(e RateSet, m *Currency) { m.Rate = e.Rate })),
		c.customers(gormproj.Partitions(2)),
		define[Invoice](c.store, "invoices", gormproj.PublishState(),
			gormproj.On(func(e Invoiced, m *Invoice) {
				m.CustomerID, m.CurrencyID, m.Amount = e.Customer, e.Currency, m.Amount+e.Amount
				m.Lines = append(m.Lines, Line{Number: len(m.Lines) + 1, Item: e.Item})
			}),
			gormproj.On(func(Voided, *Invoice) {}, gormproj.Delete()),
			gormproj.Join[Customer]("CustomerID", func(from Customer, m *Invoice) { m.Customer, m.Region = from.Name, from.Region }),
			gormproj.Join[Currency]("CurrencyID", func(from Currency, m *Invoice) { m.Rate = from.Rate })),
		define[Sales](c.store, "sales", gormproj.Key[Invoice](`Region == "" ? nil : Region`),
			gormproj.Group(func(i Invoice, sign int64, m *Sales) { m.Value += sign * i.Amount * i.Rate })),
		define[Activity](c.store, "activity", gormproj.Global(), gormproj.On(func(e CustomerSaved, m *Activity) { m.Names += e.Name + ";" })),
		define[Turnover](c.store, "turnover", gormproj.Shared(), gormproj.Global(), gormproj.Group(func(i Invoice, sign int64, m *Turnover) { m.Amount += sign * i.Amount })),
	}
}

// process is an engine, with a test's conveniences.
type process struct {
	*testapp.App
	t   *testing.T
	ctx context.Context
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) process {
	t.Helper()
	return process{testapp.Start(t, d.Open(t), config, projections...), t, testapp.Context(t)}
}

func (p process) as(tenant string) context.Context { return gormproj.WithTenant(p.ctx, tenant) }

func (p process) everyone() context.Context { return gormproj.AllTenants(p.ctx) }

func (p process) appendAs(tenant string, events ...any) {
	p.t.Helper()
	testapp.Must(p.t, gormproj.Append(p.DB.WithContext(p.as(tenant)), events...))
}

// unaware returns a process without projections. It can give a tenant to an event for shared data, as earlier releases did.
func unaware(t *testing.T, d dbtest.Database) process {
	return process{testapp.New(t, d.Open(t), config), t, testapp.Context(t)}
}

func (p process) letters(ctx context.Context, projection string) []gormproj.DeadLetter {
	p.t.Helper()
	found, err := p.DeadLetters(ctx, projection, gormproj.DeadLetterQuery{Limit: 1000})
	testapp.Must(p.t, err)
	return found
}

func all[M any](ctx context.Context, p process) []M {
	p.t.Helper()
	models, err := gormproj.NewRepository[M](p.Engine).Find(ctx, gormproj.Query{})
	testapp.Must(p.t, err)
	return append([]M{}, models...)
}

// rows are all of one tenant's models.
type rows struct {
	Customers []Customer
	Invoices  []Invoice
	Sales     []Sales
	Activity  []Activity
}

func (p process) rowsOf(tenant string) rows {
	p.t.Helper()
	ctx := p.as(tenant)
	return rows{all[Customer](ctx, p), all[Invoice](ctx, p), all[Sales](ctx, p), all[Activity](ctx, p)}
}

// Only an Entity sets a child's foreign key.
var anyStore = cmpopts.IgnoreFields(Line{}, "Tenant", "InvoiceID")

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

// eachStore runs Entity on both databases, and the other stores on one each. The model-based test mixes them all.
func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	t.Run("entity", func(t *testing.T) {
		eachDatabase(t, func(t *testing.T, d dbtest.Database) { test(t, d, "entity") })
	})
	t.Run("json", func(t *testing.T) { test(t, dbtest.Postgres(t), "json") })
	t.Run("memory", func(t *testing.T) { test(t, dbtest.SQLite(t), "memory") })
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}
