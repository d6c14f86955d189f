package tenants_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Deposited is the event of the app in the released format's dumps.
type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

type Account struct {
	Tenant  string `gorm:"primaryKey" proj:"tenant"`
	ID      string `gorm:"primaryKey"`
	Balance int64
}

func (Account) TableName() string { return "tenant_accounts" }

// manualSQL returns the SQL block of the manual's page that begins with the verb.
func manualSQL(t *testing.T, verb string) string {
	page, err := os.ReadFile("../../../../docs/tenants.md")
	testapp.Must(t, err)
	return regexp.MustCompile("(?s)```sql\n(" + verb + ".*?)```").FindStringSubmatch(string(page))[1]
}

func TestAReleasedAppAdoptsTenantsAsTheManualSays(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		dump, err := os.ReadFile("../format/testdata/" + d.Name + "-1.sql")
		testapp.Must(t, err)
		pool, err := d.Open(t).DB()
		testapp.Must(t, err)
		_, err = pool.ExecContext(t.Context(), string(dump))
		testapp.Must(t, err)
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Deposited]("bank.Deposited"), gormproj.Event[RateSet]("PriceSet")}}

		before := process{testapp.New(t, d.Open(t), cfg), t, testapp.Context(t)}
		before.Append(Deposited{"a-1", 100}, RateSet{"eur", 2}) // without any metadata
		before.appendAs("acme", Deposited{"a-1", 1000})
		before.MustSync()
		exec(t, before.DB, manualSQL(t, "UPDATE"))

		after := process{testapp.Start(t, d.Open(t), cfg, currencies(gormproj.Shared()), gormproj.Entity[Account]("accounts", gormproj.Version(3),
			gormproj.On(func(e Deposited, a *Account) { a.Balance += e.Amount }))), t, before.ctx}
		after.appendAs("globex", Deposited{"a-1", 1})
		after.MustSync("accounts")
		testapp.Equal(t, all[Account](after.as("acme"), after), []Account{{"acme", "a-1", 1135}, {"acme", `o'b"%`, 45}, {"acme", "žluť", 40}})
		testapp.Equal(t, all[Account](after.as("globex"), after), []Account{{"globex", "a-1", 1}})
		events, err := collect(after.Events(after.as("acme"), gormproj.EventQuery{}))
		testapp.Must(t, err)
		testapp.Equal(t, len(events), 17)
	})
}

func TestAddingTheTagWithoutANewTableIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		type Customer struct{ ID, Name string }
		before := start(t, d, gormproj.Entity[Customer]("customers", gormproj.On(func(CustomerSaved, *Customer) {})))
		before.appendAs("a", CustomerSaved{ID: "c"})
		before.MustSync()
		before.MustStop()
		after := testapp.New(t, d.Open(t), config, allIn("entity").customers(gormproj.Version(2)))
		testapp.Mentions(t, after.Start(before.ctx), "customers", "TableName")
	})
}

func readAsTenant(ctx context.Context, db *gorm.DB, tenant string, invoices *gormproj.Repository[Invoice]) (found []Invoice, err error) {
	err = db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec("SELECT set_config('app.tenant', ?, true)", tenant).Error; err != nil {
			return err
		}
		found, err = invoices.In(tx).Find(ctx, gormproj.Query{})
		return err
	})
	return found, err
}

func TestRowLevelSecurityHoldsEvenAgainstAllTenants(t *testing.T) {
	t.Parallel()
	p := start(t, dbtest.Postgres(t), allIn("entity").projections()[:3]...)
	seed(p, "a")
	seed(p, "b")
	p.MustSync()
	var schema string
	testapp.Must(t, p.DB.Raw("SELECT current_schema()").Scan(&schema).Error)
	tx, role := p.DB.Begin(), schema+"_reader"
	defer tx.Rollback() // which drops the role
	exec(t, tx, "CREATE ROLE "+role, "GRANT USAGE ON SCHEMA "+schema+" TO "+role, "GRANT SELECT ON invoices, lines TO "+role)
	exec(t, tx, strings.Split(strings.TrimSpace(manualSQL(t, "ALTER")), "\n")...)
	exec(t, tx, "SET LOCAL ROLE "+role)
	found, err := readAsTenant(p.everyone(), tx, "a", gormproj.NewRepository[Invoice](p.Engine))
	testapp.Must(t, err)
	testapp.Equal(t, len(found), 2)
	testapp.Equal(t, []string{found[0].Tenant, found[1].Tenant}, []string{"a", "a"})
}
