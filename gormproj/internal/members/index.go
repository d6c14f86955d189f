// Package members has the indexes from a model to its members: an Index for a join or a group, and a Sorted one for
// a collection. Both are kept as small models in an ordinary store, so they commit, and are rebuilt, with the rest.
package members

import (
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/store"
)

// Index maps a model's key to the keys of its members.
//
// Each model has a tree over the hashes of its members. A few members are one
// row. A million are many rows of bounded size, and changing one rewrites only its own.
// Changes wait in memory until Save. It is not safe for concurrent use.
type Index struct {
	store store.Store
	// storeEmpty is set while the store is known to have no row but those that SaveToJournal has written.
	storeEmpty bool
	unsaved    []change
	// pending has the changes that the trees lack, by model. It is nil until the journal has been read.
	pending map[string][]member
	// merging has older ones, of the merge that is under way, in the order of their owners.
	merging []update
	// merged is set if one has ended since Reset.
	merged   bool
	segments int // of the journal
	bytes    int
	// roots are those that Prefetch has loaded. An absent one is nil.
	roots map[string]*node
	// reading counts the calls of Members that are under way.
	reading int
}

// NewIndex returns an index over a store with the Shape.
func NewIndex(s store.Store) *Index { return &Index{store: s} }

// member is a change to the index, or an entry of it.
type member struct {
	key     string
	hash    uint32
	present bool
}

// Set notes that the key is, or no longer is, one of the owner's members.
func (x *Index) Set(owner, key string, present bool) {
	c := change{owner, key, !present}
	x.unsaved = append(x.unsaved, c)
	x.addPending(c)
}

// Bytes estimates the memory of the changes that no merge has begun on.
func (x *Index) Bytes() int { return x.bytes }

// HasTrees reports whether Members may have to read the store.
func (x *Index) HasTrees() bool { return !x.storeEmpty }

// Reset forgets all that is in memory. storeEmpty spares the index from reading a store that has no rows yet.
func (x *Index) Reset(storeEmpty bool) { *x = Index{store: x.store, storeEmpty: storeEmpty} }

// Prefetch reads, in bulk, what Members would first read for these keys. It replaces the last Prefetch.
func (x *Index) Prefetch(ctx context.Context, q dialect.Querier, owners []string) error {
	x.roots = nil
	if x.storeEmpty || len(owners) == 0 {
		return nil
	}
	roots := make(map[string]*node, len(owners))
	for _, key := range owners {
		roots[nodeID{owner: key}.String()] = nil
	}
	found, err := x.load(ctx, q, slices.Collect(maps.Keys(roots)))
	if err != nil {
		return err
	}
	maps.Copy(roots, found)
	x.roots = roots
	return nil
}

func (x *Index) load(ctx context.Context, q dialect.Querier, ids []string) (map[string]*node, error) {
	if x.storeEmpty || len(ids) == 0 {
		return nil, nil
	}
	rows, err := x.store.Load(ctx, q, ids)
	nodes := make(map[string]*node, len(rows))
	for _, row := range rows {
		nodes[row.Key] = row.Model.(*node)
	}
	return nodes, err
}

// Members calls fn with each of the owner's members, in an
// order that depends on those keys alone. fn may call Set, and Save, which then does nothing.
func (x *Index) Members(ctx context.Context, q dialect.Querier, owner string, fn func(key string) error) error {
	if err := x.ReadJournal(ctx, q); err != nil {
		return err
	}
	x.reading++
	defer func() { x.reading-- }()
	id := nodeID{owner: owner}
	root, prefetched := x.roots[id.String()]
	if !prefetched {
		found, err := x.load(ctx, q, []string{id.String()})
		if err != nil {
			return err
		}
		root = found[id.String()]
	}
	return x.walk(ctx, q, id, root, x.unmerged(owner), fn)
}

func (x *Index) walk(ctx context.Context, q dialect.Querier, id nodeID, n *node, changes []member, fn func(string) error) error {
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
	children, err := x.load(ctx, q, ids)
	if err != nil {
		return err
	}
	for digit, part := range id.split(changes) {
		child := id.child(digit)
		if err := x.walk(ctx, q, child, children[child.String()], part, fn); err != nil {
			return err
		}
	}
	return nil
}
