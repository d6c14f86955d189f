package failure

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/state"
)

// Reporter tells of one projection's failures in this process: to the log,
// to the metrics, and to whoever asks for its condition. It is safe for concurrent use.
type Reporter struct {
	Logger *slog.Logger
	// Count is called for each failed attempt at an event, with a *Failure, and for each trouble.
	Count  func(state.Lane, error)
	Limits Limits

	mu       sync.Mutex
	monitors []*Monitor
	halts    map[string]error // by their stored reason
}

// Track makes the monitor count towards the Condition, until untrack is called.
func (r *Reporter) Track(m *Monitor) (untrack func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.monitors = append(r.monitors, m)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.monitors = slices.DeleteFunc(slices.Clone(r.monitors), func(other *Monitor) bool { return other == m })
	}
}

// Condition returns an error that a loop is retrying after, and why one is stalled. Either may be nil.
func (r *Reporter) Condition() (trouble, stall error) {
	r.mu.Lock()
	monitors := r.monitors
	r.mu.Unlock()
	for _, m := range monitors {
		itsTrouble, itsStall := m.condition(r.Limits)
		trouble, stall = cmp.Or(trouble, itsTrouble), cmp.Or(stall, itsStall)
	}
	return trouble, stall
}

// AtWorkFor reports whether a transaction has been applying events for longer than d, and nothing is stalled.
func (r *Reporter) AtWorkFor(d time.Duration) bool {
	r.mu.Lock()
	monitors := r.monitors
	r.mu.Unlock()
	_, stall := r.Condition()
	return stall == nil && slices.ContainsFunc(monitors, func(m *Monitor) bool { return m.appliesFor(d) })
}

// Trouble reports an error that the loop will retry after, unless the loop is stopping. A repeat is counted, but not logged.
func (r *Reporter) Trouble(stopping context.Context, m *Monitor, lane state.Lane, err error) {
	if stopping.Err() != nil || IsConflict(err) {
		return
	}
	r.Count(lane, err)
	isNew := m.Failed(err)
	if isNew {
		r.Logger.Warn("trouble; retrying", "lane", lane, "error", err)
	}
}

// Decided reports an attempt that failed, and what follows it.
func (r *Reporter) Decided(m *Monitor, lane state.Lane, f *Failure, d Decision) {
	if d.Action < Retry {
		return // no attempt was counted
	}
	r.Count(lane, f)
	attributes := []any{"lane", lane, "position", d.Letter.Position, "attempt", d.Letter.Attempts, "error", f}
	switch d.Action {
	case Retry:
		r.Logger.Warn("event failed; retrying", attributes...)
		m.Waiting(f)
	case Halt:
		r.Logger.Error("event failed; halting", append(attributes, "stack", d.Letter.Stack)...)
		r.rememberHalt(f)
	default:
		r.Logger.Error("event failed; "+string(d.Letter.Verdict), append(attributes, "letter", d.Letter.ID(), "letters", 1+len(f.Others))...)
	}
}

// FailedAgain reports a dead letter whose retry has failed.
func (r *Reporter) FailedAgain(ctx context.Context, l state.Letter, f *Failure) {
	r.Count(state.Live, f)
	r.Logger.WarnContext(ctx, "dead letter failed again", "letter", l.ID(), "position", l.Position, "error", f)
}

func (r *Reporter) rememberHalt(f *Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.halts == nil {
		r.halts = map[string]error{}
	}
	r.halts[state.Text(f.Error())] = f
}

// Cause returns why a checkpoint stopped. If it halted in this process, that wraps the listener's own error.
func (r *Reporter) Cause(c state.Checkpoint) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cause := r.halts[state.Text(c.Reason)]; cause != nil {
		return cause
	}
	return errors.New(c.Reason)
}
