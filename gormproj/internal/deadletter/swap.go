package deadletter

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Swap replaces a lane's pending letters by those of a replay. Call Expect with all the
// replay's letters, then Review with all the lane's, then Add with the replay's again, and then Finish.
type Swap struct {
	*projection.Change
	Lane   state.Lane
	Replay failure.Replay

	// known has the replay's letters by their IDs.
	known map[string]renewal
	// lastExpected has the ID of the last of those under each parked key, and lastInPlace that of the lane's last that has kept its place.
	lastExpected, lastInPlace map[state.StageKey]string
	// messages has those of them that are for the projection's own listeners, under any key.
	messages map[message]bool
	// parked are the lane's letters that stay. Parked letters are retried in the order
	// in which they were recorded, so these are recorded anew among the replay's own.
	parked map[state.StageKey][]state.Letter
}

// renewal is what decides whether a letter of the replay can take the place of the lane's.
type renewal struct {
	verdict state.Verdict
	work    state.Work
	// after is the ID of the letter that it is parked behind, if any.
	after string
}

type message struct {
	position int64
	path     string
}

// Expect notes some of the replay's letters.
func (s *Swap) Expect(letters []state.Letter) error {
	if s.known == nil {
		s.known, s.messages = map[string]renewal{}, map[message]bool{}
		s.lastExpected, s.lastInPlace = map[state.StageKey]string{}, map[state.StageKey]string{}
	}
	for _, l := range letters {
		s.known[l.ID()] = renewal{l.Verdict, l.Work, s.lastExpected[l.StageKey]}
		if l.Verdict == state.Parked {
			s.lastExpected[l.StageKey] = l.ID()
		}
		if l.Stage == s.Projection.Name && l.Role == "" {
			s.messages[message{l.Position, l.Path}] = true
		}
	}
	return nil
}

// Review removes some of the lane's letters, but for those that stay where they are.
func (s *Swap) Review(letters []state.Letter) error {
	published, err := s.publishedAmong(letters)
	if err != nil {
		return err
	}
	var removed []int64
	for _, l := range letters {
		if s.fitsInPlace(l) { // so it keeps its Seq, and Add only updates it
			if l.Verdict == state.Parked {
				s.lastInPlace[l.StageKey] = l.ID()
			}
			continue
		}
		_, renewed := s.known[l.ID()]
		rekeyed := s.messages[message{l.Position, l.Path}]
		// Work that the replay did not meet is gone with the upstream's state, but a listener may still be owed it.
		lost := !renewed && !rekeyed && l.Stage == s.Projection.Name && l.Role == "" && s.Replay.Keeps(l) && s.Replay.SkipsListenerOf(l)
		if lost && s.Replay.Removing && !published[l.Position] { // no retry could apply it, and its keys may be what was removed
			lost = false
			s.AfterCommit(func() {
				s.Projection.Logger.Warn("dead letter dropped, as a removal has done away with the upstream's state that it was for", "position", l.Position)
			})
		}
		// No replay meets a published event. A fill or a tally owes nothing for one, as the replay has made its model afresh.
		stays := published[l.Position] && l.Role == "" || lost || renewed && s.Replay.Keeps(l)
		if lost && !published[l.Position] {
			l.Input = nil
		}
		switch {
		case !stays:
			removed = append(removed, l.Seq)
		case l.Verdict == state.Parked:
			removed = append(removed, l.Seq)
			s.repark(l, renewed)
		case lost:
			err = cmp.Or(err, s.record(l))
		}
	}
	if err != nil || len(removed) == 0 {
		return err
	}
	return s.RemoveLetters(s.Lane, state.Filter{Seqs: removed})
}

// fitsInPlace reports whether the replay has the same letter, behind the same ones.
func (s *Swap) fitsInPlace(l state.Letter) bool {
	theirs := s.known[l.ID()]
	if l.Stage != s.Projection.Name && !s.Replay.Keeps(l) { // no listener of the projection's would tell the difference
		theirs.work.Lead, theirs.work.Mode = l.Lead, l.Mode
	}
	inOrder := l.Verdict != state.Parked || theirs.after == s.lastInPlace[l.StageKey] && s.parked[l.StageKey] == nil
	return theirs.verdict == l.Verdict && inOrder && reflect.DeepEqual(theirs.work, l.Work)
}

func (s *Swap) repark(l state.Letter, renewed bool) {
	if s.parked == nil {
		s.parked = map[state.StageKey][]state.Letter{}
	}
	if !renewed {
		s.parked[l.StageKey] = append(s.parked[l.StageKey], l)
	}
}

// ReviewSettled is for a removal, between Review and Add. It takes the lane's discarded and late work on
// states, and removes that which the replay has not met under the same keys, as those may be what was removed.
func (s *Swap) ReviewSettled(letters []state.Letter) error {
	letters = slices.DeleteFunc(slices.Clone(letters), func(l state.Letter) bool { return l.Path == "" || l.Verdict.Pending() })
	published, err := s.publishedAmong(letters)
	for _, l := range letters {
		theirs, met := s.known[l.ID()]
		if met && slices.Equal(theirs.work.Keys, l.Keys) || published[l.Position] {
			delete(s.known, l.ID())
		} else if err == nil {
			err = s.RemoveLetters(s.Lane, state.Filter{Seqs: []int64{l.Seq}})
		}
	}
	return err
}

func (s *Swap) publishedAmong(letters []state.Letter) (map[int64]bool, error) {
	if len(letters) == 0 {
		return nil, nil
	}
	positions := make([]int64, len(letters))
	for i, l := range letters {
		positions[i] = l.Position
	}
	return eventlog.PublishedAmong(s.Ctx, s.Tx, positions)
}

// Add records some of the replay's letters, each after those that stay and come before it under its key.
func (s *Swap) Add(letters []state.Letter) error {
	for _, l := range letters {
		if _, wanted := s.known[l.ID()]; !wanted { // the lane has kept its own
			continue
		}
		kept, earlier := s.parked[l.StageKey], 0
		for earlier < len(kept) && kept[earlier].Position <= l.Position {
			earlier++
		}
		if earlier > 0 {
			s.parked[l.StageKey] = kept[earlier:]
		}
		if err := s.record(append(kept[:earlier:earlier], l)...); err != nil {
			return err
		}
	}
	return nil
}

// Finish records the rest.
func (s *Swap) Finish() error {
	for _, kept := range s.parked {
		if err := s.record(kept...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Swap) record(letters ...state.Letter) error {
	return s.RecordLetters(s.Lane, letters...)
}

// Pages reads a lane's letters a page at a time, so that fn may write.
func Pages(c *projection.Change, lane state.Lane, f state.Filter, fn func([]state.Letter) error) error {
	f.Limit = 1000
	for {
		letters, err := c.Letters(lane, f)
		if err != nil || len(letters) == 0 {
			return err
		}
		if err := fn(letters); err != nil {
			return err
		}
		f.AfterSeq = letters[len(letters)-1].Seq
	}
}
