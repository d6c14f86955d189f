package format_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAnUpgradedShardRefusesAProjectionThatNeedsOtherShardsEvents(t *testing.T) {
	type Sum struct{ N int64 }
	const ingester = `{"history":0,"tracks":{"live":{"version":{"own":1,"store":"ingester","route":"from \"LEDGER\", shard 0 of 2"},"names":null}}}`
	eachFormat(t, 1, 2, func(t *testing.T, d dbtest.Database, format int) {
		db := load(t, d, format)
		testapp.Must(t, db.Exec("INSERT INTO gormproj_projections VALUES ('in', 1, ?)", ingester).Error)
		app := testapp.New(t, db, config, gormproj.InMemory[Sum]("sum", gormproj.Global(), gormproj.On(func(e Deposited, s *Sum) { s.N += e.Amount })))
		testapp.Mentions(t, app.Start(testapp.Context(t)), `"sum"`, "bank.Deposited", "without Shard")
	})
}
