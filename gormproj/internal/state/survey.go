package state

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Survey is what one query tells of everything that could need a process's attention.
type Survey struct {
	Head int64
	// Waiting is set if the outbox holds events.
	Waiting bool
	// KeepsTip is set if the log still leads to the known tip, on the same server.
	KeepsTip bool
	// Repair is the number of the last repair.
	Repair      int64
	Projections map[string]Summary
}

// Summary outlines a projection's records.
type Summary struct {
	Revision int64
	// Lowest and Highest are the extremes of its live checkpoints. They are 0 if it reads a stream.
	Lowest, Highest int64
}

// TakeSurvey looks at the log and at every stored projection, in one query.
func TakeSurvey(ctx context.Context, db *database.DB, known dialect.Tip) (Survey, error) {
	s := Survey{Projections: map[string]Summary{}}
	var format int
	var name string
	var summary Summary
	err := dialect.Each(ctx, db, `SELECT `+db.Syntax.KeepsTip(1)+`, h.position, EXISTS (SELECT 1 FROM gormproj_outbox), h.repair, `+database.FormatSQL+`,
			coalesce(p.name, ''), coalesce(p.revision, 0), coalesce(c.lowest, 0), coalesce(c.highest, 0)
		FROM gormproj_log_head h LEFT JOIN gormproj_controls p ON true LEFT JOIN (
			SELECT projection, min(position) AS lowest, max(position) AS highest FROM gormproj_checkpoints
			WHERE lane = 'live' AND stream_end IS NULL GROUP BY projection) c ON c.projection = p.name`,
		known.Args(), []any{&s.KeepsTip, &s.Head, &s.Waiting, &s.Repair, &format, &name, &summary.Revision, &summary.Lowest, &summary.Highest}, func() error {
			if summary.Revision > 0 {
				s.Projections[name] = summary
			}
			return nil
		})
	if err != nil {
		return s, err
	}
	return s, db.SawFormat(format)
}
