package chain_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
)

var joinCustomer = gormproj.Join[customer]("Customer", func(c customer, o *order) { o.Name, o.Region = c.Name, c.Region })

func TestAJoinFollowsAnUpstreamThatArrivesLaterChangesAndIsDeleted(t *testing.T) {
	l := newLane(t, customers, orders(joinCustomer))
	l.apply(orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7})
	wantModels(l, order{"o1", "c1", 5, "", ""}, order{"o2", "c1", 7, "", ""})
	l.apply(customerSaved{"c1", "Ann", "north"})
	wantModels(l, order{"o1", "c1", 5, "Ann", "north"}, order{"o2", "c1", 7, "Ann", "north"})
	l.apply(customerSaved{"c1", "Anna", "south"})
	wantModels(l, order{"o1", "c1", 5, "Anna", "south"}, order{"o2", "c1", 7, "Anna", "south"})
	l.apply(customerRemoved{"c1"})
	wantModels(l, order{"o1", "c1", 5, "", ""}, order{"o2", "c1", 7, "", ""})
}

func TestAFillRunsOnlyWhenTheViewThatAModelRefersToChanges(t *testing.T) {
	for name, c := range map[string]struct {
		events []any
		fills  []string
	}{
		"the view changes":                        {[]any{customerSaved{"c1", "Anna", "north"}}, []string{"Anna"}},
		"a field outside the view changes":        {[]any{customerSaved{"c1", "Ann", "south"}}, nil},
		"another upstream model changes":          {[]any{customerSaved{"c2", "Rob", "south"}}, nil},
		"a moved reference follows its new one":   {[]any{orderSaved{"o1", "c2", 5}, customerSaved{"c2", "Rob", "south"}}, []string{"Bob", "Rob"}},
		"a moved reference leaves its former one": {[]any{orderSaved{"o1", "c2", 5}, customerSaved{"c1", "Anna", "north"}}, []string{"Bob"}},
		"the model has been deleted":              {[]any{orderRemoved{"o1"}, customerSaved{"c1", "Anna", "north"}}, []string{"Ann"}}, // for its last state
	} {
		t.Run(name, func(t *testing.T) {
			var fills []string
			l := newLane(t, customers, orders(gormproj.Join[customer]("Customer", func(view struct{ Name string }, _ *order) {
				fills = append(fills, view.Name)
			})))
			l.apply(customerSaved{"c1", "Ann", "north"}, customerSaved{"c2", "Bob", "south"}, orderSaved{"o1", "c1", 5})
			fills = nil
			l.apply(c.events...)
			want(t, fills, c.fills)
		})
	}
}

func TestJoinsRunAsDeclaredSoOneMayUseWhatAnotherFilled(t *testing.T) {
	type region struct{ ID, Manager string }
	type route struct{ ID, Customer, Region, Manager string }
	l := newLane(t, customers,
		published[region]("regions", gormproj.On(func(e regionSaved, r *region) { *r = region(e) })),
		published[route]("routes",
			gormproj.On(func(e orderSaved, r *route) { r.Customer = e.Customer }),
			gormproj.Join[customer]("Customer", func(c customer, r *route) { r.Region = c.Region }),
			gormproj.Join[region]("Region", func(in region, r *route) { r.Manager = in.Manager })))
	l.apply(regionSaved{"north", "Nia"}, regionSaved{"south", "Sam"}, customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5})
	wantModels(l, route{"o1", "c1", "north", "Nia"})
	l.apply(customerSaved{"c1", "Ann", "south"})
	wantModels(l, route{"o1", "c1", "south", "Sam"})
	l.apply(regionSaved{"south", "Sue"})
	wantModels(l, route{"o1", "c1", "south", "Sue"})
}
