package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// draftWriter stores a draft, within a redaction's transaction.
type draftWriter struct {
	*draft
	tx  *database.Tx
	log *eventlog.Redaction
}

// write passes over the events that have gone. If it returns the positions of stale changes, the transaction must be rolled back.
func (w draftWriter) write(ctx context.Context) (stale []int64, err error) {
	for positions := slices.Sorted(maps.Keys(w.changes)); len(positions) > 0; {
		var page []eventlog.Event
		if page, positions, err = w.log.LockPage(ctx, positions); err != nil {
			return nil, err
		}
		tables, err := readTracks(ctx, w.tx, page)
		if err != nil {
			return nil, err
		}
		for i := range page {
			if w.changes[page[i].Position].isStale(&page[i], tables) {
				stale = append(stale, page[i].Position)
			}
		}
		if len(stale) > 0 {
			continue
		}
		if err := w.writePage(ctx, page); err != nil {
			return nil, err
		}
	}
	if len(stale) > 0 {
		return stale, nil
	}
	return nil, w.restateFailed(ctx)
}

func (w draftWriter) writePage(ctx context.Context, page []eventlog.Event) (err error) {
	latest := latestStates{}
	for i := 0; i < len(page) && err == nil; i++ {
		stored := &page[i]
		switch c := w.changes[stored.Position]; {
		case c.toLatest:
			err = w.overwrite(ctx, stored, latest)
		case stored.Kind.IsRow():
			err = w.editHistory(ctx, stored, c)
		default:
			err = w.log.Rewrite(ctx, stored, c.to)
		}
	}
	return err
}

// latestStates spares a search for each change of a row that has very many.
type latestStates map[loggedRow]rowState

type loggedRow struct{ name, aggregate, tenant string }

type rowState struct {
	position int64
	payload  string
}

// overwrite reads the row's latest state only now, as the one that the draft saw may have been erased since.
func (w draftWriter) overwrite(ctx context.Context, stored *eventlog.Event, known latestStates) (err error) {
	row := loggedRow{stored.Name, *cmp.Or(stored.Aggregate, new(string)), stored.Tenant()}
	latest, isKnown := known[row]
	if !isKnown {
		if latest.position, latest.payload, err = eventlog.LatestOfRow(ctx, w.tx, stored.Position); err != nil {
			return err
		}
		known[row] = latest
	}
	return w.replaceState(ctx, stored, withPayload(stored, latest.payload), latest.position)
}

func (w draftWriter) editHistory(ctx context.Context, stored *eventlog.Event, c change) error {
	next, nextPayload, err := eventlog.NextOfRow(ctx, w.tx, stored.Position)
	if err != nil {
		return err
	}
	if c.codec.Same(nextPayload, stored.Payload) { // it was no change before either
		return w.log.Rewrite(ctx, stored, c.to)
	}
	return w.replaceState(ctx, stored, c.to, next)
}

// replaceState keeps the change at the later position a change, though it may now equal the state before it.
func (w draftWriter) replaceState(ctx context.Context, stored *eventlog.Event, to eventlog.Edit, later int64) error {
	if !to.Changes(stored) {
		return nil
	}
	if err := w.log.Rewrite(ctx, stored, to); err != nil {
		return err
	}
	return w.log.Restate(ctx, later)
}

// restateFailed has the projections follow the changes that one has failed on, which may have left it a former state that the
// log no longer has. It looks for them only now, as compaction may have taken that state since the draft.
func (w draftWriter) restateFailed(ctx context.Context) error {
	failed, err := eventlog.WithLetters(ctx, w.tx, w.present)
	for i := 0; i < len(failed) && err == nil; i++ {
		err = w.log.Restate(ctx, failed[i])
	}
	return err
}
