package members

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/shape"
)

// pageEntries is the size beyond which a Page is split.
const pageEntries = 64

// Page is a row of a Sorted index, which is stored as JSON.
type Page struct {
	// Entries are sorted. In a branch, each is exactly the first of a child, from the second
	// child on. So no page keeps anything of an entry that has been removed.
	Entries  []string `json:"entries,omitempty"`
	Children []int    `json:"children,omitempty"`
	// In a root, Count is the number of the tree's entries, and LastID the highest that a page has had.
	Count  int `json:"count,omitempty"`
	LastID int `json:"lastId,omitempty"`
}

// PageShape is that of a Page.
var PageShape = shape.OfRecord[Page]()

// Pages is where a Sorted index is kept. The index changes pages in place.
type Pages interface {
	// Get returns nil if there is no such page. Preload readies many for that.
	Get(key string) (*Page, error)
	Preload(keys []string) error
	// Put notes that a page has changed by about so many bytes, or deletes it if it is nil.
	Put(key string, page *Page, bytes int)
}

// Sorted is a B-tree of one owner's entries. A change takes time by its depth. Pages are not merged, but an empty one is deleted.
type Sorted struct {
	Pages Pages
	Owner string
}

// RootKey returns the key of the page that every call reads first.
func (t Sorted) RootKey() string { return t.Owner + "#" }

func (t Sorted) keyOf(id int) string { return t.RootKey() + strconv.Itoa(id) }

// root returns an empty page if there is none.
func (t Sorted) root() (*Page, error) {
	page, err := t.Pages.Get(t.RootKey())
	if page == nil {
		page = &Page{}
	}
	return page, err
}

func (t Sorted) child(parent *Page, i int) (key string, page *Page, err error) {
	key = t.keyOf(parent.Children[i])
	if page, err = t.Pages.Get(key); page == nil && err == nil {
		err = fmt.Errorf("the index of members has lost its page %d: rebuild the projection", parent.Children[i])
	}
	return key, page, err
}

// childFor returns the index of the child that an entry belongs in.
func (p *Page) childFor(entry string) int {
	i, isFirst := slices.BinarySearch(p.Entries, entry)
	if isFirst {
		return i + 1
	}
	return i
}

// Count returns the number of entries.
func (t Sorted) Count() (int, error) {
	root, err := t.root()
	return root.Count, err
}

// First returns the first entries, or all if limit is 0. The result is valid until the next change.
func (t Sorted) First(limit int) ([]string, error) {
	root, err := t.root()
	limit = min(cmp.Or(limit, root.Count), root.Count)
	if err != nil || len(root.Children) == 0 {
		return root.Entries[:limit], err
	}
	return t.appendFirst(make([]string, 0, limit), root)
}

// appendFirst fills entries up to its capacity.
func (t Sorted) appendFirst(entries []string, page *Page) ([]string, error) {
	room := cap(entries) - len(entries)
	if len(page.Children) == 0 {
		return append(entries, page.Entries[:min(room, len(page.Entries))]...), nil
	}
	var likely []string
	for _, id := range page.Children[:min(len(page.Children), room/(pageEntries/2))] {
		likely = append(likely, t.keyOf(id))
	}
	if err := t.Pages.Preload(likely); err != nil {
		return nil, err
	}
	for i := 0; i < len(page.Children) && len(entries) < cap(entries); i++ {
		_, child, err := t.child(page, i)
		if err == nil {
			entries, err = t.appendFirst(entries, child)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Add adds an entry, unless the tree has it.
func (t Sorted) Add(entry string) error {
	root, err := t.root()
	if err != nil {
		return err
	}
	if added, err := t.addBelow(root, t.RootKey(), root, entry); !added || err != nil {
		return err
	}
	root.Count++
	if len(root.Entries) > pageEntries {
		only := &Page{Entries: root.Entries, Children: root.Children}
		root.LastID++
		root.Entries, root.Children = nil, []int{root.LastID}
		t.split(root, root, 0, only)
	}
	t.Pages.Put(t.RootKey(), root, len(entry))
	return nil
}

// addBelow may leave the page too large, for its parent to split.
func (t Sorted) addBelow(root *Page, key string, page *Page, entry string) (added bool, err error) {
	if len(page.Children) == 0 {
		i, found := slices.BinarySearch(page.Entries, entry)
		if !found {
			page.Entries = slices.Insert(page.Entries, i, entry)
			t.Pages.Put(key, page, len(entry))
		}
		return !found, nil
	}
	i := page.childFor(entry)
	childKey, child, err := t.child(page, i)
	if err == nil {
		added, err = t.addBelow(root, childKey, child, entry)
	}
	if added && len(child.Entries) > pageEntries {
		t.split(root, page, i, child)
		t.Pages.Put(key, page, len(entry))
	}
	return added, err
}

// split moves half of a parent's child into a new page.
func (t Sorted) split(root, parent *Page, i int, child *Page) {
	half := len(child.Entries) / 2
	first, right := child.Entries[half], &Page{Entries: slices.Clone(child.Entries[half:])}
	if len(child.Children) > 0 {
		right.Entries, right.Children = right.Entries[1:], slices.Clone(child.Children[half+1:])
		child.Children = slices.Clone(child.Children[:half+1])
	}
	child.Entries = slices.Clone(child.Entries[:half])
	root.LastID++
	t.Pages.Put(t.keyOf(parent.Children[i]), child, half*len(first))
	t.Pages.Put(t.keyOf(root.LastID), right, half*len(first))
	parent.Entries, parent.Children = slices.Insert(parent.Entries, i, first), slices.Insert(parent.Children, i+1, root.LastID)
}

// removal is the outcome of removing an entry below a page.
type removal struct {
	found, emptied bool
	// first is set if another entry has become the first.
	first string
}

// Remove removes an entry, if the tree has it.
func (t Sorted) Remove(entry string) error {
	root, err := t.root()
	if err != nil {
		return err
	}
	r, err := t.removeBelow(t.RootKey(), root, entry)
	if !r.found || r.emptied || err != nil {
		return err
	}
	root.Count--
	for len(root.Children) == 1 {
		key, only, err := t.child(root, 0)
		if err != nil {
			return err
		}
		root.Entries, root.Children = only.Entries, only.Children
		t.Pages.Put(key, nil, 0)
	}
	t.Pages.Put(t.RootKey(), root, len(entry))
	return nil
}

func (t Sorted) removeBelow(key string, page *Page, entry string) (r removal, err error) {
	changed := false
	if len(page.Children) == 0 {
		r = page.removeEntry(entry)
		changed = r.found
	} else {
		i := page.childFor(entry)
		childKey, child, err := t.child(page, i)
		if err == nil {
			r, err = t.removeBelow(childKey, child, entry)
		}
		if err != nil {
			return r, err
		}
		changed = r.emptied || r.first != "" && i > 0
		r = page.followChild(i, r)
	}
	if r.emptied {
		t.Pages.Put(key, nil, 0)
	} else if changed {
		t.Pages.Put(key, page, len(entry))
	}
	return r, nil
}

func (p *Page) removeEntry(entry string) (r removal) {
	i, found := slices.BinarySearch(p.Entries, entry)
	if !found {
		return r
	}
	p.Entries = slices.Delete(p.Entries, i, i+1)
	r = removal{found: true, emptied: len(p.Entries) == 0}
	if i == 0 && !r.emptied {
		r.first = p.Entries[0]
	}
	return r
}

// followChild updates a branch after a removal below one of its children, and returns what that means for its own parent.
func (p *Page) followChild(i int, below removal) removal {
	r := removal{found: below.found}
	switch {
	case below.emptied && len(p.Children) == 1:
		r.emptied = true
	case below.emptied && i == 0:
		r.first = p.Entries[0]
		p.Entries, p.Children = slices.Delete(p.Entries, 0, 1), slices.Delete(p.Children, 0, 1)
	case below.emptied:
		p.Entries, p.Children = slices.Delete(p.Entries, i-1, i), slices.Delete(p.Children, i, i+1)
	case below.first != "" && i > 0:
		p.Entries[i-1] = below.first
	default:
		r.first = below.first
	}
	return r
}
