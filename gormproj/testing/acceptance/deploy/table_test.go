package deploy_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type Price struct {
	ID    string
	Euros float64
	Shop  string `gorm:"size:40"`
}

var prices = gormproj.Entity[Price]("prices", gormproj.On(func(e Charged, p *Price) { p.Euros, p.Shop = p.Euros+float64(e.Cents)/100, e.Shop }))

// wholePrices has another kind of column, and a unique index.
func wholePrices(opts ...gormproj.Option) gormproj.Definition {
	type Price struct {
		ID    string
		Euros int    `gorm:"uniqueIndex"`
		Shop  string `gorm:"size:40"`
	}
	return gormproj.Entity[Price]("prices", append(opts, gormproj.On(func(e Charged, p *Price) { p.Euros += e.Cents / 100 }))...)
}

func TestABuildThatGetsNoRowsAltersNoColumn(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, prices)
		old.Deliver(charged(125)...)
		start(t, d, wholePrices()).MustStop()
		old.Deliver(Charged{"b", 125, "shop"})
		old.MustStop()

		manual := start(t, d, wholePrices(gormproj.ManualRebuild()))
		manual.wantOutdated("prices", "kind")
		manual.MustStop()

		old = start(t, d, prices)
		old.wantRebuilds(0)
		testapp.Want(old.App, "a", Price{"a", 1.25, "shop"})
		testapp.Want(old.App, "b", Price{"b", 1.25, "shop"})
	})
}

func TestRowsThatAMigrationHasConvertedAreRebuiltAfterARollback(t *testing.T) {
	eachOf(t, map[string]int{"same Version": 1, "higher Version": 2}, func(t *testing.T, d dbtest.Database, version int) {
		release(t, d, charged(125), prices)
		next := start(t, d, wholePrices(gormproj.Version(version), gormproj.KeyFunc(func(Charged) string { panic("a bad deploy") })))
		next.Append(Refunded{"a", 1})
		testapp.Mentions(t, next.Sync(testapp.Context(t)), "a bad deploy")
		next.MustStop()
		old := start(t, d, prices)
		old.MustSync()
		testapp.Want(old.App, "a", Price{"a", 1.25, "shop"})
	})
}

func TestASmallerSizeCutsNoTextShort(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t) // SQLite ignores sizes
	release(t, d, charged(125), prices)
	type Price struct {
		ID    string
		Euros float64
		Shop  string `gorm:"size:2"`
	}
	shorter := gormproj.Entity[Price]("prices", gormproj.On(func(e Charged, p *Price) { p.Euros, p.Shop = p.Euros+float64(e.Cents)/100, e.Shop }))
	testapp.Mentions(t, refusal(t, d, events, shorter), "column shop", "cut short")
}
