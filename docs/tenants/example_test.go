// Package tenants_test holds the code that the manual's page on tenants quotes.
package tenants_test

import (
	"context"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type Billed struct {
	Invoice string `proj:"aggregateId"`
	Amount  int64
}

type Invoice struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	Total  int64
}

var projection = gormproj.Entity[Invoice]("invoices",
	gormproj.On(func(e Billed, i *Invoice) { i.Total += e.Amount }))

func bill(ctx context.Context, db *gorm.DB, invoices *gormproj.Repository[Invoice]) (Invoice, error) {
	ctx = gormproj.WithTenant(ctx, "acme") // once, in your middleware
	if err := gormproj.Append(db.WithContext(ctx), Billed{Invoice: "i-1", Amount: 500}); err != nil {
		return Invoice{}, err
	}
	return invoices.Latest(ctx, "i-1") // {acme i-1 500}
}

func TestBill(t *testing.T) {
	db := testkit.SQLite(t)
	scenario := testkit.For[Invoice](t, projection).On(db)
	got, err := bill(t.Context(), db, testkit.Repository[Invoice](scenario))
	if want := (Invoice{"acme", "i-1", 500}); got != want || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestTenantsHaveInvoicesOfTheirOwn(t *testing.T) {
	testkit.For[Invoice](t, projection).
		AsTenant("acme").Given(Billed{Invoice: "i-1", Amount: 500}).
		AsTenant("globex").When(Billed{Invoice: "i-1", Amount: 7}).
		Then("i-1", Invoice{Tenant: "globex", ID: "i-1", Total: 7}).
		AsTenant("initech").ThenAbsent("i-1")
}

func TestAnEventNeedsATenant(t *testing.T) {
	testkit.For[Invoice](t, projection).When(Billed{Invoice: "i-1"}).ThenError(gormproj.ErrNoTenant)
}
