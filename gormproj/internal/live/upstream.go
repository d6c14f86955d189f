package live

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/plan"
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
		l.Monitor.Blocked(fmt.Errorf("it waits for its upstream %q, which has halted", upstream.Name))
	case theirs.Paused:
		l.Monitor.Blocked(fmt.Errorf("it waits for its upstream %q, which is paused", upstream.Name))
	case moved || upstream.Reporter.AtWorkFor(0) || theirs.Replaying(): // a cutover may be holding it
		l.Monitor.Clear()
	default:
		l.Monitor.Waiting(fmt.Errorf("it waits for its upstream %q", upstream.Name))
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

// learnNames takes over the event names that an upstream listens to in another process,
// and that this one has no type for. The copy of that upstream must not pass such events either.
func (l *Loop) learnNames(upstream *projection.Projection) (learned bool, err error) {
	theirs, err := upstream.View.Current(l.Ctx)
	if err != nil || !upstream.Runs(theirs, state.Live) {
		return false, err
	}
	lacking := slices.DeleteFunc(slices.Clone(theirs.Lanes[state.Live].Names), func(name string) bool {
		return l.Projection.Env.Registry.Named(name) != nil || slices.Contains(l.Snapshot.Lanes[state.Live].Names, name)
	})
	if len(lacking) == 0 {
		return false, nil
	}
	return true, l.Projection.Control.Amend(l.Ctx, func(c *projection.Change) error {
		c.ListenTo(lacking)
		return nil
	})
}

// lateRetries tracks the skipped letters that upstreams have since retried. The loop
// skips that work too, and applies it when it reaches the position where the upstream did.
type lateRetries struct {
	ahead    []state.Letter
	followed map[string]bool // by letter ID
}

// followsLateRetries reports whether the loop may have work at a position even if it hears no event there.
func (l *Loop) followsLateRetries() bool {
	return slices.ContainsFunc(l.Projection.Upstreams, func(upstream *projection.Projection) bool { return upstream.Plan.Policy == plan.Skip })
}

func (r *lateRetries) dueAt(position int64) (due []state.Letter) {
	for _, record := range r.ahead {
		if record.Position == position && !r.followed[record.ID()] {
			due = append(due, record)
		}
	}
	return due
}

// planLateRetries has the pipeline skip the work of late retries, and lowers the limit to where the first is due.
func (l *Loop) planLateRetries(tx *database.Tx, position, limit int64) (int64, error) {
	records, err := deadletter.LateRetries(l.Ctx, tx, l.Projection, position)
	for _, record := range records {
		if record.Position > position || !l.late.followed[record.ID()] {
			limit = min(limit, record.Position)
		}
		l.Pipeline.Verdicts.Accept(record.AsSkipped())
	}
	l.late.ahead = records
	return limit, err
}

func (l *Loop) followLateRetries(due []state.Letter) error {
	if err := deadletter.FollowLateRetries(l.Stopping, l.Projection, l.Position); err != nil {
		return err
	}
	for _, record := range due {
		l.late.followed[record.ID()] = true
	}
	return nil
}
