package sqlite

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Enqueue locks no keys, and returns no row numbers. Writers run one at a time, so rows are in commit order already.
func (sqlite) Enqueue(ctx context.Context, tx dialect.Querier, values []any, guard dialect.Guard) (_ []int64, stored bool, err error) {
	insert, args := syntax.OutboxInsert(values, guard)
	result, err := tx.ExecContext(ctx, insert, args...)
	if err != nil {
		return nil, false, err
	}
	inserted, err := result.RowsAffected()
	return nil, inserted > 0, err
}

func (sqlite) Requeue(context.Context, dialect.Querier, []int64) error { return nil }

// VacuumOutbox has nothing to do: SQLite reuses the pages of deleted rows at once.
func (sqlite) VacuumOutbox(context.Context, dialect.Querier) error { return nil }

// sequenceBytes keeps the write lock short when events are large.
const sequenceBytes = 16 << 20

func (sqlite) Sequence(ctx context.Context, q dialect.Querier, known dialect.Tip, atomically func(func(dialect.Querier) error) error) (s dialect.Sequenced, err error) {
	s.Observation, err = syntax.Observe(ctx, q, known)
	if err != nil || !s.Waiting {
		return s, err
	}
	err = atomically(func(tx dialect.Querier) error {
		var seq, size, last, total int64
		err := dialect.Each(ctx, tx, fmt.Sprint("SELECT seq, octet_length(payload) FROM gormproj_outbox ORDER BY seq LIMIT ", dialect.SequenceRows),
			nil, []any{&seq, &size}, func() error {
				if total < sequenceBytes {
					last, total = seq, total+size
					s.Moved++
				}
				return nil
			})
		if err != nil {
			return err
		}
		if err := moveToLog(ctx, tx, last, s.Tip); err != nil {
			return err
		}
		continued := s.Continues
		s.Observation, err = syntax.Observe(ctx, tx, known)
		s.Continues, s.Waiting = s.Continues && continued, s.Moved == dialect.SequenceRows || total >= sequenceBytes
		return err
	})
	return s, err
}

// moveToLog moves the outbox rows up to last. A position is a rowid, one more than the log's highest.
func moveToLog(ctx context.Context, tx dialect.Querier, last int64, tip dialect.Tip) error {
	// The last row is never pruned. If it was deleted by hand, a stand-in keeps its position from being reused.
	var addStandIn, removeStandIn string
	if tip.Position > 0 && tip.ID == "" {
		addStandIn = "INSERT OR IGNORE INTO gormproj_events (position, " + dialect.EventColumns + ") SELECT position, '', '', NULL, 0, 0, '', '', '' FROM gormproj_head"
		removeStandIn = "DELETE FROM gormproj_events WHERE id = ''"
	}
	if err := dialect.Exec(ctx, tx, addStandIn); err != nil {
		return err
	}
	const rows = "FROM gormproj_outbox WHERE seq <= $1"
	const insert = "INSERT INTO gormproj_events (" + dialect.EventColumns + ") SELECT " + dialect.EventColumns + " " + rows + " ORDER BY seq ON CONFLICT (id) DO NOTHING"
	for _, statement := range []string{insert, "DELETE " + rows} {
		if _, err := tx.ExecContext(ctx, statement, last); err != nil {
			return err
		}
	}
	return dialect.Exec(ctx, tx, "UPDATE gormproj_head SET position = coalesce((SELECT max(position) FROM gormproj_events), position)", removeStandIn)
}
