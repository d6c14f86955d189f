package eventlog

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

var logTable = dialect.Table{Name: "gormproj_events", Columns: []dialect.Column{
	{Name: "position", Type: "bigint"}, {Name: "id", Type: "text"}, {Name: "name", Type: "text"}, {Name: "aggregate", Type: "text"},
	{Name: "kind", Type: "smallint"}, {Name: "time_us", Type: "bigint"}, {Name: "traceparent", Type: "text"}, {Name: "metadata", Type: "text"}, {Name: "payload", Type: "text"},
	{Name: "tenant", Type: "text"}, {Name: "source", Type: "text"}, {Name: "fingerprint", Type: "text"}, {Name: "placement", Type: "bigint"},
	{Name: "via", Type: "text"}, {Name: "via_position", Type: "bigint"},
}}

// Arrival is an event from another log.
type Arrival struct {
	Entry
	// Old is set if it is older than the relay or the ingester, and so may have come before by another.
	Old bool
	// Via is where it stands in the log whose relay has sent it.
	Via Place
}

// Place is a position in the log with that name as a source. The name is empty if the relay has not told it.
type Place struct {
	Log      string
	Position int64
}

// repeats reports whether the arrival is an event that the log has under its id and tenant.
func (a *Arrival) repeats(known *Entry) bool {
	id, err := uuid.Parse(a.ID)
	unique := err == nil && id.Version() == 7 // as Append makes them
	switch {
	case a.Micros != known.Micros:
		return false
	case a.foreign() && known.foreign() && *a.Source != *known.Source:
		return unique && a.sameContent(known) // one source has copied it from the other
	case unique:
		return true
	}
	return a.sameContent(known)
}

// mayRepeat reports whether the arrival may be the known event although their content differs,
// because format 2, which kept no fingerprint, has redacted one of them.
func (a *Arrival) mayRepeat(known *Entry) bool {
	mayShareSource := known.Source == nil || known.foreign() && (a.Source == nil || *a.Source == *known.Source)
	return a.Old && mayShareSource && a.Micros == known.Micros && a.Name == known.Name && orNull(a.Aggregate) == orNull(known.Aggregate)
}

// isCopiedIn reports whether the known event is the arrival's, however either has been redacted.
func (a *Arrival) isCopiedIn(known *Entry) bool {
	sameSource := known.Source == nil || orNull(known.Source) == orNull(a.Source)
	return a.repeats(known) || sameSource && a.Micros == known.Micros
}

func orNull(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}

// Extend appends events that come from another log, and skips those that this log already has. They
// bypass the outbox, as they have already committed at their source. Extend locks the head row, which
// blocks all numbering, so commit tx promptly.
func (l *Log) Extend(ctx context.Context, tx *database.Tx, arrivals []Arrival) error {
	if len(arrivals) == 0 {
		return nil
	}
	head, err := lockHead(ctx, tx)
	if err != nil {
		return err
	}
	unknown, err := l.withoutRepeats(ctx, tx, arrivals)
	if err != nil {
		return err
	}
	return l.insertAfter(ctx, tx, head.position, unknown)
}

// headRow is the log's.
type headRow struct {
	position int64
	source   string
	relayed  bool
}

// lockHead keeps the log from growing until tx ends.
func lockHead(ctx context.Context, tx *database.Tx) (head headRow, err error) {
	if err = tx.Open(); err == nil {
		err = dialect.One(ctx, tx, "SELECT position, source, relayed FROM gormproj_log_head"+tx.DB.Syntax.Lock, nil, &head.position, &head.source, &head.relayed)
	}
	if err != nil {
		return head, fmt.Errorf("lock the log: %w", err)
	}
	return head, nil
}

// insertAfter follows lockHead.
func (l *Log) insertAfter(ctx context.Context, tx *database.Tx, head int64, arrivals []Arrival) error {
	values := make([]any, 0, len(arrivals)*len(logTable.Columns))
	for _, a := range arrivals {
		var placement, via, viaPosition any
		if a.Placement != 0 {
			placement = int64(a.Placement)
		}
		if a.Via.Log != "" {
			viaPosition = a.Via.Position
		}
		if a.Via.Log != "" && a.Via.Log != orNull(a.Source) { // it usually comes straight from its source
			via = a.Via.Log
		}
		head++
		values = append(values, head, a.ID, a.Name, orNull(a.Aggregate), int64(a.Kind), a.Micros, a.Trace, a.Metadata, a.Payload,
			tenantColumn(a.Tenant()), orNull(a.Source), orNull(a.Fingerprint), placement, via, viaPosition)
	}
	if err := l.db.Dialect.Upsert(ctx, tx, logTable, values); err != nil {
		return fmt.Errorf("write to the log: %w", err)
	}
	return l.advance(ctx, tx, head)
}

// advance moves the head past the events that tx has inserted.
func (l *Log) advance(ctx context.Context, tx *database.Tx, head int64) error {
	if _, err := tx.ExecContext(ctx, "UPDATE gormproj_log_head SET position = $1", head); err != nil {
		return fmt.Errorf("write to the log: %w", err)
	}
	tx.Defer(database.Func(func() { l.Hint(head) }))
	tx.NotifyAfterCommit()
	return nil
}

func (l *Log) withoutRepeats(ctx context.Context, tx *database.Tx, arrivals []Arrival) (unknown []Arrival, err error) {
	entries := EntriesOf(arrivals)
	if err := l.excludeImports(ctx, tx, entries); err != nil {
		return nil, fmt.Errorf("wait for a transaction that imports the same ids: %w", err)
	}
	known, err := sameIDs(ctx, l.db.Dialect, tx, entries)
	if err != nil {
		return nil, err
	}
	for _, a := range arrivals {
		id := a.scopedID()
		switch {
		case slices.ContainsFunc(known[id], func(e Entry) bool { return a.repeats(&e) }):
		case slices.ContainsFunc(known[id], func(e Entry) bool { return a.mayRepeat(&e) }):
			l.db.Logger.WarnContext(ctx, "left out as a repeat: the log has an event that differs only in its payload, as after a redaction by an earlier release", "id", a.ID, "event", a.Name)
		default:
			unknown, known[id] = append(unknown, a), append(known[id], a.Entry)
		}
	}
	return unknown, nil
}

// excludeImports keeps the same events from being imported meanwhile. It soon gives up waiting, as tx holds up all numbering.
func (l *Log) excludeImports(ctx context.Context, tx *database.Tx, entries []Entry) error {
	locked, err := l.db.Dialect.TryLockAllIDs(ctx, tx)
	if locked || err != nil {
		return err
	}
	if err := dialect.Exec(ctx, tx, l.db.Syntax.Impatient); err != nil {
		return err
	}
	return l.db.Dialect.LockIDs(ctx, tx, importLocks(entries))
}

// EntriesOf returns the arrivals' entries.
func EntriesOf(arrivals []Arrival) []Entry {
	entries := make([]Entry, len(arrivals))
	for i := range arrivals {
		entries[i] = arrivals[i].Entry
	}
	return entries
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

// IDs returns the ids of the events in the range (after, through], by position. It leaves out the rows of tracked tables.
func IDs(ctx context.Context, q dialect.Querier, after, through int64) (map[int64]string, error) {
	ids := map[int64]string{}
	var position int64
	var id string
	err := dialect.Each(ctx, q, "SELECT position, id FROM gormproj_events WHERE position > $1 AND position <= $2 AND NOT "+isRow,
		[]any{after, through}, []any{&position, &id}, func() error { ids[position] = id; return nil })
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	return ids, nil
}

// StoredHead returns the log's last position, as the database has it.
func StoredHead(ctx context.Context, q dialect.Querier) (head int64, err error) {
	if err := dialect.One(ctx, q, "SELECT position FROM gormproj_log_head", nil, &head); err != nil {
		return 0, fmt.Errorf("read the log's head: %w", err)
	}
	return head, nil
}

// OwnSource returns the Source that this log's own events have in other logs.
func OwnSource(ctx context.Context, q dialect.Querier) (source string, err error) {
	if err := dialect.One(ctx, q, "SELECT source FROM gormproj_log_head", nil, &source); err != nil {
		return "", fmt.Errorf("read the log's head: %w", err)
	}
	return source, nil
}
