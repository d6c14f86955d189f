package fold

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Failure is an error that an event is to blame for.
type Failure struct {
	Err error
	// Event is nil if it is not known which.
	Event *eventlog.Event
	// Letter is the dead letter that the work becomes. Without a Verdict, the projection halts.
	Letter book.Letter
	// Final is set if another attempt would be pointless.
	Final bool
	// Overran is set if the event took so long that it cost the transaction.
	Overran bool
}

func (f *Failure) Error() string {
	if f.Event == nil {
		return f.Err.Error()
	}
	key := ""
	if f.Letter.Keys != nil {
		key = fmt.Sprintf(", key %q", f.Letter.Key)
	}
	return fmt.Sprintf("event %s at position %d%s: %v", f.Event.Name, f.Event.Position, key, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// Foreign implements database.Foreign.
func (*Failure) Foreign() {}

// internal is the engine's own error, met on the way to the app's code.
type internal struct{ error }

type overrun struct {
	took time.Duration
	err  error
}

func (o overrun) Error() string {
	return fmt.Sprintf("took %s, which is longer than TakeoverAfter (result: %v)", o.took, o.err)
}

func (o overrun) Unwrap() error { return o.err }

// blame points to a unit of a message, or to the whole message if there is no such unit.
type blame struct {
	stage   *stage
	message message
	unit    int
}

func (f *Folder) failure(b blame, err error) error {
	var own internal
	if errors.As(err, &own) {
		return own.error
	}
	units := b.message.units
	keyed := 0 <= b.unit && b.unit < len(units)
	failure := &Failure{Err: err, Event: b.message.event, Overran: errors.As(err, new(overrun)) || errors.Is(err, context.DeadlineExceeded)}
	verdict := map[plan.Policy]book.Verdict{plan.Skip: book.Skipped, plan.Park: book.Parked}[b.stage.Policy]
	if verdict == book.Parked && !keyed {
		verdict = ""
	}
	lead := b.message.lead
	if verdict == book.Parked {
		units, lead, b.unit = units[b.unit:b.unit+1], lead && b.unit == 0, 0
	}
	letter, unfit := b.stage.letter(&b.message, units, lead, verdict)
	if keyed {
		letter.Key = units[b.unit].key
	}
	var cause panicked
	errors.As(err, &cause)
	letter.Error, letter.Stack = err.Error(), cause.stack
	if failure.Letter = letter; unfit != nil {
		failure.Letter.Verdict = ""
	}
	if !b.stage.own {
		failure.Err = fmt.Errorf("in upstream %q: %w", b.stage.Name, err)
	}
	f.traceFailure(&b.message, failure)
	return failure
}

// letter describes some of a message's work.
func (s *stage) letter(m *message, units []unit, lead bool, verdict book.Verdict) (l book.Letter, err error) {
	l = book.Letter{Position: m.event.Position, Slot: book.Slot{Stage: s.Name}, Verdict: verdict, Failed: time.Now().UTC()}
	l.Lead, l.Mode = lead, m.mode
	for _, u := range units {
		l.Keys = append(l.Keys, u.key)
	}
	if len(units) > 0 {
		l.Key, l.Mode = units[0].key, units[0].mode
	}
	if m.from != nil && verdict != "" {
		l.Path, l.Source, l.Deleted = m.from.path, m.from.source.Name, m.from.deleted
		l.Input, err = m.from.source.Shape.Encode(m.value)
	}
	return l, err
}

// BlameLatest makes a Failure of an error that came to light after the listeners had run.
func (f *Folder) BlameLatest(err error) error {
	if f.own.last.stage == nil {
		return err
	}
	return f.failure(f.own.last, err)
}

// exact reports whether to go to the store a key at a time. Under Halt any key will do
// for the blame, but a dead letter needs the right one.
func (f *Folder) exact(s *stage) bool { return f.Careful && s.Policy != plan.Halt }
