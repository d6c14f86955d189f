package eventlog

import (
	"context"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Positions have no gaps, except where published events were pruned. To detect events that were deleted by
// hand, gormproj_counts records how many permanent (appended or imported) events each range of the log has.
// A range is counted before anything in it is pruned.

// GapError means that the log lacks events which a replay needs.
type GapError struct{ Missing, First, Last int64 }

func (g GapError) Error() string {
	return fmt.Sprintf("the log lacks %d of the events at positions %d to %d, so a replay would lose what they did: restore them or, to do without them for good, run %q",
		g.Missing, g.First, g.Last, acceptGaps)
}

// acceptGaps is the SQL with which an operator declares the current log complete.
const acceptGaps = "DELETE FROM gormproj_counts; INSERT INTO gormproj_counts SELECT 0, position, NULL FROM gormproj_log_head"

const (
	// counted is SQL for the last position that gormproj_counts covers.
	counted = "(SELECT coalesce(max(through_position), 0) FROM gormproj_counts)"
	// present and published are SQL that counts the events in the range of a row aliased r. Both need only
	// an index.
	inRange   = "(SELECT count(*) FROM gormproj_events e WHERE e.position > r.after_position AND e.position <= r.through_position"
	present   = inRange + ")"
	published = inRange + " AND e.kind = 1)"
)

// count adds rows to gormproj_counts until it covers the whole log.
func (l *Log) count(ctx context.Context, q dialect.Querier) error {
	return dialect.Exec(ctx, q,
		"UPDATE gormproj_counts AS r SET events = "+present+" - "+published+" WHERE events IS NULL",
		`INSERT INTO gormproj_counts SELECT after_position, through_position, through_position - after_position - `+published+`
			FROM (SELECT `+counted+` AS after_position, position AS through_position FROM gormproj_log_head) r
			WHERE through_position > after_position ON CONFLICT DO NOTHING`)
}

// CheckComplete returns a GapError if appended or imported events have been deleted from the log.
func (l *Log) CheckComplete(ctx context.Context, q dialect.Querier) error {
	var gap GapError
	var after, through, missing int64
	err := dialect.Each(ctx, q, `
		SELECT after_position, through_position, events - `+present+` + `+published+`
		FROM gormproj_counts r WHERE events IS NOT NULL
		UNION ALL
		SELECT after_position, through_position, through_position - after_position - `+present+`
		FROM (SELECT `+counted+` AS after_position, position AS through_position FROM gormproj_log_head) r
		ORDER BY 1`, nil, []any{&after, &through, &missing}, func() error {
		if missing <= 0 {
			return nil
		}
		if gap.Missing == 0 {
			gap.First = after + 1
		}
		gap.Missing, gap.Last = gap.Missing+missing, through
		return nil
	})
	if err == nil && gap.Missing > 0 {
		err = narrow(ctx, q, &gap)
	}
	if err != nil {
		return fmt.Errorf("check the log for gaps: %w", err)
	}
	if gap.Missing > 0 {
		l.foundComplete.Store(nil)
		return gap
	}
	l.foundComplete.Store(new(time.Now()))
	return nil
}

// recently is how long CheckRecentlyComplete trusts a check.
const recently = time.Minute

// CheckRecentlyComplete is CheckComplete, unless that has succeeded lately. It counts the whole log, so a series of small replays shares one check.
func (l *Log) CheckRecentlyComplete(ctx context.Context, q dialect.Querier) error {
	if checked := l.foundComplete.Load(); checked != nil && time.Since(*checked) < recently {
		return nil
	}
	return l.CheckComplete(ctx, q)
}

// narrow shrinks the gap's range to the first and last positions that are really absent.
func narrow(ctx context.Context, q dialect.Querier, gap *GapError) error {
	const absent = "NOT EXISTS (SELECT 1 FROM gormproj_events other WHERE other.position = %s)"
	return dialect.One(ctx, q, fmt.Sprintf(`SELECT
		CASE WHEN `+absent+` THEN $1 ELSE
			(SELECT min(e.position) + 1 FROM gormproj_events e WHERE e.position >= $1 AND `+absent+`) END,
		CASE WHEN `+absent+` THEN $2 ELSE
			(SELECT max(e.position) - 1 FROM gormproj_events e WHERE e.position <= $2 AND `+absent+`) END`,
		"$1", "e.position + 1", "$2", "e.position - 1"), []any{gap.First, gap.Last}, &gap.First, &gap.Last)
}

// CheckCompleteOnce is CheckComplete for projections that start together. Calls that overlap share one check.
func (l *Log) CheckCompleteOnce(ctx context.Context) error {
	_, err, _ := l.checking.Do("", func() (any, error) { return nil, l.CheckComplete(ctx, l.db) })
	return err
}
