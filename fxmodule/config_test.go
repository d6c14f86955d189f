package fxmodule_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type settings struct{}

func newConfig(settings) gormproj.Config {
	return gormproj.Config{Events: []gormproj.EventType{audited}}
}

func TestAConfigThatCannotReachTheEngineFailsStartup(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		option fx.Option
		want   []string
	}{
		"lacks a dependency":  {fx.Provide(newConfig), []string{"gormproj.Config", "newConfig", "dependency"}},
		"private":             {fx.Module("m", fx.Supply(settings{}), fx.Provide(newConfig, fx.Private)), []string{"newConfig", "fx.Private"}},
		"supplied in private": {fx.Module("m", fx.Supply(gormproj.Config{}, fx.Private)), []string{"fx.Private"}},
		"a private pointer":   {fx.Module("m", fx.Supply(&gormproj.Config{}, fx.Private)), []string{"as a value"}},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, fx.New(base(testkit.SQLite(t)), c.option).Err(), c.want...) })
	}
}

func TestAConfigThatCanReachTheEngineIsUsed(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]fx.Option{
		"from another module":   fx.Options(fxmodule.Module, fx.Module("m", fx.Provide(newConfig))),
		"private beside Module": fx.Module("m", fxmodule.Module, fx.Provide(newConfig, fx.Private)),
		"beside a private one":  fx.Options(fxmodule.Module, fx.Provide(newConfig), fx.Module("m", fx.Supply(gormproj.Config{}, fx.Private))),
		"replaced":              fx.Options(fxmodule.Module, fx.Replace(newConfig(settings{}))),
	} {
		t.Run(name, func(t *testing.T) {
			db := testkit.SQLite(t)
			start(t, fx.NopLogger, fx.Supply(db, settings{}), option)
			must(t, gormproj.Append(db, Audited{"a"}))
		})
	}
}

func TestAZeroConfigIsAConfig(t *testing.T) {
	t.Parallel()
	must(t, fx.New(base(testkit.SQLite(t)), fx.Supply(gormproj.Config{})).Err())
}
