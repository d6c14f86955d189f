package failure

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Monitor follows whether one loop makes progress, and if not, why. It is safe for concurrent use.
type Monitor struct {
	// RunningListener, if set, returns the place of the listener that the loop is in, or "".
	RunningListener func() string

	steps atomic.Uint64

	mu          sync.Mutex
	position    int64
	seenSteps   uint64
	sawListener bool
	attempt     // since the loop last completed some work
}

// attempt is zero while a loop has nothing to do.
type attempt struct {
	since     time.Time // the last sign of progress
	busySince time.Time // zero unless the loop is at work, rather than waiting
	blocked   bool      // waiting will not pass by itself
	waiting   error     // what the loop waits for, if it knows

	trouble error // the last error
	// The errors span this time, from the last progress before them. Work that is rolled back does not shorten it.
	troubledSince, troubledUntil time.Time
}

// Limits say how long a loop may show no progress before it counts as stalled.
type Limits struct {
	// Idle always applies, unless a listener is running and Listener is longer.
	Idle, Listener time.Duration
}

// Busy notes that the loop has begun some work.
func (m *Monitor) Busy() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unblock()
	m.since, m.busySince = cmp.Or(m.since, time.Now()), cmp.Or(m.busySince, time.Now())
}

// Step notes that the work has done another part, such as an event or a statement. It is cheap, as it reads no clock.
func (m *Monitor) Step() { m.steps.Add(1) }

// Waiting notes that the loop has work, which cause holds up.
func (m *Monitor) Waiting(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unblock()
	if m.since.IsZero() || !m.busySince.IsZero() {
		m.since = time.Now()
	}
	m.busySince, m.waiting = time.Time{}, cause
}

func (m *Monitor) unblock() {
	if m.blocked {
		m.attempt = attempt{}
	}
}

// Blocked is Waiting for a cause that will not pass by itself, and so counts as a stall at once.
func (m *Monitor) Blocked(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.attempt = attempt{blocked: true, waiting: cause}
}

// Failed notes an error, and reports whether it differs from the last.
func (m *Monitor) Failed(err error) (isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isNew = m.trouble == nil || m.trouble.Error() != err.Error()
	m.since, m.busySince = cmp.Or(m.since, time.Now()), time.Time{}
	m.trouble, m.troubledSince, m.troubledUntil = err, cmp.Or(m.troubledSince, m.since), time.Now()
	return isNew
}

// Clear notes that the loop has completed some work, or has nothing to do.
func (m *Monitor) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.attempt = attempt{}
}

// At notes where the loop's checkpoint stands. A move is progress, whichever process made it.
func (m *Monitor) At(position int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.position != position {
		m.position, m.attempt = position, attempt{}
	}
}

// StalledFor reports whether the loop has made no progress for longer than limit.
func (m *Monitor) StalledFor(limit time.Duration) bool {
	_, stall := m.condition(Limits{Idle: limit})
	return stall != nil
}

// appliesFor reports whether the loop has been applying events for longer than d, without a pause or a commit.
func (m *Monitor) appliesFor(d time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.RunningListener != nil && !m.busySince.IsZero() && time.Since(m.busySince) > d
}

var errSlowDatabase = errors.New("the database has not finished a statement: look for a lock that it waits for")

// condition returns the last error, and the cause of a lack of progress that has lasted beyond the limits.
func (m *Monitor) condition(limits Limits) (trouble, stall error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	busy, steps, site := !m.busySince.IsZero(), m.steps.Load(), ""
	if busy && m.RunningListener != nil {
		site = m.RunningListener()
	}
	// A listener's return is progress too. Its time must not count against the shorter limit of what follows.
	if returned := m.sawListener && site == ""; busy && (returned || steps != m.seenSteps) {
		m.since = time.Now()
	}
	m.seenSteps, m.sawListener = steps, site != ""

	limit := limits.Idle
	if site != "" {
		limit = max(limit, limits.Listener)
	}
	troubledUntil := m.troubledUntil
	if !busy { // or else the present attempt may yet succeed
		troubledUntil = time.Now()
	}
	switch {
	case m.trouble != nil && troubledUntil.Sub(m.troubledSince) > limits.Idle:
		return m.trouble, m.trouble
	case !m.blocked && (m.since.IsZero() || time.Since(m.since) <= limit):
		return m.trouble, nil
	case site != "":
		return m.trouble, fmt.Errorf("the listener at %s has not returned from an event after position %d", site, m.position)
	}
	return m.trouble, cmp.Or(m.trouble, m.waiting, errSlowDatabase)
}
