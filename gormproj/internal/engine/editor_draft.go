package engine

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/track"
)

// draft is what a redaction is to change. It is made without a lock, so that the transaction costs time by the changes alone.
type draft struct {
	// changes are by position.
	changes map[int64]change
	// given counts the events that the app's function has got.
	given int
	// rows has the positions of the tracked tables' changes, and present those that were their rows' latest.
	rows    map[*projection.Projection][]int64
	present []int64
}

func newDraft() *draft {
	return &draft{changes: map[int64]change{}, rows: map[*projection.Projection][]int64{}}
}

// revise replaces the changes at some positions with those of a newer draft.
func (d *draft) revise(positions []int64, newer *draft) {
	for _, position := range positions {
		delete(d.changes, position)
	}
	maps.Copy(d.changes, newer.changes)
}

// change is what becomes of one event.
type change struct {
	// toLatest is set for a superseded state of a compacted table, which becomes the row's latest. The other fields are then zero.
	toLatest bool
	// seen is the event that the function has got.
	seen digest
	to   eventlog.Edit
	// codec is set for a row.
	codec track.Codec
}

// isStale reports whether the change was drafted for something else than is stored. Storing it could then undo another redaction.
func (c change) isStale(stored *eventlog.Event, tables tracks) bool {
	if !c.toLatest {
		return c.seen != digestOf(stored)
	}
	record := tables[stored.Name]
	return record == nil || record.History
}

type digest [sha256.Size]byte

func digestOf(e *eventlog.Event) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %s%s", e.ID, e.Name, len(e.Metadata), e.Metadata, e.Payload))
}
