package apply

import (
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// Scope says which pairs of an event and a key are a Pipeline's, and in which mode their listeners run.
type Scope struct {
	Control *state.Control
	*state.LaneState
	// Part is its partition, out of Parts.
	Part, Parts int
	// Ceiling, if set, holds the only pairs wanted.
	Ceiling state.Cuts

	live bool
}

// admit decides on one key of a message, or on a message without keys. own is set at the projection's own stage.
func (s *Scope) admit(m *fold.Message, key *string, own bool) (mode listener.Mode, inScope bool) {
	if own && s.Key != nil && (key == nil || *key != *s.Key) {
		return m.Mode, false
	}
	if m.Origin != nil { // an upstream's state belongs where the event that caused it did
		return m.Mode, true
	}
	var hash uint32
	if key != nil && (s.Parts > 1 || len(s.Floors)+len(s.Replayed)+len(s.Ceiling) > 0) {
		hash = keys.Hash(*key)
	}
	position := m.Event.Position
	mode = s.mode(m.Event, s.Replayed.Covers(position, hash))
	inPartition := state.PartitionOf(hash, s.Parts) == s.Part
	due := !s.Floors.Covers(position, hash) && (s.Ceiling == nil || s.Ceiling.Covers(position, hash))
	return mode, inPartition && due && delivered(m.Event, mode)
}

func (s *Scope) inPartition(key string) bool {
	return s.Parts == 1 || state.PartitionOf(keys.Hash(key), s.Parts) == s.Part
}

// delivered reports whether an event reaches listeners in the mode. Replays leave out published events.
func delivered(e *eventlog.Event, mode listener.Mode) bool {
	return e.Kind != eventlog.Published || mode != listener.Rebuild
}

// LiveMode is the mode in which live delivery will give its listeners an event that it has yet to apply.
func LiveMode(control *state.Control, e *eventlog.Event) listener.Mode {
	scope := Scope{Control: control, live: true}
	return scope.mode(e, false)
}

// freshestMode is the mode nearest to live that any key of the event can have.
func (s *Scope) freshestMode(e *eventlog.Event) listener.Mode {
	return s.mode(e, e.Position <= s.Replayed.Full())
}

func (s *Scope) mode(e *eventlog.Event, seenBefore bool) listener.Mode {
	if seenBefore || !s.live || e.Kind == eventlog.Imported || e.Position <= s.Control.History {
		return listener.Rebuild
	}
	for _, downtime := range s.Control.Downtimes {
		if downtime.After < e.Position && e.Position <= downtime.Through {
			return listener.Backlog
		}
	}
	return listener.Live
}

// mutes reports whether the event is history that a new Effects projection leaves alone.
// It reads that far back only to bring its copies of the upstreams' models up to date.
func (s *Scope) mutes(own *plan.Plan, e *eventlog.Event) bool {
	return own.Kind == plan.Effects && s.live && e.Position <= s.Control.History && len(s.Replayed) == 0
}
