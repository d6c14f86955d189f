package failure

import (
	"iter"
	"maps"

	"github.com/projections/projections/gormproj/internal/state"
)

// Parked counts the letters that are parked under each key. Its zero value has none.
type Parked struct {
	counts map[state.StageKey]int
	total  int
	// unsaved has the key of each letter that was parked since the last Keep.
	unsaved []state.StageKey
	// ask, if set, is for the keys that counts lacks.
	ask func(state.StageKey) bool
}

// Set replaces the counts.
func (p *Parked) Set(counts map[state.StageKey]int) {
	*p = Parked{counts: counts}
	for _, count := range counts {
		p.total += count
	}
}

// AskFor is Set for counts that would take long to read. They do not count towards MaxParked.
func (p *Parked) AskFor(isParked func(state.StageKey) bool) {
	*p = Parked{counts: map[state.StageKey]int{}, ask: isParked}
}

// Has reports whether the key has parked letters.
func (p *Parked) Has(key state.StageKey) bool {
	count, known := p.counts[key]
	return count > 0 || !known && p.ask != nil && p.ask(key)
}

// Any reports whether a key may be parked.
func (p *Parked) Any() bool { return len(p.counts) > 0 || p.ask != nil }

// Keys yields the keys that are parked.
func (p *Parked) Keys() iter.Seq[state.StageKey] { return maps.Keys(p.counts) }

// Release follows AskFor. It lets work on the key through, for the retry of its first letter.
func (p *Parked) Release(key state.StageKey) { p.counts[key] = 0 }

// Keep notes that the letters which were parked so far have been saved.
func (p *Parked) Keep() { p.unsaved = p.unsaved[:0] }

// Undo forgets the letters that were parked since Keep.
func (p *Parked) Undo() {
	for _, key := range p.unsaved {
		p.counts[key]--
		if p.counts[key] == 0 {
			delete(p.counts, key)
		}
	}
	p.total -= len(p.unsaved)
	p.Keep()
}

func (p *Parked) add(key state.StageKey) {
	if p.counts == nil {
		p.counts = map[state.StageKey]int{}
	}
	p.counts[key]++
	p.total++
	p.unsaved = append(p.unsaved, key)
}
