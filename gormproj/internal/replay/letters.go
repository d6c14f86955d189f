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
	if err := swap.each(state.Rebuild, state.Filter{}, swap.addAllRebuilt); err != nil {
		return err
	}
	return c.RecordLetters(swap.parked...)
}

// covers reports whether the cutover replaces the model that the letter is about.
func (s *letterSwap) covers(l state.Letter) bool {
	return s.onlyKey == nil || l.Key == *s.onlyKey || l.Stage != s.Projection.Name && s.Projection.Plan.Rekeys()
}

// reviewLive removes a page of live letters, but for those that stay where they are.
func (s *letterSwap) reviewLive(letters []state.Letter) error {
	positions := make([]int64, len(letters))
	for i, l := range letters {
		positions[i] = l.Position
	}
	published, err := eventlog.PublishedAmong(s.Ctx, s.Tx, positions)
	if err != nil {
		return err
	}
	var removed []int64
	for _, l := range letters {
		replayed := s.covers(l) && !published[l.Position]
		if replayed && !s.replay.Keeps(l) {
			removed = append(removed, l.Seq)
			continue
		}
		if replayed && l.Input != nil {
			// The replay's own copy of the letter brings the upstream's state as it is now, if there is one.
			l.Input = nil
			if err := s.RecordLetters(l); err != nil {
				return err
			}
		}
		if l.Verdict == state.Parked {
			s.parked, removed = append(s.parked, l), append(removed, l.Seq)
		}
	}
	if len(removed) == 0 {
		return nil
	}
	return s.RemoveLetters(state.Live, state.Filter{Seqs: removed})
}

func (s *letterSwap) addAllRebuilt(letters []state.Letter) error {
	for _, l := range letters {
		if err := s.addRebuilt(l); err != nil {
			return err
		}
	}
	return nil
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
func (s *letterSwap) each(lane state.Lane, f state.Filter, fn func([]state.Letter) error) error {
	f.Limit = 250
	for {
		letters, err := s.Projection.Records.Letters(s.Ctx, s.Tx, lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		if err := fn(letters); err != nil {
			return err
		}
		f.AfterSeq = letters[len(letters)-1].Seq
	}
}
