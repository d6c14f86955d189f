package sample

import "slices"

// mismatch is a column in which this process's code does not give a sample's digest, or an event on which it fails.
type mismatch struct {
	Column
	event   *event
	failure error
}

// repetition is the outcome of folding a sample again.
type repetition struct {
	// mismatches has each case's, in the order of its steps and their columns. So a cause comes before its effects.
	mismatches [][]mismatch
	// damaged is set if some of its events have been redacted or removed.
	damaged bool
	// cases are as this process's code folds them, as far as they were compared.
	cases [][]Step
}

func (l *lab) repeat(s *Sample) (r repetition, err error) {
	if err := l.read(s.positions()); err != nil {
		return r, err
	}
	for _, steps := range s.Cases {
		if err := l.repeatCase(s, steps, &r); err != nil {
			return r, err
		}
	}
	return r, nil
}

// repeatCase adds to r. It compares for as long as the case means the same to this code: until an event has changed, or is heard in another way.
func (l *lab) repeatCase(s *Sample, theirs []Step, r *repetition) error {
	var events []*event
	for _, step := range theirs {
		e := l.events[step.Position]
		if !e.is(step) || !l.folds(e) || l.listenersOf(e).Uncalled != step.Uncalled {
			break
		}
		events = append(events, e)
	}
	own, failure, err := l.foldAll(events)
	if err != nil {
		return err
	}
	var mismatches []mismatch
	places := l.placesIn(s)
	for i, step := range own {
		mismatches = append(mismatches, l.compareSteps(step, theirs[i], places)...)
	}
	if len(own) < len(theirs) {
		next := theirs[len(own)]
		switch e := l.events[next.Position]; {
		case failure != nil:
			mismatches = append(mismatches, mismatch{event: e, failure: failure})
		case !e.is(next):
			r.damaged = true
		case l.folds(e) && l.listenersOf(e).Called == next.Called: // or else one may only have changed its parameters
			mismatches = append(mismatches, mismatch{Column: Column{Field: uncalledField}, event: e})
		}
	}
	r.mismatches, r.cases = append(r.mismatches, mismatches), append(r.cases, own)
	return nil
}

// is reports whether the event, which may be nil, is as the step has found it.
func (e *event) is(step Step) bool { return e != nil && e.input == step.Input }

// placesIn returns where the sample has each of the lab's columns, or -1 if it lacks that or has found it impure.
func (l *lab) placesIn(s *Sample) []int {
	places := make([]int, len(l.columns))
	for i, column := range l.columns {
		places[i] = slices.Index(s.Columns, column)
		if slices.Contains(s.Impure, column) {
			places[i] = -1
		}
	}
	return places
}

func (l *lab) compareSteps(own, theirs Step, places []int) (mismatches []mismatch) {
	for i, j := range places {
		if j < 0 || own.digest(i) == theirs.digest(j) {
			continue
		}
		unrouted := l.columns[i].Field == keysField && (own.digest(i) == 0 || theirs.digest(j) == 0)
		if !unrouted {
			mismatches = append(mismatches, mismatch{Column: l.columns[i], event: l.events[own.Position]})
		}
	}
	return mismatches
}

// agrees reports whether all of the sample was compared, and no mismatch found.
func (r repetition) agrees(s *Sample) bool {
	return len(slices.Concat(r.mismatches...)) == 0 && slices.EqualFunc(r.cases, s.Cases, func(own, theirs []Step) bool { return len(own) == len(theirs) })
}
