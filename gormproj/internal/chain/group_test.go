package chain_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
)

type total struct {
	ID     string
	Amount int64
}

var (
	sum     = gormproj.Group(func(o order, sign int64, m *total) { m.Amount += sign * o.Amount })
	maximum = gormproj.Group(func(o order, _ int64, m *total) { m.Amount = max(m.Amount, o.Amount) })
)

// totals groups the orders by one of their fields.
func totals(field string, opts ...gormproj.Option) gormproj.Definition {
	return gormproj.InMemory[total]("totals", append(opts, gormproj.Key[order](field))...)
}

func TestAGroupIsTheTotalOfItsPresentMembers(t *testing.T) {
	for name, c := range map[string]struct {
		event        any
		sums, maxima []total
	}{
		"a member arrives":                {orderSaved{"o4", "c1", 6}, []total{{"c1", 18}, {"c2", 1}}, []total{{"c1", 7}, {"c2", 1}}},
		"the greatest member shrinks":     {orderSaved{"o2", "c1", 2}, []total{{"c1", 7}, {"c2", 1}}, []total{{"c1", 5}, {"c2", 1}}},
		"the greatest member moves":       {orderSaved{"o2", "c2", 7}, []total{{"c1", 5}, {"c2", 8}}, []total{{"c1", 5}, {"c2", 7}}},
		"the greatest member is deleted":  {orderRemoved{"o2"}, []total{{"c1", 5}, {"c2", 1}}, []total{{"c1", 5}, {"c2", 1}}},
		"the only member shrinks to zero": {orderSaved{"o3", "c2", 0}, []total{{"c1", 12}, {"c2", 0}}, []total{{"c1", 7}, {"c2", 0}}},
		"the last member moves":           {orderSaved{"o3", "c1", 1}, []total{{"c1", 13}}, []total{{"c1", 7}}},
		"the last member is deleted":      {orderRemoved{"o3"}, []total{{"c1", 12}}, []total{{"c1", 7}}},
	} {
		t.Run(name, func(t *testing.T) {
			sums, maxima := newLane(t, orders(), totals("Customer", sum)), newLane(t, orders(), totals("Customer", maximum))
			events := []any{orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7}, orderSaved{"o3", "c2", 1}, c.event}
			sums.apply(events...)
			wantModels(sums, c.sums...)
			maxima.apply(events...)
			wantModels(maxima, c.maxima...)
		})
	}
}

func TestASumOfFloatsRegainsWhatAHugeMemberRoundedAway(t *testing.T) {
	type dollars struct {
		ID  string
		Sum float64
	}
	small, huge := orderSaved{"o1", "c1", 25}, orderSaved{"o2", "c1", 4e18} // in cents
	for name, events := range map[string][]any{"the huge one came last": {small, huge}, "the huge one came first": {huge, small}} {
		t.Run(name, func(t *testing.T) {
			l := newLane(t, orders(), gormproj.InMemory[dollars]("dollars", gormproj.Key[order]("Customer"),
				gormproj.Group(func(o order, sign int64, d *dollars) { d.Sum += float64(sign*o.Amount) / 100 })))
			for i := range 100 { // a smaller group is made afresh at every retraction
				l.apply(orderSaved{strconv.Itoa(i), "c1", 0})
			}
			l.apply(events...)
			wantModels(l, dollars{"c1", 4e16})
			l.apply(orderSaved{"o2", "c1", 200})
			wantModels(l, dollars{"c1", 2.25})
		})
	}
}

func TestBesideListenersATallyMustBeReversible(t *testing.T) {
	lose := func(tally gormproj.Option) (*lane, error) {
		l := newLane(t, orders(), totals("Customer", tally, gormproj.On(func(customerSaved, *total) {}), gormproj.Key[customerSaved]("ID")))
		l.apply(orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7})
		return l, l.try(orderRemoved{"o2"})
	}
	l, err := lose(sum)
	want(t, err, nil)
	wantModels(l, total{"c1", 5})
	l.apply(orderRemoved{"o1"})
	wantModels(l, total{"c1", 0}) // the model is the listeners' too, so it outlasts its members

	_, err = lose(maximum)
	cause, _, _ := strings.Cut(withoutSite(err), ", and a model with listeners")
	want(t, cause, `event orderRemoved at position 3, key "c1": Group: retracting a member does not undo its tally`)
}

func TestACustomersNewRegionReachesATotalThroughAJoin(t *testing.T) {
	l := newLane(t, customers, orders(joinCustomer), totals("Region", sum))
	l.apply(customerSaved{"c1", "Ann", "north"}, customerSaved{"c2", "Bob", "north"})
	l.apply(orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7}, orderSaved{"o3", "c2", 1})
	wantModels(l, total{"north", 13})
	l.apply(customerSaved{"c1", "Ann", "south"})
	wantModels(l, total{"north", 1}, total{"south", 12})
}

func TestACustomersNewNameReachesATotalThroughAJoin(t *testing.T) {
	type account struct {
		ID, Name string
		Amount   int64
	}
	l := newLane(t, customers, orders(joinCustomer), gormproj.InMemory[account]("accounts", gormproj.Key[order]("Customer"),
		gormproj.Group(func(o order, sign int64, a *account) { a.Name, a.Amount = o.Name, a.Amount+sign*o.Amount })))
	l.apply(customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7}, customerSaved{"c1", "Anna", "north"})
	wantModels(l, account{"c1", "Anna", 12})
}
