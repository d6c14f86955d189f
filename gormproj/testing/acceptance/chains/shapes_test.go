package chains_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	Owner struct {
		ID       string
		Balances map[string]int
	}
	Bank struct{ Totals map[string]int }
)

func TestAChainThreeDeepRekeysAndAggregates(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		owners := gormproj.JSON[Owner]("owners", gormproj.PublishState(), gormproj.Key[Account]("Owner"),
			gormproj.Init(func() Owner { return Owner{Balances: map[string]int{}} }),
			gormproj.Listen(func(a Account, o *Owner, d gormproj.Delivery) {
				if o.Balances[a.ID] = a.Balance; d.Deleted {
					delete(o.Balances, a.ID)
				}
			}))
		bank := gormproj.InMemory[Bank]("bank", gormproj.Global(), gormproj.PublishState(),
			gormproj.Init(func() Bank { return Bank{map[string]int{}} }),
			gormproj.On(func(o Owner, b *Bank) {
				b.Totals[o.ID] = 0
				for _, balance := range o.Balances {
					b.Totals[o.ID] += balance
				}
			}))
		history := gormproj.Entity[Trail]("history", gormproj.On(func(b Bank, t *Trail) {
			t.Seen += fmt.Sprint(b.Totals["ann"], "+", b.Totals["bob"], ";")
		}))
		app := start(t, d, history, bank, owners, accounts(entity))
		app.Append(Opened{"a", "ann"}, Deposited{"a", 1}, Opened{"b", "bob"}, Deposited{"b", 2}, Opened{"c", "ann"}, Deposited{"c", 4}, Closed{"a"})
		app.MustSync("accounts")
		check := func() {
			t.Helper()
			testapp.Want(app, "ann", Owner{"ann", map[string]int{"c": 4}})
			testapp.Want(app, "bank", Bank{map[string]int{"ann": 4, "bob": 2}})
			testapp.Want(app, "bank", Trail{"bank", "0+0;1+0;1+0;1+2;1+2;5+2;4+2;"})
		}
		check()
		for _, name := range []string{"history", "owners"} {
			rebuild(t, app, name)
			check()
		}
	})
}

type (
	Left struct {
		ID string
		N  int
	}
	Right Left
)

func TestADiamondDeliversBothSidesOfAnEventBeforeTheNext(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		projections := []gormproj.Projection{
			accounts(entity),
			gormproj.JSON[Left]("left", gormproj.PublishState(), gormproj.On(func(a Account, l *Left) { l.N += a.Balance })),
			gormproj.InMemory[Right]("right", gormproj.PublishState(), gormproj.On(func(a Account, r *Right) { r.N -= a.Balance })),
			gormproj.Entity[Trail]("trails",
				gormproj.On(func(r Right, t *Trail) { t.Seen += fmt.Sprint("R", r.N, ";") }),
				gormproj.On(func(l Left, t *Trail) { t.Seen += fmt.Sprint("L", l.N, ";") }),
				gormproj.On(func(e Deposited, t *Trail) { t.Seen += fmt.Sprint("E", e.Amount, ";") })),
		}
		app := start(t, d, projections...)
		app.Deliver(Deposited{"a", 1})
		app.Deliver(Deposited{"a", 2}, Deposited{"a", 3})
		want := Trail{"a", "E1;L1;R-1;E2;L4;R-4;E3;L10;R-10;"}
		testapp.Want(app, "a", want)
		app.MustStop()

		slices.Reverse(projections)
		app = start(t, d, projections...)
		rebuild(t, app, "trails")
		testapp.Want(app, "a", want)
	})
}

func TestTheSidesOfADiamondDoNotShareAState(t *testing.T) {
	type (
		Top struct {
			ID      string
			Amounts []int
		}
		Kept    Top
		Doubled Top
	)
	each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d,
			gormproj.JSON[Top]("top", gormproj.PublishState(), gormproj.On(func(e Deposited, m *Top) { m.Amounts = append(m.Amounts, e.Amount) })),
			gormproj.JSON[Doubled]("doubled", gormproj.PublishState(),
				gormproj.On(func(top Top, m *Doubled) { m.Amounts = top.Amounts }),
				gormproj.On(func(_ Top, m *Doubled) { m.Amounts[0] *= 2 }, gormproj.Order(1))),
			gormproj.JSON[Kept]("kept", gormproj.PublishState(), gormproj.On(func(top Top, m *Kept) { m.Amounts = top.Amounts })),
			gormproj.JSON[Trail]("trails",
				gormproj.On(func(m Doubled, t *Trail) { t.Seen += fmt.Sprint("doubled", m.Amounts) }),
				gormproj.On(func(m Kept, t *Trail) { t.Seen += fmt.Sprint("kept", m.Amounts) })))
		app.Deliver(Deposited{"a", 1})
		testapp.Want(app, "a", Kept{"a", []int{1}})
		testapp.Want(app, "a", Trail{"a", "doubled[2]kept[1]"})
	})
}

func TestAKeyFansAStateOutOrSkipsIt(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, accounts(document), trails(entity, gormproj.Key[Account](`Balance > 0 ? [Owner, "all"] : []`)))
		app.Deliver(Opened{"a", "ann"}, Opened{"b", "bob"}, Deposited{"a", 1}, Deposited{"b", 2}, Deposited{"a", 3})
		testapp.Want(app, "ann", Trail{"ann", "a=1;a=4;"})
		testapp.Want(app, "all", Trail{"all", "a=1;b=2;a=4;"})
		testapp.WantAbsent[Trail](app, "a")
	})
}

func TestPartitionsOnAChainThatKeepsItsKey(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		for round, parts := range []int{3, 2} {
			app := start(t, d, accounts(entity, gormproj.Partitions(4)), trails(document, gormproj.Partitions(parts)))
			var events []any
			for i := range 16 {
				events = append(events, Deposited{fmt.Sprint(i % 8), 1})
			}
			app.Deliver(events...)
			for i := range 8 {
				want := Trail{ID: fmt.Sprint(i)}
				for n := range 2 * (round + 1) {
					want.Seen += fmt.Sprint(i, "=", n+1, ";")
				}
				testapp.Want(app, want.ID, want)
			}
			app.MustStop()
		}
	})
}

func TestADownstreamInheritsACompositeKey(t *testing.T) {
	type (
		Key struct {
			Account string
			Amount  int
		}
		Tally struct {
			Account string `gorm:"primaryKey"`
			Amount  int    `gorm:"primaryKey"`
			Times   int
		}
		Sum struct {
			Amount  int    `gorm:"primaryKey"`
			Account string `gorm:"primaryKey"`
			Total   int
		}
	)
	each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d,
			gormproj.Entity[Tally]("tallies", gormproj.PublishState(), gormproj.Key[Deposited]("{Account: Account, Amount: Amount}"),
				gormproj.On(func(_ Deposited, m *Tally) { m.Times++ })),
			gormproj.Entity[Sum]("sums", gormproj.On(func(m Tally, s *Sum) { s.Total = m.Times * m.Amount })))
		app.Deliver(Deposited{"a", 5}, Deposited{"a", 7}, Deposited{"a", 5})
		testapp.Want(app, Key{"a", 5}, Sum{5, "a", 10})
		testapp.Want(app, Key{"a", 7}, Sum{7, "a", 7})
	})
}

func TestAnUpstreamsStateHasItsChildrenInKeyOrder(t *testing.T) {
	type (
		Line struct {
			LedgerID string `gorm:"primaryKey"`
			Amount   int    `gorm:"primaryKey;autoIncrement:false"`
		}
		Ledger struct {
			ID    string
			Lines []Line
		}
	)
	each(t, func(t *testing.T, d dbtest.Database) {
		projections := []gormproj.Projection{
			gormproj.Entity[Ledger]("ledgers", gormproj.PublishState(),
				gormproj.On(func(e Deposited, l *Ledger) { l.Lines = append(l.Lines, Line{Amount: e.Amount}) }),
				gormproj.On(func(Closed, *Ledger) {}, gormproj.Delete())),
			gormproj.JSON[Trail]("trails", gormproj.On(func(l *Ledger, t *Trail) { t.Seen += fmt.Sprint(l.Lines) })),
		}
		app := start(t, d, projections...)
		app.Deliver(Deposited{"a", 3}, Deposited{"a", 1})
		app.MustStop()
		app = start(t, d, projections...)
		app.Deliver(Deposited{"a", 2}, Closed{"a"}, Deposited{"a", 9})
		want := Trail{"a", "[{a 3}][{a 1} {a 3}][{a 1} {a 2} {a 3}][{a 1} {a 2} {a 3}][{a 9}]"}
		testapp.Want(app, "a", want)
		rebuild(t, app, "trails")
		testapp.Want(app, "a", want)
		testapp.Want(app, "a", Ledger{"a", []Line{{"a", 9}}})
	})
}
