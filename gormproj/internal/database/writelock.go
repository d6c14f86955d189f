package database

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// SQLite has no queue for its write lock. A blocked writer sleeps between tries, for up to 100 ms and for less than
// half of the time that it has waited, so back-to-back transactions can starve it until it times out. After holding the lock for a while, the
// engine therefore leaves it free for longer than that sleep.
const (
	yieldGap             = 110 * time.Millisecond
	maxHoldWhileAppWaits = 80 * time.Millisecond // applies while the app has a transaction open or waiting in this process
	maxHold              = time.Second           // applies otherwise, as writers in other processes cannot be detected
)

// writeLock queues the engine's transactions, and leaves gaps between them for the app's.
type writeLock struct {
	queue    *semaphore.Weighted
	appWaits func() bool

	held  time.Duration // time spent holding the lock, less time spent without it, since the last yieldGap
	since time.Time     // when the lock was last taken or released
	// behindAt is the last sign that work is piling up, or that the app pays for what does.
	behindAt atomic.Pointer[time.Time]
}

// acquire waits for the engine's earlier transactions, and then for a yieldGap if one is due.
func (w *writeLock) acquire(ctx context.Context) error {
	if err := w.queue.Acquire(ctx, 1); err != nil {
		return err
	}
	gap, enough := time.Since(w.since), min(yieldGap, w.held/2)
	if gap < enough && (w.held > maxHold || w.held > maxHoldWhileAppWaits && w.appWaits()) {
		if err := Pause(ctx, enough-gap); err != nil {
			w.queue.Release(1)
			return err
		}
		gap = yieldGap
	}
	// Idle time cancels held time, as other writers soon get a lock that is free half of the time.
	w.held = max(0, w.held-gap)
	if gap >= yieldGap {
		w.held = 0
	}
	w.since = time.Now()
	return nil
}

// startHold records that the database has granted its lock, so that the wait for it does not count as held
// time.
func (w *writeLock) startHold() { w.since = time.Now() }

// isBehind reports whether work is piling up. Busy writers would then leave the engine too little of the lock ever to catch up.
func (w *writeLock) isBehind() bool {
	at := w.behindAt.Load()
	return at != nil && time.Since(*at) < time.Second
}

// Hurry has the engine try harder for a database's only write lock, for the next second.
func (db *DB) Hurry() {
	if db.writer != nil {
		db.writer.behindAt.Store(new(time.Now()))
	}
}

func (w *writeLock) release() {
	const longHold = 40 * time.Millisecond
	hold := time.Since(w.since)
	w.held, w.since = w.held+hold, time.Now()
	if hold > longHold {
		w.behindAt.Store(new(w.since))
	}
	w.queue.Release(1)
}
