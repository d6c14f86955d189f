package joins_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTotalsFollowTheirMembersAndGoWithTheLast(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, customers(s), products(s), orders(s), sales(s, gormproj.PublishState()),
			trailOf(s, func(s Sales) string { return fmt.Sprint(s.Orders, ":", s.Total) }))
		app.Deliver(CustomerSaved{"ann", "", "north", ""}, PriceSet{"tea", 3}, OrderPlaced{"o1", "ann"}, OrderPlaced{"o2", "ann"}, LineAdded{"o1", "tea", 2})
		wantAll(t, app, Sales{"north", 2, 6})
		app.Deliver(CustomerSaved{"ann", "", "south", ""})
		wantAll(t, app, Sales{"south", 2, 6})
		app.Deliver(OrderCancelled{"o1"})
		wantAll(t, app, Sales{"south", 1, 0})
		app.Deliver(CustomerRemoved{"ann"})
		wantAll[Sales](t, app)
		wantAll(t, app, Trail{"north", "1:0;2:0;2:6;0:0;"}, Trail{"south", "2:6;1:0;0:0;"})
	})
}

type Count struct {
	ID string
	N  int64
}

func TestWhichGroupsOutliveTheirMembers(t *testing.T) {
	count := gormproj.Group(func(_ Customer, sign int64, c *Count) { c.N += sign })
	byWord := gormproj.KeyFunc(func(c Customer) []string { return strings.Fields(c.Note) })
	for label, c := range map[string]struct {
		opts          []gormproj.Option
		before, after []Count
	}{
		"a fan-out's go":     {[]gormproj.Option{count, byWord}, []Count{{"b", 1}, {"c", 1}}, nil},
		"a global one stays": {[]gormproj.Option{count, gormproj.Global()}, []Count{{"counts", 1}}, []Count{{"counts", 0}}},
		"with listeners, all stay": {
			[]gormproj.Option{count, byWord, gormproj.On(func(PriceSet, *Count) {})},
			[]Count{{"a", 0}, {"b", 1}, {"c", 1}}, []Count{{"a", 0}, {"b", 0}, {"c", 0}},
		},
	} {
		t.Run(label, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				app := start(t, d, customers("entity"), gormproj.Entity[Count]("counts", c.opts...))
				app.Deliver(CustomerSaved{ID: "ann", Note: "a b"}, CustomerSaved{ID: "ann", Note: "b c"})
				wantAll(t, app, c.before...)
				app.Deliver(CustomerRemoved{"ann"})
				wantAll(t, app, c.after...)
			})
		})
	}
}

func TestAParkedGroupCatchesUp(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var b bug
		app := start(t, d, customers(s), define[Count](s, "counts", gormproj.OnError(gormproj.Park), gormproj.Key[Customer]("Region"),
			gormproj.Group(func(c Customer, sign int64, count *Count) { b.strikeIf(c.Name == "Bad"); count.N += sign })))
		app.Deliver(CustomerSaved{"ann", "", "north", ""}, CustomerSaved{"bob", "Bad", "north", ""},
			CustomerSaved{"ann", "", "south", ""}, CustomerSaved{"bob", "Bad", "north", "still"})
		wantAll(t, app, Count{"north", 1}, Count{"south", 1})
		testapp.Equal(t, len(letters(t, app, "counts")), 1)
		b.fixed.Store(true)
		testapp.Must(t, retryFirst(t, app, "counts"))
		app.Deliver(CustomerRemoved{"bob"})
		wantAll(t, app, Count{"south", 1})
	})
}

func TestDeleteWhenIsAskedAfterTheJoins(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, customers(s), products(s), sales(s), orders(s, gormproj.DeleteWhen(func(o OrderRow) bool { return o.Region == "" })))
		app.Deliver(CustomerSaved{"ann", "Ann", "north", ""}, OrderPlaced{"o1", "ann"}, OrderPlaced{"o2", "nobody"})
		wantAll(t, app, OrderRow{"o1", "ann", "Ann", "north", 0})
		app.Deliver(CustomerRemoved{"ann"}, CustomerSaved{"ann", "Ann", "north", ""})
		wantAll[OrderRow](t, app)
		wantAll[Sales](t, app)
	})
}

func TestCascadeDeletesWithTheUpstream(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		app := start(t, d, customers(s), define[Count](s, "counts", gormproj.On(func(_ Customer, c *Count) { c.N++ }, gormproj.Cascade())))
		app.Deliver(CustomerSaved{ID: "ann"}, CustomerSaved{ID: "ann"}, CustomerSaved{ID: "bob"}, CustomerRemoved{"bob"}, CustomerRemoved{"ann"}, CustomerSaved{ID: "ann"})
		wantAll(t, app, Count{"ann", 1})
	})
}

func TestKeyWithSeesTheEventsRecordDownAChainToo(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		spell := func(r gormproj.Record) string { return fmt.Sprint(r.ID, " ", r.Time.Year(), " ", r.Metadata["shop"]) }
		app := start(t, d, customers("entity"), gormproj.Entity[Count]("counts",
			gormproj.KeyWith(func(e PriceSet, r gormproj.Record) string { return e.ID + " " + spell(r) }),
			gormproj.KeyWith(func(c Customer, r gormproj.Record) []string { return []string{c.ID, spell(r)} }),
			gormproj.On(func(_ PriceSet, c *Count) { c.N++ }), gormproj.On(func(_ Customer, c *Count) { c.N++ })))
		at, shop := time.Date(1999, time.May, 1, 0, 0, 0, 0, time.UTC), gormproj.Metadata{"shop": "web"}
		testapp.Must(t, gormproj.Import(app.DB,
			gormproj.Record{ID: "e1", Time: at, Event: PriceSet{"tea", 1}, Metadata: shop},
			gormproj.Record{ID: "e2", Time: at, Event: CustomerSaved{ID: "ann"}, Metadata: shop}))
		app.MustSync()
		wantAll(t, app, Count{"ann", 1}, Count{"e2 1999 web", 1}, Count{"tea e1 1999 web", 1})
	})
}
