package members

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

const (
	// A node has a child for each hexadecimal digit of a 32-bit hash.
	branches = 16
	maxDepth = 8
	// maxLeafKeys is the size at which a leaf is split. Each change reads and writes a whole one.
	maxLeafKeys = 64
)

// node is a row of an Index: a leaf with keys, or a branch with children. It is stored as JSON.
type node struct {
	// Keys are ordered by hash, and then by themselves.
	Keys []string `json:"keys,omitempty"`
	// Children has a bit for each child that exists.
	Children uint16 `json:"children,omitempty"`
	// Changes is set, and nothing else, in a row of the journal.
	Changes []change `json:"changes,omitempty"`
}

// Shape is that of the rows of an Index.
var Shape = shape.OfRecord[node]()

// isLeaf, like merge, takes nil as a leaf without keys.
func (n *node) isLeaf() bool { return n == nil || n.Children == 0 }

func (n *node) isEmpty() bool { return n.Children == 0 && len(n.Keys) == 0 }

func (n *node) hasChild(digit int) bool { return n.Children&(1<<digit) != 0 }

func (n *node) setChild(digit int, exists bool) {
	n.Children &^= 1 << digit
	if exists {
		n.Children |= 1 << digit
	}
}

// merge returns a leaf's members after the changes.
func (n *node) merge(changes []member) []member {
	var all []member
	if n != nil {
		all = make([]member, 0, len(n.Keys)+len(changes))
		for _, key := range n.Keys {
			all = append(all, member{key, keys.Hash(key), true})
		}
	}
	return slices.DeleteFunc(latest(append(all, changes...)), func(r member) bool { return !r.present })
}

// apply makes the changes in a leaf that has room for them. Otherwise it appends updates for the node's children to below.
func (n *node) apply(u update, below []update) []update {
	changes := u.changes
	if n.isLeaf() {
		changes, n.Keys = n.merge(changes), nil
		if len(changes) <= maxLeafKeys || len(u.id.digits) == maxDepth {
			n.Keys = make([]string, len(changes))
			for i, r := range changes {
				n.Keys[i] = r.key
			}
			return below
		}
	}
	for digit, part := range u.id.split(changes) {
		if len(part) > 0 {
			below = append(below, update{id: u.id.child(digit), changes: part, parent: n, digit: digit})
		}
	}
	return below
}

// latest sorts changes in place, and keeps the last for each key.
func latest(changes []member) []member {
	slices.SortStableFunc(changes, func(a, b member) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return strings.Compare(a.key, b.key)
	})
	kept := changes[:0]
	for i, r := range changes {
		if i == len(changes)-1 || changes[i+1].key != r.key {
			kept = append(kept, r)
		}
	}
	return kept
}

// nodeID locates a node in its model's tree.
type nodeID struct {
	owner string
	// digits are those that the hashes of all the node's keys begin with.
	digits string
}

// String returns the key of the node's row.
func (id nodeID) String() string { return id.owner + "#" + id.digits }

func (id nodeID) child(digit int) nodeID {
	return nodeID{id.owner, id.digits + strconv.FormatInt(int64(digit), branches)}
}

// split divides sorted changes among the node's children.
func (id nodeID) split(changes []member) (parts [branches][]member) {
	shift := 4 * (maxDepth - 1 - len(id.digits))
	for digit := range parts {
		end := 0
		for end < len(changes) && int((changes[end].hash>>shift)%branches) == digit {
			end++
		}
		parts[digit], changes = changes[:end], changes[end:]
	}
	return parts
}
