package replay

import (
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// letterSwap replaces the live dead letters at a cutover.
type letterSwap struct {
	*projection.Change
	replay  failure.Replay
	onlyKey *string
	// parked are the live letters that stay. Parked letters are retried in the order
	// in which they were recorded, so these are recorded anew among the replay's own.
	parked []state.Letter
}

// replaceLetters drops the live letters whose work the replay tried again, and adds the replay's own.
func replaceLetters(c *projection.Change, replay failure.Replay, onlyKey *string) error {
	// The rebuilt models had their events in order, whenever those were retried.
	var retried state.Filter
	if onlyKey != nil {
		retried.Key = &state.StageKey{Stage: c.Projection.Name, Key: *onlyKey}
	}
	if err := c.RemoveLetters(state.Retried, retried); err != nil {
		return err
	}
	swap := &letterSwap{Change: c, replay: replay, onlyKey: onlyKey}
	if err := swap.each(state.Live, state.Filter{Pending: true}, swap.reviewLive); err != nil {
		return err
	}
	if err := swap.each(state.Rebuild, state.Filter{}, swap.addRebuilt); err != nil {
		return err
	}
	return c.RecordLetters(swap.parked...)
}

// covers reports whether the cutover replaces the model that the letter is about.
func (s *letterSwap) covers(l state.Letter) bool {
	return s.onlyKey == nil || l.Key == *s.onlyKey || l.Stage != s.Projection.Name && s.Projection.Plan.Rekeys()
}

func (s *letterSwap) reviewLive(l state.Letter) error {
	e, err := eventlog.At(s.Ctx, s.Tx, l.Position)
	if err != nil {
		return err
	}
	replayed := s.covers(l) && (e == nil || e.Kind != eventlog.Published)
	if replayed && !s.replay.Keeps(l) {
		return s.RemoveLetters(state.Live, state.Filter{ID: l.ID()})
	}
	if replayed && l.Input != nil {
		// The replay's own copy of the letter brings the upstream's state as it is now, if there is one.
		l.Input = nil
		if err := s.RecordLetters(l); err != nil {
			return err
		}
	}
	if l.Verdict != state.Parked {
		return nil
	}
	s.parked = append(s.parked, l)
	return s.RemoveLetters(state.Live, state.Filter{ID: l.ID()})
}

// addRebuilt records one of the replay's letters, after the kept ones that come before it under its key.
func (s *letterSwap) addRebuilt(l state.Letter) error {
	if !s.covers(l) {
		return nil
	}
	var earlier, later []state.Letter
	for _, kept := range s.parked {
		if kept.StageKey == l.StageKey && kept.Position <= l.Position {
			earlier = append(earlier, kept)
		} else {
			later = append(later, kept)
		}
	}
	s.parked = later
	return s.RecordLetters(append(earlier, l)...)
}

// each reads letters a page at a time, so that fn may write.
func (s *letterSwap) each(lane state.Lane, f state.Filter, fn func(state.Letter) error) error {
	f.Limit = 100
	for {
		letters, err := s.Projection.Records.Letters(s.Ctx, s.Tx, lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		for _, l := range letters {
			if err := fn(l); err != nil {
				return err
			}
			f.AfterSeq = l.Seq
		}
	}
}
