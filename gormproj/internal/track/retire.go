package track

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Retire removes a table's triggers, its changes and its record. It does nothing for any other projection.
// The projection need not be registered. If it is interrupted, calling it again finishes it.
func Retire(ctx context.Context, p *projection.Projection) error {
	db := p.Env.DB
	return db.Retry(ctx, func() error {
		record, err := state.ReadTrack(ctx, db, p.Name)
		if record == nil {
			return err
		}
		if err := db.Atomically(ctx, func(tx *database.Tx) error { return release(ctx, tx, p) }); err != nil {
			return err
		}
		if err := removeChanges(ctx, p); err != nil {
			return err
		}
		if err := dropCopies(ctx, p); err != nil {
			return err
		}
		return db.Atomically(ctx, func(tx *database.Tx) error { return state.EraseTrack(ctx, tx, p.Name) })
	})
}

func release(ctx context.Context, tx *database.Tx, p *projection.Projection) error {
	if _, err := projection.LockUnused(ctx, tx, p); err != nil {
		return err
	}
	record, err := state.AwaitTrack(ctx, tx, p.Name)
	if err != nil {
		return err
	}
	d, name := tx.DB.Dialect, event.RowName(p.Name)
	captured, err := d.HasCapture(ctx, tx, name)
	switch {
	case err != nil:
		return err
	case captured && p.Env.ExternalSchema:
		return fmt.Errorf("with ExternalSchema, first remove its triggers in your own migrations: %s;", strings.Join(d.ReleaseSQL(name), "; ")) //nolint:revive // it ends in SQL
	case captured:
		err = cmp.Or(limitSilence(ctx, tx), dialect.Exec(ctx, tx, slices.Insert(d.ReleaseSQL(name), 0, tx.DB.Syntax.Impatient)...))
	}
	if err == nil {
		record.Retiring = true
		err = state.WriteTrack(ctx, tx, p.Name, record)
	}
	if err == nil { // should it be tracked again, a downstream would never hear of the rows that have gone meanwhile
		_, err = state.RecordRepair(ctx, tx, state.Repair{Projection: p.Name, Kind: state.Rebuilt, Asked: true})
	}
	return err
}

func removeChanges(ctx context.Context, p *projection.Projection) error {
	db, name, pace := p.Env.DB, event.RowName(p.Name), newPace()
	head, err := p.Env.Log.Drain(ctx)
	if err != nil {
		return err
	}
	if err := p.Env.Log.PrepareRemoval(ctx); err != nil {
		return err
	}
	first, err := eventlog.FirstNamed(ctx, db, name)
	for after := first - 1; first > 0 && after < head && err == nil; {
		var entries []eventlog.RowEntry
		entries, after, err = eventlog.RowsIn(ctx, db, name, after, head)
		if len(entries) > pace.rows {
			entries, after = entries[:pace.rows], entries[pace.rows-1].Position
		}
		if err == nil && len(entries) > 0 {
			began := time.Now()
			err = db.Atomically(ctx, func(tx *database.Tx) error { return eventlog.Remove(ctx, tx, positionsOf(entries)) })
			pace.adjust(time.Since(began))
		}
	}
	return err
}

// dropCopies removes the rows that its former downstreams still have, which no redaction would reach any more.
func dropCopies(ctx context.Context, p *projection.Projection) error {
	db := p.Env.DB
	controls, err := state.Controls(ctx, db)
	for downstream := range controls {
		for _, lane := range []state.Lane{state.Live, state.Rebuild, state.Verify} {
			copies := store.NewCopies(db, nil, downstream, string(lane), p.Name)
			for more := true; more && err == nil; {
				err = db.Atomically(ctx, func(tx *database.Tx) (err error) {
					more, err = copies.DropSome(ctx, tx, mostRows)
					return err
				})
			}
		}
	}
	return err
}
