package replay

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// patch lets a cutover write only the rows that differ, so that delivery waits for those alone.
// They are the ones that differed beside live delivery, and those that events have reached since.
type patch struct {
	// keys is nil if every row must be written.
	keys map[string]bool
	// since is a position that both lanes had passed when the comparison began.
	since int64
	// served is the replay's last repair then. A later one may have changed any key.
	served int64
	// applied is set if the latest attempt at the cutover has written it.
	applied bool
}

// Below patchFloor keys a patch is always cheap. Beyond that it is given up once a quarter of the rows differ.
const patchFloor = 1000

var errMostDiffer = errors.New("too many rows differ")

// compare returns the rebuild's patch. In a chain there is none, as the copies of the upstreams are replaced whole.
func (r *rebuild) compare() (*patch, error) {
	p, db := r.Projection, r.Projection.Env.DB
	if p.Table() == nil || len(p.Plan.Chain) > 1 {
		return &patch{}, nil
	}
	snapshot, err := p.View.Read(r.Ctx)
	if err != nil {
		return nil, err
	}
	if continues := r.Continue(snapshot); !continues {
		return nil, nil
	}
	comparable, err := p.Table().Comparable(r.Ctx, db)
	if err != nil {
		return nil, err
	}
	found := &patch{keys: map[string]bool{}, served: snapshot.Lanes[state.Rebuild].Served, since: min(snapshot.Applied(state.Live).Full(), r.FoldedThrough(snapshot.Partitions(state.Rebuild)[0]))}
	if comparable {
		err = fold.Protect(func() error { return r.findDifferences(found.keys) }) // which calls the app's Valuers
	}
	if db.Transient(err) || r.Stopping.Err() != nil {
		return nil, err
	}
	if err != nil || !comparable { // writing every row meets any real error again, and reports it
		found.keys = nil
	}
	return found, nil
}

func (r *rebuild) findDifferences(differing map[string]bool) error {
	db, table, rebuilt := r.Projection.Env.DB, r.Projection.Table(), r.rebuilt(r.Projection.Store(state.Rebuild))
	compared := 0
	add := func(modelKeys []string, err error) error {
		r.Monitor.Clear()
		for _, key := range modelKeys {
			differing[key] = true
		}
		if len(differing) > max(patchFloor, compared/4) {
			return errMostDiffer
		}
		return cmp.Or(err, r.Stopping.Err())
	}
	err := rebuilt.Pages(r.Ctx, db, func(rows []store.Row) error {
		for chunk := range slices.Chunk(rows, 2*patchFloor) {
			compared += len(chunk)
			if err := add(table.Differing(r.Ctx, db, chunk)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return table.Pages(r.Ctx, db, func(rows []store.Row) error {
		if slices.ContainsFunc(rows, func(row store.Row) bool { return row.Model == nil }) {
			return errMostDiffer // a row whose key cannot be read goes only with all the others
		}
		return add(store.Missing(r.Ctx, db, rebuilt, rows))
	})
}

// tryPatch writes the patch, unless that would not leave the table as writing every row does.
func (r *rebuild) tryPatch(c *projection.Change) error {
	p, end := r.Projection, c.Applied(state.Live).End()
	r.patch.applied = false
	live := c.Lanes[state.Live]
	otherCodeMoved := end > r.patch.since && (!p.Runs(c.Snapshot, state.Live) || len(live.Authors) > 1) // and only that code knows which keys it changed
	if r.patch.keys == nil || otherCodeMoved || c.Lanes[state.Rebuild].Served != r.patch.served {
		return nil
	}
	known, err := r.addKeysOfEvents(c, end)
	if !known {
		return err
	}
	err = c.Tx.Nested(func() error {
		return p.Table().KeepReferences(c.Ctx, c.Tx, func() error { return r.writePatch(c) })
	})
	r.patch.applied = err == nil
	if p.Env.DB.Refused(err) { // as when two rows exchange a unique value
		return nil
	}
	return err
}

func (r *rebuild) writePatch(c *projection.Change) error {
	const atOnce = 2048
	rebuilt := r.rebuilt(r.Projection.Store(state.Rebuild))
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(r.patch.keys)), atOnce) {
		rows, err := rebuilt.Load(c.Ctx, c.Tx, chunk)
		if err != nil {
			return err
		}
		if err := store.ReplaceKeys(c.Ctx, c.Tx, r.Projection.Table(), chunk, rows); err != nil {
			return err
		}
	}
	return nil
}

// addKeysOfEvents adds the keys that either lane may have changed since the comparison began, and reports whether it could tell.
func (r *rebuild) addKeysOfEvents(c *projection.Change, through int64) (known bool, err error) {
	known = true
	cursor := eventlog.Cursor{Names: c.Lanes[state.Rebuild].Names}
	err = cursor.Each(c.Ctx, c.Tx, r.patch.since, through, func(page []eventlog.Event) (bool, error) {
		for i := range page {
			if known = r.addKeys(&page[i]); !known {
				break
			}
		}
		return known, nil
	})
	return known && err == nil, err
}

func (r *rebuild) addKeys(e *eventlog.Event) (known bool) {
	e.Decode(r.Projection.Env.Registry)
	of := r.Projection.Plan
	if route := of.Events[e.Type]; route == nil || !route.Folds {
		return e.Problem() == nil
	}
	found, err := of.KeysOf(e)
	for _, key := range found {
		r.patch.keys[key] = true
	}
	return err == nil
}

// sweepRows are deleted within some tens of milliseconds.
const sweepRows = 20_000

// Sweep deletes the copies that a cutover has left, in short transactions, until none is left or stopping ends.
func Sweep(ctx, stopping context.Context, p *projection.Projection) error {
	if p.Table() == nil || len(p.Plan.Chain) > 1 {
		return nil
	}
	copies, db := p.Store(state.Rebuild).(*store.Copies), p.Env.DB
	errFound := errors.New("found")
	err := db.Retry(stopping, func() error { return copies.Pages(ctx, db, func([]store.Row) error { return errFound }) })
	for more := err != nil; more && stopping.Err() == nil; {
		err = db.Retry(stopping, func() error {
			return db.Atomically(ctx, func(tx *database.Tx) error {
				more = false
				s, err := p.Records.Lock(ctx, tx)
				if err == nil && s.Lanes[state.Rebuild] == nil { // or else they are the next rebuild's
					more, err = copies.DropSome(ctx, tx, sweepRows)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
