package replay

import (
	"context"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/worker"
)

// rebuild is the replay that ends in a cutover.
type rebuild struct{ loop }

// NewRebuild returns the loop for a worker on the rebuild lane.
func NewRebuild(w *worker.Worker) worker.Loop { return &rebuild{loop{Applier: apply.New(w)}} }

// Step implements worker.Loop.
func (r *rebuild) Step() (worker.Wait, error) {
	// An upstream's rebuild changes the verdicts that this one must follow, so it goes first.
	for _, upstream := range r.Projection.ReachableUpstreams() {
		progress := upstream.View.Progress.Next()
		theirs, err := upstream.View.Read(r.Ctx)
		if err != nil {
			return worker.Again, err
		}
		if theirs.Lanes[state.Rebuild] != nil {
			r.Monitor.Clear()
			return r.Backoff(progress), nil
		}
	}
	return r.stepTowards(func() (worker.Wait, error) { return r.finish(r.cutOver) })
}

// cutOver makes the rebuilt models and dead letters the live ones. The live
// checkpoints stay where they are, so no live-only listener misses an event.
func (r *rebuild) cutOver(c *projection.Change) error {
	rebuilt, live := c.Lanes[state.Rebuild], c.Lanes[state.Live]
	if err := replaceLetters(c, r.Pipeline.Replay(), rebuilt.Key); err != nil {
		return err
	}
	if err := r.replaceModels(c, rebuilt.Key); err != nil {
		return err
	}
	if rebuilt.Key == nil {
		c.Diverged = ""
	}
	live.Version, live.Names, c.Rebuilt = rebuilt.Version, rebuilt.Names, rebuilt.ID
	c.Repartition(r.Projection.Plan.Partitions) // which also lifts a halt
	if err := c.EndReplay(state.Rebuild); err != nil {
		return err
	}
	c.Announce("rebuilt", "version", r.Projection.Plan.Version)
	return c.RestartReplays()
}

// replaceModels replaces the models of every stage, or only those with the key.
func (r *rebuild) replaceModels(c *projection.Change, onlyKey *string) error {
	p := r.Projection
	for i, live := range p.Stores(state.Live) {
		if live == nil {
			continue
		}
		key := onlyKey
		if live != p.Store(state.Live) && p.Plan.Rekeys() {
			key = nil // any of the upstream's models may have fed it
		}
		rebuilt := p.Stores(state.Rebuild)[i]
		if r.HasUnsavedRun() {
			rebuilt = store.Overlay(rebuilt, r.Pipeline.Unsaved())
		}
		if err := replace(c.Ctx, c.Tx, live, rebuilt, key); err != nil {
			return err
		}
	}
	return nil
}

func replace(ctx context.Context, tx *database.Tx, live, rebuilt store.Store, key *string) error {
	write := func() error {
		if key != nil {
			return replaceKey(ctx, tx, live, rebuilt, *key)
		}
		return live.Replace(ctx, tx, rebuilt)
	}
	if table, ok := live.(*store.Table); ok {
		return table.KeepReferences(ctx, tx, write)
	}
	return write()
}

func replaceKey(ctx context.Context, tx *database.Tx, live, rebuilt store.Store, key string) error {
	rows, err := rebuilt.Load(ctx, tx, []string{key})
	if err != nil {
		return err
	}
	if len(rows) > 0 {
		return live.Save(ctx, tx, rows)
	}
	if table, ok := live.(*store.Table); ok {
		return table.Remove(ctx, tx, []string{key})
	}
	return live.Save(ctx, tx, []store.Row{{Key: key}})
}
