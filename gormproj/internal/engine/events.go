package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// EventQuery is gormproj.EventQuery.
type EventQuery struct {
	Aggregate any
	Names     []string
	After     int64
	Limit     int
}

// StoredAggregate is an aggregate id in its stored encoding, for an EventQuery.
type StoredAggregate string

// Events calls yield with each selected event, decoded, and its payload, until yield returns false.
func (e *Engine) Events(ctx context.Context, q EventQuery, yield func(e *eventlog.Event, payload string) bool) error {
	if err := notInListener(ctx, "Events"); err != nil {
		return err
	}
	head, err := e.Drain(ctx)
	if err != nil {
		return err
	}
	return e.EventsThrough(ctx, q, head, func(stored *eventlog.Event, payload string) bool {
		return stored.Kind == eventlog.Published || yield(stored, payload)
	})
}

// EventsThrough is Events up to a position, with the published ones.
func (e *Engine) EventsThrough(ctx context.Context, q EventQuery, through int64, yield func(e *eventlog.Event, payload string) bool) error {
	selected, err := e.selectEvents(ctx, q)
	if err == nil {
		err = selected.each(ctx, through, func(stored *eventlog.Event, payload string) bool {
			if stored.Row.Deleted && stored.Value == nil {
				stored.Err = fmt.Errorf("the key of the deleted row with %s cannot be read", stored.Row.Key)
			}
			return yield(stored, payload)
		})
	}
	if err != nil {
		return fmt.Errorf("gormproj: events: %w", err)
	}
	return nil
}

// eventSelection is a checked EventQuery.
type eventSelection struct {
	EventQuery
	env        *projection.Env
	cursor     eventlog.Cursor
	aggregates []*event.Aggregate
}

func (e *Engine) selectEvents(ctx context.Context, q EventQuery) (s eventSelection, err error) {
	if q.Limit < 0 {
		return s, fmt.Errorf("the Limit is %d: pass 0 for all", q.Limit)
	}
	s = eventSelection{EventQuery: q, env: e.env, cursor: eventlog.Cursor{Names: e.storedNames(q.Names)}}
	s.cursor.Tenant, err = e.tenantOrAll(ctx)
	if err != nil {
		return s, err
	}
	s.aggregates, err = aggregatesOf(e.env.Registry, q.Aggregate)
	if err == nil && s.aggregates != nil {
		s.cursor.Candidates = new(event.CandidatesOfAny(s.aggregates))
	}
	return s, err
}

// mayHave reports whether some events of the type may be selected.
func (s eventSelection) mayHave(t *event.Type) bool {
	return s.cursor.Names == nil || slices.Contains(s.cursor.Names, t.Name)
}

// each is as Events, but includes the published ones. They do not count towards the Limit.
func (s eventSelection) each(ctx context.Context, head int64, yield func(*eventlog.Event, string) bool) error {
	count, found := 0, false
	err := s.cursor.Each(ctx, s.env.DB.DB, max(0, s.After), head, func(page []eventlog.Event) (bool, error) {
		for i := range page {
			stored, payload := &page[i], page[i].Payload
			stored.Decode(s.env.Registry)
			if stored.Kind == eventlog.Noticed || !mayBelongTo(s.aggregates, stored, payload) {
				continue
			}
			found = true
			if stored.Kind != eventlog.Published {
				count++
			}
			if more := yield(stored, payload); !more || s.Limit > 0 && count == s.Limit {
				return false, nil
			}
		}
		return true, nil
	})
	_, asText := s.Aggregate.(StoredAggregate)
	if err == nil && !found && s.aggregates != nil && !asText && len(s.env.Registry.Types) > 0 {
		return s.aggregates[0].CheckShape()
	}
	return err
}

// aggregatesOf returns what an EventQuery's Aggregate may stand for, or nil if it has none.
func aggregatesOf(registry *event.Registry, id any) ([]*event.Aggregate, error) {
	switch id := id.(type) {
	case nil:
		return nil, nil
	case StoredAggregate:
		return registry.AggregatesEncodedAs(state.Text(string(id))), nil
	}
	aggregate, err := registry.Aggregate(id)
	return []*event.Aggregate{aggregate}, err
}

// storedNames adds the types' former names, and those of the tracked tables' changes. It returns nil for none.
func (e *Engine) storedNames(names []string) (all []string) {
	for _, name := range names {
		all = append(all, event.RowName(e.nameOf(name)))
		if t := e.env.Registry.Named(name); t != nil && t.Name == name {
			all = append(all, t.Names()...)
		} else {
			all = append(all, name)
		}
	}
	return all
}

// mayBelongTo takes a decoded candidate, and nil aggregates for any. It keeps an event of which it cannot tell.
func mayBelongTo(aggregates []*event.Aggregate, e *eventlog.Event, payload string) bool {
	value := e.Value
	switch {
	case aggregates == nil:
		return true
	case e.Type != nil && e.Type.Rows != nil: // whose key tells, whatever else cannot be read
		if value == nil {
			value = e.Type.Rows.Salvage(payload)
		}
	case e.Problem() != nil:
		return true
	}
	return slices.ContainsFunc(aggregates, func(a *event.Aggregate) bool {
		owned, err := a.Owns(e.Type, value, *cmp.Or(e.Aggregate, new(string)))
		return owned || err != nil
	})
}
