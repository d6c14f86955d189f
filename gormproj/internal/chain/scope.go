package chain

import (
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// Scope says which pairs of an event and a key are an Evaluator's, and in which mode their listeners run.
type Scope struct {
	// Live is the projection's control state in the live lane, and nil in a replay.
	Live *state.Control
	state.LaneState
	// Part is its partition, out of Parts. Both may be zero.
	Part, Parts int
	// Ceiling, if set, holds the only pairs wanted.
	Ceiling state.Cuts
	// Only, if set, has the only keys wanted. Missed then gathers the others that a join or a lookup has asked for.
	Only, Missed plan.KeySet
}

func (s *Scope) has(stage *plan.Plan, key string) bool {
	return s.Only == nil || s.Only.Has(stage, key)
}

func (s *Scope) hasStage(stage *plan.Plan) bool {
	if s.Only == nil {
		return true
	}
	_, found := s.Only[stage]
	return found
}

// admit decides on one key of a message, or on a message without keys.
func (s *Scope) admit(stage *plan.Plan, m *fold.Message, key *string) (mode listener.Mode, inScope bool) {
	if s.Only != nil && (key == nil || !s.Only.Has(stage, *key)) {
		return m.Mode, false
	}
	if m.Origin != nil { // an upstream's state belongs where the event that caused it did
		return m.Mode, true
	}
	var hash uint32
	if key != nil && (s.Parts > 1 || len(s.Floors)+len(s.Replayed)+len(s.Ceiling) > 0) {
		hash = keys.Hash(*key)
	}
	mode = s.mode(m.Event, s.Replayed.Covers(m.Event.Position, hash))
	return mode, s.covers(m.Event.Position, hash) && delivered(m.Event, mode)
}

func (s *Scope) covers(position int64, hash uint32) bool {
	inPartition := s.Parts <= 1 || state.PartitionOf(hash, s.Parts) == s.Part
	return inPartition && !s.Floors.Covers(position, hash) && (s.Ceiling == nil || s.Ceiling.Covers(position, hash))
}

// InPartition reports whether the key is of the scope's partition.
func (s *Scope) InPartition(key string) bool {
	return s.Parts <= 1 || state.PartitionOf(keys.Hash(key), s.Parts) == s.Part
}

// Delivers returns the mode nearest to live that any key of the event can have, and whether it reaches listeners at all.
func (s *Scope) Delivers(e *eventlog.Event) (listener.Mode, bool) {
	mode := s.mode(e, e.Position <= s.Replayed.Full())
	return mode, delivered(e, mode)
}

// delivered is false for a published event in a replay.
func delivered(e *eventlog.Event, mode listener.Mode) bool {
	return e.Kind != eventlog.Published || mode < listener.Rebuild
}

func (s *Scope) mode(e *eventlog.Event, seenBefore bool) listener.Mode {
	if seenBefore || s.Live == nil {
		return listener.Repeated
	}
	if e.Kind.IsHistory() || e.Position <= s.Live.History {
		return listener.Rebuild
	}
	for _, downtime := range s.Live.Downtimes {
		if downtime.After < e.Position && e.Position <= downtime.Through {
			return listener.Backlog
		}
	}
	return listener.Live
}

// Mutes reports whether the event is history that a new Effects projection leaves alone.
// It reads that far back only to bring its copies of the upstreams' models up to date.
func (s *Scope) Mutes(own *plan.Plan, e *eventlog.Event) bool {
	return own.Kind == plan.Effects && s.Live != nil && (e.Position <= s.Live.History || e.Kind == eventlog.Existing) && len(s.Replayed) == 0
}
