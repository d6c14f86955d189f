package eventlog

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// A gap is where the log has lost appended or imported events. Pruning and erasure leave none.
//
// gormproj_gaps lists them, so that a reader finds them without counting. A trigger adds a row for each deleted event,
// which stops counting as soon as that is back. Recount adds rows for other losses, and removes those that are ranges.

// These are conditions on a row of gormproj_gaps.
const (
	isRange = "first_position <> last_position"
	isOpen  = "(" + isRange + " OR (SELECT 1 FROM gormproj_events WHERE position = last_position) IS NULL)"
)

// FirstGapSQL is an expression for the position at which the first gap in the range (after, through] begins, or null.
// That may lie before the range.
func FirstGapSQL(after, through string) string {
	return "(SELECT min(first_position) FROM gormproj_gaps WHERE last_position > " + after + " AND first_position <= " + through + " AND " + isOpen + ")"
}

// GapError means that the log lacks events which a reader needs.
type GapError struct{ Missing, First, Last int64 }

// mostCounted bounds the work of describing a gap.
const mostCounted = 1000

func (g GapError) Error() string {
	missing := fmt.Sprint(g.Missing)
	if g.Missing >= mostCounted {
		missing = "at least " + missing
	}
	return fmt.Sprintf("the log lacks %s of the events at positions %d to %d: restore them or, to do without them for good, run the command accept-loss or call AcceptLoss",
		missing, g.First, g.Last)
}

// IsGap reports whether err is or wraps a GapError.
func IsGap(err error) bool { return errors.As(err, new(GapError)) }

// ToHead ends a range at the end of the log.
const ToHead = math.MaxInt64

// CheckGaps returns a GapError if a known gap reaches into the range (after, through].
func CheckGaps(ctx context.Context, q dialect.Querier, after, through int64) error {
	var first int64
	err := dialect.One(ctx, q, "SELECT coalesce("+FirstGapSQL("$1", "$2 AND first_position <= "+HeadSQL)+", 0)", []any{after, through}, &first)
	switch {
	case err != nil:
		return fmt.Errorf("check the log for gaps: %w", err)
	case first == 0:
		return nil
	}
	return DescribeGaps(ctx, q, first)
}

// DescribeGaps returns the GapError for the gap that a reader has found at a position, and for all that follow it.
func DescribeGaps(ctx context.Context, q dialect.Querier, first int64) error {
	const gaps = "FROM gormproj_gaps WHERE last_position >= $1 AND first_position <= " + HeadSQL + " AND " + isOpen
	gap := GapError{First: first}
	// The defaults are for an event that has been restored since.
	err := dialect.One(ctx, q, `SELECT coalesce((SELECT last_position `+gaps+` ORDER BY last_position DESC LIMIT 1), $1),
		CAST(coalesce(sum(missing), 1) AS bigint) FROM (SELECT missing `+gaps+` LIMIT $2) g`, []any{first, mostCounted}, &gap.Last, &gap.Missing)
	if err != nil {
		return fmt.Errorf("check the log for gaps: %w", err)
	}
	return gap
}

// ReviewGaps forgets the gaps that have been filled. It counts the log only if a gap is known
// as a range, or after an upgrade. It must not be called in a transaction.
func (l *Log) ReviewGaps(ctx context.Context) error {
	anyRange, err := l.anyGapRow(ctx, isRange)
	if anyRange {
		err = l.Recount(ctx)
	}
	if err != nil {
		return err
	}
	const obsolete = "first_position > " + HeadSQL + " OR NOT " + isOpen // a restore may have shortened the log
	anyObsolete, err := l.anyGapRow(ctx, obsolete)
	if !anyObsolete {
		return err
	}
	return l.db.Atomically(ctx, func(tx *database.Tx) error {
		return dialect.Exec(ctx, tx, "DELETE FROM gormproj_gaps WHERE "+obsolete)
	})
}

func (l *Log) anyGapRow(ctx context.Context, condition string) (found bool, err error) {
	if err := dialect.One(ctx, l.db, "SELECT EXISTS (SELECT 1 FROM gormproj_gaps WHERE "+condition+")", nil, &found); err != nil {
		return false, fmt.Errorf("check the log for gaps: %w", err)
	}
	return found, nil
}

// AcceptLoss declares the log complete as it is. It calls lost, last in its transaction, if there was a gap.
func (l *Log) AcceptLoss(ctx context.Context, lost func(*database.Tx) error) error {
	return l.db.Atomically(ctx, func(tx *database.Tx) error {
		if err := l.count(ctx, tx); err != nil {
			return err
		}
		var anyGap bool
		if err := dialect.One(ctx, tx, "SELECT EXISTS (SELECT 1 FROM gormproj_gaps)", nil, &anyGap); err != nil {
			return err
		}
		err := dialect.Exec(ctx, tx,
			"DELETE FROM gormproj_gaps",
			"SELECT 1 FROM gormproj_counts"+l.db.Syntax.Lock, // an erasure lowers them
			"UPDATE gormproj_counts AS r SET events = "+present+" - "+published)
		if err != nil || !anyGap {
			return err
		}
		return lost(tx)
	})
}
