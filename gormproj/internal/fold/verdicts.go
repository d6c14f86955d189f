package fold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Verdicts is what a Folder knows of work that has failed.
type Verdicts struct {
	// Careful makes the Folder find out exactly which work is to blame. It is for a run of one event.
	Careful bool

	known  map[int64][]verdict
	held   map[book.Slot]int
	parked int
}

type verdict struct {
	book.Letter
	// doubted work is tried again; it failed in another lane, perhaps under other code.
	doubted bool
	// standing is set if the letter outlasts the lane, which therefore needs no copy of it.
	standing bool
}

// Hold tells the Folder how many letters are parked under each key.
func (v *Verdicts) Hold(held map[book.Slot]int) {
	v.held, v.parked = held, 0
	for _, count := range held {
		v.parked += count
	}
}

// Holds reports whether any key is parked.
func (v *Verdicts) Holds() bool { return len(v.held) > 0 }

// Forget drops the verdicts that the Folder was given.
func (v *Verdicts) Forget() { clear(v.known) }

// Accept makes the Folder leave out the letter's work, and record the letter unless it is discarded.
func (v *Verdicts) Accept(l book.Letter) { v.add(verdict{Letter: l}) }

// Review takes a letter of the live lane into a replay. The work is tried again,
// unless that would lose the turn of a listener that replays skip.
func (f *Folder) Review(l book.Letter) {
	stands := f.Stands(l)
	if l.Stage != f.Plan.Name && l.Verdict != book.Discarded && !stands {
		return // the upstream's own word counts
	}
	// Applied in its place, skipped work would change states that effects downstream have already seen.
	owed := f.owesListener(l) || l.Verdict == book.Skipped && f.Plan.FeedsEffects
	f.add(verdict{l, l.Verdict != book.Discarded && !stands && !owed, stands})
}

// Stands reports whether a pending letter of the live lane outlasts the replay as it is.
func (f *Folder) Stands(l book.Letter) bool {
	if l.Stage == f.Plan.Name {
		return f.Track.Quiet
	}
	return f.Name != book.Live && f.owesListener(l)
}

// owesListener reports whether retrying the letter would run a listener that this replay leaves out.
func (f *Folder) owesListener(letter book.Letter) bool {
	return f.Plan.Any(func(l *listener.Listener) bool {
		return letter.Mode < l.SkipFrom && !f.runs(f.own, l, listener.Rebuild)
	})
}

func (v *Verdicts) add(known verdict) {
	if v.known == nil {
		v.known = map[int64][]verdict{}
	}
	v.known[known.Position] = append(v.known[known.Position], known)
}

// Doubts reports whether work at the position failed before, and needs a careful run.
func (v *Verdicts) Doubts(position int64) bool {
	return slices.ContainsFunc(v.known[position], func(known verdict) bool { return known.doubted })
}

// VerdictOn returns the verdict that the Folder was given on the letter's work, if any.
func (v *Verdicts) VerdictOn(l book.Letter) book.Verdict {
	for _, known := range v.known[l.Position] {
		if known.Stage == l.Stage && known.Path == l.Path && (known.Keys == nil || slices.Contains(known.Keys, l.Key)) {
			return known.Verdict
		}
	}
	return ""
}

// withhold takes out of a message the work that has a verdict, and that for parked keys.
func (f *Folder) withhold(s *stage, m *message) error {
	// take removes the matching units, and with the first of them the lead.
	take := func(matches func(unit) bool) (taken []unit, lead bool) {
		if len(m.units) > 0 && matches(m.units[0]) {
			lead, m.lead = m.lead, false
		}
		m.units = slices.DeleteFunc(m.units, func(u unit) bool {
			if matches(u) {
				taken = append(taken, u)
			}
			return matches(u)
		})
		return taken, lead
	}
	for _, known := range f.known[m.event.Position] {
		if known.Stage != s.Name || known.Path != m.path() || known.doubted {
			continue
		}
		covered := make(map[string]bool, len(known.Keys))
		for _, key := range known.Keys {
			covered[key] = true
		}
		taken, lead := take(func(u unit) bool { return known.Keys == nil || covered[u.key] })
		if known.Keys == nil && m.lead {
			lead, m.lead = true, false
		}
		if known.Verdict == book.Discarded || len(taken) == 0 && !lead {
			continue
		}
		if known.standing && m.from == nil {
			f.hold(known.Letter)
			continue
		}
		letter, err := s.letter(m, taken, lead, known.Verdict)
		if known.Keys == nil || slices.Contains(letter.Keys, known.Key) {
			letter.Key = known.Key
		}
		if known.Keys == nil {
			letter.Keys = nil
		}
		letter.Attempts, letter.Failed, letter.Error, letter.Stack = known.Attempts, known.Failed, known.Error, known.Stack
		if s.own {
			letter.Mode = known.Mode
		}
		if known.standing { // only the upstream's state in it is made anew
			letter.Slot, letter.Work = known.Slot, known.Work
		}
		if known.Input != nil && known.Error != "" && !bytes.Equal(known.Input, letter.Input) {
			// The error may quote the former state, which may have been redacted.
			letter.Error, letter.Stack = "it failed on an upstream's state that has since been rebuilt", ""
		}
		if err := f.keep(m, letter, err); err != nil {
			return err
		}
	}
	if len(f.held) == 0 {
		return nil
	}
	taken, lead := take(func(u unit) bool { return f.held[book.Slot{Stage: s.Name, Key: u.key}] > 0 })
	for i := range taken {
		letter, err := s.letter(m, taken[i:i+1], lead && i == 0, book.Parked)
		if err := f.keep(m, letter, err); err != nil {
			return err
		}
	}
	return nil
}

// keep queues a letter for recording, unless it could not be made or too much is parked.
func (f *Folder) keep(m *message, l book.Letter, err error) error {
	if err == nil && l.Verdict == book.Parked && f.parked >= f.MaxParked {
		err = fmt.Errorf("%d events are parked, which is MaxParked: retry or discard some, and resume", f.parked)
	}
	if err != nil {
		l.Verdict = ""
		return &Failure{Err: err, Event: m.event, Letter: l, Final: true}
	}
	f.hold(l)
	f.letters = append(f.letters, l)
	return nil
}

func (v *Verdicts) hold(l book.Letter) {
	if l.Verdict != book.Parked {
		return
	}
	if v.held == nil {
		v.held = map[book.Slot]int{}
	}
	v.held[l.Slot]++
	v.parked++
}

// Redo applies a letter's work, which must then be flushed. e is the event at its position.
func (f *Folder) Redo(ctx, listening context.Context, tx *database.Tx, l book.Letter, e *eventlog.Event) error {
	return f.guard(func() error { return f.redo(ctx, listening, tx, l, e) })
}

func (f *Folder) redo(ctx, listening context.Context, tx *database.Tx, l book.Letter, e *eventlog.Event) error {
	f.begin()
	s := f.stage(l.Stage)
	m := message{event: e, value: e.Value, lead: l.Lead, mode: l.Mode}
	if s != nil && l.Source == "" {
		m.route = s.Events[e.Type]
	} else if source := f.stage(l.Source); s != nil && source != nil {
		if l.Input == nil {
			return errors.New("the upstream's state in this dead letter was redacted: rebuild the projection, or discard the letter")
		}
		var err error
		if m.value, err = source.Shape.Decode(l.Input); err != nil {
			return err
		}
		m.route, m.from = s.States[source.Plan], &origin{source.Plan, l.Path, l.Deleted}
	}
	if m.route == nil {
		return fmt.Errorf("this process has no listener for event %s in %q: retry from one that has, or discard the letter", e.Name, l.Stage)
	}
	delete(f.held, l.Slot)
	if l.Keys == nil || e.Err != nil {
		if err := f.deliver(s, m); err != nil {
			return err
		}
		return f.drain(ctx, listening, tx)
	}
	for _, key := range l.Keys {
		m.units = append(m.units, unit{key: key, mode: l.Mode})
	}
	s.inbox = append(s.inbox, m)
	return f.drain(ctx, listening, tx)
}

func (f *Folder) stage(name string) *stage {
	if i := slices.IndexFunc(f.Plan.Chain, func(p *plan.Plan) bool { return p.Name == name }); i >= 0 {
		return f.stages[i]
	}
	return nil
}
