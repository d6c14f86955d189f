package state

import (
	"context"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Survey is what one query tells of everything that could need a process's attention.
type Survey struct {
	Head int64
	// Waiting is set if the outbox holds events.
	Waiting bool
	// KeepsTip is set if the log still leads to the known tip, on the same server.
	KeepsTip bool
	// Repair is the number of the last repair.
	Repair int64
	// Abandoned is set if nobody is working on an erasure that has begun.
	Abandoned   bool
	Projections map[string]Summary
}

// Summary outlines a projection's records.
type Summary struct {
	Revision int64
	// ReadsLog is unset if it reads a stream. Otherwise Lowest and Highest are the extremes of its live checkpoints.
	ReadsLog        bool
	Lowest, Highest int64
}

// AppliedByAll is a position that every stored projection has passed.
func (s Survey) AppliedByAll() int64 {
	applied := s.Head
	for _, summary := range s.Projections {
		if summary.ReadsLog {
			applied = min(applied, summary.Lowest)
		}
	}
	return applied
}

// TakeSurvey looks at the log and at every stored projection, in one query.
func TakeSurvey(ctx context.Context, db *database.DB, known dialect.Tip) (Survey, error) {
	s := Survey{Projections: map[string]Summary{}}
	var format int
	var name string
	var summary Summary
	err := dialect.Each(ctx, db, `SELECT `+db.Syntax.KeepsTip(1)+`, h.position, EXISTS (SELECT 1 FROM gormproj_outbox), h.repair, `+database.FormatSQL+`,
			EXISTS (`+eventlog.AbandonedErasuresSQL(db.Syntax)+`),
			coalesce(p.name, ''), coalesce(p.revision, 0), c.lowest IS NOT NULL, coalesce(c.lowest, 0), coalesce(c.highest, 0)
		FROM gormproj_log_head h LEFT JOIN gormproj_controls p ON true LEFT JOIN (
			SELECT projection, min(position) AS lowest, max(position) AS highest FROM gormproj_checkpoints
			WHERE lane = 'live' AND stream_end IS NULL GROUP BY projection) c ON c.projection = p.name`,
		known.Args(), []any{&s.KeepsTip, &s.Head, &s.Waiting, &s.Repair, &format, &s.Abandoned, &name, &summary.Revision, &summary.ReadsLog, &summary.Lowest, &summary.Highest}, func() error {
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
