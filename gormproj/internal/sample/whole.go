package sample

import (
	"cmp"
	"slices"

	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// A whole case has a real model with all its members, or all its key's events. So it meets the branches that depend on how much has come together.
const (
	// wholeEvents bounds one such case's own events, and its members. Each of those brings a few events, as do the models that it refers to.
	wholeEvents = 100
	// They have about wholeFolds events in all, divided by the stages that fold each, but at least leastWhole.
	wholeFolds, leastWhole = 768, 320
	// mostWhole is for members that turn out to have many events each.
	mostWhole = 1024
	// They are chosen among so many keys of each stage.
	candidateKeys = 128
	// A tracked row's latest change is looked for among so many.
	rowChanges = 32
)

// whole is a key, with what is known of it before its events are read.
type whole struct {
	key state.StageKey
	// size is about how many events or members it has.
	size int
	// own are the positions of the events that have it as their aggregate id.
	own []int64
	// parts are the keys whose events make its members, and a model that joins it.
	parts []state.StageKey
}

// wholeCases returns their sorted positions: about so many, but some of each stage. The stages take turns, so that any beginning of the list has all.
func (p *pool) wholeCases(wanted int) (cases [][]int64, err error) {
	stages := slices.DeleteFunc(slices.Clone(p.stages), func(s stage) bool { return !accumulates(s.Plan) })
	x, chosen := p.liveIndexes(), make([][]whole, len(stages))
	for i, s := range stages {
		if chosen[i], err = p.chooseWholes(x, s.Plan, max(1, wanted/len(stages))); err != nil {
			return nil, err
		}
	}
	var wholes []whole
	for turn := range candidateKeys {
		for _, ofStage := range chosen {
			if turn < len(ofStage) {
				wholes = append(wholes, ofStage[turn])
			}
		}
	}
	if err := p.addWholes(wholes); err != nil {
		return nil, err
	}
	for i, events := 0, 0; i < len(wholes) && events < mostWhole; i++ {
		positions := p.withContext(p.coreOf(wholes[i]))
		if !slices.ContainsFunc(cases, func(other []int64) bool { return slices.Equal(other, positions) }) {
			cases, events = append(cases, positions), events+len(positions)
		}
	}
	return cases, nil
}

// accumulates reports whether a model may depend on any number of events or members.
func accumulates(stage *plan.Plan) bool {
	return stage.Kind != plan.Tracked && len(namesOf(stage))+len(stage.Tallies)+len(stage.Collections) > 0
}

// chooseWholes returns some of a stage's, with about so many events.
func (p *pool) chooseWholes(x indexes, stage *plan.Plan, events int) ([]whole, error) {
	keys := slices.DeleteFunc(slices.Clone(p.keys), func(key state.StageKey) bool { return key.Stage != stage.Name })
	keys = keys[:min(len(keys), candidateKeys)]
	own, err := p.lookUp(keys, wholeEvents)
	if err != nil {
		return nil, err
	}
	members, err := x.members(stage, keysIn(stage, keys), wholeEvents)
	if err != nil {
		return nil, err
	}
	candidates := make([]whole, len(keys))
	for i, key := range keys {
		size := max(len(own[key])+len(members[key.Key]), len(p.eventsOf[key]))
		candidates[i] = whole{key: key, size: min(size, wholeEvents), own: own[key]}
	}
	chosen, chosenKeys := largeAndOthers(candidates, events), []string{}
	for _, w := range chosen {
		chosenKeys = append(chosenKeys, w.key.Key)
	}
	referrers, err := x.referrers(stage, chosenKeys)
	for i := 0; i < len(chosen) && err == nil; i++ {
		w := &chosen[i]
		w.parts, err = p.sourcesOf(x, slices.Concat(p.sameKeyed(w.key), referrers[w.key.Key], members[w.key.Key]), wholeEvents)
	}
	return chosen, err
}

// largeAndOthers takes by turns the largest, which passes through all smaller sizes, and any other, as a sum need not follow the size.
func largeAndOthers(candidates []whole, events int) (chosen []whole) {
	const stride = 7919
	candidates = slices.DeleteFunc(candidates, func(w whole) bool { return w.size < 2 })
	slices.SortStableFunc(candidates, func(a, b whole) int { return cmp.Compare(b.size, a.size) })
	for turn := 0; events > 0 && len(candidates) > 0; turn++ {
		next := turn % 2 * turn * stride % len(candidates)
		chosen, events = append(chosen, candidates[next]), events-candidates[next].size
		candidates = slices.Delete(candidates, next, next+1)
	}
	return chosen
}

// sameKeyed returns the key in the upstreams whose models reach that of the same key.
func (p *pool) sameKeyed(key state.StageKey) (keys []state.StageKey) {
	stage := p.stageOf(key)
	for _, upstream := range stage.Chain.Upstreams() {
		if stage.SharesKeyWith(upstream) {
			keys = append(keys, state.StageKey{Stage: upstream.Name, Key: key.Key})
		}
	}
	return keys
}

// sourcesOf returns up to limit keys whose events give those keys a model. A total gets a few of its members.
func (p *pool) sourcesOf(x indexes, keys []state.StageKey, limit int) (sources []state.StageKey, err error) {
	for _, key := range keys {
		if len(sources) >= limit {
			break
		}
		stage, below := p.stageOf(key), p.sameKeyed(key)
		if stage.OnlyGroups() {
			members, err := x.members(stage, []string{key.Key}, max(1, limit/len(keys)))
			if err != nil {
				return nil, err
			}
			below = members[key.Key]
		} else if stage.From == nil {
			sources = append(sources, key)
		}
		if below, err = p.sourcesOf(x, below, max(1, limit/len(keys))); err != nil {
			return nil, err
		}
		sources = append(sources, below...)
	}
	return sources, nil
}

// addWholes adds their events to the pool, and then those of the models that they refer to.
func (p *pool) addWholes(wholes []whole) error {
	var own, cores []int64
	var parts []state.StageKey
	for _, w := range wholes {
		own, parts = append(own, w.own...), append(parts, w.parts...)
		p.asked[w.key] = true
	}
	if _, err := p.add(own); err != nil {
		return err
	}
	if err := p.addParts(parts); err != nil {
		return err
	}
	for _, w := range wholes {
		cores = append(cores, p.coreOf(w)...)
	}
	return p.addRelatives(cores)
}

// addParts adds the first events of the keys, but the latest changes of a tracked row.
func (p *pool) addParts(parts []state.StageKey) error {
	var rows, others []state.StageKey
	for _, part := range parts {
		if p.isRow(part) {
			rows, p.asked[part] = append(rows, part), true
		} else {
			others = append(others, part)
		}
	}
	found, err := p.lookUp(rows, rowChanges)
	if err != nil {
		return err
	}
	var latest []int64
	for _, changes := range found {
		changes = slices.DeleteFunc(slices.Sorted(slices.Values(changes)), func(position int64) bool { return position > p.through })
		latest = append(latest, lastOf(changes, keyEvents)...)
	}
	if _, err = p.add(latest); err == nil {
		_, err = p.addEventsOf(others)
	}
	return err
}

func (p *pool) isRow(key state.StageKey) bool { return p.stageOf(key).Kind == plan.Tracked }

func lastOf(positions []int64, limit int) []int64 { return positions[max(0, len(positions)-limit):] }

// coreOf returns the beginning of a key's history, and the events that make its parts. A part may have become
// a member by any of its events. A row's latest change says all, but another model needs the earlier ones too.
func (p *pool) coreOf(w whole) []int64 {
	core := p.historyOf(w.key, wholeEvents)
	each := max(1, (wholeEvents-len(core))/max(1, len(w.parts)))
	for _, part := range w.parts {
		if p.isRow(part) {
			core = append(core, lastOf(p.historyOf(part, rowChanges), each)...)
		} else {
			core = append(core, p.historyOf(part, max(each, keyEvents))...)
		}
	}
	return core
}

// historyOf returns up to limit of the first events that the pool has for the key.
func (p *pool) historyOf(key state.StageKey, limit int) (history []int64) {
	for _, position := range p.eventsOf[key] {
		if len(history) < limit && p.feeds(p.events[position], key) {
			history = append(history, position)
		}
	}
	return history
}

// withContext adds the first events of some other keys that a case touches, and sorts it.
func (p *pool) withContext(positions []int64) []int64 {
	most, seen := len(positions)+caseEvents, map[state.StageKey]bool{}
	for i := 0; i < len(positions); i++ {
		for _, key := range p.keysOf[positions[i]] {
			if seen[key] {
				continue
			}
			seen[key] = true
			for _, first := range p.historyOf(key, 2) {
				if len(positions) < most && !slices.Contains(positions, first) {
					positions = append(positions, first)
				}
			}
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}
