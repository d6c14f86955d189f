package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Prune deletes the published events that every stored projection had processed at least grace ago.
//
// It works in two rounds. Each records the lowest live checkpoint and the time, in the head row's passed
// and passed_us. The next, at least grace later, deletes up to that position. There is no transaction, as a
// process that froze inside one would keep the head row locked.
func (l *Log) Prune(ctx context.Context, grace time.Duration) error {
	if err := l.ReviewGaps(ctx); err != nil {
		return err
	}
	var passed, head int64
	err := dialect.One(ctx, l.db, "SELECT passed, position FROM gormproj_log_head WHERE passed_us + $1 <= "+l.db.Syntax.Now,
		[]any{grace.Microseconds()}, &passed, &head)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := l.PrepareRemoval(ctx); err != nil {
		return err
	}
	// A tenant's erasure must still know which projections have had its events. The lock makes one that is under way come first.
	if _, err := l.db.ExecContext(ctx, `INSERT INTO gormproj_pruned SELECT tenant, name FROM gormproj_events
		WHERE kind = 1 AND position <= $1 AND tenant || '' IS NOT NULL`+l.db.Syntax.Share+` ON CONFLICT DO NOTHING`, passed); err != nil {
		return err
	}
	// An event between two others of a chain of causes stays, as a redaction of the first finds the last by it.
	if _, err := l.db.ExecContext(ctx, `DELETE FROM gormproj_events AS e
		WHERE kind = 1 AND position <= $1 AND position < (SELECT position FROM gormproj_log_head)
		AND position NOT IN (SELECT position FROM gormproj_dead_letters WHERE verdict IN ('parked', 'skipped'))
		AND NOT `+passesOnSQL(l.db.Syntax, "e"), passed); err != nil {
		return err
	}
	// Record the position for the next round. It is capped at the head read above, which count has covered.
	_, err = l.db.ExecContext(ctx, `UPDATE gormproj_log_head SET passed_us = `+l.db.Syntax.Now+`, passed = coalesce(
		(SELECT min(position) FROM gormproj_checkpoints WHERE lane = 'live' AND `+readsLog+` AND position < $1), $1)
		WHERE position >= $1`, head)
	return err
}

// readsLog is the condition that a checkpoint is a reader's: not an ingester's, or a tracked table's.
const readsLog = "stream_end IS NULL AND projection NOT IN (SELECT projection FROM gormproj_tracks)"

// AnyPublished reports whether the range (after, through] has a published event.
func AnyPublished(ctx context.Context, q dialect.Querier, after, through int64) (found bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM gormproj_events WHERE kind = 1 AND position > $1 AND position <= $2)", []any{after, through}, &found)
	return found, err
}

// MayHavePublished reports whether some position of the log has a published event, or none any more. It counts the log.
func MayHavePublished(ctx context.Context, q dialect.Querier) (found bool, err error) {
	err = dialect.One(ctx, q, "SELECT (SELECT count(*) FROM gormproj_events WHERE kind <> 1) < "+HeadSQL, nil, &found)
	return found, err
}
