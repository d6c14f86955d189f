package members

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

// A merge may take several transactions. The journal keeps its changes until it ends, and making one twice does no harm.

// update is the changes under one node.
type update struct {
	id      nodeID
	changes []member
	// parent is nil for a root.
	parent *node
	digit  int
}

// Whole is the time that lets a merge end.
const Whole time.Duration = math.MaxInt64

// Merging reports whether a merge has yet to end.
func (x *Index) Merging() bool { return len(x.merging) > 0 }

// Save is Merge, unless the index knows of no changes.
func (x *Index) Save(ctx context.Context, tx *database.Tx, within time.Duration) error {
	if len(x.unsaved)+x.segments == 0 || x.reading > 0 {
		return nil
	}
	return x.Merge(ctx, tx, within)
}

// Merge merges the changes, and the journal, into the trees. What it cannot do in about that time stays in the journal.
func (x *Index) Merge(ctx context.Context, tx *database.Tx, within time.Duration) error {
	if err := x.ReadJournal(ctx, tx); err != nil {
		return err
	}
	if !x.Merging() {
		x.beginMerge()
	}
	for began, inTime := time.Now(), true; x.Merging() && inTime; inTime = time.Since(began) < within {
		if err := x.saveLevel(ctx, tx, x.nextUpdates()); err != nil {
			return err
		}
		x.storeEmpty, x.roots = false, nil
	}
	switch {
	case x.Merging():
		return x.SaveToJournal(ctx, tx)
	case within == Whole && len(x.pending) > 0:
		return x.Merge(ctx, tx, within)
	}
	return x.rewriteJournal(ctx, tx)
}

func (x *Index) beginMerge() {
	x.merging = make([]update, 0, len(x.pending))
	for _, owner := range slices.Sorted(maps.Keys(x.pending)) {
		x.merging = append(x.merging, update{id: nodeID{owner: owner}, changes: latest(x.pending[owner])})
	}
	x.pending, x.bytes = map[string][]member{}, 0
}

const (
	// nodesAtOnce bounds the memory of a merge, as each may be a full leaf.
	nodesAtOnce = 128
	// changesAtOnce bounds the time of one of its steps.
	changesAtOnce = 2048
)

// nextUpdates takes those of one step. Changes are in the order of their hashes, so an owner's first ones share their leaves.
func (x *Index) nextUpdates() (updates []update) {
	for room := changesAtOnce; room > 0 && x.Merging() && len(updates) < nodesAtOnce; {
		next := &x.merging[0]
		count := min(room, len(next.changes))
		updates, room = append(updates, update{id: next.id, changes: next.changes[:count]}), room-count
		if next.changes = next.changes[count:]; len(next.changes) == 0 {
			*next, x.merging = update{}, x.merging[1:]
		}
	}
	return updates
}

// unmerged returns the changes that the owner's tree lacks.
func (x *Index) unmerged(owner string) []member {
	var older []member
	if i, found := slices.BinarySearchFunc(x.merging, owner, func(u update, owner string) int { return strings.Compare(u.id.owner, owner) }); found {
		older = x.merging[i].changes
	}
	return latest(slices.Concat(older, x.pending[owner]))
}

// saveLevel updates nodes of one depth, and first those below them, with one read and one write for each chunk of them.
func (x *Index) saveLevel(ctx context.Context, tx *database.Tx, updates []update) error {
	var ids []string
	for _, u := range updates {
		if u.parent == nil || u.parent.hasChild(u.digit) {
			ids = append(ids, u.id.String())
		}
	}
	stored, err := x.load(ctx, tx, ids)
	if err != nil {
		return err
	}
	nodes := make([]*node, len(updates))
	formerChildren := make([]uint16, len(updates))
	var below []update
	for i, u := range updates {
		nodes[i] = cmp.Or(stored[u.id.String()], &node{})
		formerChildren[i] = nodes[i].Children
		below = nodes[i].apply(u, below)
	}
	for chunk := range slices.Chunk(below, nodesAtOnce) {
		if err := x.saveLevel(ctx, tx, chunk); err != nil {
			return err
		}
	}
	rows := make([]store.Row, 0, len(updates))
	for i, u := range updates {
		if !nodes[i].isLeaf() && nodes[i].Children == formerChildren[i] {
			continue
		}
		row := store.Row{Key: u.id.String()}
		if !nodes[i].isEmpty() {
			row.Model, row.New = nodes[i], stored[row.Key] == nil
		}
		rows = append(rows, row)
		if u.parent != nil {
			u.parent.setChild(u.digit, !nodes[i].isEmpty())
		}
	}
	return x.store.Save(ctx, tx, rows)
}
