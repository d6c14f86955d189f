package fold

import (
	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/keys"
)

// Scope says which (event, key) pairs are a Folder's, and how fresh they are.
type Scope struct {
	State *book.State
	Track *book.Track
	// Part and Parts are its partition.
	Part, Parts int
	// Ceiling, if set, holds the only pairs wanted.
	Ceiling book.Cuts
}

// admit decides on one key of a message, or on a message without keys.
// An upstream's state belongs where the event that caused it did.
func (f *Folder) admit(s *stage, m *message, key *string, inherited listener.Mode) (mode listener.Mode, mine bool) {
	if s.own && f.Track.Key != nil && (key == nil || *key != *f.Track.Key) {
		return inherited, false
	}
	if m.from != nil {
		return inherited, true
	}
	var hash uint32
	if key != nil && (f.Parts > 1 || len(f.Track.Floors)+len(f.Track.Replayed)+len(f.Ceiling) > 0) {
		hash = keys.Hash(*key)
	}
	position := m.event.Position
	mode = f.mode(m.event, f.Track.Replayed.Covers(position, hash))
	return mode, int(hash)%f.Parts == f.Part && !f.Track.Floors.Covers(position, hash) &&
		(f.Ceiling == nil || f.Ceiling.Covers(position, hash)) && delivered(m.event, mode)
}

// concerns reports whether the Folder might have work for the event, whatever its keys.
func (f *Folder) concerns(e *eventlog.Event) bool { return delivered(e, f.freshest(e)) }

func delivered(e *eventlog.Event, mode listener.Mode) bool {
	return e.Kind != eventlog.Published || mode != listener.Rebuild
}

func (f *Folder) freshest(e *eventlog.Event) listener.Mode {
	return f.mode(e, e.Position <= f.Track.Replayed.Full())
}

func (f *Folder) mode(e *eventlog.Event, seenBefore bool) listener.Mode {
	if seenBefore || f.Name != book.Live || e.Kind == eventlog.Imported || e.Position <= f.State.History {
		return listener.Rebuild
	}
	for _, gap := range f.State.Gaps {
		if gap.After < e.Position && e.Position <= gap.Through {
			return listener.Backlog
		}
	}
	return listener.Live
}

// muted reports whether the event is history that a new Effects projection leaves alone.
// It reads that far back only to bring its upstreams' copies up to date.
func (f *Folder) muted(e *eventlog.Event) bool {
	return f.Plan.Kind == plan.Effects && f.Name == book.Live && e.Position <= f.State.History && len(f.Track.Replayed) == 0
}

// runs reports whether a listener is called in the mode.
func (f *Folder) runs(s *stage, l *listener.Listener, mode listener.Mode) bool {
	return mode < l.SkipFrom && (l.Model != nil || s.own && !f.Track.Quiet)
}
