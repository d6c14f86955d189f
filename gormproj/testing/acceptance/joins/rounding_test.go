package joins_test

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestATotalThatItsColumnRoundsDoesNotDrift(t *testing.T) {
	type Tax struct {
		ID  string
		Sum decimal.Decimal `gorm:"type:decimal(20,2)"`
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, stock("entity"), gormproj.Entity[Tax]("tax", gormproj.Key[Stock]("Shelf"),
			gormproj.Group(func(m Stock, sign int64, tax *Tax) { tax.Sum = tax.Sum.Add(decimal.New(sign*m.Units, -3)) })))
		app.Deliver(Stocked{"tea", "top", 1000})
		for range 3 {
			app.Deliver(Stocked{"rice", "top", 125}, Unstocked{"rice"})
		}
		testapp.Equal(t, all[Tax](t, app)[0].Sum.String(), "1")
	})
}
