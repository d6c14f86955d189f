package track

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
)

// Compact does the rounds of compaction that are due. Each follows the last by at least grace.
//
// Any reader may miss a state that a later change has superseded. One that has had a row's state must get its deletion.
// So a deletion goes a round after the row's states, and only once every stored reader has passed it.
func Compact(ctx context.Context, p *projection.Projection, grace time.Duration) error {
	c := newCompactor(p)
	for {
		record, err := state.ReadTrack(ctx, c.db, c.name)
		if record == nil || record.History || record.Retiring {
			return err
		}
		switch at := record.Compaction; {
		case at.Deletions < at.DeletionsGoal:
			err = c.removeDeletions(ctx, at)
		case at.States < at.StatesGoal:
			err = c.removeStates(ctx, at)
		case c.begun:
			p.Tracking.Compacted.Store(at.Round)
			return nil
		default:
			err = c.beginRound(ctx, at, grace)
		}
		if errors.Is(err, errNotDue) || errors.Is(err, errOvertaken) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

var errNotDue = errors.New("no round is due")

// compactor finds what to remove without a lock, and removes it in short transactions.
type compactor struct {
	p    *projection.Projection
	db   *database.DB
	name string
	pace pace
	// begun is set once it has begun a round.
	begun bool
}

func newCompactor(p *projection.Projection) *compactor {
	return &compactor{p: p, db: p.Env.DB, name: p.Name, pace: newPace()}
}

// amend changes the record, unless the table has begun to keep its history.
func (c *compactor) amend(ctx context.Context, fn func(*database.Tx, *state.Compaction) error) error {
	return c.db.Atomically(ctx, func(tx *database.Tx) error {
		record, err := state.AwaitTrack(ctx, tx, c.name)
		if errors.Is(err, state.ErrTrackLocked) || err == nil && record.History {
			return errOvertaken
		}
		if err == nil {
			err = fn(tx, &record.Compaction)
		}
		if err != nil {
			return err
		}
		return state.WriteTrack(ctx, tx, c.name, record)
	})
}

func (c *compactor) beginRound(ctx context.Context, at state.Compaction, grace time.Duration) error {
	var now int64
	if err := dialect.One(ctx, c.db, "SELECT "+c.db.Syntax.Now, nil, &now); err != nil || now < at.PassedAt+grace.Microseconds() {
		return cmp.Or(err, errNotDue)
	}
	if err := abandonVerifications(ctx, c.p.Env); err != nil {
		return err
	}
	passed, err := eventlog.PassedByAll(ctx, c.db)
	if err != nil {
		return err
	}
	held, err := eventlog.WithPendingLetters(ctx, c.db, at.Held)
	if err != nil || passed <= at.Deletions && len(held) == len(at.Held) {
		return cmp.Or(err, errNotDue)
	}
	first, err := eventlog.FirstNamed(ctx, c.db, event.RowName(c.name))
	if err != nil || first == 0 {
		return cmp.Or(err, errNotDue)
	}
	if err := c.p.Env.Log.PrepareRemoval(ctx); err != nil {
		return err
	}
	c.begun = true
	return c.amend(ctx, func(_ *database.Tx, stored *state.Compaction) error {
		if stored.Round != at.Round {
			return errOvertaken
		}
		stored.States, stored.Deletions = max(stored.States, first-1), max(stored.Deletions, first-1)
		for _, position := range at.Held { // what was kept for a letter that has gone is looked at again
			if !slices.Contains(held, position) {
				stored.States, stored.Deletions = min(stored.States, position-1), min(stored.Deletions, position-1)
			}
		}
		stored.DeletionsGoal, stored.StatesGoal = min(stored.States, passed), min(stored.Passed, passed)
		stored.Round, stored.Passed, stored.PassedAt, stored.Held = stored.Round+1, passed, now, held
		return nil
	})
}

// abandonVerifications ends those whose callers have died, as they would hold compaction back for good.
func abandonVerifications(ctx context.Context, env *projection.Env) error {
	const longest = 24 * time.Hour
	controls, err := state.Controls(ctx, env.DB)
	for name, control := range controls {
		if lane := control.Lanes[state.Verify]; err == nil && lane != nil && time.Since(time.UnixMicro(lane.Began)) > longest {
			err = repair.Abandon(ctx, projection.Unregistered(env, name), state.Verify, lane.ID)
		}
	}
	return err
}

func (c *compactor) removeStates(ctx context.Context, at state.Compaction) error {
	entries, reached, err := eventlog.RowsIn(ctx, c.db, event.RowName(c.name), at.States, at.StatesGoal)
	if err == nil {
		_, err = c.removeSuperseded(ctx, entries, at.StatesGoal)
	}
	if err != nil {
		return err
	}
	return c.amend(ctx, func(_ *database.Tx, stored *state.Compaction) error {
		if stored.Round != at.Round || stored.States != at.States {
			return errOvertaken
		}
		stored.States = reached
		return nil
	})
}

// removeSuperseded returns the latest changes of the entries' rows, up to the position, where no other is left.
func (c *compactor) removeSuperseded(ctx context.Context, entries []eventlog.RowEntry, through int64) ([]eventlog.RowEntry, error) {
	return eventlog.Superseded(ctx, c.db, event.RowName(c.name), entries, through, func(positions []int64) ([]int64, error) {
		return c.remove(ctx, positions, func(*state.Compaction, []int64) {})
	})
}

func (c *compactor) removeDeletions(ctx context.Context, at state.Compaction) error {
	entries, reached, err := eventlog.RowsIn(ctx, c.db, event.RowName(c.name), at.Deletions, at.DeletionsGoal)
	if err != nil {
		return err
	}
	// A row's states are left if a letter has kept them. Its deletion then stays too.
	sole, err := eventlog.Superseded(ctx, c.db, event.RowName(c.name), deletionsAmong(entries), reached, func(left []int64) ([]int64, error) { return left, nil })
	if err == nil {
		err = c.purge(ctx, sole, reached, at.Round)
	}
	if err != nil {
		return err
	}
	return c.amend(ctx, func(_ *database.Tx, stored *state.Compaction) error {
		if stored.Round != at.Round || stored.Deletions != at.Deletions {
			return errOvertaken
		}
		stored.Deletions = reached
		return nil
	})
}

// purge removes the deletions among the entries, up to a position, and tells the readers that have no stored checkpoint.
func (c *compactor) purge(ctx context.Context, entries []eventlog.RowEntry, through, round int64) error {
	positions := slices.DeleteFunc(positionsOf(deletionsAmong(entries)), func(position int64) bool { return position > through })
	_, err := c.remove(ctx, positions, func(stored *state.Compaction, removed []int64) {
		stored.Purges, stored.Purged, stored.PurgedIn = stored.Purges+1, max(stored.Purged, slices.Max(removed)), max(stored.PurgedIn, round)
	})
	return err
}

// remove returns the positions that it has kept for a dead letter. note gets the others, in their transaction.
func (c *compactor) remove(ctx context.Context, positions []int64, note func(*state.Compaction, []int64)) (kept []int64, err error) {
	for len(positions) > 0 && err == nil {
		some, full := positions[:min(len(positions), c.pace.rows)], len(positions) >= c.pace.rows
		positions = positions[len(some):]
		var began time.Time
		err = c.amend(ctx, func(tx *database.Tx, stored *state.Compaction) error {
			began = time.Now()
			held, err := eventlog.WithPendingLetters(ctx, tx, some)
			kept, stored.Held = append(kept, held...), slices.Compact(slices.Sorted(slices.Values(append(stored.Held, held...))))
			unheld := slices.DeleteFunc(slices.Clone(some), func(position int64) bool { return slices.Contains(held, position) })
			if err != nil || len(unheld) == 0 {
				return err
			}
			note(stored, unheld)
			return eventlog.Remove(ctx, tx, unheld)
		})
		if full {
			c.pace.adjust(time.Since(began))
		}
	}
	return kept, err
}

func deletionsAmong(entries []eventlog.RowEntry) []eventlog.RowEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(e eventlog.RowEntry) bool { return !e.Deletion })
}

func positionsOf(entries []eventlog.RowEntry) []int64 {
	positions := make([]int64, len(entries))
	for i, e := range entries {
		positions[i] = e.Position
	}
	return positions
}
