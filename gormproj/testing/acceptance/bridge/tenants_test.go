package bridge_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type TenantAccount struct {
	Tenant  string `gorm:"primaryKey" proj:"tenant"`
	ID      string `gorm:"primaryKey"`
	Balance int64
}

func TestTenantsCrossTheBridgeAndAreErasedOnEachSide(t *testing.T) {
	eachDatabase(t, func(w world) {
		ctx, source := testapp.Context(w), w.source()
		reader := w.start(w.database(), w.ingester(),
			gormproj.Entity[TenantAccount]("accounts", gormproj.On(func(e Deposited, a *TenantAccount) { a.Balance += e.Amount })))
		deposit := func(tenant string, want ...TenantAccount) {
			w.Helper()
			testapp.Must(w, gormproj.Append(source.DB.WithContext(gormproj.WithTenant(ctx, tenant)), Deposited{Account: "x", Amount: 1}))
			source.MustSync()
			reader.MustSync()
			got, err := gormproj.NewRepository[TenantAccount](reader.Engine).Find(gormproj.AllTenants(ctx), gormproj.Query{})
			testapp.Must(w, err)
			testapp.Equal(w, got, want)
		}
		deposit("a", TenantAccount{"a", "x", 1})
		deposit("b", TenantAccount{"a", "x", 1}, TenantAccount{"b", "x", 1})
		for _, app := range []*testapp.App{source, reader} { // the erased event is the last of both logs
			_, err := app.EraseTenant(ctx, "b")
			testapp.Must(w, err)
		}
		deposit("a", TenantAccount{"a", "x", 2})
	})
}
