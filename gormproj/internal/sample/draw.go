package sample

import (
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// These bound the work of drawing a sample, and so that of comparing with it.
const (
	windowWidth, windowEvents = 4096, 12
	// Each round looks up the events of at most roundKeys further keys, which may lead to further keys in turn.
	rounds, roundKeys, keyEvents = 3, 64, 6
	// Neighbours that no aggregate id leads to are looked for in wide windows, and at most wideSeeds of each name are kept.
	wideEvents, wideSeeds = 400, 8
	// An event brings at most stageKeys of its keys in each stage into a case, and each of those keyNeighbours other events.
	stageKeys, keyNeighbours = 4, 5
	caseEvents, sampleEvents = 20, 768
	// drawTime is for each of the two halves of the work, in case the app's functions are slow.
	drawTime = 500 * time.Millisecond
)

// pool has the events that a sample may be made of, and the keys by which they are neighbours.
type pool struct {
	*lab
	through  int64
	deadline time.Time
	keysOf   map[int64][]state.StageKey
	eventsOf map[state.StageKey][]int64
}

// draw gives the sample new cases, from the spans' events up to a position.
func (l *lab) draw(s *Sample, spans eventlog.Catalog, through int64) error {
	p := l.newPool(through)
	seeds, err := p.fill(spans)
	if err != nil {
		return err
	}
	s.Through, s.Columns, s.Cases = through, l.columns, nil
	used, count, deadline := map[int64]bool{}, 0, time.Now().Add(drawTime)
	for _, seed := range seeds {
		if used[seed] {
			continue
		}
		steps, err := l.foldCase(p.caseOf(seed, len(s.Cases)%2 == 0))
		if err != nil {
			return err
		}
		again, _, err := l.repeatCase(s, steps)
		if err != nil {
			return err
		}
		s.noteImpurity(l, again)
		for _, step := range steps {
			used[step.Position] = true
		}
		if len(steps) > 0 {
			s.Cases = append(s.Cases, steps)
		}
		count += len(steps)
		if count >= sampleEvents || time.Now().After(deadline) {
			break
		}
	}
	return nil
}

// foldCase leaves out the events that fail. That is usually for lack of the events before them.
func (l *lab) foldCase(positions []int64) (steps []Step, err error) {
	t := l.newTrial()
	for i, position := range positions {
		step, failure, err := t.apply(l.events[position])
		if err != nil {
			return nil, err
		}
		if failure != nil {
			return l.foldCase(slices.Delete(positions, i, i+1))
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (l *lab) newPool(through int64) *pool {
	return &pool{lab: l, through: through, deadline: time.Now().Add(drawTime), keysOf: map[int64][]state.StageKey{}, eventsOf: map[state.StageKey][]int64{}}
}

// fill returns the positions that cases are to be built around: some of the first, the latest and the middle ones of each span.
func (p *pool) fill(spans eventlog.Catalog) (seeds []int64, err error) {
	seeds, err = p.addWindows(spans, windowEvents)
	asked, added := map[string]bool{}, seeds
	for round := 0; round < rounds && err == nil && len(added) > 0; round++ {
		var positions []int64
		if positions, err = eventlog.OfAggregates(p.ctx, p.q, p.newIDs(added, asked), keyEvents); err == nil {
			added, err = p.add(positions)
		}
	}
	var wide []int64
	if err == nil && slices.ContainsFunc(seeds, p.lacksNeighbours) {
		wide, err = p.addWindows(spans, wideEvents)
	}
	for _, neighbours := range p.eventsOf {
		slices.Sort(neighbours)
	}
	return append(p.withEarlierNeighbour(wide), seeds...), err
}

func (p *pool) addWindows(spans eventlog.Catalog, limit int) ([]int64, error) {
	var windows []eventlog.Window
	for _, span := range spans {
		windows = append(windows, span.Windows(p.through, windowWidth, limit)...)
	}
	positions, err := eventlog.InWindows(p.ctx, p.q, windows)
	if err != nil {
		return nil, err
	}
	return p.add(positions)
}

// lacksNeighbours reports whether the event is alone under one of its keys, and has no aggregate id by which others would have been found.
func (p *pool) lacksNeighbours(position int64) bool {
	id := p.events[position].Aggregate
	return slices.ContainsFunc(p.keysOf[position], func(key state.StageKey) bool {
		return len(p.eventsOf[key]) == 1 && (id == nil || *id != p.idOf(key))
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

func (p *pool) idOf(key state.StageKey) string {
	return p.projection.Plan.Chain.Named(key.Stage).WithoutTenant(key.Key)
}

// newIDs returns the aggregate ids under which the neighbours of the events are likely to be stored.
func (p *pool) newIDs(positions []int64, asked map[string]bool) (ids []string) {
	for _, position := range positions {
		for _, key := range p.keysOf[position] {
			id := p.idOf(key)
			if !asked[id] && len(ids) < roundKeys {
				asked[id], ids = true, append(ids, id)
			}
		}
	}
	return ids
}

// add finds the keys of the events at the sorted positions, by folding each alone. It returns those that are new and of use.
func (p *pool) add(positions []int64) (added []int64, err error) {
	positions = slices.DeleteFunc(positions, func(position int64) bool { return position > p.through || p.keysOf[position] != nil })
	if positions, err = p.withoutFailures(positions); err != nil {
		return nil, err
	}
	if _, err := p.read(positions); err != nil {
		return nil, err
	}
	for _, e := range p.inTurns(positions) {
		if len(added) > 0 && time.Now().After(p.deadline) {
			break
		}
		t := p.newTrial()
		if _, _, err := t.apply(e); err != nil { // one that fails has still shown its keys
			return nil, err
		}
		p.note(e.Position, t)
		added = append(added, e.Position)
	}
	return added, nil
}

func (p *pool) note(position int64, t *trial) {
	p.keysOf[position] = []state.StageKey{}
	for _, s := range p.stages {
		touched := slices.Compact(slices.Sorted(slices.Values(t.models[s.Plan].touched)))
		for _, key := range touched[:min(len(touched), stageKeys)] {
			key := state.StageKey{Stage: s.Name, Key: key}
			p.keysOf[position], p.eventsOf[key] = append(p.keysOf[position], key), append(p.eventsOf[key], position)
		}
	}
}

// inTurns returns the events that a replay folds, so ordered that any beginning of the list has all names, and both ends of the log.
func (p *pool) inTurns(positions []int64) (events []*event) {
	byName := map[string][]*event{}
	for _, position := range positions {
		if e := p.events[position]; e != nil && p.folds(e) {
			byName[e.Name] = append(byName[e.Name], e)
		}
	}
	for turn := 0; len(byName) > 0; turn++ {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			left := byName[name]
			next := []int{len(left) - 1, 0, len(left) / 2}[turn%3]
			events = append(events, left[next])
			byName[name] = slices.Delete(left, next, next+1)
			if len(byName[name]) == 0 {
				delete(byName, name)
			}
		}
	}
	return events
}

// withoutFailures leaves out the events that have a dead letter. Code that no longer fails on one has not changed any row.
func (p *pool) withoutFailures(positions []int64) ([]int64, error) {
	for _, of := range append(slices.Clip(p.projection.Upstreams), p.projection) {
		if len(positions) == 0 {
			break
		}
		letters, err := of.Records.Letters(p.ctx, p.q, state.Live, state.Filter{Positions: positions})
		if err != nil {
			return nil, err
		}
		positions = slices.DeleteFunc(positions, func(position int64) bool {
			return slices.ContainsFunc(letters, func(l state.Letter) bool { return l.Position == position && l.Verdict != state.Override })
		})
	}
	return positions, nil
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
