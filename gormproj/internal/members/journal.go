package members

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/keys"
)

// In a catch-up, every Save would rewrite most of an Index's trees. So it appends the changes to a
// journal instead, and merges that into the trees once the catch-up ends or the journal is large.

// change is one entry of the journal.
type change struct {
	Owner   string `json:"u"`
	Key     string `json:"k"`
	Removed bool   `json:"removed,omitempty"`
}

// segmentChanges is the most in one row of the journal. SQLite reads all of a row whenever it compares its key.
const segmentChanges = 64

// segmentKeys returns the keys of some consecutive rows of the journal. No node has such a key.
func segmentKeys(first, count int) []string {
	rowKeys := make([]string, count)
	for i := range rowKeys {
		rowKeys[i] = fmt.Sprintf("journal %06d", first+i)
	}
	return rowKeys
}

// ReadJournal fills pending with the journal's changes and then the unsaved ones, unless it has done so.
func (x *Index) ReadJournal(ctx context.Context, q dialect.Querier) error {
	if x.pending != nil {
		return nil
	}
	var changes []change
	for more := true; more; {
		rowKeys := segmentKeys(x.segments, x.segments+1) // there is usually none, so it starts with one
		found, err := x.load(ctx, q, rowKeys)
		if err != nil {
			return err
		}
		for _, key := range rowKeys[:len(found)] {
			changes = append(changes, found[key].Changes...)
		}
		x.segments, more = x.segments+len(found), len(found) == len(rowKeys)
	}
	x.pending, x.bytes = map[string][]member{}, 0
	for _, c := range append(changes, x.unsaved...) {
		x.addPending(c)
	}
	return nil
}

func (x *Index) addPending(c change) {
	const overheadBytes = 32
	x.bytes += overheadBytes + len(c.Key)
	if x.pending != nil {
		x.pending[c.Owner] = append(x.pending[c.Owner], member{c.Key, keys.Hash(c.Key), !c.Removed})
	}
}

// HasJournal reports whether the journal is known to have changes.
func (x *Index) HasJournal() bool { return x.segments > 0 }

// SaveToJournal appends the changes to the journal. They stay in memory until Save.
func (x *Index) SaveToJournal(ctx context.Context, tx *database.Tx) error {
	if len(x.unsaved) == 0 {
		return nil
	}
	if err := x.ReadJournal(ctx, tx); err != nil {
		return err
	}
	segments := slices.Collect(slices.Chunk(x.unsaved, segmentChanges))
	rows := make([]store.Row, len(segments))
	for i, key := range segmentKeys(x.segments, len(segments)) {
		rows[i] = store.Row{Key: key, Model: &node{Changes: segments[i]}, New: true}
	}
	x.segments, x.unsaved = x.segments+len(segments), nil
	return x.store.Save(ctx, tx, rows)
}

// rewriteJournal follows a merge. It leaves only the changes that have come since that began.
func (x *Index) rewriteJournal(ctx context.Context, tx *database.Tx) error {
	if x.segments > 0 {
		rows := make([]store.Row, x.segments)
		for i, key := range segmentKeys(0, x.segments) {
			rows[i].Key = key
		}
		if err := x.store.Save(ctx, tx, rows); err != nil {
			return err
		}
	}
	x.segments, x.unsaved, x.merging, x.merged = 0, nil, nil, true
	for _, owner := range slices.Sorted(maps.Keys(x.pending)) {
		for _, m := range x.pending[owner] {
			x.unsaved = append(x.unsaved, change{owner, m.key, !m.present})
		}
	}
	return x.SaveToJournal(ctx, tx)
}

// InStream reports whether changes come so fast that a short journal saves work. It
// does not if processes take turns, and each would have to read it.
func (x *Index) InStream() bool {
	const shortBytes = 1 << 20
	return x.merged && len(x.unsaved) >= segmentChanges && x.bytes <= shortBytes
}
