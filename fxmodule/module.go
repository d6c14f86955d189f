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
	"fmt"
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
// after the projections' dependencies, and stops before them.
var Module fx.Option = fx.Module("gormproj",
	fx.Provide(newEngine),
	fx.Provide(reachConfig, fx.Private),
	fx.Invoke(register),
)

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
		fx.Invoke(func(*F) {}),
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

func newEngine(in engineIn) (*gormproj.Engine, error) {
	if err := in.checkConfig(); err != nil {
		return nil, err
	}
	cfg := in.Config
	cfg.Events = slices.Concat(cfg.Events, in.Events)
	cfg.Logger = cmp.Or(cfg.Logger, in.Logger)
	return gormproj.New(in.DB, cfg)
}

type projectionsIn struct {
	fx.In
	Projections []gormproj.Projection `group:"gormproj.projections"`
}

// register is separate from newEngine for two reasons. A projection can then depend on the engine. And the
// engine's lifecycle hook is added after those of the projections' dependencies, so it starts after them
// and stops before them.
func register(lc fx.Lifecycle, engine *gormproj.Engine, in projectionsIn) error {
	// fx gives a group in random order. Sort it, so that startup errors come in a stable order.
	slices.SortFunc(in.Projections, func(a, b gormproj.Projection) int {
		return cmp.Compare(fmt.Sprintf("%T", a), fmt.Sprintf("%T", b))
	})
	if err := engine.Register(in.Projections...); err != nil {
		return err
	}
	lc.Append(fx.StartStopHook(engine.Start, engine.Stop))
	return nil
}
