package replay

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/worker"
)

// rebuild is the replay that ends in a cutover.
type rebuild struct {
	loop
	// patch is nil until the live rows have been compared with the replay's.
	patch *patch
}

// NewRebuild returns the loop for a worker on the rebuild lane.
func NewRebuild(w *worker.Worker) worker.Loop { return &rebuild{loop: loop{Applier: apply.New(w)}} }

// Adopt implements worker.Loop.
func (r *rebuild) Adopt(restarted bool) {
	if restarted {
		r.patch = nil
	}
	r.loop.Adopt(restarted)
}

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
	return r.stepTowards(r.end)
}

// end first compares the rows, beside live delivery. At its next call it cuts over.
func (r *rebuild) end() (next worker.Wait, err error) {
	if r.patch == nil {
		r.patch, err = r.compare()
		return worker.Again, err
	}
	next, err = r.finish(r.cutOver)
	if err != nil || !r.patch.applied {
		return next, err
	}
	r.patch = nil
	return next, Sweep(r.Ctx, r.Stopping, r.Projection)
}

// cutOver makes the rebuilt models and dead letters the live ones. The live
// checkpoints stay where they are, so no live-only listener misses an event.
func (r *rebuild) cutOver(c *projection.Change) error {
	rebuilt, live := c.Lanes[state.Rebuild], c.Lanes[state.Live]
	if err := replaceLetters(c, r.Pipeline.Replay(), rebuilt.Key); err != nil {
		return err
	}
	if err := r.tryPatch(c); err != nil {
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
	if err := r.endLane(c); err != nil {
		return err
	}
	c.Announce("rebuilt", "version", r.Projection.Plan.Version)
	return c.RestartReplays()
}

// endLane leaves the copies to Sweep after a patch, as deleting them takes time by their number.
func (r *rebuild) endLane(c *projection.Change) error {
	if !r.patch.applied {
		return c.EndReplay(state.Rebuild)
	}
	c.RemoveLane(state.Rebuild)
	return c.RemoveLetters(state.Rebuild, state.Filter{})
}

// rebuilt returns a stage's store in the replay, as it would be if every run had been saved.
func (r *rebuild) rebuilt(stage int) store.Store {
	saved := r.Projection.Stores(state.Rebuild)[stage]
	if r.HasUnsavedRun() {
		return store.Overlay(saved, r.Pipeline.Unsaved())
	}
	return saved
}

// replaceModels replaces the models of every stage, or only those with the key.
func (r *rebuild) replaceModels(c *projection.Change, onlyKey *string) error {
	p := r.Projection
	for i, live := range p.Stores(state.Live) {
		if live == nil || r.patch.applied {
			continue
		}
		key := onlyKey
		if live != p.Store(state.Live) && p.Plan.Rekeys() {
			key = nil // any of the upstream's models may have fed it
		}
		if err := replace(c.Ctx, c.Tx, live, r.rebuilt(i), key); err != nil {
			return err
		}
	}
	return nil
}

func replace(ctx context.Context, tx *database.Tx, live, rebuilt store.Store, key *string) error {
	write := func() error {
		if key != nil {
			return replaceKeys(ctx, tx, live, rebuilt, []string{*key})
		}
		return live.Replace(ctx, tx, rebuilt)
	}
	if table, ok := live.(*store.Table); ok {
		return table.KeepReferences(ctx, tx, write)
	}
	return write()
}

func replaceKeys(ctx context.Context, tx *database.Tx, live, rebuilt store.Store, modelKeys []string) error {
	const atOnce = 2048
	for chunk := range slices.Chunk(modelKeys, atOnce) {
		rows, err := rebuilt.Load(ctx, tx, chunk)
		if err != nil {
			return err
		}
		if err := remove(ctx, tx, live, store.Without(chunk, rows)); err != nil {
			return err
		}
		if err := live.Save(ctx, tx, rows); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, tx *database.Tx, live store.Store, modelKeys []string) error {
	if table, ok := live.(*store.Table); ok {
		return table.Remove(ctx, tx, modelKeys)
	}
	rows := make([]store.Row, len(modelKeys))
	for i, key := range modelKeys {
		rows[i].Key = key
	}
	return live.Save(ctx, tx, rows)
}
