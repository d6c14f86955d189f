package relation

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/store"
)

// Index maps the key of an upstream's model to the keys of the models that refer to it.
//
// Each upstream key has a tree over the hashes of its referrers. A few referrers are one
// row. A million are many rows of bounded size, and changing one rewrites only its own.
// Changes wait in memory until Save. It is not safe for concurrent use.
type Index struct {
	store store.Store
	// storeEmpty is set while the store is known to have no row but those that SaveToJournal has written.
	storeEmpty bool
	unsaved    []change
	// pending has the changes that the trees lack, by upstream key. It is nil until the journal has been read.
	pending  map[string][]referrer
	segments int // of the journal
	bytes    int
	// roots are those that Prefetch has loaded. An absent one is nil.
	roots map[string]*node
}

// NewIndex returns an index over a store with the shape of IndexOf.
func NewIndex(s store.Store) *Index { return &Index{store: s} }

// referrer is a change to the index, or an entry of it.
type referrer struct {
	key    string
	hash   uint32
	refers bool
}

// Set notes that the model with the key refers, or no longer refers, to the upstream's.
func (x *Index) Set(upstreamKey, key string, refers bool) {
	c := change{upstreamKey, key, !refers}
	x.unsaved = append(x.unsaved, c)
	x.addPending(c)
}

// Bytes estimates the memory that Save would free.
func (x *Index) Bytes() int { return x.bytes }

// HasTrees reports whether Referrers may have to read the store.
func (x *Index) HasTrees() bool { return !x.storeEmpty }

// Reset forgets all that is in memory. storeEmpty spares the index from reading a store that has no rows yet.
func (x *Index) Reset(storeEmpty bool) { *x = Index{store: x.store, storeEmpty: storeEmpty} }

// Prefetch reads, in bulk, what Referrers would first read for these keys. It replaces the last Prefetch.
func (x *Index) Prefetch(ctx context.Context, tx *database.Tx, upstreamKeys []string) error {
	x.roots = nil
	if x.storeEmpty || len(upstreamKeys) == 0 {
		return nil
	}
	roots := make(map[string]*node, len(upstreamKeys))
	for _, key := range upstreamKeys {
		roots[nodeID{upstreamKey: key}.String()] = nil
	}
	found, err := x.load(ctx, tx, slices.Collect(maps.Keys(roots)))
	if err != nil {
		return err
	}
	maps.Copy(roots, found)
	x.roots = roots
	return nil
}

func (x *Index) load(ctx context.Context, tx *database.Tx, ids []string) (map[string]*node, error) {
	if x.storeEmpty || len(ids) == 0 {
		return nil, nil
	}
	rows, err := x.store.Load(ctx, tx, ids)
	nodes := make(map[string]*node, len(rows))
	for _, row := range rows {
		nodes[row.Key] = row.Model.(*node)
	}
	return nodes, err
}

// Referrers calls fn with the key of each model that refers to the upstream's, in an
// order that depends on those keys alone. fn may call Set, but nothing else.
func (x *Index) Referrers(ctx context.Context, tx *database.Tx, upstreamKey string, fn func(key string) error) error {
	if err := x.readJournal(ctx, tx); err != nil {
		return err
	}
	id := nodeID{upstreamKey: upstreamKey}
	root, prefetched := x.roots[id.String()]
	if !prefetched {
		found, err := x.load(ctx, tx, []string{id.String()})
		if err != nil {
			return err
		}
		root = found[id.String()]
	}
	return x.walk(ctx, tx, id, root, latest(slices.Clone(x.pending[upstreamKey])), fn)
}

func (x *Index) walk(ctx context.Context, tx *database.Tx, id nodeID, n *node, changes []referrer, fn func(string) error) error {
	if n.isLeaf() {
		for _, r := range n.merge(changes) {
			if err := fn(r.key); err != nil {
				return err
			}
		}
		return nil
	}
	var ids []string
	for digit := range branches {
		if n.hasChild(digit) {
			ids = append(ids, id.child(digit).String())
		}
	}
	children, err := x.load(ctx, tx, ids)
	if err != nil {
		return err
	}
	for digit, part := range id.split(changes) {
		child := id.child(digit)
		if err := x.walk(ctx, tx, child, children[child.String()], part, fn); err != nil {
			return err
		}
	}
	return nil
}

// update is the changes under one node.
type update struct {
	id      nodeID
	changes []referrer
	// parent is nil for a root.
	parent *node
	digit  int
}

// Save is Merge, unless the index knows of no changes.
func (x *Index) Save(ctx context.Context, tx *database.Tx) error {
	if len(x.unsaved)+x.segments == 0 {
		return nil
	}
	return x.Merge(ctx, tx)
}

// Merge merges the changes, and the journal, into the trees.
func (x *Index) Merge(ctx context.Context, tx *database.Tx) error {
	const rootsAtOnce = 2048
	if err := x.readJournal(ctx, tx); err != nil {
		return err
	}
	for upstreamKeys := range slices.Chunk(slices.Sorted(maps.Keys(x.pending)), rootsAtOnce) {
		updates := make([]update, len(upstreamKeys))
		for i, key := range upstreamKeys {
			updates[i] = update{id: nodeID{upstreamKey: key}, changes: latest(x.pending[key])}
		}
		if err := x.saveLevel(ctx, tx, updates); err != nil {
			return err
		}
	}
	err := x.deleteJournal(ctx, tx)
	*x = Index{store: x.store, pending: map[string][]referrer{}}
	return err
}

// saveLevel updates nodes of one depth, and first those below them, with one read and one write for each depth.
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
	var below []update
	for i, u := range updates {
		nodes[i] = cmp.Or(stored[u.id.String()], &node{})
		below = nodes[i].apply(u, below)
	}
	if len(below) > 0 {
		if err := x.saveLevel(ctx, tx, below); err != nil {
			return err
		}
	}
	rows := make([]store.Row, len(updates))
	for i, u := range updates {
		rows[i].Key = u.id.String()
		if !nodes[i].isEmpty() {
			rows[i].Model, rows[i].New = nodes[i], stored[rows[i].Key] == nil
		}
		if u.parent != nil {
			u.parent.setChild(u.digit, !nodes[i].isEmpty())
		}
	}
	return x.store.Save(ctx, tx, rows)
}
