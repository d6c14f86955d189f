package repair

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// oweClearing has clearLeftovers done for the removal with the number, unless that is 0.
func oweClearing(c *projection.Change, removal int64) {
	if removal != 0 && c.Uncleared == nil && !c.Projection.InMemory() {
		c.Uncleared = &state.Owed{Cause: "its former tables may hold removed data", Removal: removal}
	}
}

// clearLeftovers empties the copies, tables and columns that only former code wrote, if a removal has asked for that.
// No code is left that could tell which of their rows it concerns. It reports whether that has changed the records.
func clearLeftovers(c *projection.Change) (changed bool, err error) {
	if c.Uncleared == nil {
		return false, nil
	}
	p, live := c.Projection, c.Lanes[state.Live]
	c.NoteTables()
	moving := !live.Version.Equal(p.Version()) || c.Lanes[state.Rebuild] != nil && !live.Version.Equal(c.Lanes[state.Rebuild].Version)
	mayBeInUse := c.HasLeftovers() && (moving || len(live.Authors) > 1)
	refusal := ""
	switch {
	case (moving || mayBeInUse) && c.AwaitsRebuild(): // whose cutover may leave more, or use them again
	case mayBeInUse:
		refusal = "other code has a part in its rows, and may need them: finish the deploy, or Rebuild it"
	default:
		err = c.Nested(func() error { return clearAll(c, moving) })
		if err == nil {
			c.Uncleared = nil
			return true, nil
		}
		if p.Env.DB.Transient(err) || c.Ctx.Err() != nil {
			return false, err
		}
		refusal = err.Error()
	}
	changed, c.Uncleared.Refusal = c.Uncleared.Refusal != refusal, refusal
	return changed, nil
}

func clearAll(c *projection.Change, moving bool) error {
	p := c.Projection
	if c.Lanes[state.Rebuild] == nil { // one that has ended may have left copies
		if err := store.DropCopies(c.Ctx, c.Tx, p.Name, string(state.Rebuild)); err != nil {
			return err
		}
	}
	if moving {
		return nil
	}
	if err := c.DropStrayCopies(); err != nil || !c.HasLeftovers() {
		return err
	}
	if err := emptyFormer(c.Ctx, c.Tx, p.Name, c.Tables); err != nil {
		return err
	}
	c.Tables = slices.DeleteFunc(c.Tables, func(t state.Table) bool { return t.Left })
	for i := range c.Tables {
		c.Tables[i].Former = nil
	}
	c.Announce("former tables and columns emptied, for a redaction or an erasure")
	return nil
}

// emptyFormer leaves alone a table that another projection has taken over.
func emptyFormer(ctx context.Context, tx *database.Tx, projectionName string, tables []state.Table) error {
	others, err := state.Controls(ctx, tx)
	if err != nil {
		return err
	}
	delete(others, projectionName)
	for _, t := range slices.Backward(tables) {
		switch {
		case !t.Left && len(t.Former) > 0:
			if err := store.NullFormer(ctx, tx, t.Name, t.Former); err != nil {
				return fmt.Errorf("the former columns %q of table %s cannot be emptied, so drop them: %w", t.Former, t.Name, err)
			}
		case t.Left && !slices.ContainsFunc(slices.Collect(maps.Values(others)), func(other *state.Control) bool { return other.Writes(t.Name) }):
			if err := store.EmptyFormer(ctx, tx, t.Name, t.Columns); err != nil {
				return fmt.Errorf("the former table %s cannot be emptied, so drop it: %w", t.Name, err)
			}
		}
	}
	return nil
}

// ClearStored is for a projection that has moved into memory. It empties all that it had stored, unless
// a process still runs that code. A rollback then starts afresh. stored stands for those records.
func ClearStored(ctx context.Context, stored *projection.Projection) error {
	return stored.Env.DB.Atomically(ctx, func(tx *database.Tx) error {
		s, err := stored.Records.Lock(ctx, tx)
		if err != nil {
			return err
		}
		peers, err := stored.Peers(ctx, tx)
		if err != nil || peers.Running {
			return err
		}
		s.UseTables(nil)
		if err := emptyFormer(ctx, tx, stored.Name, s.Tables); err != nil {
			return err
		}
		return cmp.Or(state.EraseProgress(ctx, tx, stored.Name), store.DropCopies(ctx, tx, stored.Name))
	})
}
