package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Prune deletes the published events that every stored projection passed at least grace ago.
// It uses no transaction, since a process that froze inside one would keep the head locked.
func (l *Log) Prune(ctx context.Context, grace time.Duration) error {
	var passed, head int64
	err := dialect.One(ctx, l.db, "SELECT passed, position FROM gormproj_head WHERE passed_us + $1 <= "+l.db.Syntax.Now,
		[]any{grace.Microseconds()}, &passed, &head)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := l.count(ctx); err != nil {
		return err
	}
	// Downstream projections needed these records only until they had passed them.
	if _, err := l.db.ExecContext(ctx, "DELETE FROM gormproj_dead_letters WHERE lane = 'retried' AND position < $1", passed); err != nil {
		return err
	}
	if _, err := l.db.ExecContext(ctx, `DELETE FROM gormproj_events
		WHERE kind = 1 AND position <= $1 AND position < (SELECT position FROM gormproj_head)
		AND position NOT IN (SELECT position FROM gormproj_dead_letters WHERE verdict <> 'discarded')`, passed); err != nil {
		return err
	}
	// The mark stays within what has been counted.
	_, err = l.db.ExecContext(ctx, `UPDATE gormproj_head SET passed_us = `+l.db.Syntax.Now+`, passed = coalesce(
		(SELECT min(position) FROM gormproj_checkpoints WHERE lane = 'live' AND stream_end IS NULL AND position < $1), $1)
		WHERE position >= $1`, head)
	return err
}
