package joins_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type Draft struct {
	ID, CustomerID string
	Number         float64
	Friends        []string `gorm:"serializer:json"`
}

func TestAMistakeIsAStartupErrorThatNamesThePlaceAndTheFix(t *testing.T) {
	t.Parallel()
	type options = []gormproj.Option
	fill := func(Customer, *Draft) {}
	group, byRegion := gormproj.Group(func(Customer, int64, *Draft) {}), gormproj.Key[Customer]("Region")
	lookup := gormproj.Lookup[Customer]("Customer", func(OrderPlaced, Customer, *Draft) {})
	db := dbtest.SQLite(t).Open(t)
	for mention, opts := range map[string]options{
		"float64 does not fit string":        {gormproj.Join[Customer]("Number", fill)},
		"must give one key":                  {gormproj.Join[Customer]("Friends", fill)},
		"it gives a list":                    {gormproj.Join[Customer]("[ID, CustomerID]", fill)},
		`reference "Nobody"`:                 {gormproj.Lookup[Customer]("Nobody", func(OrderPlaced, Customer, *Draft) {})},
		"has no field Town: rename":          {gormproj.Join[Customer]("CustomerID", func(struct{ Town string }, *Draft) {})},
		"has a string: use that type":        {gormproj.Join[Customer]("CustomerID", func(*struct{ Name int }, *Draft) {})},
		"never be set: export it":            {gormproj.Join[Customer]("CustomerID", func(struct{ name string }, *Draft) {})},
		"a struct with some of its fields":   {gormproj.Join[Customer]("CustomerID", func(string, *Draft) {})},
		"is given nil":                       {gormproj.Join[Customer, Customer, Draft]("CustomerID", nil)},
		"the projection's model is":          {gormproj.Join[Customer]("CustomerID", func(Customer, *Sales) {})},
		"no projection's model":              {gormproj.Join[Sales]("CustomerID", func(Sales, *Draft) {})},
		"add gormproj.PublishState()":        {gormproj.Join[Count]("CustomerID", func(Count, *Draft) {})},
		"own model, which is a cycle":        {gormproj.Join[Draft]("CustomerID", func(Draft, *Draft) {}), gormproj.PublishState()},
		"the cycle drafts ← trail ← drafts":  {gormproj.Join[Trail]("CustomerID", func(Trail, *Draft) {})},
		"remove Partitions":                  {gormproj.Join[Customer]("CustomerID", fill), gormproj.Partitions(2)},
		"what to group by":                   {group},
		"has its key from KeyWith":           {group, gormproj.KeyWith(func(Customer, gormproj.Record) string { return "" })},
		"DeleteWhen at":                      {group, byRegion, gormproj.DeleteWhen(func(Draft) bool { return true })},
		"the Delete or Cascade listener":     {group, byRegion, gormproj.On(func(OrderCancelled, *Draft) {}, gormproj.Delete())},
		"OnError(Skip) with a Group":         {group, byRegion, gormproj.OnError(gormproj.Skip)},
		"use Park or Halt":                   {lookup, gormproj.OnError(gormproj.Skip)},
		"is no upstream's model: use Delete": {gormproj.On(func(OrderCancelled, *Draft) {}, gormproj.Cascade())},
		"takes joins_test.Sales, but":        {gormproj.DeleteWhen(func(Sales) bool { return true })},
	} {
		projections := []gormproj.Projection{
			customers("entity"),
			gormproj.Entity[Count]("counts", gormproj.On(func(PriceSet, *Count) {})),
			gormproj.Entity[Trail]("trail", gormproj.On(func(Draft, *Trail) {}), gormproj.PublishState()),
			gormproj.Entity[Draft]("drafts", append(opts, gormproj.On(func(OrderPlaced, *Draft) {}), gormproj.PublishState())...),
		}
		engine, err := gormproj.New(db, gormproj.Config{Events: gormproj.InferEvents(nil, projections)})
		testapp.Must(t, err)
		testapp.Mentions(t, engine.Register(projections...), `projection "drafts"`, "mistakes_test.go:", mention)
	}
}
