// Package fxmodule runs a [gormproj.Engine] inside an fx application.
//
//	fx.New(
//		fx.Provide(openDB), // the app's own *gorm.DB
//		fxmodule.Module,
//		fxmodule.Events(gormproj.Event[MoneyDeposited]("bank.MoneyDeposited")),
//		fxmodule.Projections(NewSummaries),
//		fxmodule.Repository[AccountSummary](),
//	)
//
// The options may come in any order, from any fx.Module. [Events] and
// [Projections] may be repeated; the others provide a type, and so come once.
package fxmodule

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"

	"go.uber.org/fx"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Module provides a *[gormproj.Engine] that starts and stops with the app.
//
// It consumes a *gorm.DB and, if the app provides them, a [gormproj.Config]
// and a *slog.Logger, which serves when the Config names no logger. A Config that
// is provided but cannot be built, or is private to another module, fails startup.
//
// Starting does not wait for projections to catch up, so a backlog cannot use
// up fx's start timeout; call [gormproj.Engine.Sync] to wait. The engine starts
// after the projections and their dependencies, and before everything else that
// depends on it, wherever that is listed. They stop in the reverse order. For that,
// the projections are constructed before any fx.Invoke runs.
var Module fx.Option = fx.Module("gormproj",
	fx.Provide(newEngine, func() included { return true }),
	fx.Provide(reachConfig, newAssembly, collect, fx.Private),
	collectEarly,
	fx.Invoke(func(requiredIn) {}),
)

// requiredIn is constructed even if the app uses none of it.
type requiredIn struct {
	fx.In
	Collected collected
	Engine    *gormproj.Engine
	Finders   []any `group:"gormproj.finders"`
}

// included is provided by Module.
type included bool

type includedIn struct {
	fx.In
	Included included `optional:"true"`
}

// needsModule fails an app in which an option would silently do nothing. It does
// not ask for the engine, as that would start it before the modules that are listed next.
var needsModule = fx.Invoke(func(in includedIn) error {
	if !in.Included {
		return errors.New("fxmodule: missing type: *gormproj.Engine: add fxmodule.Module to the app")
	}
	return nil
})

// Events registers event types, in addition to those in [gormproj.Config].
func Events(types ...gormproj.EventType) fx.Option {
	return fx.Provide(func() eventsOut { return eventsOut{Events: types} })
}

// Repository provides a *[gormproj.Repository] of the read model M. Any
// component may depend on it, a projection included. Give it once for each M.
func Repository[M any]() fx.Option {
	return fx.Provide(gormproj.NewRepository[M])
}

// Finders provides a *F, a struct of func fields that [gormproj.Repository.Bind]
// has filled with queries on the read model M. It does not need [Repository].
// A mistake in F keeps the app from starting, even if nothing depends on F.
func Finders[M, F any]() fx.Option {
	return fx.Options(
		fx.Provide(func(engine *gormproj.Engine) (*F, error) {
			finders := new(F)
			return finders, gormproj.NewRepository[M](engine).Bind(finders)
		}),
		fx.Provide(fx.Annotate(func(finders *F) any { return finders }, fx.ResultTags(`group:"gormproj.finders"`))),
		needsModule,
	)
}

type eventsOut struct {
	fx.Out
	Events []gormproj.EventType `group:"gormproj.events,flatten"`
}

type engineIn struct {
	fx.In
	DB      *gorm.DB
	Config  gormproj.Config  `optional:"true"`
	Reached configReached    `optional:"true"`
	Pointer *gormproj.Config `optional:"true"`
	Graph   fx.DotGraph
	Logger  *slog.Logger         `optional:"true"`
	Events  []gormproj.EventType `group:"gormproj.events"`
}

func newEngine(a *assembly, in engineIn) (_ *gormproj.Engine, err error) {
	if err := in.checkConfig(); err != nil {
		return nil, err
	}
	cfg := in.Config
	cfg.Events = slices.Concat(cfg.Events, in.Events)
	cfg.Logger = cmp.Or(cfg.Logger, in.Logger)
	a.engine, err = gormproj.New(in.DB, cfg)
	if err != nil {
		return nil, err
	}
	return a.engine, a.registerIfComplete()
}
