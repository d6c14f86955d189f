package sample

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// Small cases are built around seeds, which are spread over the log, so that they meet many branches.
const (
	windowWidth = 4096
	// Neighbours that no aggregate id leads to are looked for in wide windows, and at most wideSeeds of each name are kept.
	wideEvents, wideSeeds = 400, 8
	// Each of an event's keys brings keyNeighbours other events into a small case.
	keyNeighbours, caseEvents = 5, 20
)

// addSeeds returns some of the first, the latest and the middle positions of each span, about five times the limit.
func (p *pool) addSeeds(spans eventlog.Catalog, limit int) ([]int64, error) {
	seeds, err := p.addWindows(p.windowsOf(spans, limit))
	if err != nil {
		return nil, err
	}
	return seeds, p.addRelatives(seeds)
}

// addWideSeeds looks further if some of the seeds have keys that are not their aggregate ids.
func (p *pool) addWideSeeds(spans eventlog.Catalog, seeds []int64) ([]int64, error) {
	var unindexed []state.StageKey
	for _, seed := range seeds {
		unindexed = append(unindexed, p.unindexedKeys(seed)...)
	}
	if len(unindexed) == 0 {
		return nil, nil
	}
	windows := p.windowsOf(spans, wideEvents)
	if !slices.ContainsFunc(unindexed, func(key state.StageKey) bool { return len(p.eventsOf[key]) == 1 }) {
		// These have neighbours, and only lack the beginnings of their histories.
		windows = slices.DeleteFunc(windows, func(w eventlog.Window) bool {
			return w.Backwards || !slices.ContainsFunc(spans, func(s eventlog.Span) bool { return s.First == w.From })
		})
	}
	wide, err := p.addWindows(windows)
	return p.withEarlierNeighbour(wide), err
}

func (p *pool) windowsOf(spans eventlog.Catalog, limit int) (windows []eventlog.Window) {
	for _, span := range spans {
		windows = append(windows, span.Windows(p.through, windowWidth, limit)...)
	}
	return windows
}

func (p *pool) addWindows(windows []eventlog.Window) ([]int64, error) {
	positions, err := eventlog.InWindows(p.ctx, p.q, windows)
	if err != nil {
		return nil, err
	}
	return p.add(positions)
}

// unindexedKeys returns those into which the event is folded, and whose other events neither its aggregate id nor an index of members leads to.
func (p *pool) unindexedKeys(position int64) []state.StageKey {
	e := p.events[position]
	return slices.DeleteFunc(slices.Clone(p.keysOf[position]), func(key state.StageKey) bool {
		return !p.feeds(e, key) || e.Aggregate != nil && *e.Aggregate == p.stageOf(key).AggregateOf(key.Key)
	})
}

// withEarlierNeighbour picks some events of each name that follow one of another name or, failing that, of their own.
func (p *pool) withEarlierNeighbour(positions []int64) (picked []int64) {
	counts := map[string]int{}
	for _, sameName := range []bool{false, true} {
		for _, position := range positions {
			name := p.events[position].Name
			follows := func(key state.StageKey) bool {
				first := p.eventsOf[key][0]
				return first < position && (p.events[first].Name == name) == sameName
			}
			if counts[name] < wideSeeds && slices.ContainsFunc(p.keysOf[position], follows) {
				picked, counts[name] = append(picked, position), counts[name]+1
			}
		}
	}
	return picked
}

// caseOf returns the seed and its nearest neighbours, in the order of the log. Only some cases
// are fromFirst, so that redacting the first event of a busy key does not spoil them all.
func (p *pool) caseOf(seed int64, fromFirst bool) []int64 {
	members, seen := []int64{seed}, map[state.StageKey]bool{}
	for i := 0; i < len(members) && len(members) < caseEvents; i++ {
		for _, key := range p.keysOf[members[i]] {
			if seen[key] {
				continue
			}
			seen[key] = true
			for _, neighbour := range neighboursOf(members[i], p.eventsOf[key], fromFirst) {
				if len(members) < caseEvents && !slices.Contains(members, neighbour) {
					members = append(members, neighbour)
				}
			}
		}
	}
	slices.Sort(members)
	return members
}

// neighboursOf picks from a key's events: the first, which tends to create its model, and those around one of them.
func neighboursOf(position int64, all []int64, fromFirst bool) []int64 {
	at, _ := slices.BinarySearch(all, position)
	from := max(0, at-keyNeighbours+2)
	around := all[from:min(len(all), from+keyNeighbours)]
	if fromFirst || len(all) <= caseEvents {
		return append([]int64{all[0]}, around...)
	}
	return around
}
