package chain_test

import (
	"errors"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/chain"
)

type invoice struct{ ID, Name string }

var invoices = published[invoice]("invoices",
	gormproj.Lookup[customer]("Customer", func(_ orderSaved, c customer, i *invoice) { i.Name = c.Name }))

func TestALookupSeesTheModelAsItStoodAtTheEvent(t *testing.T) {
	l := newLane(t, customers, invoices)
	l.apply(customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5})
	l.apply(customerSaved{"c1", "Anna", "north"}, orderSaved{"o2", "c1", 7}, customerRemoved{"c1"})
	wantModels(l, invoice{"o1", "Ann"}, invoice{"o2", "Anna"})
}

func TestALookupOfAMissingModelFailsItsEvent(t *testing.T) {
	l := newLane(t, customers, invoices)
	l.apply(customerSaved{"c1", "Ann", "north"}, customerRemoved{"c1"})
	err := l.try(orderSaved{"o1", "c1", 5})
	want(t, errors.Is(err, chain.ErrNotFound), true)
	want(t, withoutSite(err), `event orderSaved at position 3, key "o1": Lookup: not found: "customers" had no model with the key "c1" at this event`)
}

func TestALookupByPointerGetsNilForAMissingModel(t *testing.T) {
	var seen []*customer
	l := newLane(t, customers, published[invoice]("invoices",
		gormproj.Lookup[customer]("Customer", func(_ orderSaved, c *customer, _ *invoice) { seen = append(seen, c) })))
	l.apply(orderSaved{"o1", "c1", 5}, customerSaved{"c1", "Ann", "north"}, orderSaved{"o2", "c1", 7})
	want(t, seen, []*customer{nil, {"c1", "Ann", "north"}})
}

func TestALookupRefusesAModelWhoseKeyIsParked(t *testing.T) {
	l := newLane(t, customers, invoices)
	l.apply(customerSaved{"c1", "Ann", "north"})
	l.park("customers", "c1")
	want(t, withoutSite(l.try(orderSaved{"o1", "c1", 5})),
		`event orderSaved at position 2, key "o1": Lookup: key "c1" is parked in "customers", so its model is out of date: retry or discard its dead letters there first`)
}
