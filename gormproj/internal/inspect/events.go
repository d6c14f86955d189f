package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Event is an entry of the log.
type Event struct {
	Position int64  `json:"position"`
	ID       string `json:"id"`
	// Name is a tracked table's, for one of its rows.
	Name string `json:"name"`
	// Kind is "appended", "published" or "imported"; or, for a tracked table, "row", "row taken in" or "row deleted".
	Kind     string          `json:"kind"`
	Time     time.Time       `json:"time"`
	Payload  json.RawMessage `json:"payload"`
	Metadata json.RawMessage `json:"metadata"`
	// Hidden is set in a history if the context's tenant cannot look the event up, as it is nobody's.
	Hidden bool `json:"hidden,omitempty"`
}

var kindNames = map[eventlog.Kind]string{
	eventlog.Appended: "appended", eventlog.Published: "published", eventlog.Imported: "imported",
	eventlog.Changed: "row", eventlog.TakenIn: "row taken in", eventlog.Existing: "row taken in",
}

// eventOf shows the decoded event, unless it is given the payload as stored.
func eventOf(e *eventlog.Event, payload string) Event {
	shown := Event{
		Position: e.Position, ID: e.ID, Name: e.Title(), Kind: kindNames[e.Kind], Time: time.UnixMicro(e.Micros).UTC(),
		Payload: eventlog.AsJSON(payload), Metadata: eventlog.AsJSON(cmp.Or(e.Metadata, "{}")),
	}
	if payload == "" || e.Kind.IsRow() && e.Problem() == nil {
		shown.Payload = JSON(e.Value)
	}
	if e.Row.Deleted {
		shown.Kind = "row deleted"
	}
	return shown
}

// Search asks for a page of the log. A field that is empty selects all.
type Search struct {
	Aggregate, Name string
	// Published adds those events, while they are kept.
	Published bool
	// The page has the last events that precede Before if that is set, and otherwise the first that follow After.
	After, Before int64
	Limit         int
}

// EventsPage is the answer to a Search, or one event.
type EventsPage struct {
	// Events are oldest first.
	Events []Event `json:"events"`
	// Next is the "after" of the next page, and Previous the "before" of the previous one, if there may be one.
	Next     int64 `json:"next,omitempty"`
	Previous int64 `json:"previous,omitempty"`
	// Aggregate is the id that was searched for, in its stored encoding. Models are those that are stored under the same key.
	Aggregate string `json:"aggregate,omitempty"`
	Models    []Ref  `json:"models,omitempty"`
	// Standings are given for one event. If that was found by its id, SameID has the positions of other tenants' events with it.
	Standings []Standing `json:"standings,omitempty"`
	SameID    []int64    `json:"sameId,omitempty"`
}

// Events returns a page of those that the context may see.
func Events(ctx context.Context, e *engine.Engine, s Search) (page EventsPage, err error) {
	if s.After > 0 && s.Before > 0 {
		return page, badInput("give after or before, not both")
	}
	head, err := e.Drain(ctx)
	if err != nil {
		return page, err
	}
	s.Name = strings.TrimSpace(s.Name)
	typed, owner := s.Aggregate, ""
	for _, s.Aggregate = range spellingsOf(typed) {
		page, err = search{s, e}.page(ctx, head)
		if err != nil || len(page.Events) > 0 {
			break
		}
	}
	if err != nil || typed == "" {
		return page, err
	}
	if page.Aggregate = strings.TrimSpace(typed); len(page.Events) > 0 {
		page.Aggregate, owner = s.Aggregate, tenant.OfMetadata(string(page.Events[0].Metadata))
	}
	page.Models, err = storedUnder(ctx, e, page.Aggregate, owner)
	return page, err
}

// spellingsOf returns the stored encodings that a typed aggregate id may stand for, the most literal first. The log does not keep its type.
func spellingsOf(text string) []string {
	tidy := func(part string) string {
		if key, isTime := timeAsKey(part); isTime {
			return key
		}
		if id, err := uuid.Parse(strings.TrimSpace(part)); err == nil {
			return id.String()
		}
		return PlainNumber(part)
	}
	all := []string{text, strings.TrimSpace(text), tidy(text)}
	if parts := splitComposite(text); len(parts) > 1 {
		all = append(all, string(JSON(parts)))
		for i, part := range parts {
			parts[i] = tidy(part)
		}
		all = append(all, string(JSON(parts)))
	}
	return slices.Compact(all)
}

// storedUnder returns the models that have the key. owner is the tenant to assume, if the context has none.
func storedUnder(ctx context.Context, e *engine.Engine, text, owner string) (found []Ref, err error) {
	asOwner := ctx
	if owner != "" && !tenant.ScopeOf(ctx).Confined() {
		asOwner = tenant.With(ctx, tenant.Only(owner))
	}
	for _, p := range e.Projections() {
		if p.Plan.Shape == nil {
			continue
		}
		m := Models{e, p}
		key, misfit := m.ParseKey(asOwner, text)
		if misfit != nil {
			continue
		}
		// A table that cannot be read is that projection's trouble, which its status shows.
		if row, _ := m.readRow(ctx, p.Env.DB, key); row.Model != nil {
			found = append(found, refTo(ctx, p.Plan, key))
		}
	}
	return found, ctx.Err()
}

type search struct {
	Search
	engine *engine.Engine
}

func (s search) page(ctx context.Context, head int64) (page EventsPage, err error) {
	var more bool
	if s.Before > 0 {
		page.Events, more, err = s.last(ctx, min(head, s.Before-1))
	} else {
		page.Events, more, err = s.first(ctx, head)
	}
	if err != nil || len(page.Events) == 0 {
		return page, err
	}
	if s.Before > 0 && more || s.After > 0 {
		page.Previous = page.Events[0].Position
	}
	if s.Before == 0 && more || 0 < s.Before && s.Before <= head {
		page.Next = page.Events[len(page.Events)-1].Position
	}
	return page, nil
}

// each calls yield with the matches in the range (after, through], until it returns false.
func (s search) each(ctx context.Context, after, through int64, yield func(e *eventlog.Event, payload string) bool) error {
	q := engine.EventQuery{After: after}
	if s.Aggregate != "" {
		q.Aggregate = engine.StoredAggregate(s.Aggregate)
	}
	if s.Name != "" {
		q.Names = []string{s.Name}
	}
	return s.engine.EventsThrough(ctx, q, through, func(e *eventlog.Event, payload string) bool {
		return e.Kind == eventlog.Published && !s.Published || yield(e, payload)
	})
}

func (s search) first(ctx context.Context, head int64) (events []Event, more bool, err error) {
	events, size := []Event{}, 0
	err = s.each(ctx, s.After, head, func(e *eventlog.Event, payload string) bool {
		if more = len(events) == s.Limit || size >= ListBytes; !more {
			events, size = append(events, eventOf(e, payload)), size+e.Size
		}
		return !more
	})
	return events, more, err
}

// last reads ever longer ranges backwards from a position, as the log is only read forwards.
func (s search) last(ctx context.Context, through int64) (events []Event, more bool, err error) {
	type match struct {
		event   eventlog.Event
		payload string
	}
	events, size := []Event{}, 0
	for span := int64(s.Limit) + 1; through > 0; through, span = through-span, 4*span {
		var latest []match
		err := s.each(ctx, max(0, through-span), through, func(e *eventlog.Event, payload string) bool {
			latest = append(latest[max(0, len(latest)-s.Limit):], match{*e, payload})
			return true
		})
		if err != nil {
			return nil, false, err
		}
		for _, m := range slices.Backward(latest) {
			if len(events) == s.Limit || size >= ListBytes {
				return events, true, nil
			}
			events, size = slices.Insert(events, 0, eventOf(&m.event, m.payload)), size+m.event.Size
		}
	}
	return events, false, nil
}
