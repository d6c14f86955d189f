package database

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// SQLite has no queue for its write lock. A blocked writer sleeps for up to 100 ms between
// tries, so transactions that follow each other closely can shut it out until it times out.
const (
	courtesy    = 110 * time.Millisecond
	patienceApp = 150 * time.Millisecond // while a transaction of this process waits
	patience    = time.Second            // for writers that cannot be seen
)

// writeLock queues the engine's transactions, and leaves gaps between them for the app's.
type writeLock struct {
	turn     *semaphore.Weighted
	appWaits func() bool

	held  time.Duration // since the last gap
	since time.Time     // when it was last taken or released
}

func (w *writeLock) acquire(ctx context.Context) error {
	if err := w.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	gap := time.Since(w.since)
	if gap < courtesy && (w.held > patience || w.held > patienceApp && w.appWaits()) {
		if err := Pause(ctx, courtesy-gap); err != nil {
			w.turn.Release(1)
			return err
		}
		gap = courtesy
	}
	// A lock that is free half of the time shuts nobody out.
	if w.held = max(0, w.held-gap); gap >= courtesy {
		w.held = 0
	}
	w.since = time.Now()
	return nil
}

// granted marks the end of the wait for the database's own lock.
func (w *writeLock) granted() { w.since = time.Now() }

func (w *writeLock) release() {
	w.held += time.Since(w.since)
	w.since = time.Now()
	w.turn.Release(1)
}
