package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
)

// StallAfter is how long work may make no progress before it is reported as stalled.
// It leaves the other processes time to hear of that within ten seconds.
func (s Settings) StallAfter() time.Duration { return min(9*time.Second, s.TakeoverAfter/3) }

// Monitor follows whether one loop makes progress, and if not, why. It is safe for concurrent use.
type Monitor struct {
	// listener, if set, returns the place of the listener that is running, or "".
	listener func() string

	mu       sync.Mutex
	position int64
	since    time.Time // when the present lack of progress began; zero if there is none
	trouble  error     // the last error since then
	waiting  error     // what the loop waits for, if it knows
}

// Busy notes that the loop has begun some work.
func (m *Monitor) Busy() {
	m.unblock()
	m.wait(nil)
}

// wait notes that the loop has work, which the cause holds up.
func (m *Monitor) wait(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.waiting = cmp.Or(m.since, time.Now()), cmp.Or(cause, m.waiting)
}

// block notes a cause that will not pass by itself, so that it is reported at once.
func (m *Monitor) block(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.trouble, m.waiting = longAgo, nil, cause
}

// unblock undoes block.
func (m *Monitor) unblock() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.since.Equal(longAgo) {
		m.since, m.waiting = time.Time{}, nil
	}
}

var longAgo = time.Unix(1, 0)

// Failed notes an error, and reports whether it differs from the last.
func (m *Monitor) Failed(err error) (fresh bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fresh = m.trouble == nil || m.trouble.Error() != err.Error()
	m.since, m.trouble = cmp.Or(m.since, time.Now()), err
	return fresh
}

// Clear notes that the loop has made progress, or has nothing to do.
func (m *Monitor) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.trouble, m.waiting = time.Time{}, nil, nil
}

// at notes where the loop's checkpoint stands. A move is progress, whichever process made it.
func (m *Monitor) at(position int64) {
	m.mu.Lock()
	moved := m.position != position
	m.position = position
	m.mu.Unlock()
	if moved {
		m.Clear()
	}
}

// idleFor is how long the loop has made no progress.
func (m *Monitor) idleFor() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.since.IsZero() {
		return 0
	}
	return time.Since(m.since)
}

var errSlowDatabase = errors.New("the database has not finished a statement: look for a lock that it waits for")

// look returns the last error, and the cause of the lack of progress if that has lasted longer than limit.
func (m *Monitor) look(limit time.Duration) (trouble, stall error) {
	stalled := m.idleFor() > limit
	m.mu.Lock()
	defer m.mu.Unlock()
	if !stalled {
		return m.trouble, nil
	}
	var running error
	if m.listener != nil && m.listener() != "" {
		running = fmt.Errorf("the listener at %s has not returned from an event after position %d", m.listener(), m.position)
	}
	return m.trouble, cmp.Or(m.trouble, running, m.waiting, errSlowDatabase)
}

// track makes the monitor count towards the projection's condition, until forget is called.
func (p *Projection) track(m *Monitor) (forget func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.monitors = append(p.monitors, m)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.monitors = slices.DeleteFunc(slices.Clone(p.monitors), func(other *Monitor) bool { return other == m })
	}
}

// condition returns an error that this process is retrying after, and why it is stalled. Either may be nil.
func (p *Projection) condition() (trouble, stall error) {
	p.mu.Lock()
	monitors := slices.Clip(p.monitors)
	p.mu.Unlock()
	if p.running.Load() {
		monitors = append(monitors, &p.env.Numbering)
	}
	for _, m := range monitors {
		itsTrouble, itsStall := m.look(p.env.StallAfter())
		trouble, stall = cmp.Or(trouble, itsTrouble), cmp.Or(stall, itsStall)
	}
	return trouble, stall
}

// ShareStall tells the other processes if the projection has stalled here, or has recovered.
func (p *Projection) ShareStall(ctx context.Context) error {
	cause := ""
	if _, stall := p.condition(); stall != nil {
		cause = stall.Error()
	}
	shared := sharedStall{cause, p.arrivals.Load()}
	if p.Volatile() || shared == p.shared || cause == "" && p.shared.cause == "" {
		return nil
	}
	if err := book.ShareStall(ctx, p.env.DB, p.env.Process, p.Name, cause); err != nil {
		return err
	}
	if cause != "" {
		p.logger.Error("stalled", "cause", cause)
	}
	p.shared = shared
	return nil
}

// sharedStall is what the process last stored in its record of presence, which each arrival makes anew.
type sharedStall struct {
	cause   string
	arrival int64
}
