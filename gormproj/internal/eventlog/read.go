package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/shard"
)

// Event is an entry read from the log. Projections share it, so it must not be changed.
type Event struct {
	Entry
	Position int64
	Size     int // of the payload and metadata, as stored
	// Restated is set on a row's change that a redaction may have made look like none.
	Restated bool

	// Decode sets these fields, and clears Payload.
	Type  *event.Type // nil if this process has none for Name
	Value any         // a pointer to Type.Go
	Err   error       // why the payload does not decode
	Row   event.Row   // zero unless it is a tracked table's
}

// Decode sets Type, Value and Err from the payload, and then clears the payload to free its memory.
func (e *Event) Decode(registry *event.Registry) {
	e.Type = registry.Named(e.Name)
	switch {
	case e.Type == nil:
	case e.Type.Rows != nil:
		e.Value, e.Row, e.Err = e.Type.Rows.Decode(e.Payload)
	default:
		e.Value, e.Err = e.Type.Decode(e.Name, []byte(e.Payload))
	}
	e.Payload = ""
}

// kindAndPlacement selects two columns as one, as a catch-up pays for each column of each row.
const kindAndPlacement = "kind + 16 * coalesce(placement, 0)"

// restatedBit is added to the stored kind.
const restatedBit = 8

func (e *Event) setKindAndPlacement(selected int64) {
	e.Kind, e.Placement = Kind(selected%restatedBit), shard.Placement(selected/16) //nolint:gosec // a Kind was stored
	e.Restated = selected&restatedBit != 0
}

// Title returns the name by which the app knows a decoded event: the stored one or, for a row, that of its Track.
func (e *Event) Title() string {
	if e.Type != nil && e.Type.Rows != nil {
		return e.Type.Rows.Title
	}
	name, _ := event.TableOf(e.Name)
	return name
}

// Problem returns why a decoded event has no Value, or nil.
func (e *Event) Problem() error {
	if table, isRow := event.TableOf(e.Name); isRow && e.Type == nil {
		return fmt.Errorf("this process does not track the table %q: register its Track", table)
	}
	if e.Type == nil {
		return fmt.Errorf("this process has no type for the event %s: register one", e.Name)
	}
	return e.Err
}

// AsJSON returns a stored payload or metadata for showing. It quotes one that is not JSON, which may be why it has failed.
func AsJSON(stored string) json.RawMessage {
	if json.Valid([]byte(stored)) {
		return json.RawMessage(stored)
	}
	quoted, _ := json.Marshal(stored) //nolint:errchkjson // a string always encodes
	return quoted
}

const (
	pageRows  = 2048
	pageBytes = 2 << 20
	// These bound the range of positions that one query covers. Until PostgreSQL has statistics for the
	// log, it sorts every match in the range before applying LIMIT, so a range should hold only a few
	// pages.
	denseSpan, sparseSpan = 2 * pageRows, 1 << 19
	// Payloads and metadata above inlineBytes are fetched by a second query, once it is known which events
	// fit in the page.
	inlineBytes = 2048
)

// Selection is the range (After, Through] of the log.
type Selection struct {
	After, Through int64
	// Names, unless nil, are the only events wanted. The caller must then keep the range short.
	Names []string
	// Full asks for the columns that projections seldom need: Aggregate, Trace, Source and Fingerprint.
	Full bool
	// StopAtGap ends a page before a gap. A page that would begin with one is a GapError.
	StopAtGap bool

	// A Cursor narrows it with these.
	candidates *event.Candidates
	positions  []int64
	// These are the Syntax's. They only make a long page faster.
	mergesUnions, costlyColumns bool
}

// Read returns the first page of the selection, and the position through which it has searched.
func Read(ctx context.Context, q dialect.Querier, s Selection) (events []Event, through int64, err error) {
	if s.Names != nil && len(s.Names) == 0 {
		return nil, s.Through, nil
	}
	through = s.Through
	if s.Names == nil && s.candidates == nil && s.positions == nil {
		through = min(through, s.After+denseSpan)
	}
	where, args := "position > $1 AND position <= $2", arguments{s.After, through}
	if s.Names != nil {
		where += " AND " + in(&args, "name", s.Names)
	}
	if s.candidates != nil {
		where += " AND " + amongCandidates(&args, s.candidates)
	}
	capacity := min(pageRows, through-s.After)
	if s.positions != nil {
		// Adding 0 keeps the planner from scanning the range instead.
		where, capacity = strings.ReplaceAll(where, "position", "position + 0")+" AND "+in(&args, "position", s.positions), int64(len(s.positions))
	}
	var e Event
	var kind int64
	columns, gapColumns, targets := s.columns(&e, &kind)
	query := s.pageQuery("SELECT "+columns+" FROM gormproj_events WHERE "+where, gapColumns)
	var gap int64
	total, large := 0, false
	events = make([]Event, 0, capacity)
	err = dialect.Each(ctx, q, query, args, targets, func() error {
		switch {
		case kind == gapKind:
			gap = e.Position
		case total < pageBytes:
			e.setKindAndPlacement(kind)
			e.setSize()
			events, total, large = append(events, e), total+e.Size, large || e.Payload == ""
		}
		return nil
	})
	if len(events) == pageRows || total >= pageBytes {
		through = events[len(events)-1].Position
	}
	if err == nil && gap > 0 {
		through = min(through, gap-1)
		if through <= s.After {
			return nil, 0, DescribeGaps(ctx, q, gap)
		}
		events = events[:len(events)-len(after(events, through))]
	}
	if err == nil && large {
		args[1] = through
		err = dialect.Each(ctx, q, fmt.Sprintf("SELECT position, metadata, payload FROM gormproj_events WHERE %s AND %s > %d", where, sizeSQL, inlineBytes),
			args, []any{&e.Position, &e.Metadata, &e.Payload}, func() error {
				if rest := after(events, e.Position-1); len(rest) > 0 && rest[0].Position == e.Position {
					rest[0].Metadata, rest[0].Payload = e.Metadata, e.Payload
				}
				return nil
			})
		for i := range events {
			if err == nil && events[i].Size > inlineBytes && events[i].Payload == "" && events[i].Metadata == "" { // redacted or pruned between the two queries
				return Read(ctx, q, s)
			}
		}
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the log: %w", err)
	}
	return events, through, nil
}

// pageQuery orders and limits a query for events. It adds a row for the first gap
// to the same statement, as the missing events may be restored at any moment.
func (s Selection) pageQuery(events, gapColumns string) string {
	order := fmt.Sprint(" ORDER BY position LIMIT ", pageRows)
	gap := " UNION ALL SELECT " + gapColumns + " FROM (SELECT " + FirstGapSQL("$1", "$2") + " AS position) gap WHERE position > 0"
	switch {
	case !s.StopAtGap:
		return events + order
	case s.mergesUnions:
		return events + gap + order
	}
	return "SELECT * FROM (" + events + order + ") page" + gap
}

// At returns the event at a position, or nil if it has been pruned.
func At(ctx context.Context, q dialect.Querier, position int64) (*Event, error) {
	events, _, err := Read(ctx, q, Selection{After: position - 1, Through: position, Full: true})
	if len(events) == 0 {
		return nil, err
	}
	return &events[0], nil
}

// PageAt returns the events at the first of the positions, which must be sorted, but for those that have gone. rest are the other positions.
func PageAt(ctx context.Context, q dialect.Querier, positions []int64) (page []Event, rest []int64, err error) {
	some := positions[:min(len(positions), positionsPerPage)]
	page, through, err := Read(ctx, q, Selection{After: some[0] - 1, Through: some[len(some)-1], Full: true, positions: some})
	next, _ := slices.BinarySearch(positions, through+1)
	return page, positions[next:], err
}

// EachAt calls fn with the events at the positions, which must be sorted, but for those that have gone.
func EachAt(ctx context.Context, q dialect.Querier, positions []int64, fn func(*Event)) error {
	for len(positions) > 0 {
		page, rest, err := PageAt(ctx, q, positions)
		if err != nil {
			return err
		}
		for i := range page {
			fn(&page[i])
		}
		positions = rest
	}
	return nil
}

// PositionsOf returns those of the events with the id, which each tenant may have used. tenantName, if set, is the only one whose events count.
func PositionsOf(ctx context.Context, q dialect.Querier, tenantName, id string) ([]int64, error) {
	args := arguments{id}
	query := "SELECT position FROM gormproj_events WHERE id = $1 AND " + ofTenant(&args, "tenant || ''", tenantName) + " ORDER BY position + 0"
	return dialect.All[int64](ctx, q, query, args...)
}

// PublishedAmong returns those of the positions that have a published event.
func PublishedAmong(ctx context.Context, q dialect.Querier, positions []int64) (map[int64]bool, error) {
	var args arguments
	var position int64
	published := map[int64]bool{}
	query := "SELECT position FROM gormproj_events WHERE kind = 1 AND " + in(&args, "position", positions)
	return published, dialect.Each(ctx, q, query, args, []any{&position}, func() error { published[position] = true; return nil })
}

// after returns the events that follow the position.
func after(events []Event, position int64) []Event {
	return events[sort.Search(len(events), func(i int) bool { return events[i].Position > position }):]
}

// AggregatesAmong returns those of the values that some event has as its aggregate id.
func AggregatesAmong(ctx context.Context, q dialect.Querier, values []string) (map[string]bool, error) {
	var id string
	ids := map[string]bool{}
	storable := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.ContainsRune(value, 0) })
	for chunk := range slices.Chunk(storable, idsPerQuery) {
		var args arguments
		query := "SELECT DISTINCT aggregate FROM gormproj_events WHERE " + in(&args, "aggregate", chunk)
		if err := dialect.Each(ctx, q, query, args, []any{&id}, func() error { ids[id] = true; return nil }); err != nil {
			return nil, err
		}
	}
	return ids, nil
}
