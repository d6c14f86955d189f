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

// Extend adds the entries of another log, but for those whose ID is here already. They have
// committed there, so they need no outbox. It locks the head, so tx should commit at once.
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
	known, err := l.known(ctx, tx, entries)
	if err != nil {
		return fmt.Errorf("read the log: %w", err)
	}
	values := make([]any, 0, len(entries)*len(logTable.Columns))
	for _, e := range entries {
		if known[e.ID] {
			continue
		}
		var aggregate any
		if known[e.ID] = true; e.Aggregate != nil {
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
	tx.Defer(database.Func(func() { l.Saw(head) }))
	return dialect.Exec(ctx, tx, l.db.Syntax.Notify)
}

func (l *Log) known(ctx context.Context, q dialect.Querier, entries []Entry) (map[string]bool, error) {
	ids := make([]any, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	known := make(map[string]bool, len(entries))
	var id string
	for condition, args := range l.db.Dialect.Match(logTable.Columns[1:2], ids) {
		err := dialect.Each(ctx, q, "SELECT id FROM gormproj_events WHERE "+condition, args, []any{&id}, func() error { known[id] = true; return nil })
		if err != nil {
			return nil, err
		}
	}
	return known, nil
}
