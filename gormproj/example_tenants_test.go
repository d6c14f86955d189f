package gormproj_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj"
)

// Each tenant has invoices of its own, and a read without a tenant is refused.
func ExampleWithTenant() {
	type Billed struct {
		Invoice string `proj:"aggregateId"`
		Amount  int64
	}
	type Invoice struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Total  int64
	}
	db, engine, stop := start(gormproj.Entity[Invoice]("invoices",
		gormproj.On(func(e Billed, i *Invoice) { i.Total += e.Amount })))
	defer stop()
	ctx := context.Background()
	invoices := gormproj.NewRepository[Invoice](engine)

	acme := gormproj.WithTenant(ctx, "acme") // once for each request, in your middleware
	check(gormproj.Append(db.WithContext(acme), Billed{Invoice: "i-1", Amount: 500}))
	fmt.Println(invoices.Latest(acme, "i-1")) // {acme i-1 500} <nil>

	_, err := invoices.Latest(gormproj.WithTenant(ctx, "globex"), "i-1")
	fmt.Println("not found for another tenant:", errors.Is(err, gormproj.ErrNotFound))
	_, err = invoices.Latest(ctx, "i-1")
	fmt.Println("refused without a tenant:", errors.Is(err, gormproj.ErrNoTenant))
	// Output:
	// {acme i-1 500} <nil>
	// not found for another tenant: true
	// refused without a tenant: true
}
