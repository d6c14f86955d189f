package apply

import (
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/worker"
)

// OwesMerge reports whether the Applier has left changes in an index's journal, which each later transaction would have to read.
func (a *Applier) OwesMerge() bool { return a.Pipeline.models.HasJournals() }

// Merge is a transaction without events, which merges those changes, or some of them.
func (a *Applier) Merge() (worker.Wait, error) {
	t := &transaction{Applier: a, requested: time.Now()}
	err := a.Atomically(func(tx *database.Tx) (err error) {
		t.checkpoint, err = a.claim(tx)
		if err != nil || t.checkpoint.Stamp != a.stamp { // whoever has moved it has read the journal
			return err
		}
		t.noteWatches()
		t.cacheValid, t.knowsParked = true, t.checkpoint.Stamp == a.parkedStamp
		a.Pipeline.models.Use(a.Ctx, tx)
		if err := a.Pipeline.models.SaveIndexes(tx, false); err != nil {
			return err
		}
		return a.Advance(tx, &t.checkpoint)
	})
	return t.conclude(err)
}
