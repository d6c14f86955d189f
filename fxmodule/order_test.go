package fxmodule_test

import (
	"context"
	"slices"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

// states notes, from lifecycle hooks, whether the engine runs.
type states struct {
	engine *gormproj.Engine
	seen   []string
}

func (s *states) hook(name string) fx.Hook {
	note := func(ctx context.Context) error {
		all, err := s.engine.Status(ctx)
		if err == nil && all[0].State == gormproj.StateStopped {
			s.seen = append(s.seen, name+" outside")
		} else {
			s.seen = append(s.seen, name+" inside")
		}
		return err
	}
	return fx.Hook{OnStart: note, OnStop: note}
}

func (s *states) want(t *testing.T, starts ...string) {
	t.Helper()
	stops := slices.Clone(starts)
	slices.Reverse(stops)
	if want := slices.Concat(starts, stops); !slices.Equal(s.seen, want) {
		t.Errorf("the hooks ran as %q, want %q", s.seen, want)
	}
}

func TestWhatUsesTheEngineRunsWithinItWhereverItIsListed(t *testing.T) {
	type (
		repository = *gormproj.Repository[Balance]
		finders    struct {
			FindByTotalGreaterThan func(context.Context, int) ([]Balance, error)
		}
		mailer struct{ built int }
	)
	for name, projectionReads := range map[string]bool{"a plain projection": false, "a projection that needs a repository": true} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *gorm.DB) {
				var s states
				var m mailer
				var newMailer any = func(lc fx.Lifecycle) *mailer {
					m.built++
					lc.Append(s.hook("mailer"))
					return &m
				}
				if plain := newMailer.(func(fx.Lifecycle) *mailer); projectionReads {
					newMailer = func(lc fx.Lifecycle, _ repository) *mailer { return plain(lc) }
				}
				early := func(lc fx.Lifecycle, balances repository, f *finders, _ *mailer) {
					lc.Append(s.hook("server"))
					depositAndRead := func(ctx context.Context) error {
						if _, err := f.FindByTotalGreaterThan(ctx, 0); err != nil {
							return err
						}
						must(t, gormproj.Append(db, Deposited{"a", 10}))
						return balances.Wait(ctx)
					}
					lc.Append(fx.StartStopHook(depositAndRead, depositAndRead))
				}
				fxtest.New(t, fx.Module("early", fx.Invoke(early)), base(db), fx.Populate(&s.engine),
					fxmodule.Repository[Balance](), fxmodule.Finders[Balance, finders](), fx.Provide(newMailer),
					fxmodule.Projections(func(fee Fee, _ *mailer) *Balances { return NewBalances(fee) }),
				).RequireStart().RequireStop()

				s.want(t, "mailer outside", "server inside")
				wantTotal(t, db, 18)
				if m.built != 1 {
					t.Errorf("the mailer was constructed %d times", m.built)
				}
			})
		})
	}
}

func TestAnEarlierModuleThatDoesNotUseTheEngineRunsAroundIt(t *testing.T) {
	type finders struct {
		FindByTotalGreaterThan func(context.Context, int) ([]Balance, error)
	}
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		var s states
		fxtest.New(t,
			fx.Module("balances", fxmodule.Projections(NewBalances), fxmodule.Finders[Balance, finders]()),
			fx.Module("database", fx.Invoke(func(lc fx.Lifecycle, _ *gorm.DB) { lc.Append(s.hook("database")) })),
			base(db), fx.Populate(&s.engine),
		).RequireStart().RequireStop()
		s.want(t, "database outside")
	})
}
