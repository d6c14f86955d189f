package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deploy"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/eventlog"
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
	done, err := e.redactLog(ctx, q, edit)
	if err != nil {
		return 0, fmt.Errorf("gormproj: redact: %w", err)
	}
	made := done.repair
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
		err = e.forgetRows(ctx, done.rows, done.head)
	}
	deploy.MendSamples(ctx, e.Projections())
	return done.given, err
}

// redacted is what a redaction has done to the log, of which it has selected up to head.
type redacted struct {
	*draft
	head   int64
	repair state.Repair
}

// redactLog drafts the changes without a lock, and then makes them in one transaction.
func (e Eraser) redactLog(ctx context.Context, q EventQuery, edit func(*Record) error) (done redacted, err error) {
	selected, err := e.selectEvents(ctx, q)
	if err != nil {
		return done, err
	}
	tables, err := e.settleTables(ctx, selected)
	if err != nil {
		return done, err
	}
	if done.head, err = e.Drain(ctx); err != nil {
		return done, err
	}
	positions, err := e.find(ctx, selected, done.head)
	if err != nil {
		return done, err
	}
	editor := editor{Engine: e.Engine, edit: edit, confinedTo: selected.cursor.Tenant}
	if done.draft, err = editor.draft(ctx, positions); err != nil || len(done.changes)+len(tables) == 0 {
		return done, err
	}
	if err := e.recognise(ctx, e.Projections()...); err != nil {
		return done, err
	}
	for {
		var stale []int64
		if done.repair, stale, err = e.commitDraft(ctx, done.draft, tables); !errors.Is(err, errStaleDraft) {
			return done, err
		}
		newer, err := editor.draft(ctx, stale)
		if err != nil {
			return done, err
		}
		done.revise(stale, newer)
	}
}

var errStaleDraft = errors.New("another redaction has changed some of the events")

// commitDraft changes nothing if it fails. With errStaleDraft it returns the positions that must be drafted again.
func (e Eraser) commitDraft(ctx context.Context, d *draft, tables []string) (made state.Repair, stale []int64, err error) {
	err = e.env.DB.Retry(ctx, func() error {
		return e.env.DB.Atomically(ctx, func(tx *database.Tx) (err error) {
			made, err = erasure.Redact(ctx, e.env, tx, tables, func(log *eventlog.Redaction) (err error) {
				stale, err = draftWriter{d, tx, log}.write(ctx)
				if len(stale) > 0 {
					return errStaleDraft
				}
				return err
			})
			return err
		})
	})
	return made, stale, err
}

// find returns the positions of the selected events. Published ones count too, as they may hold the data until they are pruned.
func (e Eraser) find(ctx context.Context, s eventSelection, head int64) (positions []int64, err error) {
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
