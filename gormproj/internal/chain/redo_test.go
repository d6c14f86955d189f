package chain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/state"
)

// park holds the key's later work, as a failure would. It returns the letter of that failure.
func (l *lane) park(stage, key string) state.Letter {
	parked := state.StageKey{Stage: stage, Key: key}
	l.Verdicts.Parked.Set(map[state.StageKey]int{parked: 1})
	return state.Letter{StageKey: parked, Verdict: state.Parked, Work: state.Work{Keys: []string{key}}}
}

func TestRedoTakesAParkedEventDownTheChain(t *testing.T) {
	l := newLane(t, orders(), totals("Customer", sum))
	l.park("orders", "o1")
	l.apply(orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7})
	wantModels(l, total{"c1", 7})
	want(t, len(l.Letters), 1)
	want(t, l.Redo(l.Letters[0], l.log[0]), nil)
	wantModels(l, total{"c1", 12})
}

func TestRedoLooksUpOnlyWhatTheLetterKept(t *testing.T) {
	l := newLane(t, customers, invoices)
	l.park("invoices", "o1")
	l.apply(customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5}, customerSaved{"c1", "Anna", "north"})
	redacted := l.Letters[0]
	redacted.Input = nil
	want(t, fmt.Sprint(l.Redo(redacted, l.log[1])),
		`this dead letter has not kept the model "c1" of "customers", as it was redacted or the code has changed: rebuild the projection, or discard the letter`)
	want(t, l.Redo(l.Letters[0], l.log[1]), nil)
	wantModels(l, invoice{"o1", "Ann"})
}

func TestRedoMakesAParkedGroupAfreshFromItsPresentMembers(t *testing.T) {
	l := newLane(t, orders(), totals("Customer", sum))
	l.apply(orderSaved{"o1", "c1", 5})
	letter := l.park("totals", "c1")
	letter.Source, letter.Role = "orders", "add"
	l.apply(orderSaved{"o2", "c1", 7}, orderSaved{"o3", "c1", 1}, orderRemoved{"o1"})
	wantModels(l, total{"c1", 5})
	want(t, l.Redo(letter, l.log[1]), nil)
	wantModels(l, total{"c1", 8})
}

func TestReleaseMakesUpForTheFillsThatAParkedKeyMissed(t *testing.T) {
	l := newLane(t, customers, orders(joinCustomer))
	l.apply(orderSaved{"o1", "c1", 5})
	letter := l.park("orders", "o1")
	l.apply(customerSaved{"c1", "Ann", "north"})
	wantModels(l, order{"o1", "c1", 5, "", ""})
	want(t, l.Letters, nil)
	want(t, l.Release(letter, l.log[0]), nil)
	wantModels(l, order{"o1", "c1", 5, "Ann", "north"})
}

func TestReplaceReachesJoinsAndGroupsButNoListener(t *testing.T) {
	listen := gormproj.On(func(_ customer, m *total) { m.Amount += 100 })
	l := newLane(t, customers, orders(joinCustomer), totals("Region", sum, listen, gormproj.Key[customer]("Region")))
	l.apply(customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5})
	wantModels(l, total{"north", 105})
	want(t, l.Replace(l.stages.Named("customers"), "c1", &customer{"c1", "Ann", "south"}, 2, time.Time{}), nil)
	wantModels(l, total{"north", 100}, total{"south", 5})
	want(t, l.Replace(l.stages.Named("orders"), "o1", nil, 2, time.Time{}), nil)
	wantModels(l, total{"north", 100}, total{"south", 0})
}

func TestOverrideAppliesOnlyTheModelsInItsRange(t *testing.T) {
	l := newLane(t, customers)
	for i, key := range []string{"c1", "c2", "c3"} {
		l.Verdicts.Accept(state.Letter{
			Position: int64(i + 1), StageKey: state.StageKey{Stage: "customers", Key: key}, Verdict: state.Override, Model: &customer{ID: key},
		})
	}
	want(t, l.Override(1, 2), nil)
	wantModels(l, customer{ID: "c2"})
}

func TestUnindexTakesAModelOutOfTheIndexesOfJoinsAndGroups(t *testing.T) {
	l := newLane(t, customers, orders(joinCustomer), totals("Region", sum))
	l.apply(customerSaved{"c1", "Ann", "north"}, orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 5})
	stage := l.stages.Named("orders")
	l.Unindex(stage, "o1", &order{"o1", "c1", 5, "Ann", "north"})
	want(t, l.indexes[stage.Joins[0].Index], index{"c1": {"o2"}})
	want(t, l.indexes[l.stages.Own().Tallies[0].Index], index{"north": {"o2"}})
}
