package apply

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/worker"
)

// ForwardOrTransact is Transact for the live lane. If the projection hears none of the events up to limit, it
// only has the checkpoint moved, in a statement that it shares with all the others in that position.
func (a *Applier) ForwardOrTransact(limit int64) (worker.Wait, error) {
	c, lane := a.committed, a.Snapshot.Lanes[state.Live]
	mayMeetOverride := len(a.Projection.Upstreams) > 0 && c.Position < max(a.Snapshot.History, lane.Replayed.End())
	if mayMeetOverride || a.Position != c.Position || c.Revision != a.Snapshot.Revision || c.Stopped != "" {
		return a.Transact(limit)
	}
	hears, err := a.mayHearAny(limit)
	if err != nil {
		return worker.Again, err
	}
	if hears {
		return a.Transact(limit)
	}
	t := &transaction{Applier: a, checkpoint: c, cacheValid: c.Stamp == a.stamp, knowsParked: c.Stamp == a.parkedStamp}
	t.noteWatches()
	moved, err := a.Projection.Records.Forward(a.Ctx, &t.checkpoint, limit, a.Tip.Tip)
	if err != nil {
		return worker.Again, err
	}
	if !moved {
		return a.Transact(limit)
	}
	return t.conclude(nil)
}

// mayHearAny reads one page of the log, which a transaction that follows finds in the feed.
func (a *Applier) mayHearAny(limit int64) (hears bool, err error) {
	err = a.Projection.Env.DB.Atomically(a.Ctx, func(tx *database.Tx) error {
		events, through, err := a.reader.Read(a.Ctx, tx, a.Position, limit)
		hears = through < limit || slices.ContainsFunc(events, func(e eventlog.Event) bool { return a.Pipeline.classify(&e) != ignored })
		return err
	})
	return hears, err
}
