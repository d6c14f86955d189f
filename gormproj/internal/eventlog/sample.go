package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// These functions find some events in a time that does not depend on the log's length.

// Window asks for the first Limit events of a name in the range [From, Through] or, if Backwards is set, for the last.
type Window struct {
	Name          string
	From, Through int64
	Limit         int
	Backwards     bool
}

// Windows returns some of the given width: at both ends of the span, as far as a position, and two between those.
func (s Span) Windows(through, width int64, limit int) []Window {
	last := min(s.Last, through)
	if _, isRow := event.TableOf(s.Name); isRow { // compaction leaves few of them
		width *= 64
	}
	windows := []Window{
		{Name: s.Name, From: s.First, Through: min(last, s.First+width), Limit: limit},
		{Name: s.Name, From: max(s.First, last-width), Through: last, Limit: 2 * limit, Backwards: true},
	}
	for third := int64(1); third <= 2 && last-s.First >= int64(3*limit); third++ {
		from := s.First + (last-s.First)*third/3
		windows = append(windows, Window{Name: s.Name, From: from, Through: min(last, from+width), Limit: limit})
	}
	return windows
}

// InWindows returns the positions of the windows' events, sorted.
func InWindows(ctx context.Context, q dialect.Querier, windows []Window) ([]int64, error) {
	return union(ctx, q, windows, func(w Window, args *arguments) string {
		order := "ASC"
		if w.Backwards {
			order = "DESC"
		}
		*args = append(*args, w.Name, w.From, w.Through, w.Limit)
		return fmt.Sprintf("SELECT position FROM gormproj_events WHERE name || '' = $%d AND position >= $%d AND position <= $%d ORDER BY position %s LIMIT $%d",
			len(*args)-3, len(*args)-2, len(*args)-1, order, len(*args))
	})
}

// unionParts is the most queries in one statement.
const unionParts = 64

// OfAggregates returns, for each stored id, the positions of up to limit events with one of the names. They tend to be its first.
func OfAggregates(ctx context.Context, q dialect.Querier, ids, names []string, limit int) (map[string][]int64, error) {
	var id string
	var position int64
	found, scanned := map[string][]int64{}, 2*limit+16 // other names may have the same ids
	for chunk := range slices.Chunk(ids, unionParts) {
		var args arguments
		parts := make([]string, len(chunk))
		for i, id := range chunk {
			args = append(args, id)
			// The order, which is all the same, makes the planner use the index.
			parts[i] = fmt.Sprintf(`SELECT * FROM (SELECT aggregate, position, name FROM gormproj_events
				WHERE aggregate BETWEEN $%[1]d AND $%[1]d ORDER BY aggregate LIMIT %[2]d) part`, len(args), scanned)
		}
		query := "SELECT aggregate, position FROM (" + strings.Join(parts, " UNION ALL ") + ") parts WHERE " + in(&args, "name", names)
		err := dialect.Each(ctx, q, query, args, []any{&id, &position}, func() error {
			if len(found[id]) < limit {
				found[id] = append(found[id], position)
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read the log: %w", err)
		}
	}
	return found, nil
}

// union runs a query for each item, many in one statement, and returns the distinct positions.
func union[T any](ctx context.Context, q dialect.Querier, items []T, query func(T, *arguments) string) (positions []int64, err error) {
	for chunk := range slices.Chunk(items, unionParts) {
		var args arguments
		parts := make([]string, len(chunk))
		for i, item := range chunk {
			parts[i] = "SELECT position FROM (" + query(item, &args) + ") part"
		}
		found, err := dialect.All[int64](ctx, q, strings.Join(parts, " UNION ALL "), args...)
		if err != nil {
			return nil, fmt.Errorf("read the log: %w", err)
		}
		positions = append(positions, found...)
	}
	slices.Sort(positions)
	return slices.Compact(positions), nil
}

// sampledBytes bounds the memory of a sample, which leaves out larger events.
const sampledBytes = 256 << 10

// Sampled returns the events at the sorted positions, with their Aggregate and Form. It leaves out those that are large, or gone.
func Sampled(ctx context.Context, q dialect.Querier, positions []int64) (events []Event, err error) {
	var e Event
	var kind int64
	for chunk := range slices.Chunk(positions, positionsPerPage) {
		query := fmt.Sprintf(`SELECT position, id, name, aggregate, coalesce(form, 0), %s, time_us, metadata, payload FROM gormproj_events
			WHERE position IN (%s) AND octet_length(payload) <= %d ORDER BY position`, kindAndPlacement, numbers(chunk), sampledBytes)
		err := dialect.Each(ctx, q, query, nil, []any{&e.Position, &e.ID, &e.Name, &e.Aggregate, &e.Form, &kind, &e.Micros, &e.Metadata, &e.Payload}, func() error {
			e.setKindAndPlacement(kind)
			e.Size = len(e.Metadata) + len(e.Payload)
			events = append(events, e)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("sample the log: %w", err)
		}
	}
	return events, nil
}

func numbers(positions []int64) string {
	return dialect.List(len(positions), func(i int) string { return strconv.FormatInt(positions[i], 10) })
}

// SamplePayloads returns some of each name's, from the log and the outbox. It works on every format, and reads the whole log's names.
func SamplePayloads(ctx context.Context, q dialect.Querier) (byName map[string][]string, err error) {
	const parts = 16
	byName = map[string][]string{}
	for table, key := range map[string]string{"gormproj_events": "position", "gormproj_outbox": "seq"} {
		var name, payload string
		query := fmt.Sprintf(`WITH ends AS (SELECT min(%[2]s) AS earliest, max(%[2]s) AS latest FROM %[1]s GROUP BY name, %[2]s * %[3]d / (SELECT max(%[2]s) + 1 FROM %[1]s))
			SELECT name, payload FROM %[1]s WHERE %[2]s IN (SELECT earliest FROM ends UNION SELECT latest FROM ends) AND length(payload) <= %[4]d`, table, key, parts, sampledBytes)
		err := dialect.Each(ctx, q, query, nil, []any{&name, &payload}, func() error {
			byName[name] = append(byName[name], payload)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("sample the log: %w", err)
		}
	}
	return byName, nil
}
