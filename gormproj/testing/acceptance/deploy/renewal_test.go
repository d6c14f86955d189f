package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// gate holds up the listeners that run for a sample, while it is shut.
type gate struct {
	shut   atomic.Bool
	opened chan struct{}
	open   func()
}

func newGate(t *testing.T) *gate {
	t.Helper()
	g := &gate{opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) charge(factor int) gormproj.Option {
	return gormproj.On(func(e Charged, a *Account) {
		if g.shut.Load() && testapp.Sampling() {
			<-g.opened
		}
		a.Total += factor * e.Cents
	})
}

func TestASlowComparisonGoesOnAfterStart(t *testing.T) {
	type next struct{ factor, rebuilds int }
	eachOf(t, map[string]next{"alike": {1, 0}, "other": {2, 1}}, func(t *testing.T, d dbtest.Database, n next) {
		release(t, d, charged(100), accounts(charge))
		g := newGate(t)
		g.shut.Store(true)
		p := idle(t, d, events, accounts(g.charge(n.factor)))
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		testapp.Must(t, p.Start(ctx))
		testapp.Mentions(t, errors.New(p.StatusOf("accounts").Change), "still being tried")

		p.Append(charged(5)...)
		brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := p.Sync(brief); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("Sync: %v; want it to wait for the comparison", err)
		}
		testapp.Want(p.App, "a", Account{"a", 100})

		g.open()
		p.wantTotal("a", n.factor*105)
		p.wantRebuilds(n.rebuilds)
		p.wantLive("accounts")
	})
}

func manyCharges() []any {
	history := make([]any, 400)
	for i := range history {
		history[i] = Charged{fmt.Sprint(i), 1, "shop"}
	}
	return history
}

func TestTheLatestEventsAreAddedToASample(t *testing.T) {
	capped := gormproj.On(func(e Charged, a *Account) { a.Total += min(e.Cents, 50) })
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, manyCharges(), accounts(charge))
		release(t, d, charged(100), accounts(charge))
		release(t, d, charged(1), accounts(refactored))
		start(t, d, accounts(capped)).wantTotal("a", 51)
	})
}

func TestAThresholdThatOnlyTheLatestEventsCrossIsNoticed(t *testing.T) {
	limited := gormproj.On(func(e Charged, a *Account) { a.Total = min(a.Total+e.Cents, 48) })
	rounds := func(count int) (history []any) {
		for i := range 10 * count {
			history = append(history, Charged{fmt.Sprint(i % 10), 1, "shop"})
		}
		return history
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, rounds(46), accounts(charge))
		release(t, d, rounds(4), accounts(charge))
		start(t, d, accounts(limited)).wantTotal("0", 48)
	})
}

func TestStopDoesNotWarnOfASampleThatLacksOnlyTheLatestEvents(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		release(t, d, manyCharges(), accounts(charge))
		g := newGate(t)
		p := start(t, d, accounts(g.charge(1)))
		p.MustSync()
		g.shut.Store(true)
		p.Deliver(charged(100)...)
		p.MustStop()
		if strings.Contains(p.logged(), "level=WARN") {
			t.Fatal(p.logged())
		}
		start(t, d, accounts(double)).wantTotal("a", 200)
	})
}
