package eventlog

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

var logTable = dialect.Table{Name: "gormproj_events", Columns: []dialect.Column{
	{Name: "position", Type: "bigint"}, {Name: "id", Type: "text"}, {Name: "name", Type: "text"}, {Name: "aggregate", Type: "text"},
	{Name: "kind", Type: "smallint"}, {Name: "time_us", Type: "bigint"}, {Name: "trace", Type: "text"}, {Name: "metadata", Type: "text"}, {Name: "payload", Type: "text"},
}}

// Extend appends entries that come from another log, and skips those whose ID this log already has. They
// bypass the outbox, as they have already committed at their source. Extend locks the head row, which
// blocks all numbering, so commit tx promptly.
func (l *Log) Extend(ctx context.Context, tx *database.Tx, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var head int64
	err := tx.Open()
	if err == nil {
		err = dialect.One(ctx, tx, "SELECT position FROM gormproj_head"+l.db.Syntax.Lock, nil, &head)
	}
	if err != nil {
		return fmt.Errorf("lock the log: %w", err)
	}
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	known, err := l.Known(ctx, tx, ids)
	if err != nil {
		return err
	}
	values := make([]any, 0, len(entries)*len(logTable.Columns))
	for _, e := range entries {
		if known[e.ID] {
			continue
		}
		known[e.ID] = true
		var aggregate any
		if e.Aggregate != nil {
			aggregate = *e.Aggregate
		}
		head++
		values = append(values, head, e.ID, e.Name, aggregate, int64(e.Kind), e.Micros, e.Trace, e.Metadata, e.Payload)
	}
	if err := l.db.Dialect.Upsert(ctx, tx, logTable, values); err != nil {
		return fmt.Errorf("write to the log: %w", err)
	}
	if _, err := tx.ExecContext(ctx, "UPDATE gormproj_head SET position = $1", head); err != nil {
		return fmt.Errorf("write to the log: %w", err)
	}
	tx.Defer(database.Func(func() { l.Hint(head) }))
	return l.db.Dialect.Notify(ctx, tx)
}

// Known returns the subset of ids that are in the log.
func (l *Log) Known(ctx context.Context, q dialect.Querier, ids []string) (map[string]bool, error) {
	values := make([]any, len(ids))
	for i, id := range ids {
		values[i] = id
	}
	known := make(map[string]bool, len(ids))
	var id string
	for condition, args := range l.db.Dialect.Match(logTable.Columns[1:2], values) {
		err := dialect.Each(ctx, q, "SELECT id FROM gormproj_events WHERE "+condition, args, []any{&id}, func() error { known[id] = true; return nil })
		if err != nil {
			return nil, fmt.Errorf("read the log: %w", err)
		}
	}
	return known, nil
}

// IDs returns the ids of the events in the range (after, through], by position.
func IDs(ctx context.Context, q dialect.Querier, after, through int64) (map[int64]string, error) {
	ids := map[int64]string{}
	var position int64
	var id string
	err := dialect.Each(ctx, q, "SELECT position, id FROM gormproj_events WHERE position > $1 AND position <= $2",
		[]any{after, through}, []any{&position, &id}, func() error { ids[position] = id; return nil })
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	return ids, nil
}

// StoredHead returns the log's last position, as the database has it.
func StoredHead(ctx context.Context, q dialect.Querier) (head int64, err error) {
	if err := dialect.One(ctx, q, "SELECT position FROM gormproj_head", nil, &head); err != nil {
		return 0, fmt.Errorf("read the log's head: %w", err)
	}
	return head, nil
}
