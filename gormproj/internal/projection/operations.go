package projection

import (
	"context"
	"errors"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Pause stops live delivery in every process. When it returns, no event is being applied.
func Pause(ctx context.Context, p *Projection) error {
	return p.Control.Exclusive(ctx, func(c *Change) error {
		c.Paused = true
		c.Announce("paused")
		return nil
	})
}

// Resume ends a pause, has a halted lane try its event again, and accepts outdated rows.
func Resume(ctx context.Context, p *Projection) error {
	return p.Control.Exclusive(ctx, func(c *Change) error {
		if _, err := c.ClampToHead(); err != nil {
			return err
		}
		_, halted := c.Stopped(state.Live, state.Halted)
		if c.Outdated() != "" && !c.Paused && !halted && c.Diverged == "" { // one who ends a pause or a halt may not know of it
			if c.Lanes[state.Live].OwedRemoval() != 0 {
				return errors.New("its rows cannot be accepted, as " + c.Outdated())
			}
			if err := c.Lanes[state.Live].Accept(); err != nil {
				return err
			}
			c.Announce("outdated rows accepted")
		}
		c.Paused, c.Diverged = false, ""
		c.Resume(state.Live)
		c.Resume(state.Rebuild)
		c.Announce("resumed")
		return nil
	})
}

// HaltIfPastHead halts a projection whose checkpoint lies beyond the end of the log.
func HaltIfPastHead(ctx context.Context, p *Projection) error {
	return p.Control.Exclusive(ctx, func(c *Change) error {
		clamped, err := c.ClampToHead()
		if err == nil && !clamped {
			return ErrUnchanged
		}
		return err
	})
}

// LockUnused locks the projection's records, and fails if a process runs it.
func LockUnused(ctx context.Context, tx *database.Tx, p *Projection) (*state.Snapshot, error) {
	snapshot, err := p.Records.Lock(ctx, tx)
	if err != nil {
		return nil, err
	}
	everyone, err := Unregistered(p.Env, p.Name).Records.Peers(ctx, tx, "")
	if everyone.Running || p.InMemory() && p.Running.Load() {
		return nil, errors.New("a process still runs it: remove it from the code and deploy that first")
	}
	return snapshot, err
}

// Retire forgets a projection that no process runs any more. Its table stays.
func Retire(ctx context.Context, p *Projection) error {
	db := p.Env.DB
	retire := func(tx *database.Tx) error {
		snapshot, err := LockUnused(ctx, tx, p)
		if err != nil {
			return err
		}
		// Lock rules are all that is stored of a projection that is in memory, or was only registered.
		hadLockRules, err := lockable.Retire(ctx, tx, p.Name)
		if err != nil {
			return err
		}
		if snapshot.Revision == 0 && !hadLockRules {
			return p.NeverStarted()
		}
		return errors.Join(state.Erase(ctx, tx, p.Name), store.DropCopies(ctx, tx, p.Name))
	}
	if err := db.Retry(ctx, func() error { return db.Atomically(ctx, retire) }); err != nil {
		return err
	}
	p.Logger.InfoContext(ctx, "retired")
	return nil
}
