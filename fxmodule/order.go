package fxmodule

import (
	"cmp"
	"fmt"
	"slices"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/projections/projections/gormproj"
)

// fx runs lifecycle hooks in the order in which they were added. The engine's must follow those of the
// projections' dependencies, and precede those of whatever else uses it. The engine cannot simply depend on
// the projections, as they may depend on it. So they are constructed before any invocation can ask for the
// engine, and its hook is added as soon as both exist.

// collectEarly constructs the projections. A module's logger is the only thing that fx constructs before it
// runs the invocations. This one's module is empty, so it has nothing to log.
var collectEarly = fx.Module("collect", fx.WithLogger(func(earlyIn) fxevent.Logger { return fxevent.NopLogger }))

type earlyIn struct {
	fx.In
	// It is optional so that a missing dependency is left to Module's invocation, which fx reports better.
	Collected collected `optional:"true"`
}

// assembly brings the engine and its projections together, whichever is constructed first.
type assembly struct {
	lifecycle   fx.Lifecycle
	engine      *gormproj.Engine
	projections []gormproj.Projection
	collected   collected
}

func newAssembly(lifecycle fx.Lifecycle) *assembly { return &assembly{lifecycle: lifecycle} }

// collected is provided once the assembly has the projections.
type collected bool

type projectionsIn struct {
	fx.In
	Projections []gormproj.Projection `group:"gormproj.projections"`
}

func collect(a *assembly, in projectionsIn) (collected, error) {
	// fx gives a group in random order. Sort it, so that startup errors come in a stable order.
	a.projections = slices.SortedFunc(slices.Values(in.Projections), func(p, q gormproj.Projection) int {
		return cmp.Compare(fmt.Sprintf("%T", p), fmt.Sprintf("%T", q))
	})
	a.collected = true
	return a.collected, a.registerIfComplete()
}

func (a *assembly) registerIfComplete() error {
	if a.engine == nil || !a.collected {
		return nil
	}
	if err := a.engine.Register(a.projections...); err != nil {
		return err
	}
	a.lifecycle.Append(fx.StartStopHook(a.engine.Start, a.engine.Stop))
	return nil
}
