package failure

import (
	"math"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/state"
)

// Span is some consecutive events.
type Span struct {
	Last  int64 // the position of the last
	Count int
}

// Action is what a worker does about a failure.
type Action int

// The actions.
const (
	// Narrow runs the events again in smaller groups, as the culprit is not yet certain.
	Narrow Action = iota
	// Stall treats the error as lasting trouble, as nothing that the event did can be blamed.
	Stall
	// Confirm treats the error as trouble too, and tries the event in a way that shows whose fault it is.
	Confirm
	// Retry tries the event again after a delay.
	Retry
	// SetAside makes the work a dead letter.
	SetAside
	// Halt stops the checkpoint before the event.
	Halt
)

// Decision is the Isolator's answer to a failure.
type Decision struct {
	Action Action
	Delay  time.Duration
	// Letter describes the work and counts its attempts, from Retry on.
	Letter state.Letter
}

// Isolator finds the work that is to blame when a run of events fails. The run is rolled back
// and halved until the culprit runs alone. That is tried a few times, and then the policy
// decides. It does no I/O: the worker's next transaction stores what it has decided.
type Isolator struct {
	// Attempts is how often an event is tried, and Backoff the wait after its first failure.
	Attempts int
	Backoff  time.Duration

	// Up to the position narrowThrough, runs have at most narrowTo events.
	narrowTo      int
	narrowThrough int64
	suspect       int64          // the position of an event that must run alone
	doubted       int64          // that position again, while its failures need to be confirmed
	attempts      map[string]int // by letter ID
	letters       []state.Letter
	halt          *Failure
}

// Decide takes a failure of the span's events.
func (i *Isolator) Decide(f *Failure, failed Span) Decision {
	switch {
	case f.Event == nil && failed.Count > 1:
		i.narrowTo, i.narrowThrough = failed.Count/2, failed.Last
		return Decision{Action: Narrow}
	case f.Event == nil && failed.Last == i.suspect:
		return Decision{Action: Stall}
	case f.Event == nil:
		i.suspect = failed.Last
		return Decision{Action: Narrow}
	}
	failedBefore := i.Suspects(f.Event.Position)
	i.suspect = f.Event.Position
	if f.Doubt == dialect.Interrupted && !failedBefore { // most likely an outage, when connections to confirm it with are scarce
		return Decision{Action: Narrow}
	}
	if f.Doubt != dialect.NoDoubt && (!f.Confirmed || i.doubted != i.suspect) {
		i.doubted, i.attempts = i.suspect, nil
		return Decision{Action: Confirm}
	}
	if failed.Count > 1 && !f.Final && !f.Certain { // it may have failed only because of its neighbours
		return Decision{Action: Narrow}
	}
	return i.countAttempt(f)
}

// minInterruptions is how often in a row an event must lose its connection, as anyone may end a single one.
const minInterruptions = 3

func (i *Isolator) countAttempt(f *Failure) Decision {
	letter, id := f.Letter, f.Letter.ID()
	if i.attempts == nil {
		i.attempts = map[string]int{}
	}
	i.attempts[id]++
	letter.Attempts = i.attempts[id]
	mayBeChance := f.Doubt == dialect.Interrupted && letter.Attempts < minInterruptions
	if mayBeChance || letter.Attempts < i.Attempts && !f.Final {
		return Decision{Action: Retry, Delay: i.Backoff << min(letter.Attempts-1, 10), Letter: letter}
	}
	// If work fails although it was set aside, setting it aside again would loop for ever.
	alreadySetAside := slices.ContainsFunc(i.letters, func(l state.Letter) bool { return l.ID() == id })
	if letter.Verdict == "" || alreadySetAside {
		i.halt = f
		return Decision{Action: Halt, Letter: letter}
	}
	i.letters = append(i.letters, letter)
	for _, other := range f.Others {
		other.Attempts = letter.Attempts
		i.letters = append(i.letters, other)
	}
	return Decision{Action: SetAside, Letter: letter}
}

// Suspects reports whether the event at the position must run alone.
func (i *Isolator) Suspects(position int64) bool { return position > 0 && position == i.suspect }

// Doubted returns the position of the event whose failures need to be confirmed, or 0.
func (i *Isolator) Doubted() int64 { return i.doubted }

// Troubled notes an error that is plainly the database's, such as a wait for a lock. That explains the failures in doubt.
func (i *Isolator) Troubled() {
	if i.doubted > 0 {
		i.doubted, i.attempts = 0, nil
	}
}

// Searching reports whether the search has come to the position. A transaction
// commits there, as a deferred constraint shows its refusal only at the commit.
func (i *Isolator) Searching(position int64) bool {
	return position <= i.narrowThrough || i.Suspects(position)
}

// RunLimit is how many events a run that follows the position may have.
func (i *Isolator) RunLimit(position int64) int {
	if position < i.narrowThrough {
		return i.narrowTo
	}
	return math.MaxInt
}

// Letters returns the work that has been set aside, and that the checkpoint has yet to pass.
func (i *Isolator) Letters() []state.Letter { return i.letters }

// Halting returns the failure before which the checkpoint must stop, or nil.
func (i *Isolator) Halting() *Failure { return i.halt }

// Passed forgets the failures up to the position, which the checkpoint has reached.
func (i *Isolator) Passed(position int64) {
	i.letters = slices.DeleteFunc(i.letters, func(l state.Letter) bool { return l.Position <= position })
	if i.suspect <= position {
		i.attempts = nil
	}
	if i.doubted <= position {
		i.doubted = 0
	}
	if i.halt != nil && i.halt.Event.Position <= position {
		i.halt = nil
	}
}

// Reset forgets every failure, so that each event gets all its attempts again.
func (i *Isolator) Reset() { *i = Isolator{Attempts: i.Attempts, Backoff: i.Backoff} }
