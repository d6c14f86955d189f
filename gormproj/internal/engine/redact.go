package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Redact rewrites an aggregate's events, and returns how many there are.
func (e Eraser) Redact(ctx context.Context, aggregateID any, edit func(*Record) error) (int, error) {
	if aggregateID == nil { // to RedactEvents it would mean every event
		return 0, errors.New("gormproj: redact: the aggregate id is nil")
	}
	return e.RedactEvents(ctx, EventQuery{Aggregate: aggregateID}, edit)
}

// RedactEvents rewrites the selected events, and returns how many there are once the projections have followed.
func (e Eraser) RedactEvents(ctx context.Context, q EventQuery, edit func(*Record) error) (int, error) {
	if err := notInListener(ctx, "Redact"); err != nil {
		return 0, err
	}
	rows := map[*projection.Projection][]int64{}
	count, made, err := e.redactLog(ctx, q, edit, rows)
	if err != nil {
		return 0, fmt.Errorf("gormproj: redact: %w", err)
	}
	if n := len(made.Positions); n > 0 { // the aggregate's id is not logged, as it may be part of the data
		e.config.Logger.InfoContext(ctx, "redacted", "events", n, "first", made.Positions[0], "last", made.Positions[n-1])
	} else {
		made = state.Repair{}
	}
	unclean, err := e.finish(ctx, made)
	for _, u := range unclean {
		err = errors.Join(err, u.err)
	}
	if err == nil {
		err = e.forgetRows(ctx, rows)
	}
	return count, err
}

// redactLog rewrites the events in one transaction. rows is the editor's.
func (e Eraser) redactLog(ctx context.Context, q EventQuery, edit func(*Record) error, rows map[*projection.Projection][]int64) (count int, made state.Repair, err error) {
	selected, err := e.selectEvents(ctx, q)
	if err != nil {
		return 0, made, err
	}
	tables, err := e.settleTables(ctx, selected)
	if err != nil {
		return 0, made, err
	}
	positions, err := e.find(ctx, selected)
	if err != nil || len(positions)+len(tables) == 0 {
		return 0, made, err
	}
	if err := e.recognise(ctx, e.Projections()...); err != nil {
		return 0, made, err
	}
	var refusal error // the function's own error is final, even if it looks like trouble with the database
	editor := editor{Engine: e.Engine, edit: func(r *Record) error { refusal = edit(r); return refusal }, confinedTo: selected.cursor.Tenant, rows: rows}
	err = e.env.DB.Retry(ctx, func() error {
		err := e.env.DB.Atomically(ctx, func(tx *database.Tx) (err error) {
			editor.tx = tx
			made, err = erasure.Redact(ctx, e.env, tx, tables, func(r *eventlog.Redaction) (err error) {
				count, err = editor.rewriteAll(ctx, r, positions)
				return err
			})
			return err
		})
		if refusal != nil {
			return nil
		}
		return err
	})
	return count, made, cmp.Or(refusal, err)
}

// find returns the positions of the selected events. Published ones count too, as they may hold the data until they are pruned.
func (e Eraser) find(ctx context.Context, s eventSelection) (positions []int64, err error) {
	head, err := e.Drain(ctx)
	if err != nil {
		return nil, err
	}
	e.awaitListeners(ctx, s, head)
	if err := cmp.Or(e.env.Log.UpdateCatalog(ctx, eventlog.CatalogLag), s.cursor.SkipAbsentNames(ctx, e.env.DB)); err != nil {
		return nil, err
	}
	err = s.each(ctx, head, func(stored *eventlog.Event, _ string) bool {
		positions = append(positions, stored.Position)
		return true
	})
	if err != nil {
		return nil, err
	}
	misspelled, err := e.findMisspelled(ctx, s)
	return slices.Compact(slices.Sorted(slices.Values(append(positions, misspelled...)))), err
}
