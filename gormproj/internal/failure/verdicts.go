package failure

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Verdicts is what a worker knows of dead letters while it applies events.
// It takes their work out of the messages, and makes the letters to record.
type Verdicts struct {
	// Own is the worker's projection. Other stages are its upstreams.
	Own       *plan.Plan
	MaxParked int

	byPosition  map[int64][]verdict
	parked      map[state.StageKey]int
	parkedTotal int
	// unsaved has the key of each letter that was parked since the last Keep.
	unsaved []state.StageKey
}

type verdict struct {
	state.Letter
	// tryAgain is set if a replay applies the work after all, as the code may have been fixed.
	tryAgain bool
	// kept is set if the live lane's letter outlasts the replay.
	kept bool
}

// SetParked says how many letters are parked under each key.
func (v *Verdicts) SetParked(counts map[state.StageKey]int) {
	v.parked, v.parkedTotal, v.unsaved = counts, 0, nil
	for _, count := range counts {
		v.parkedTotal += count
	}
}

// Keep notes that the letters which were parked so far have been saved.
func (v *Verdicts) Keep() { v.unsaved = v.unsaved[:0] }

// Undo forgets the letters that were parked since Keep.
func (v *Verdicts) Undo() {
	for _, key := range v.unsaved {
		v.parked[key]--
		if v.parked[key] == 0 {
			delete(v.parked, key)
		}
	}
	v.parkedTotal -= len(v.unsaved)
	v.Keep()
}

// Unpark lets work on the key through, for the retry of its first letter.
func (v *Verdicts) Unpark(key state.StageKey) { delete(v.parked, key) }

// IsParked reports whether the key has parked letters.
func (v *Verdicts) IsParked(key state.StageKey) bool { return v.parked[key] > 0 }

// AnyParked reports whether a key is parked.
func (v *Verdicts) AnyParked() bool { return len(v.parked) > 0 }

// Empty reports whether Withhold has nothing to do.
func (v *Verdicts) Empty() bool { return len(v.byPosition)+len(v.parked) == 0 }

// Forget drops what Accept and Review were given.
func (v *Verdicts) Forget() { clear(v.byPosition) }

// Accept has the letter's work left out, and the letter recorded unless it is discarded.
func (v *Verdicts) Accept(l state.Letter) { v.add(verdict{Letter: l}) }

// Review takes a letter of the live lane into a replay.
func (v *Verdicts) Review(l state.Letter, r Replay) {
	if l.Stage != v.Own.Name && l.Verdict != state.Discarded && !r.Keeps(l) {
		return // it is a copy, and the upstream's own letter decides
	}
	v.add(verdict{Letter: l, tryAgain: r.triesAgain(l), kept: r.Keeps(l)})
}

func (v *Verdicts) add(known verdict) {
	if v.byPosition == nil {
		v.byPosition = map[int64][]verdict{}
	}
	v.byPosition[known.Position] = append(v.byPosition[known.Position], known)
}

// FailedBefore reports whether work at the position is a dead letter that is being tried again.
func (v *Verdicts) FailedBefore(position int64) bool {
	return slices.ContainsFunc(v.byPosition[position], func(known verdict) bool { return known.tryAgain })
}

// On returns the verdict that was given on the letter's work, if any.
func (v *Verdicts) On(l state.Letter) state.Verdict {
	for _, known := range v.byPosition[l.Position] {
		if known.Stage == l.Stage && known.Path == l.Path && (known.Keys == nil || slices.Contains(known.Keys, l.Key)) {
			return known.Verdict
		}
	}
	return ""
}

// Withhold takes out of a message the work that has a verdict, and the
// work on parked keys. It appends the dead letters to record to letters.
func (v *Verdicts) Withhold(stage *plan.Plan, m *fold.Message, letters []state.Letter) ([]state.Letter, error) {
	for _, known := range v.byPosition[m.Event.Position] {
		if known.Stage != stage.Name || known.Path != m.Path() || known.tryAgain {
			continue
		}
		withheld := splitByLetter(m, known.Letter)
		if known.Verdict == state.Discarded || !withheld.HasWork() {
			continue
		}
		if known.kept && m.Origin == nil && !m.Route.LooksUp { // the live letter needs nothing from the replay
			v.park(known.Letter)
			continue
		}
		letter, err := v.renew(stage, &withheld, known)
		if err := v.admit(m, letter, err); err != nil {
			return letters, err
		}
		letters = append(letters, letter)
	}
	if !v.AnyParked() {
		return letters, nil
	}
	withheld := split(m, func(key string) bool { return v.parked[state.StageKey{Stage: stage.Name, Key: key}] > 0 })
	for i := range withheld.Targets {
		one := withheld
		one.Targets, one.Lead = withheld.Targets[i:i+1], withheld.Lead && i == 0
		letter, err := newLetter(stage, &one, state.Parked)
		if err := v.admit(m, letter, err); err != nil {
			return letters, err
		}
		letters = append(letters, letter)
	}
	return letters, nil
}

// split moves the matching targets into a message of their own. The lead goes with the first target.
func split(m *fold.Message, matches func(key string) bool) fold.Message {
	moved := *m
	moved.Targets, moved.Lead = nil, false
	if len(m.Targets) > 0 && matches(m.Targets[0].Key) {
		moved.Lead, m.Lead = m.Lead, false
	}
	remaining := m.Targets[:0]
	for _, target := range m.Targets {
		if matches(target.Key) {
			moved.Targets = append(moved.Targets, target)
		} else {
			remaining = append(remaining, target)
		}
	}
	m.Targets = remaining
	return moved
}

// splitByLetter is split for a letter's keys. A letter without keys stands for the whole message.
func splitByLetter(m *fold.Message, l state.Letter) fold.Message {
	if l.Keys == nil {
		whole := *m
		m.Targets, m.Lead = nil, false
		return whole
	}
	keys := make(map[string]bool, len(l.Keys))
	for _, key := range l.Keys {
		keys[key] = true
	}
	return split(m, func(key string) bool { return keys[key] })
}

// renew makes this lane's letter for work that has a known verdict. It has the known
// letter's identity and history, and the upstream's state as this lane has folded it.
func (v *Verdicts) renew(stage *plan.Plan, withheld *fold.Message, known verdict) (state.Letter, error) {
	letter, err := newLetter(stage, withheld, known.Verdict)
	if known.Keys == nil {
		letter.Key, letter.Keys = known.Key, nil
	} else if slices.Contains(letter.Keys, known.Key) {
		letter.Key = known.Key
	}
	letter.Attempts, letter.Failed, letter.Error, letter.Stack = known.Attempts, known.Failed, known.Error, known.Stack
	if stage == v.Own {
		letter.Mode = known.Mode
	}
	if known.kept {
		letter.StageKey, letter.Work = known.StageKey, known.Work
	}
	if known.Input != nil && known.Error != "" && !bytes.Equal(known.Input, letter.Input) {
		// The error may quote the former state, which may have been redacted.
		letter.Error, letter.Stack = "it failed on an upstream's state that has since been rebuilt", ""
	}
	return letter, err
}

// admit counts a letter that is to be recorded. It halts the projection if making the letter failed, or too much is parked.
func (v *Verdicts) admit(m *fold.Message, l state.Letter, err error) error {
	if err == nil && l.Verdict == state.Parked && v.parkedTotal >= v.MaxParked {
		err = fmt.Errorf("%d events are parked, which is MaxParked: retry or discard some, and resume", v.parkedTotal)
	}
	if err != nil {
		l.Verdict = ""
		return &Failure{Err: err, Event: m.Event, Letter: l, Final: true}
	}
	v.park(l)
	return nil
}

func (v *Verdicts) park(l state.Letter) {
	if l.Verdict != state.Parked {
		return
	}
	if v.parked == nil {
		v.parked = map[state.StageKey]int{}
	}
	v.parked[l.StageKey]++
	v.parkedTotal++
	v.unsaved = append(v.unsaved, l.StageKey)
}
