package eventlog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// RowEntry is a change of a tracked table, without its payload.
type RowEntry struct {
	Position int64
	RowID
	Deletion bool
}

// RowID is what all changes of one row have in common.
type RowID struct{ Aggregate, Tenant string }

func readRowEntries(ctx context.Context, q dialect.Querier, clauses string, args ...any) (entries []RowEntry, err error) {
	var e RowEntry
	query := "SELECT position, aggregate, coalesce(tenant, ''), substr(payload, 1, 1) = '" + string(dialect.Deletion) + "' FROM gormproj_events WHERE " + clauses
	err = dialect.Each(ctx, q, query, args, []any{&e.Position, &e.Aggregate, &e.Tenant, &e.Deletion}, func() error {
		entries = append(entries, e)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read a table's changes: %w", err)
	}
	return entries, nil
}

// RowsIn returns the first changes with the name in the range (after, through], and the position through which it has searched.
func RowsIn(ctx context.Context, q dialect.Querier, name string, after, through int64) (entries []RowEntry, reached int64, err error) {
	reached = min(through, after+16*denseSpan)
	entries, err = readRowEntries(ctx, q, fmt.Sprint("position > $1 AND position <= $2 AND name = $3 ORDER BY position LIMIT ", pageRows), after, reached, name)
	if len(entries) == pageRows {
		reached = entries[pageRows-1].Position
	}
	return entries, reached, err
}

// RowsAt returns the changes at some positions.
func RowsAt(ctx context.Context, q dialect.Querier, positions []int64) ([]RowEntry, error) {
	return readRowEntries(ctx, q, "position IN ("+numbers(positions)+") AND "+isRow)
}

// RowsBeginningWith returns the sorted positions of the changes with the name whose aggregate id, or whose tenant, has one of the beginnings.
func RowsBeginningWith(ctx context.Context, q dialect.Querier, name string, aggregates, tenants []string) ([]int64, error) {
	type beginning struct{ column, text string }
	var wanted []beginning
	for column, texts := range map[string][]string{"aggregate": aggregates, "tenant": tenants} {
		for _, text := range texts {
			wanted = append(wanted, beginning{column, text})
		}
	}
	return union(ctx, q, wanted, func(b beginning, args *arguments) string {
		*args = append(*args, b.text, b.text+"~", name)
		n := len(*args)
		return fmt.Sprintf("SELECT position FROM gormproj_events WHERE %s BETWEEN $%d AND $%d AND name || '' = $%d", b.column, n-2, n-1, n)
	})
}

// Superseded calls remove, perhaps several times, with the changes of the same rows that a later one follows, up to
// a position. remove returns those that it has kept. The result has each row's latest, and is without the rows of those.
func Superseded(ctx context.Context, q dialect.Querier, name string, of []RowEntry, through int64, remove func([]int64) (kept []int64, err error)) (sole []RowEntry, err error) {
	const most = 50_000 // which bounds the memory for a row that has changed very often
	for chunk := range slices.Chunk(distinctAggregates(of), idsPerQuery) {
		latest, held := map[RowID]RowEntry{}, map[RowID]bool{}
		for kept, more := []int64{0}, true; more; {
			args := arguments{name, through}
			clauses := fmt.Sprintf("name || '' = $1 AND position + 0 <= $2 AND position NOT IN (%s) AND %s LIMIT %d", numbers(kept), in(&args, "aggregate", chunk), most)
			entries, err := readRowEntries(ctx, q, clauses, args...)
			if err != nil {
				return nil, err
			}
			earlier := splitLatest(entries, latest)
			stay, err := remove(slices.Sorted(maps.Keys(earlier)))
			if err != nil {
				return nil, err
			}
			for _, position := range stay {
				held[earlier[position]] = true
			}
			kept, more = append(kept, stay...), len(entries) == most && len(earlier) > 0
		}
		maps.DeleteFunc(latest, func(row RowID, _ RowEntry) bool { return held[row] })
		sole = slices.AppendSeq(sole, maps.Values(latest))
	}
	return sole, nil
}

func distinctAggregates(entries []RowEntry) []string {
	aggregates := make([]string, len(entries))
	for i, e := range entries {
		aggregates[i] = e.Aggregate
	}
	slices.Sort(aggregates)
	return slices.Compact(aggregates)
}

// splitLatest brings latest up to date, and returns the rows of the other entries by their positions.
func splitLatest(entries []RowEntry, latest map[RowID]RowEntry) map[int64]RowID {
	earlier := map[int64]RowID{}
	for _, e := range entries {
		other, found := latest[e.RowID]
		if e.Position > other.Position {
			latest[e.RowID] = e
		}
		if found && e.Position != other.Position {
			earlier[min(e.Position, other.Position)] = e.RowID
		}
	}
	return earlier
}

// LatestOfRows returns the positions of the last changes of the rows that a page has changes of. It may have other rows' too.
func LatestOfRows(ctx context.Context, q dialect.Querier, page []Event) (map[int64]bool, error) {
	var aggregates []string
	for i := range page {
		if page[i].Kind.IsRow() {
			aggregates = append(aggregates, *cmp.Or(page[i].Aggregate, new(string)))
		}
	}
	latest := map[int64]bool{}
	for chunk := range slices.Chunk(aggregates, idsPerQuery) {
		var args arguments
		query := "SELECT max(position + 0) FROM gormproj_events WHERE " + in(&args, "aggregate", chunk) + " GROUP BY aggregate, name, coalesce(tenant, '')"
		positions, err := dialect.All[int64](ctx, q, query, args...)
		if err != nil {
			return nil, fmt.Errorf("read a table's changes: %w", err)
		}
		for _, position := range positions {
			latest[position] = true
		}
	}
	return latest, nil
}

// LatestOfRow returns the position and the payload of the last change of the entry's row.
func LatestOfRow(ctx context.Context, q dialect.Querier, position int64) (latest int64, payload string, err error) {
	return changeOfRow(ctx, q, position, "max(e.position + 0)", "")
}

// NextOfRow is LatestOfRow for the change that follows the entry, which must not be the last.
func NextOfRow(ctx context.Context, q dialect.Querier, position int64) (next int64, payload string, err error) {
	return changeOfRow(ctx, q, position, "min(e.position + 0)", " AND e.position + 0 > r.position")
}

func changeOfRow(ctx context.Context, q dialect.Querier, of int64, chosen, condition string) (position int64, payload string, err error) {
	err = dialect.One(ctx, q, `SELECT position, payload FROM gormproj_events WHERE position =
		(SELECT (SELECT `+chosen+` FROM gormproj_events e WHERE `+sameRow("r", "r.name")+condition+`) FROM gormproj_events r WHERE r.position = $1)`, []any{of}, &position, &payload)
	return position, payload, err
}

// WithLetters returns those of the sorted positions on which some work has failed, and has not been done since. It costs time by the letters.
func WithLetters(ctx context.Context, q dialect.Querier, positions []int64) ([]int64, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	failed, err := dialect.All[int64](ctx, q, `SELECT DISTINCT position FROM gormproj_dead_letters
		WHERE position BETWEEN $1 AND $2 AND verdict IN ('parked', 'skipped', 'discarded') ORDER BY position`, positions[0], positions[len(positions)-1])
	return slices.DeleteFunc(failed, func(position int64) bool {
		_, wanted := slices.BinarySearch(positions, position)
		return !wanted
	}), err
}

// WithPendingLetters returns those of the positions that a retry may yet need.
func WithPendingLetters(ctx context.Context, q dialect.Querier, positions []int64) ([]int64, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	return dialect.All[int64](ctx, q, "SELECT DISTINCT position FROM gormproj_dead_letters WHERE verdict IN ('parked', 'skipped') AND position IN ("+numbers(positions)+")")
}

// PassedByAll returns a position that every stored projection and replay has passed.
func PassedByAll(ctx context.Context, q dialect.Querier) (position int64, err error) {
	err = dialect.One(ctx, q, "SELECT min(position) FROM (SELECT position FROM gormproj_checkpoints WHERE "+readsLog+" UNION ALL SELECT position FROM gormproj_log_head) readers", nil, &position)
	return position, err
}

// FirstNamed returns a position before which the log has no event with the name, or 0 if it has never had one.
func FirstNamed(ctx context.Context, q dialect.Querier, name string) (first int64, err error) {
	catalog, err := ReadCatalog(ctx, q)
	for _, span := range catalog.Named(name) {
		first = min(cmp.Or(first, span.First), span.First)
	}
	return first, err
}

// RowBacklog is Backlog for the events of one name. The numbered ones cost time by how many follow the position.
func (l *Log) RowBacklog(ctx context.Context, name string, position int64, tenant string) (b Backlog, err error) {
	args := arguments{position, name}
	wanted := "name = $2 AND " + ofTenant(&args, "tenant", tenant)
	var micros int64
	err = dialect.One(ctx, l.db, `SELECT `+HeadSQL+`, count(*), coalesce(min(time_us), 0) FROM (
		SELECT time_us FROM gormproj_events WHERE position > $1 AND `+wanted+` UNION ALL SELECT time_us FROM gormproj_outbox WHERE `+wanted+`) waiting`,
		args, &b.Head, &b.Events, &micros)
	if micros != 0 {
		b.Oldest = time.UnixMicro(micros)
	}
	return b, err
}

// hasHadRows is the condition that some table is tracked, or has been.
var hasHadRows = "(EXISTS (SELECT 1 FROM gormproj_tracks) OR EXISTS (SELECT 1 FROM gormproj_catalog WHERE name LIKE '" + event.RowName("%") + "'))"

// HasHadRows tests that.
func HasHadRows(ctx context.Context, q dialect.Querier) (has bool, err error) {
	err = dialect.One(ctx, q, "SELECT "+hasHadRows, nil, &has)
	return has, err
}

// BeforeRows returns the position itself or, if the log HasHadRows, that of the last other entry up to there.
func BeforeRows(ctx context.Context, q dialect.Querier, position int64) (before int64, err error) {
	err = dialect.One(ctx, q, "SELECT CASE WHEN "+hasHadRows+" THEN coalesce((SELECT position FROM gormproj_events WHERE position <= $1 AND NOT "+isRow+
		" ORDER BY position DESC LIMIT 1), 0) ELSE $1 END", []any{position}, &before)
	return before, err
}
