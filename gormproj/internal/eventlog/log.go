package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/pulse"
)

// Log is the numbered sequence of committed events. It is safe for concurrent use.
type Log struct {
	// Grew fires when Head has risen.
	Grew pulse.Pulse

	db      *database.DB
	head    atomic.Int64
	mover   *semaphore.Weighted
	started atomic.Int64 // drains begun
	drained int64        // the last drain that succeeded; guarded by mover
	dead    atomic.Int64 // outbox rows deleted since the last vacuum
}

// Open returns db's log.
func Open(db *database.DB) *Log { return &Log{db: db, mover: semaphore.NewWeighted(1)} }

// Head is the highest position that this process knows of.
func (l *Log) Head() int64 { return l.head.Load() }

// Saw notes that the log has reached the position.
func (l *Log) Saw(position int64) {
	for head := l.Head(); position > head; head = l.Head() {
		if l.head.CompareAndSwap(head, position) {
			l.Grew.Fire()
		}
	}
}

// Drain numbers every event that committed before the call, and returns the head.
func (l *Log) Drain(ctx context.Context) (int64, error) {
	called := l.started.Load()
	if err := l.mover.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer l.mover.Release(1)
	if l.drained > called { // one that began after this call has done the work
		return l.Head(), nil
	}
	drain := l.started.Add(1)
	atomically := func(fn func(dialect.Querier) error) error {
		return l.db.Atomically(ctx, func(tx *database.Tx) error {
			if err := tx.Open(); err != nil {
				return err
			}
			return fn(tx)
		})
	}
	for more := true; more; {
		moved, err := l.db.Dialect.Sequence(ctx, l.db, atomically)
		if err != nil {
			return 0, fmt.Errorf("number the committed events: %w", err)
		}
		l.Saw(moved.Head)
		l.dead.Add(int64(moved.Moved))
		more = moved.More
	}
	l.drained = drain
	return l.Head(), nil
}

// vacuumRows is how many dead rows the outbox may gather. Autovacuum looks only once a minute.
const vacuumRows = 20_000

// Vacuum keeps the outbox small.
func (l *Log) Vacuum(ctx context.Context) error {
	if l.db.Syntax.Vacuum == "" || l.dead.Load() < vacuumRows {
		return nil
	}
	l.dead.Store(0)
	_, err := l.db.ExecContext(ctx, l.db.Syntax.Vacuum)
	return err
}

// Prune deletes the live-only events that every durable projection passed at least grace ago.
func (l *Log) Prune(ctx context.Context, grace time.Duration) error {
	// No transaction: a process that froze inside one would keep the head locked.
	var passed int64
	err := dialect.One(ctx, l.db, "SELECT passed FROM gormproj_head WHERE passed_us + $1 <= "+l.db.Syntax.Now,
		[]any{grace.Microseconds()}, &passed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := l.db.ExecContext(ctx, `DELETE FROM gormproj_events
		WHERE kind = 1 AND position <= $1 AND position < (SELECT position FROM gormproj_head)
		AND position NOT IN (SELECT position FROM gormproj_dead_letters WHERE verdict <> 'discarded')`, passed); err != nil {
		return err
	}
	_, err = l.db.ExecContext(ctx, `UPDATE gormproj_head SET passed_us = `+l.db.Syntax.Now+`,
		passed = coalesce((SELECT min(position) FROM gormproj_checkpoints WHERE lane = 'live' AND stream_end IS NULL), position)`)
	return err
}

// Backlog counts the committed events after the position, numbered or not, and
// returns the time of the first of them, which is zero if there is none. An imported one's time
// says nothing of how long it has waited, so that gives zero too.
func (l *Log) Backlog(ctx context.Context, position int64) (events int64, oldest time.Time, err error) {
	var head, waiting, micros int64
	err = dialect.One(ctx, l.db, `SELECT position, (SELECT count(*) FROM gormproj_outbox), coalesce(
			(SELECT CASE kind WHEN 2 THEN 0 ELSE time_us END FROM gormproj_events WHERE position > $1 ORDER BY position LIMIT 1),
			(SELECT CASE kind WHEN 2 THEN 0 ELSE time_us END FROM gormproj_outbox ORDER BY seq LIMIT 1), 0)
		FROM gormproj_head`, []any{position}, &head, &waiting, &micros)
	if micros != 0 {
		oldest = time.UnixMicro(micros)
	}
	return max(0, head-position) + waiting, oldest, err
}
