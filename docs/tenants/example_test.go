// Package tenants_test holds the test that the manual's page on tenants links to.
package tenants_test

import (
	"testing"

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
