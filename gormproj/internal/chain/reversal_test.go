package chain_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
)

// withListener keeps a group's model from being made afresh.
func withListener[M any](name string, tally gormproj.Option) gormproj.Definition {
	return gormproj.InMemory[M](name, gormproj.Key[order]("Customer"), tally, gormproj.On(func(customerSaved, *M) {}), gormproj.Key[customerSaved]("ID"))
}

func wantIrreversible(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "does not undo its tally") {
		t.Fatalf("the error is %v, not that of an irreversible tally", err)
	}
}

func TestBesideListenersAMaximumFailsOnceItWouldBeWrong(t *testing.T) {
	for name, events := range map[string][]any{
		"its only member leaves":     {orderSaved{"o1", "c1", 10}},
		"the second of a tie leaves": {orderSaved{"o2", "c1", 10}, orderSaved{"o1", "c1", 10}, orderSaved{"o3", "c1", 5}, orderRemoved{"o2"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLane(t, orders(), withListener[total]("totals", maximum))
			l.apply(events...)
			wantModels(l, total{"c1", 10})
			wantIrreversible(t, l.try(orderRemoved{"o1"}))
		})
	}
}

func TestBesideListenersATallyMaySetWhatItsMembersShare(t *testing.T) {
	type account struct {
		ID, Customer string
		Amount       int64
	}
	l := newLane(t, orders(), withListener[account]("accounts",
		gormproj.Group(func(o order, sign int64, a *account) { a.Customer, a.Amount = o.Customer, a.Amount+sign*o.Amount })))
	l.apply(orderSaved{"o1", "c1", 5}, orderSaved{"o2", "c1", 7}, orderRemoved{"o1"}, orderRemoved{"o2"}, orderSaved{"o3", "c1", 1})
	wantModels(l, account{"c1", "c1", 1})
}

func TestAMaximumThatItsRetractionResetsIsMadeAfresh(t *testing.T) {
	l := newLane(t, orders(), totals("Customer", gormproj.Group(func(o order, sign int64, m *total) {
		if sign > 0 {
			m.Amount = max(m.Amount, o.Amount)
		} else if o.Amount == m.Amount {
			m.Amount = 0
		}
	})))
	l.apply(orderSaved{"o1", "c1", 9}, orderSaved{"o2", "c1", 5}, orderRemoved{"o1"})
	wantModels(l, total{"c1", 5})
}

func TestAMaximumOfCloseFloatsIsNotTakenForASum(t *testing.T) {
	type latest struct {
		ID      string
		Seconds float64
	}
	const epoch = 1_700_000_000
	tally := gormproj.Group(func(o order, _ int64, m *latest) { m.Seconds = max(m.Seconds, float64(o.Amount)) })
	alone := newLane(t, orders(), gormproj.InMemory[latest]("latest", gormproj.Key[order]("Customer"), tally))
	besideListener := newLane(t, orders(), withListener[latest]("latest", tally))
	for i := range int64(100) { // a smaller group is made afresh at every retraction
		saved := orderSaved{strconv.FormatInt(i, 10), "c1", epoch + i}
		alone.apply(saved)
		besideListener.apply(saved)
	}
	alone.apply(orderRemoved{"99"})
	wantModels(alone, latest{"c1", epoch + 98})
	wantIrreversible(t, besideListener.try(orderRemoved{"99"}))
}
