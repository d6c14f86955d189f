package format_test

import (
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAnUpgradedShardRefusesAProjectionThatNeedsOtherShardsEvents(t *testing.T) {
	type Sum struct{ N int64 }
	eachFormat(t, 1, 2, func(t *testing.T, d dbtest.Database, format int) {
		db := loadShard(t, d, format)
		app := testapp.New(t, db, config, gormproj.InMemory[Sum]("sum", gormproj.Global(), gormproj.On(func(e Deposited, s *Sum) { s.N += e.Amount })))
		testapp.Mentions(t, app.Start(testapp.Context(t)), `"sum"`, "bank.Deposited", "without Shard")
	})
}

func TestAnUpgradedShardMayHaveLeftOutEventsThatItHasNoneOf(t *testing.T) {
	type (
		Closed struct {
			Account string `proj:"aggregateId"`
		}
		Audited struct{}
		Count   struct{ N int64 }
	)
	config := config
	config.Events = append(slices.Clip(config.Events), gormproj.Event[Closed]("bank.Closed"), gormproj.Event[Audited]("bank.Audited"))
	eachFormat(t, 1, 2, func(t *testing.T, d dbtest.Database, format int) {
		db := loadShard(t, d, format)
		testapp.Start(t, db, config, gormproj.InMemory[Count]("audits", gormproj.Global(), gormproj.On(func(_ Audited, c *Count) { c.N++ }))).MustStop()

		closings := gormproj.InMemory[Count]("closings", gormproj.Global(), gormproj.On(func(_ Closed, c *Count) { c.N++ }))
		testapp.Mentions(t, testapp.New(t, db, config, closings).Start(testapp.Context(t)), `"closings"`, "Closed", "without Shard")

		testapp.Must(t, db.Exec("UPDATE gormproj_shard_rules SET everywhere = true WHERE name = 'bank.Closed'").Error)
		testapp.Start(t, db, config, closings)
	})
}

// loadShard is load, with the records of a sharded ingester added.
func loadShard(t *testing.T, d dbtest.Database, format int) *gorm.DB {
	const ingester = `{"history":0,"tracks":{"live":{"version":{"own":1,"store":"ingester","route":"from \"LEDGER\", shard 0 of 2"},"names":null}}}`
	db := load(t, d, format)
	testapp.Must(t, db.Exec("INSERT INTO gormproj_projections VALUES ('in', 1, ?)", ingester).Error)
	return db
}
