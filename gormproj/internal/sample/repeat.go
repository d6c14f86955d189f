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
}

func (l *lab) repeat(s *Sample) (r repetition, err error) {
	if _, err := l.read(s.positions()); err != nil {
		return r, err
	}
	for _, steps := range s.Cases {
		mismatches, damaged, err := l.repeatCase(s, steps)
		if err != nil {
			return r, err
		}
		r.mismatches, r.damaged = append(r.mismatches, mismatches), r.damaged || damaged
	}
	return r, nil
}

// repeatCase compares for as long as the case means the same to this code: until an event has changed, or is heard in another way.
// It leaves out the sample's impure columns.
func (l *lab) repeatCase(s *Sample, steps []Step) (mismatches []mismatch, damaged bool, err error) {
	t := l.newTrial()
	for _, theirs := range steps {
		e := l.events[theirs.Position]
		if e == nil || e.input != theirs.Input {
			return mismatches, true, nil
		}
		if !l.folds(e) {
			break
		}
		if own := l.listenersOf(e); own.Uncalled != theirs.Uncalled {
			if own.Called == theirs.Called { // or else one may only have changed its parameters
				mismatches = append(mismatches, mismatch{Column: Column{Field: uncalledField}, event: e})
			}
			break
		}
		own, failure, err := t.apply(e)
		if err != nil {
			return nil, false, err
		}
		if failure != nil {
			return append(mismatches, mismatch{event: e, failure: failure}), false, nil
		}
		for i, column := range l.columns {
			j := slices.Index(s.Columns, column)
			if j < 0 || own.digest(i) == theirs.digest(j) || slices.Contains(s.Impure, column) {
				continue
			}
			unrouted := column.Field == keysField && (own.digest(i) == 0 || theirs.digest(j) == 0)
			if !unrouted {
				mismatches = append(mismatches, mismatch{Column: column, event: e})
			}
		}
	}
	return mismatches, false, nil
}
