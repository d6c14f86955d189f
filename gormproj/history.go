package gormproj

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
)

// Entry is an event as the log has it.
type Entry struct {
	Record
	// Name is the one under which it was stored, which may be a former name. A row of a tracked table has that of its [Track].
	Name     string
	Position int64
	// RowDeleted is set for such a row that is gone or soft-deleted. Event may then have only its key.
	RowDeleted bool
}

// EventQuery selects events. Its zero value selects all.
type EventQuery struct {
	// Aggregate, unless nil, is an aggregate id, as for [Engine.Redact].
	Aggregate any
	// Names, if there are any, are stored names. An event type's name includes its former ones, and that of a [Track] stands for its rows.
	Names []string
	// After is a position, such as that of the last entry of an earlier query.
	After int64
	// Limit is the most entries wanted, or 0 for all.
	Limit int
}

// Events yields, in order, the events that were committed before the call, leaving out
// those of [Publish]. It uses bounded memory, and holds no connection while the loop's body runs.
// The engine need not be started.
// Once a tenanted model is registered, it needs [WithTenant] or [AllTenants].
//
// An event that this process cannot decode comes with an error, and with its payload
// as a json.RawMessage. The loop may go on past it. Any other error is the last.
//
// Events, History and At first give positions to the events that have none. So they need write access, and on SQLite must not be
// called while the caller's own transaction holds the write lock.
func (e *Engine) Events(ctx context.Context, q EventQuery) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := e.core().Events(ctx, engine.EventQuery(q), func(stored *eventlog.Event, payload string) bool {
			return yield(entryOf(stored, payload))
		})
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// entryOf describes a decoded event. The payload is used only if it could not be decoded.
func entryOf(e *eventlog.Event, payload string) (Entry, error) {
	record, err := recordOf(e, e.Value)
	if problem := e.Problem(); problem != nil {
		record.Event, err = eventlog.AsJSON(payload), problem
	}
	if err != nil {
		err = fmt.Errorf("gormproj: position %d: %w", e.Position, err)
	}
	return Entry{record, e.Title(), e.Position, e.Row.Deleted}, err
}

// Change is an event, and the model after it.
type Change[M any] struct {
	Entry
	// Model is the last state of the model if Deleted is set, as it also is while the model is soft-deleted.
	Model   M
	Deleted bool
}

// History replays one key as a rebuild would, with no side effect, and yields the model after each
// event. Work that is skipped or discarded is left out. It uses bounded memory, and holds no connection while the loop's body runs.
//
// History, [Repository.At], [Repository.Latest] and [Repository.Lock] see all that was committed before the call,
// whether or not any engine runs. They fail with errors.ErrUnsupported for a projection with a listener that takes
// a *gorm.DB. In a downstream, the events of its upstreams that reach the model are in its history too.
//
// A key's events are found by an index, with any that were stored without an aggregate id. The whole log is read if an event has a declared key,
// a former name, a list of ids or an id that has moved; if the model is [Global] or has a time in its key; or for a [Group] or a [Collect].
// A joined model costs by its own events and those of the models that it has referred to.
func (r *Repository[M]) History(ctx context.Context, key any) iter.Seq2[Change[M], error] {
	return func(yield func(Change[M], error) bool) {
		err := r.reader.History(ctx, key, func(s fold.State) (bool, error) {
			entry, err := entryOf(s.Event, "")
			if err != nil {
				return false, err
			}
			return yield(Change[M]{entry, *s.Value.(*M), s.Deleted}, nil), nil
		})
		if err != nil {
			yield(Change[M]{}, err)
		}
	}
}

// At returns the model that the key's events up to the time t give, folded in
// the log's order. If they give none, the error wraps [ErrNotFound].
func (r *Repository[M]) At(ctx context.Context, key any, t time.Time) (M, error) {
	return modelOf[M](r.reader.At(ctx, key, t))
}

func modelOf[M any](pointer any, err error) (model M, _ error) {
	if err != nil {
		return model, err
	}
	return *pointer.(*M), nil
}
