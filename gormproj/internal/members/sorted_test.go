package members

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj/internal/deep"
)

// pagesInMap hands out copies, so a change that is not Put is lost.
type pagesInMap struct {
	stored, lent map[string]*Page
	reads        int
}

func (p *pagesInMap) Get(key string) (*Page, error) {
	if _, lent := p.lent[key]; !lent && p.stored[key] != nil {
		p.lent[key] = deep.Copy(p.stored[key]).(*Page)
		p.reads++
	}
	return p.lent[key], nil
}

func (*pagesInMap) Preload([]string) error { return nil }

func (p *pagesInMap) Put(key string, page *Page, _ int) {
	p.lent[key] = page
	delete(p.stored, key)
	if page != nil {
		p.stored[key] = deep.Copy(page).(*Page)
	}
}

func TestASortedIndexIsASortedSetThatKeepsNothingOfWhatHasLeft(t *testing.T) {
	const size = 5000 // which takes three levels
	random, pages := rand.New(rand.NewPCG(1, 2)), &pagesInMap{stored: map[string]*Page{}, lent: map[string]*Page{}}
	index, want := Sorted{pages, "owner"}, map[string]bool{}
	check := func() {
		t.Helper()
		sorted := slices.Sorted(maps.Keys(want))
		for _, limit := range []int{0, 1, 100} {
			if got, err := index.First(limit); err != nil || !slices.Equal(got, sorted[:min(cmp.Or(limit, size), len(sorted))]) {
				t.Fatalf("First(%d) gives %d entries of %d: %v", limit, len(got), len(sorted), err)
			}
		}
		for key, page := range pages.stored {
			if i := slices.IndexFunc(page.Entries, func(entry string) bool { return !want[entry] }); i >= 0 {
				t.Fatalf("page %s keeps %s", key, page.Entries[i])
			}
		}
	}
	for phase, order := range [][]int{random.Perm(size), random.Perm(size)[:size/2], random.Perm(size), random.Perm(size)} {
		for step, n := range order {
			entry, change := fmt.Sprintf("%05d", n), index.Add
			if want[entry] = true; phase%2 == 1 {
				delete(want, entry)
				change = index.Remove
			}
			clear(pages.lent)
			pages.reads = 0
			if err := change(entry); err != nil || pages.reads > 5 {
				t.Fatalf("%d reads: %v", pages.reads, err)
			}
			if clear(pages.lent); step%500 == 0 || len(want) < 10 {
				check()
			}
		}
		check()
	}
	if len(pages.stored) > 0 {
		t.Errorf("%d pages are left", len(pages.stored))
	}
}
