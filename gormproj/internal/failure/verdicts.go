package failure

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// Verdicts is what an evaluator knows of dead letters. It takes their work out of the messages, and makes the letters to record.
type Verdicts struct {
	// Own is the chain's last stage.
	Own       *plan.Plan
	MaxParked int
	// Quiet is set in a replay, whose new letters owe nothing to the listeners without a model.
	Quiet bool
	// Removing is set in a rebuild for a removal. It makes letters for discarded work on states too, whose keys may have changed.
	Removing bool
	Parked   Parked
	// Late and Overrides have the letters with those verdicts.
	Late, Overrides []state.Letter

	byPosition map[int64]*positionVerdicts
}

type positionVerdicts struct {
	byWork map[workID]*verdict
	// triedAgain has the letters whose work a replay applies after all, as the code may have been fixed.
	triedAgain []state.Letter
}

// workID identifies an event's work on one key or, unless keyed is set, all the work of a message.
type workID struct {
	stage, path, key string
	keyed            bool
}

type verdict struct {
	state.Letter
	retained, late bool
}

func (v *Verdicts) at(position int64) *positionVerdicts {
	if v.byPosition == nil {
		v.byPosition = map[int64]*positionVerdicts{}
	}
	if v.byPosition[position] == nil {
		v.byPosition[position] = &positionVerdicts{byWork: map[workID]*verdict{}}
	}
	return v.byPosition[position]
}

// Accept has the letter's work left out, and a letter recorded for it unless it is discarded. Of two letters for the same work, the first counts.
func (v *Verdicts) Accept(l state.Letter) {
	late := l.Verdict == state.Late
	switch l.Verdict {
	case state.Override:
		i, _ := slices.BinarySearchFunc(v.Overrides, l.Position+1, byPosition)
		v.Overrides = slices.Insert(v.Overrides, i, l)
		return
	case state.Late:
		v.Late = append(v.Late, l)
		l.Verdict = state.Skipped
	}
	v.add(&verdict{Letter: l, late: late})
}

func byPosition(l state.Letter, position int64) int { return cmp.Compare(l.Position, position) }

// Retain is Accept for a letter that outlasts a replay. The new letter owes the same listeners as it does.
func (v *Verdicts) Retain(l state.Letter) { v.add(&verdict{Letter: l, retained: true}) }

func (v *Verdicts) add(known *verdict) {
	byWork := v.at(known.Position).byWork
	ids := []workID{{stage: known.Stage, path: known.Path}}
	if known.Keys != nil {
		ids = nil
	}
	for _, key := range known.Keys {
		ids = append(ids, workID{known.Stage, known.Path, key, true})
	}
	for _, id := range ids {
		byWork[id] = cmp.Or(byWork[id], known)
	}
}

// Lift undoes Accept.
func (v *Verdicts) Lift(l state.Letter) {
	maps.DeleteFunc(v.at(l.Position).byWork, func(_ workID, known *verdict) bool { return known.SharesWork(l) })
}

// Forget drops all but the parked keys.
func (v *Verdicts) Forget() {
	clear(v.byPosition)
	v.Late, v.Overrides = nil, nil
}

// Empty reports whether Withhold has nothing to do.
func (v *Verdicts) Empty() bool { return len(v.byPosition) == 0 && !v.Parked.Any() }

// Concern reports whether some work at the position has a verdict.
func (v *Verdicts) Concern(position int64) bool { return v.byPosition[position] != nil }

// FailedBefore reports whether work at the position is a dead letter that is being tried again.
func (v *Verdicts) FailedBefore(position int64) bool {
	return v.byPosition[position] != nil && len(v.byPosition[position].triedAgain) > 0
}

func (v *Verdicts) tryAgain(l state.Letter) {
	at := v.at(l.Position)
	at.triedAgain = append(at.triedAgain, l)
}

// restoreOwed has the listeners without a model run for a message that a replay tries again, if its letter still owes them that.
func (v *Verdicts) restoreOwed(stage *plan.Plan, m *fold.Message) {
	if stage != v.Own || !v.FailedBefore(m.Event.Position) {
		return
	}
	owes := func(l state.Letter) bool { return l.Lead && l.Mode < listener.Repeated && l.Path == m.Path() }
	if slices.ContainsFunc(v.byPosition[m.Event.Position].triedAgain, owes) {
		m.Mode = listener.Rebuild
		for i := range m.Targets {
			m.Targets[i].Mode = m.Mode
		}
	}
}

// OverridesIn returns those in the range (after, through].
func (v *Verdicts) OverridesIn(after, through int64) []state.Letter {
	first, _ := slices.BinarySearchFunc(v.Overrides, after+1, byPosition)
	end, _ := slices.BinarySearchFunc(v.Overrides, through+1, byPosition)
	return v.Overrides[first:max(first, end)]
}

// Withhold takes out of a message the work that has a verdict, and the
// work on parked keys. It appends the dead letters to record to letters.
func (v *Verdicts) Withhold(stage *plan.Plan, m *fold.Message, letters []state.Letter) ([]state.Letter, error) {
	v.restoreOwed(stage, m)
	v.followKeys(stage, m)
	for known, part := range v.splitByVerdict(stage, m) {
		discarded := known.Verdict == state.Discarded
		if discarded && (!v.Removing || stage != v.Own || m.Origin == nil) {
			continue
		}
		letter, err := v.renew(stage, part, known)
		if discarded {
			letter.Input = nil
		}
		if err := v.admit(m, letter, err); err != nil {
			return letters, err
		}
		letters = append(letters, letter)
	}
	if !v.Parked.Any() {
		return letters, nil
	}
	isParked := func(key string) (string, bool) { return key, v.Parked.Has(state.StageKey{Stage: stage.Name, Key: key}) }
	for _, part := range split(m, isParked) {
		if v.needsNoLetter(stage, m) {
			continue
		}
		part.Lead = part.Lead && !v.Quiet
		letter, err := newLetter(stage, part, state.Parked)
		if err := v.admit(m, letter, err); err != nil {
			return letters, err
		}
		letters = append(letters, letter)
	}
	return letters, nil
}

// needsNoLetter reports whether freeing a parked key makes up for the message by itself.
func (v *Verdicts) needsNoLetter(stage *plan.Plan, m *fold.Message) bool {
	return m.Route.Role == plan.Refill || stage.OnlyGroups() || v.Quiet && stage.Shape == nil
}

func (v *Verdicts) splitByVerdict(stage *plan.Plan, m *fold.Message) iter.Seq2[*verdict, *fold.Message] {
	at := v.byPosition[m.Event.Position]
	if at == nil {
		return func(func(*verdict, *fold.Message) bool) {}
	}
	id := workID{stage: stage.Name, path: m.Path()}
	if known := at.byWork[id]; known != nil && m.HasWork() {
		whole := *m
		m.Targets, m.Lead = nil, false
		return func(yield func(*verdict, *fold.Message) bool) { yield(known, &whole) }
	}
	return split(m, func(key string) (*verdict, bool) {
		known := at.byWork[workID{id.stage, id.path, key, true}]
		// Releases before format 3 let a fill or a tally be discarded, which left its model wrong.
		return known, known != nil && (known.Verdict != state.Discarded || known.Role == "")
	})
}

// split moves the targets that have a class into a message for each class. The lead goes with the first target.
func split[C comparable](m *fold.Message, classOf func(key string) (C, bool)) iter.Seq2[C, *fold.Message] {
	var classes []C
	var parts map[C]*fold.Message
	remaining := m.Targets[:0]
	for i, target := range m.Targets {
		class, found := classOf(target.Key)
		if !found {
			remaining = append(remaining, target)
			continue
		}
		if parts == nil {
			parts = map[C]*fold.Message{}
		}
		if parts[class] == nil {
			part := *m
			part.Targets, part.Lead = nil, m.Lead && i == 0
			classes, parts[class], m.Lead = append(classes, class), &part, m.Lead && i > 0
		}
		parts[class].Targets = append(parts[class].Targets, target)
	}
	m.Targets = remaining
	return func(yield func(C, *fold.Message) bool) {
		for _, class := range classes {
			if !yield(class, parts[class]) {
				return
			}
		}
	}
}

// renew makes this lane's letter for work that has a known verdict. It has the known
// letter's identity and history, and the upstream's state as this lane has folded it.
func (v *Verdicts) renew(stage *plan.Plan, withheld *fold.Message, known *verdict) (state.Letter, error) {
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
	if known.retained {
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
	if err == nil && l.Verdict == state.Parked && v.Parked.total >= v.MaxParked {
		err = fmt.Errorf("%d events are parked, which is MaxParked: retry or discard some, and resume", v.Parked.total)
	}
	if err != nil {
		l.Verdict = ""
		return &Failure{Err: err, Event: m.Event, Letter: l, Final: true}
	}
	if l.Verdict == state.Parked {
		v.Parked.add(l.StageKey)
	}
	return nil
}

// ByDue orders late letters as they were retried.
func ByDue(a, b state.Letter) int {
	return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Seq, b.Seq))
}
