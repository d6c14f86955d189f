package replay

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/worker"
)

// rebuild is the replay that ends in a cutover.
type rebuild struct {
	loop
	// patch is nil until the live rows have been compared with the replay's.
	patch *patch
	// awaited has the last finished rebuild of each upstream, as of when this one first waited for it.
	awaited map[string]int64
}

// NewRebuild returns the loop for a worker on the rebuild lane.
func NewRebuild(w *worker.Worker) worker.Loop {
	return &rebuild{loop: loop{Applier: apply.New(w)}, awaited: map[string]int64{}}
}

// Adopt implements worker.Loop.
func (r *rebuild) Adopt(restarted bool) {
	if restarted {
		r.patch = nil
		clear(r.awaited)
	}
	r.loop.Adopt(restarted)
}

// Step implements worker.Loop.
func (r *rebuild) Step() (worker.Wait, error) {
	// An upstream's rebuild changes the verdicts that this one must follow, so it goes first.
	for _, upstream := range r.Projection.Upstreams {
		progress := upstream.View.Progress.Next()
		theirs, err := upstream.View.Read(r.Ctx)
		if err != nil {
			return worker.Again, err
		}
		if r.awaits(upstream.Name, theirs) {
			r.Monitor.Clear()
			return r.Backoff(progress), nil
		}
	}
	progress := r.Projection.View.Progress.Next()
	if waits, err := r.awaitIntakes(); waits || err != nil {
		return r.Backoff(progress), err
	}
	next, err := r.stepTowards(r.end)
	if err == nil && r.Halted && r.Snapshot.Lanes[state.Rebuild].WasOwed {
		r.Halted = false // so that this is tried again after an error
		return worker.Again, repair.GiveUp(r.Ctx, r.Projection)
	}
	return next, err
}

// awaits is true for one rebuild of each upstream, as frequent repairs could keep that rebuilding for ever.
func (r *rebuild) awaits(upstream string, theirs *state.Snapshot) bool {
	if !theirs.AwaitsRebuild() || theirs.Diverged != "" {
		return false
	}
	if _, waiting := r.awaited[upstream]; !waiting {
		r.awaited[upstream] = theirs.Rebuilt
	}
	return r.awaited[upstream] == theirs.Rebuilt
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
	if !r.Projection.InMemory() && (!rebuilt.Repairing || rebuilt.Removal != 0 || live.Changed != nil) { // an event may have been published meanwhile
		if err := repair.CheckPublished(c.Ctx, c.Tx, r.Projection, c.Snapshot, nil); err != nil {
			return err
		}
	}
	if err := r.replaceLetters(c); err != nil {
		return err
	}
	if err := r.forgetErrors(c); err != nil {
		return err
	}
	if err := repair.Rebuilt(c, rebuilt); err != nil {
		return err
	}
	if err := r.tryPatch(c); err != nil {
		return err
	}
	if err := r.replaceModels(c); err != nil {
		return err
	}
	if err := cmp.Or(c.DropStrayCopies(), repair.HandOverRemovals(c)); err != nil {
		return err
	}
	if rebuilt.Owed != nil && !rebuilt.Repairing {
		rebuilt.Owed.Asked = true
	}
	if r.Projection.Plan.Mirror != nil && (!rebuilt.Quiet || live.HadOtherVersion(rebuilt.Version.Own)) {
		c.Resend = rebuilt.ID
	}
	c.NoteReplaced(rebuilt)
	live.TakeOver(rebuilt)
	c.NoteRebuilt(rebuilt)
	if c.Applied(state.Live).Full() < r.goal {
		c.SetLane(state.Live, 1, r.target(c.Snapshot))
	}
	c.Repartition(r.Projection.Plan.Partitions) // which also lifts a halt
	if err := r.endLane(c); err != nil {
		return err
	}
	c.Announce("rebuilt", "version", r.Projection.Plan.Version)
	return c.RestartReplays()
}

func (r *rebuild) replaceLetters(c *projection.Change) error {
	swap := deadletter.Swap{Change: c, Lane: state.Live, Replay: r.Replay()}
	if err := deadletter.Pages(c, state.Rebuild, state.Filter{}, swap.Expect); err != nil {
		return err
	}
	if err := deadletter.Pages(c, state.Live, state.Filter{Pending: true}, swap.Review); err != nil {
		return err
	}
	if swap.Replay.Removing {
		if err := deadletter.Pages(c, state.Live, state.Filter{}, swap.ReviewSettled); err != nil {
			return err
		}
	}
	if err := deadletter.Pages(c, state.Rebuild, state.Filter{}, swap.Add); err != nil {
		return err
	}
	return swap.Finish()
}

// forgetErrors is for a removal. It wipes the errors of the keys whose models that changes, as they may quote those,
// and of all fills and tallies, which may quote any upstream's.
// An erasure wipes those of all shared models, which may have had the tenant's data once. A redaction looks for its text instead.
func (r *rebuild) forgetErrors(c *projection.Change) error {
	lane := c.Lanes[state.Rebuild]
	if lane.Removal == 0 {
		return nil
	}
	removals, err := state.Repairs(c.Ctx, c.Tx, nil, lane.Removal-1, max(lane.Removal, lane.Served))
	if err != nil {
		return err
	}
	erases := slices.ContainsFunc(removals, func(removal state.Repair) bool { return removal.Kind == state.Erased })
	return deadletter.Pages(c, state.Live, state.Filter{}, func(letters []state.Letter) (err error) {
		for _, l := range letters {
			stage := r.Projection.Plan.Chain.Named(l.Stage)
			if l.Error == "" || l.Keys == nil || stage == nil || stage.Shape == nil {
				continue
			}
			mayQuote := erases && !stage.Tenanted() || l.Role != ""
			if !mayQuote {
				mayQuote, err = r.changes(c, stage, l.Key)
			}
			if err == nil && mayQuote {
				l.ForgetError()
				err = c.RecordLetters(state.Live, l)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// changes reports whether a key's rebuilt model differs from the live one.
func (r *rebuild) changes(c *projection.Change, stage *plan.Plan, key string) (bool, error) {
	was, err := store.Inspect(c.Ctx, c.Tx, r.Projection.Stores(state.Live).Models[stage], []string{key})
	if err != nil {
		return false, err
	}
	is, err := r.rebuilt(r.Projection.Stores(state.Rebuild).Models[stage]).Load(c.Ctx, c.Tx, []string{key})
	return !slices.EqualFunc(was, is, func(a, b store.Row) bool { return deep.Equal(a.Model, b.Model) }), err
}

// endLane leaves the copies to Sweep after a patch, as deleting them takes time by their number.
func (r *rebuild) endLane(c *projection.Change) error {
	if !r.patch.applied {
		return c.EndReplay(state.Rebuild)
	}
	c.RemoveLane(state.Rebuild)
	return c.RemoveLetters(state.Rebuild, state.Filter{})
}

// rebuilt returns one of the replay's stores, as it would be if every run had been saved.
func (r *rebuild) rebuilt(saved store.Store) store.Store {
	if r.HasUnsavedRun() { // so there is no other store
		return store.Overlay(saved, r.Pipeline.Unsaved())
	}
	return saved
}

func (r *rebuild) replaceModels(c *projection.Change) error {
	if r.patch.applied {
		return nil
	}
	for i, live := range r.Projection.Stores(state.Live).All {
		rebuilt := r.rebuilt(r.Projection.Stores(state.Rebuild).All[i])
		if err := store.KeepReferences(c.Ctx, c.Tx, live, func() error { return live.Replace(c.Ctx, c.Tx, rebuilt) }); err != nil {
			return err
		}
	}
	return nil
}
