package live

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// appliedBy returns how far the upstream has come. It asks the database only if that may be less than wanted.
func (l *Loop) appliedBy(upstream *projection.Projection, wanted int64) (int64, error) {
	if seen := upstream.SeenApplied(); seen >= wanted {
		return seen, nil
	}
	startsOver := upstream.HoldsLostEvents()
	theirs, err := upstream.View.Read(l.Ctx)
	if err != nil {
		return 0, err
	}
	applied := theirs.Applied(state.Live).Full()
	if startsOver {
		applied = 0
	}
	if l.Position < applied {
		return applied, nil
	}
	return applied, l.noteWaitingFor(upstream, theirs)
}

// noteWaitingFor tells the monitor why the worker has nothing to do.
func (l *Loop) noteWaitingFor(upstream *projection.Projection, theirs *state.Snapshot) error {
	_, stopped := theirs.AnyStopped(state.Live)
	applied := theirs.Applied(state.Live).Full()
	moved := applied != l.upstreamAt
	l.upstreamAt = applied
	switch {
	case stopped || theirs.Diverged != "":
		l.Monitor.Blocked(fmt.Errorf("it waits for its upstream %q, which has halted", upstream.Title))
	case theirs.Paused:
		l.Monitor.Blocked(fmt.Errorf("it waits for its upstream %q, which is paused", upstream.Title))
	case moved || upstream.Reporter.AtWorkFor(0) || theirs.Replaying(): // a cutover may be holding it
		l.Monitor.Clear()
	default:
		l.Monitor.Waiting(fmt.Errorf("it waits for its upstream %q", upstream.Title))
		return l.watchPeersOf(upstream)
	}
	return nil
}

// watchPeersOf looks, after a while, whether another process is at work on the upstream.
func (l *Loop) watchPeersOf(upstream *projection.Projection) error {
	if !l.Monitor.StalledFor(l.Projection.Env.StallAfter() / 2) {
		return nil
	}
	peers, err := upstream.Peers(l.Ctx, l.Projection.Env.DB)
	if peers.AtWork {
		l.Monitor.Clear()
	}
	return err
}

// learnFrom hears of an upstream's last repair. It also takes over the event names that the upstream listens to
// in another process, and that this one has no type for. The copy of that upstream must not pass such events either.
func (l *Loop) learnFrom(upstream *projection.Projection) (learned bool, err error) {
	theirs, err := upstream.View.Current(l.Ctx)
	if err == nil {
		err = l.Projection.Env.Log.ReachRepair(l.Ctx, theirs.LastRepair)
	}
	if err != nil || !upstream.Runs(theirs, state.Live) {
		return false, err
	}
	lacking := slices.DeleteFunc(slices.Clone(theirs.Lanes[state.Live].Names), func(name string) bool {
		return !l.Projection.Env.Registry.Lacks(name) || slices.Contains(l.Snapshot.Lanes[state.Live].Names, name)
	})
	if len(lacking) == 0 {
		return false, nil
	}
	return true, l.Projection.Control.Amend(l.Ctx, func(c *projection.Change) error { return c.ListenTo(lacking) })
}
