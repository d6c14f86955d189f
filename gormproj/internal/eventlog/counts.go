package eventlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// gormproj_counts has the number of permanent (appended or imported) events in each range of the log. A range is
// counted before anything in it is pruned or erased. So counting again finds the losses that no trigger saw, as
// in a partial restore, though it takes time by the log's length, and may tell only roughly where they are.

const (
	// counted is SQL for the last position that gormproj_counts covers.
	counted = "(SELECT coalesce(max(through_position), 0) FROM gormproj_counts)"
	// uncounted is a query for the range after that.
	uncounted = "(SELECT " + counted + " AS after_position, position AS through_position FROM gormproj_log_head)"
	// present and published are SQL that counts the events in the range of a row aliased r. Both need only
	// an index.
	inRange   = "(SELECT count(*) FROM gormproj_events e WHERE e.position > r.after_position AND e.position <= r.through_position"
	present   = inRange + ")"
	published = inRange + " AND e.kind = 1)"
	// recorded counts the events in that range that gormproj_gaps has as missing, each by its position.
	recorded = `(SELECT count(*) FROM gormproj_gaps WHERE last_position > r.after_position AND last_position <= r.through_position
		AND first_position = last_position AND ` + isOpen + ")"
)

// count adds rows to gormproj_counts until it covers the log as it stood at the call.
func (l *Log) count(ctx context.Context, q dialect.Querier) error {
	head, err := StoredHead(ctx, q)
	if err != nil {
		return err
	}
	if err := dialect.Exec(ctx, q, "UPDATE gormproj_counts AS r SET events = "+present+" - "+published+" WHERE events IS NULL"); err != nil {
		return err
	}
	// Another session's row for the same start takes the place of this one's, and may end sooner.
	for covered := false; !covered; {
		err := dialect.Exec(ctx, q,
			`INSERT INTO gormproj_counts SELECT after_position, through_position, through_position - after_position - `+published+`
				FROM `+uncounted+` r WHERE through_position > after_position ON CONFLICT DO NOTHING`)
		if err != nil {
			return err
		}
		err = dialect.One(ctx, q, "SELECT after_position >= $1 OR after_position >= through_position FROM "+uncounted+" r", []any{head}, &covered)
		if err != nil {
			return err
		}
	}
	return nil
}

// Recount counts the log's events, and records the gaps that it finds. Calls that overlap share one count.
// It must not be called in a transaction.
func (l *Log) Recount(ctx context.Context) error {
	for {
		cancelled, err, _ := l.recounting.Do("", func() (any, error) {
			err := l.recount(ctx)
			return err != nil && ctx.Err() != nil, err
		})
		if !cancelled.(bool) || ctx.Err() != nil { // another caller's cancellation is no failure of this one
			return err
		}
	}
}

func (l *Log) recount(ctx context.Context) error {
	gaps, err := unrecordedGaps(ctx, l.db)
	if err != nil {
		return err
	}
	anyRange, err := l.anyGapRow(ctx, isRange)
	if err != nil || !anyRange && len(gaps) == 0 {
		return err
	}
	return l.db.Atomically(ctx, func(tx *database.Tx) error {
		err := dialect.Exec(ctx, tx, "DELETE FROM gormproj_gaps WHERE "+isRange)
		for i := 0; i < len(gaps) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, "INSERT INTO gormproj_gaps VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", gaps[i].First, gaps[i].Last, gaps[i].Missing)
		}
		return err
	})
}

// CheckComplete is Recount and then CheckGaps on the whole log, for a transaction. It records nothing.
func CheckComplete(ctx context.Context, tx *database.Tx) error {
	if err := CheckGaps(ctx, tx, 0, ToHead); err != nil {
		return err
	}
	gaps, err := unrecordedGaps(ctx, tx)
	if len(gaps) > 0 {
		return gaps[0]
	}
	return err
}

// unrecordedGaps returns a gap for each range that lacks more events than gormproj_gaps has the positions of.
func unrecordedGaps(ctx context.Context, q dialect.Querier) (gaps []GapError, err error) {
	var gap GapError
	err = dialect.Each(ctx, q, `
		SELECT after_position + 1, through_position, events - `+present+` + `+published+` - `+recorded+`
		FROM gormproj_counts r WHERE events IS NOT NULL
		UNION ALL
		SELECT after_position + 1, through_position, through_position - after_position - `+present+` - `+recorded+`
		FROM `+uncounted+` r
		ORDER BY 1`, nil, []any{&gap.First, &gap.Last, &gap.Missing}, func() error {
		if gap.Missing > 0 {
			gaps = append(gaps, gap)
		}
		return nil
	})
	for i := 0; i < len(gaps) && err == nil; i++ {
		err = narrow(ctx, q, &gaps[i])
	}
	if err != nil {
		return nil, fmt.Errorf("count the log's events: %w", err)
	}
	return gaps, nil
}

// narrow shrinks the gap's range to the first and last positions that are really absent.
func narrow(ctx context.Context, q dialect.Querier, gap *GapError) error {
	const absent = "NOT EXISTS (SELECT 1 FROM gormproj_events other WHERE other.position = %s)"
	const within = "FROM gormproj_events e WHERE e.position >= $1 AND e.position <= $2"
	return dialect.One(ctx, q, fmt.Sprintf(`SELECT
		CASE WHEN `+absent+` THEN $1 ELSE coalesce((SELECT min(e.position) + 1 `+within+` AND e.position < $2 AND `+absent+`), $1) END,
		CASE WHEN `+absent+` THEN $2 ELSE coalesce((SELECT max(e.position) - 1 `+within+` AND e.position > $1 AND `+absent+`), $2) END`,
		"$1", "e.position + 1", "$2", "e.position - 1"), []any{gap.First, gap.Last}, &gap.First, &gap.Last)
}

// Remove deletes some events, which must have been counted, with their dead letters. It takes them off the counts, so that they leave no gap.
func Remove(ctx context.Context, tx *database.Tx, at []int64) error {
	positions := numbers(at)
	return dialect.Exec(ctx, tx,
		fmt.Sprintf(`UPDATE gormproj_counts AS r SET events = events - (SELECT count(*) FROM gormproj_events e WHERE e.position IN (%s)
				AND e.kind <> 1 AND e.position + 0 > r.after_position AND e.position + 0 <= r.through_position)
			WHERE through_position >= %d AND after_position < %d`, positions, slices.Min(at), slices.Max(at)),
		"DELETE FROM gormproj_dead_letters WHERE verdict <> 'override' AND position IN ("+positions+")",
		"DELETE FROM gormproj_events WHERE position IN ("+positions+")",
		"DELETE FROM gormproj_gaps WHERE last_position IN ("+positions+") AND NOT "+isRange)
}

// PrepareRemoval lets Remove take any event that the log has now. It must not be called in a transaction.
func (l *Log) PrepareRemoval(ctx context.Context) error {
	return cmp.Or(l.count(ctx, l.db), l.UpdateCatalog(ctx, 0))
}
