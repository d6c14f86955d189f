package entity_test

import (
	"testing"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestADecimalKeepsItsDigitsOrFailsItsEvent(t *testing.T) {
	type amount struct {
		ID    string
		Value decimal.Decimal `gorm:"type:decimal(30,2)"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, gormproj.Entity[amount](name, gormproj.OnError(gormproj.Park),
			gormproj.On(func(e step, a *amount) { a.Value = decimal.RequireFromString(e.ID) })))
		ctx, repo := testapp.Context(t), gormproj.NewRepository[amount](app.Engine)
		for text, fitsSQLite := range map[string]bool{
			"0.1": true, "9999999999999.99": true, "33.3333333333333333333": true, "9223372036854775807": true, "1e25": true,
			"1234567890123456.78": false, "-100000000000000.01": false, "12345678901234567890123": false,
		} {
			app.Deliver(step{text, 0})
			if fitsSQLite || db.Name() == "postgres" {
				testapp.Equal(t, must(repo.Get(ctx, text))(t).Value.StringFixed(2), decimal.RequireFromString(text).StringFixed(2))
			} else {
				testapp.Mentions(t, errorOf(repo.At(ctx, text, noon.AddDate(100, 0, 0))), "field Value", "type:text")
				testapp.WantAbsent[amount](app, text)
			}
		}
	})
}
