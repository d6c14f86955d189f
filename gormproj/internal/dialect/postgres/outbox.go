package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/projections/projections/gormproj/internal/dialect"
)

func (outbox) Enqueue(ctx context.Context, tx dialect.Querier, values []any, guard dialect.Guard) (rows []int64, stored bool, err error) {
	insert, args := syntax.OutboxInsert(len(values), guard), values
	if len(guard.Keys) > 0 {
		insert, args = lockingFirst(insert, args, guard.Keys)
	}
	rows, err = dialect.All[int64](ctx, tx, insert+" RETURNING seq", args...)
	return rows, len(rows) > 0, err
}

// requeue draws only seq anew.
const requeue = `WITH mine AS (DELETE FROM gormproj_outbox WHERE seq = ANY($1::bigint[]) RETURNING *)
	INSERT INTO gormproj_outbox OVERRIDING USER VALUE SELECT * FROM mine ORDER BY seq`

func (outbox) Requeue(ctx context.Context, tx dialect.Querier, rows []int64) error {
	if len(rows) == 0 {
		return nil
	}
	numbers := make([]string, len(rows))
	for i, seq := range rows {
		numbers[i] = strconv.FormatInt(seq, 10)
	}
	_, err := tx.ExecContext(ctx, requeue, "{"+strings.Join(numbers, ",")+"}")
	return err
}

func (outbox) VacuumOutbox(ctx context.Context, q dialect.Querier) error {
	return dialect.Exec(ctx, q, "VACUUM (SKIP_LOCKED, TRUNCATE false) gormproj_outbox")
}

// sequence is a single statement, so a client that freezes cannot keep the head row locked. Its steps:
//
// seen lists the oldest outbox rows. head locks the head row if there are any. moved deletes them. logged
// inserts them into the log. advanced updates the head.
//
// Another process may already have moved rows that this statement's snapshot still sees. The DELETE then
// skips them, and the result sets Waiting, so that the next call reads the new tip.
//
// Without tip's LIMIT the planner expects hundreds of rows, and spends a third of the time on JIT compilation.
var sequence = fmt.Sprintf(`
WITH seen AS MATERIALIZED (SELECT seq FROM gormproj_outbox ORDER BY seq LIMIT %[1]d),
head AS MATERIALIZED (SELECT position, repair FROM gormproj_log_head WHERE EXISTS (SELECT FROM seen) FOR UPDATE),
moved AS (
	DELETE FROM gormproj_outbox
	WHERE (SELECT true FROM head) AND seq = ANY(ARRAY(SELECT seq FROM seen)) RETURNING *),
logged AS (
	INSERT INTO gormproj_events (position, source, %[2]s)
	SELECT (SELECT position FROM head) + row_number() OVER (ORDER BY seq), '', %[2]s FROM moved RETURNING position, id),
advanced AS (
	UPDATE gormproj_log_head SET position = (SELECT max(position) FROM logged) WHERE EXISTS (SELECT FROM logged) RETURNING position),
tip AS (SELECT coalesce((SELECT position FROM advanced), position) AS position, coalesce((SELECT repair FROM head), repair) AS repair FROM gormproj_log_head LIMIT 1)
SELECT %[3]s, tip.position,
	coalesce((SELECT id FROM logged WHERE position = tip.position), (SELECT id FROM gormproj_events WHERE position = tip.position), ''), %[4]s,
	(SELECT count(*) FROM seen) = %[1]d OR coalesce((SELECT position FROM head) > tip.position, false),
	tip.repair, (SELECT count(*) FROM moved)
FROM tip`, dialect.SequenceRows, dialect.EventColumns, syntax.HasTip(1), syntax.Server)

func (outbox) Sequence(ctx context.Context, q dialect.Querier, known dialect.Tip, _ func(func(dialect.Querier) error) error) (s dialect.Sequenced, err error) {
	err = dialect.One(ctx, q, sequence, known.Args()[:2], append(s.ScanTargets(), &s.Moved)...)
	var failure *pgconn.PgError
	if errors.As(err, &failure) && failure.Code == "40001" {
		return s, dialect.ErrRaced // the session's default isolation is above read committed
	}
	return s, err
}
