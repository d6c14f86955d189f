package sample

import (
	"maps"
	"slices"
	"time"

	eventtype "github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

const (
	// Each round looks up keyEvents events for at most roundKeys further keys, which may lead to further keys in turn.
	rounds, roundKeys, keyEvents = 3, 64, 6
	// An event has at most stageKeys of its keys in each stage noted.
	stageKeys = 4
)

// pool has the events that a sample may be made of, and the keys by which they are neighbours.
type pool struct {
	*lab
	through   int64
	allowance allowance
	keysOf    map[int64][]state.StageKey
	// eventsOf is sorted. keys has its keys, in the order in which they were found.
	eventsOf map[state.StageKey][]int64
	keys     []state.StageKey
	// asked has the keys whose events have been looked up.
	asked map[state.StageKey]bool
}

// allowance ends a part of the work if the app's functions are slow. It grows with that work, so that a busy machine does not thin the sample.
type allowance struct{ until time.Time }

func newAllowance() allowance { return allowance{time.Now().Add(500 * time.Millisecond)} }

func (a *allowance) earn(events int) { a.until = a.until.Add(time.Duration(events) * time.Millisecond) }

func (a *allowance) spent() bool { return time.Now().After(a.until) }

func (l *lab) newPool(through int64) *pool {
	return &pool{
		lab: l, through: through, allowance: newAllowance(),
		keysOf: map[int64][]state.StageKey{}, eventsOf: map[state.StageKey][]int64{}, asked: map[state.StageKey]bool{},
	}
}

func (p *pool) stageOf(key state.StageKey) *plan.Plan {
	return p.projection.Plan.Chain.Named(key.Stage)
}

// feeds reports whether the event, which has touched the key, may be part of its history. Otherwise it has only read the model, or is a member's.
func (p *pool) feeds(e *event, key state.StageKey) bool { return hears(p.stageOf(key), e.Type) }

// hears reports whether a replay folds such events into a stage's models, or the states that they cause.
func hears(stage *plan.Plan, t *eventtype.Type) bool {
	return stage.Events[t].Replayed() || slices.ContainsFunc(stage.Chain.Upstreams(), func(upstream *plan.Plan) bool {
		return stage.States[upstream].Replayed() && upstream.Reach[t] != nil
	})
}

// namesOf returns those of the events that a stage hears.
func namesOf(stage *plan.Plan) (names []string) {
	for t := range stage.Reach {
		if hears(stage, t) {
			names = append(names, t.Names()...)
		}
	}
	slices.Sort(names)
	return names
}

// lookUp returns up to limit positions for each key, of the events that have it as their aggregate id.
func (p *pool) lookUp(keys []state.StageKey, limit int) (map[state.StageKey][]int64, error) {
	found := map[state.StageKey][]int64{}
	for _, s := range p.stages {
		own, names := keysIn(s.Plan, keys), namesOf(s.Plan)
		if len(names) == 0 {
			continue
		}
		ids := make([]string, len(own))
		for i, key := range own {
			ids[i] = s.AggregateOf(key)
		}
		byID, err := eventlog.OfAggregates(p.ctx, p.q, slices.Compact(slices.Sorted(slices.Values(ids))), names, limit)
		if err != nil {
			return nil, err
		}
		for i, key := range own {
			found[state.StageKey{Stage: s.Name, Key: key}] = byID[ids[i]]
		}
	}
	return found, nil
}

func keysIn(stage *plan.Plan, keys []state.StageKey) (own []string) {
	for _, key := range keys {
		if key.Stage == stage.Name {
			own = append(own, key.Key)
		}
	}
	return own
}

// addEventsOf adds the first events of the keys. Its results are as for add.
func (p *pool) addEventsOf(keys []state.StageKey) ([]int64, error) {
	for _, key := range keys {
		p.asked[key] = true
	}
	found, err := p.lookUp(keys, keyEvents)
	if err != nil {
		return nil, err
	}
	return p.add(slices.Concat(slices.Collect(maps.Values(found))...))
}

// addRelatives adds some events of the keys that those at the positions touch.
func (p *pool) addRelatives(positions []int64) (err error) {
	for round := 0; round < rounds && err == nil && len(positions) > 0; round++ {
		positions, err = p.addEventsOf(p.newKeys(positions))
	}
	return err
}

// newKeys returns those that are worth looking up.
func (p *pool) newKeys(positions []int64) (keys []state.StageKey) {
	listens := map[string]bool{}
	for _, s := range p.stages {
		listens[s.Name] = len(namesOf(s.Plan)) > 0
	}
	for _, position := range positions {
		for _, key := range p.keysOf[position] {
			if len(keys) < roundKeys && listens[key.Stage] && !p.asked[key] && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// add finds the keys of the events at the positions. It returns those that are new and of use.
func (p *pool) add(positions []int64) (added []int64, err error) {
	slices.Sort(positions)
	positions = slices.DeleteFunc(slices.Compact(positions), func(position int64) bool { return position > p.through || p.keysOf[position] != nil })
	if positions, err = p.withoutFailures(positions); err != nil {
		return nil, err
	}
	if err := p.read(positions); err != nil {
		return nil, err
	}
	events := p.inTurns(positions)
	found, err := p.foldEachAlone(events)
	for i, keys := range found {
		p.note(events[i].Position, keys)
		added = append(added, events[i].Position)
	}
	return added, err
}

// foldEachAlone returns the keys that each event touches, for as many as the allowance has time for.
func (p *pool) foldEachAlone(events []*event) ([][]state.StageKey, error) {
	var found [][]state.StageKey
	more := func() bool { return len(found) < len(events) && (len(found) == 0 || !p.allowance.spent()) }
	foldNext := func() error {
		t := p.newTrial()
		defer func() { found = append(found, t.touchedKeys(stageKeys)) }() // one that fails has still shown its keys
		p.allowance.earn(1)
		return t.apply(events[len(found)])
	}
	for more() {
		_, err := p.protect(func() (failure error) {
			for failure == nil && more() {
				failure = foldNext()
			}
			return failure
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (p *pool) note(position int64, keys []state.StageKey) {
	p.keysOf[position] = keys
	for _, key := range keys {
		if p.eventsOf[key] == nil {
			p.keys = append(p.keys, key)
		}
		at, _ := slices.BinarySearch(p.eventsOf[key], position)
		p.eventsOf[key] = slices.Insert(p.eventsOf[key], at, position)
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
	for _, of := range p.projection.WithUpstreams() {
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
