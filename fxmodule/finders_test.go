package fxmodule_test

import (
	"context"
	"slices"
	"testing"

	"go.uber.org/fx"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type (
	Rich struct {
		FindByTotalGreaterThan func(context.Context, int) ([]Balance, error)
	}
	Census struct {
		CountAll func(context.Context) (int64, error)
	}
)

func TestFindersWorkWithOrWithoutARepository(t *testing.T) {
	for name, repository := range map[string]fx.Option{"alone": fx.Options(), "with a repository": fxmodule.Repository[Balance]()} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *gorm.DB) {
				var rich *Rich
				engine := start(t, base(db), repository,
					fxmodule.Projections(NewBalances), fxmodule.Finders[Balance, Rich](), fx.Populate(&rich))
				deliver(t, db, engine, Deposited{"a", 10}, Deposited{"b", 3})

				got, err := rich.FindByTotalGreaterThan(t.Context(), 5)
				if want := []Balance{{"a", 9}}; err != nil || !slices.Equal(got, want) {
					t.Errorf("found %v, %v; want %v", got, err, want)
				}
			})
		})
	}
}

func TestAProjectionMayDependOnFinders(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		seen := make(chan int64, 1)
		newAuditor := func(census *Census) gormproj.Definition {
			return gormproj.Effects("auditor", gormproj.Listen(func(ctx context.Context, _ Audited) error {
				n, err := census.CountAll(ctx)
				if err == nil {
					seen <- n
				}
				return err
			}))
		}
		engine := start(t, base(db), fxmodule.Events(audited), fxmodule.Projections(NewBalances, newAuditor),
			fxmodule.Finders[Balance, Census](), fxmodule.Finders[Balance, Rich]())
		deliver(t, db, engine, Deposited{"a", 10}, Deposited{"b", 3})
		deliver(t, db, engine, Audited{"a"})
		if got := <-seen; got != 2 {
			t.Errorf("the auditor counted %d, want 2", got)
		}
	})
}

func TestMistakenFindersFailStartEvenIfUnused(t *testing.T) {
	type misnamed struct {
		FindByColour func(context.Context, string) ([]Balance, error)
	}
	type mistyped struct{ CountAll func() int }
	for want, finders := range map[string]fx.Option{
		"misnamed.FindByColour": fxmodule.Finders[Balance, misnamed](),
		"mistyped.CountAll":     fxmodule.Finders[Balance, mistyped](),
		"pointer to a struct":   fxmodule.Finders[Balance, int](),
		"Audited":               fxmodule.Finders[Audited, Census](), // no projection's model
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			// fx invokes in order, so the finders are bound before or after Register.
			projections := fxmodule.Projections(NewBalances)
			wantError(t, fx.New(fx.Module("early", finders), base(testkit.SQLite(t)), projections).Start(t.Context()), want)
			wantError(t, fx.New(base(testkit.SQLite(t)), projections, finders).Start(t.Context()), want)
		})
	}
}
