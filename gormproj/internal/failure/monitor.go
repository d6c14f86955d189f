package failure

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Monitor follows whether one loop makes progress, and if not, why. It is safe for concurrent use.
type Monitor struct {
	// RunningListener, if set, returns the place of the listener that the loop is in, or "".
	RunningListener func() string

	mu       sync.Mutex
	position int64
	since    time.Time // when the lack of progress began; zero if there is none
	blocked  bool      // waiting will not pass by itself
	trouble  error     // the last error since then
	waiting  error     // what the loop waits for, if it knows
}

// Busy notes that the loop has begun some work.
func (m *Monitor) Busy() { m.Waiting(nil) }

// Waiting notes that the loop has work, which cause holds up.
func (m *Monitor) Waiting(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.blocked {
		m.since, m.blocked, m.waiting = time.Time{}, false, nil
	}
	m.since, m.waiting = cmp.Or(m.since, time.Now()), cmp.Or(cause, m.waiting)
}

// Blocked is Waiting for a cause that will not pass by itself, and so counts as a stall at once.
func (m *Monitor) Blocked(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blocked, m.trouble, m.waiting = true, nil, cause
}

// Failed notes an error, and reports whether it differs from the last.
func (m *Monitor) Failed(err error) (isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isNew = m.trouble == nil || m.trouble.Error() != err.Error()
	m.since, m.trouble = cmp.Or(m.since, time.Now()), err
	return isNew
}

// Clear notes that the loop has made progress, or has nothing to do.
func (m *Monitor) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.blocked, m.trouble, m.waiting = time.Time{}, false, nil, nil
}

// At notes where the loop's checkpoint stands. A move is progress, whichever process made it.
func (m *Monitor) At(position int64) {
	m.mu.Lock()
	moved := m.position != position
	m.position = position
	m.mu.Unlock()
	if moved {
		m.Clear()
	}
}

// StalledFor reports whether the loop has made no progress for longer than limit.
func (m *Monitor) StalledFor(limit time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.blocked || !m.since.IsZero() && time.Since(m.since) > limit
}

var errSlowDatabase = errors.New("the database has not finished a statement: look for a lock that it waits for")

// condition returns the last error, and the cause of a lack of progress that has lasted longer than limit.
func (m *Monitor) condition(limit time.Duration) (trouble, stall error) {
	stalled := m.StalledFor(limit)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !stalled {
		return m.trouble, nil
	}
	var hung error
	if m.RunningListener != nil {
		if site := m.RunningListener(); site != "" {
			hung = fmt.Errorf("the listener at %s has not returned from an event after position %d", site, m.position)
		}
	}
	return m.trouble, cmp.Or(m.trouble, hung, m.waiting, errSlowDatabase)
}
