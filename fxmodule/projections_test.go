package fxmodule_test

import (
	"errors"
	"slices"
	"testing"

	"go.uber.org/fx"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

// Named is a projection whose name tells a test that it was registered.
type Named string

func (n Named) Define() gormproj.Definition {
	return gormproj.Effects(string(n), gormproj.Listen(func(Deposited) {}))
}

func TestEveryShapeOfConstructorIsFound(t *testing.T) {
	type Inner struct {
		fx.Out
		B Named `name:"b"`
	}
	type out struct {
		fx.Out
		A     Named `name:"a"`
		Inner Inner
		Other int
	}
	for name, c := range map[string]struct {
		option fx.Option
		want   []string
	}{
		"several results": {
			fxmodule.Projections(func() (int, Named, *Balances, error) { return 0, "a", NewBalances(0), nil }),
			[]string{"a", "balances"},
		},
		"result struct": {
			fxmodule.Projections(func() out { return out{A: "a", Inner: Inner{B: "b"}} }),
			[]string{"a", "b"},
		},
		"no type of their own": {
			fxmodule.Projections(
				Named("a").Define, Named("b").Define,
				func() gormproj.Projection { return Named("c") },
				func() (gormproj.Projection, error) { return Named("d"), nil },
			),
			[]string{"a", "b", "c", "d"},
		},
		"annotated": {
			fx.Options(
				fx.Supply(fx.Annotated{Name: "in", Target: "a"}),
				fxmodule.Projections(fx.Annotate(func(s string) Named { return Named(s) },
					fx.ParamTags(`name:"in"`), fx.ResultTags(`name:"out"`))),
			),
			[]string{"a"},
		},
		"private": {
			fx.Options(
				fx.Module("a", fxmodule.Projections(func() Named { return "a" }, fx.Private)),
				fx.Module("b", fxmodule.Projections(fx.Private, func() Named { return "b" })),
			),
			[]string{"a", "b"},
		},
		"decorated": {
			fx.Options(
				fxmodule.Projections(func() Named { return "a" }),
				fx.Decorate(func(n Named) Named { return n + "-decorated" }),
			),
			[]string{"a-decorated"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			statuses, err := start(t, base(testkit.SQLite(t)), c.option).Status(t.Context())
			must(t, err)
			var got []string
			for _, s := range statuses {
				got = append(got, s.Name)
			}
			if slices.Sort(got); !slices.Equal(got, c.want) {
				t.Errorf("registered %q, want %q", got, c.want)
			}
		})
	}
}

func TestMistakesFailTheApp(t *testing.T) {
	type grouped struct {
		fx.Out
		P Named `group:"mine"`
	}
	deaf := func(name string) func() gormproj.Definition {
		return func() gormproj.Definition { return gormproj.Effects(name, gormproj.Listen(func(Audited) {})) }
	}
	for name, c := range map[string]struct {
		constructors []any
		want         []string
	}{
		"no projection":     {[]any{NewBalances, func() int { return 0 }}, []string{"projections_test.go:", "argument 2", "func() int yields no gormproj.Projection"}},
		"pointer receiver":  {[]any{func() Balances { return Balances{} }}, []string{"return *fxmodule_test.Balances"}},
		"a value":           {[]any{Named("a")}, []string{"fxmodule_test.Named is not a constructor"}},
		"nil":               {[]any{nil}, []string{"nil is not a constructor"}},
		"value group":       {[]any{func() grouped { return grouped{} }}, []string{`value group "mine"`}},
		"bad annotation":    {[]any{fx.Annotate(NewBalances, fx.ParamTags(`bad:"x"`))}, []string{"argument 1", "tag"}},
		"constructor fails": {[]any{func() (Named, error) { return "", errors.New("no paper") }}, []string{"no paper"}},
		"nil result":        {[]any{func() gormproj.Projection { return nil }}, []string{"nil"}},
		"all in one error":  {[]any{deaf("first"), deaf("second")}, []string{`"first"`, `"second"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantError(t, fx.New(base(testkit.SQLite(t)), fxmodule.Projections(c.constructors...)).Err(), c.want...)
		})
	}
}

func TestProjectionsWithoutModuleFail(t *testing.T) {
	wantError(t, fx.New(fx.NopLogger, fxmodule.Projections(Named("a").Define)).Err(), "missing type: *gormproj.Engine")
}
