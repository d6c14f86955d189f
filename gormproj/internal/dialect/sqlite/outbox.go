package sqlite

import (
	"context"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Enqueue locks no keys, and returns no row numbers. Writers run one at a time, so rows are in commit order already.
func (outbox) Enqueue(ctx context.Context, tx dialect.Querier, values []any, guard dialect.Guard) (_ []int64, stored bool, err error) {
	stored, err = dialect.Changes(ctx, tx, syntax.OutboxInsert(len(values), guard), values...)
	return nil, stored, err
}

func (outbox) Requeue(context.Context, dialect.Querier, []int64) error { return nil }

// VacuumOutbox has nothing to do: SQLite reuses the pages of deleted rows at once.
func (outbox) VacuumOutbox(context.Context, dialect.Querier) error { return nil }

// sequenceBytes keeps the write lock short when events are large.
const sequenceBytes = 16 << 20

func (outbox) Sequence(ctx context.Context, q dialect.Querier, known dialect.Tip, atomically func(func(dialect.Querier) error) error) (s dialect.Sequenced, err error) {
	s.Observation, err = syntax.Observe(ctx, q, known)
	if err != nil || !s.Waiting {
		return s, err
	}
	err = atomically(func(tx dialect.Querier) (err error) {
		s.Moved, err = moveToLog(ctx, tx)
		if err != nil {
			return err
		}
		continued := s.Continues
		s.Observation, err = syntax.Observe(ctx, tx, known)
		s.Continues = s.Continues && continued
		return err
	})
	return s, err
}

// moveToLog gives the oldest outbox rows the positions after the head. The log's own
// rowid would not do, as it is used again once the last event has been deleted.
func moveToLog(ctx context.Context, tx dialect.Querier) (moved int, err error) {
	first, moved, err := oldestRows(ctx, tx)
	if err != nil {
		return 0, err
	}
	const insert = "INSERT INTO gormproj_events (position, source, " + dialect.EventColumns + ") " +
		"SELECT (SELECT position FROM gormproj_log_head) + 1 + seq - $1, '', " + dialect.EventColumns + " FROM gormproj_outbox WHERE seq < $1 + $2"
	for _, statement := range []string{insert, "DELETE FROM gormproj_outbox WHERE seq < $1 + $2"} {
		if _, err := tx.ExecContext(ctx, statement, first, moved); err != nil {
			return 0, err
		}
	}
	_, err = tx.ExecContext(ctx, "UPDATE gormproj_log_head SET position = position + $1", moved)
	return moved, err
}

// oldestRows finds a batch of rows with consecutive values of seq. It halves one that has a hole, or is too large.
func oldestRows(ctx context.Context, tx dialect.Querier) (first int64, count int, err error) {
	const query = `SELECT coalesce(min(seq), 0), count(*), count(*) < 2 OR max(seq) - min(seq) < count(*) AND sum(size) <= $1
		FROM (SELECT seq, octet_length(payload) AS size FROM gormproj_outbox ORDER BY seq LIMIT $2)`
	for limit, fits := dialect.SequenceRows, false; !fits && err == nil; limit = count / 2 {
		err = dialect.One(ctx, tx, query, []any{sequenceBytes, limit}, &first, &count, &fits)
	}
	return first, count, err
}
