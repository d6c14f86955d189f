package track

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// view is one look at a table, its triggers and its record.
type view struct {
	p      *projection.Projection
	record *state.Track
	table  dialect.TrackedTable
	// cause is set if an intake must begin, and wanted if the triggers must first be made for it.
	cause  string
	wanted *dialect.Capture
}

func (v *view) settled() bool { return v.cause == "" && v.record.Intake == nil }

func look(ctx context.Context, p *projection.Projection) (v *view, err error) {
	v = &view{p: p}
	v.record, err = state.ReadTrack(ctx, p.Env.DB, p.Name)
	if v.record == nil {
		return nil, cmp.Or(err, p.NeverStarted())
	}
	p.Tracking.Compacted.Store(v.record.Compaction.Finished())
	if v.record.Retiring {
		return nil, errRetiring
	}
	if v.table, err = inspect(ctx, p.Env.DB, p); err != nil {
		return nil, err
	}
	if err := v.chooseCapture(ctx); err != nil {
		return nil, err
	}
	switch {
	case v.table.Installed == nil:
		v.cause = "its triggers were lost"
	case v.wanted != nil:
		v.cause = "its columns have changed"
	case v.table.Stamp != v.record.Stamp:
		v.cause = "the schema has changed"
	default:
		v.cause = v.record.Wanted
	}
	return v, nil
}

var errRetiring = obstacle("it is being retired: call Retire again if that was interrupted, and then start it afresh")

// inspect fails if the table cannot be tracked with this process's struct.
func inspect(ctx context.Context, q dialect.Querier, p *projection.Projection) (dialect.TrackedTable, error) {
	own := p.Plan.Capture
	table, err := p.Env.DB.Dialect.InspectTracked(ctx, q, own)
	if err != nil {
		return table, fmt.Errorf("inspect table %s: %w", own.Table, err)
	}
	if table.Has != nil {
		if missing := slices.DeleteFunc(slices.Clone(own.Columns), table.Has); len(missing) > 0 {
			return table, obstacle("table %s lacks the columns %s of %s: migrate the table, or remove the fields", own.Table, strings.Join(missing, ", "), p.Plan.Model)
		}
	}
	if table.Refusal != "" {
		return table, obstacle("table %s %s", own.Table, table.Refusal)
	}
	return table, nil
}

// covers reports whether the triggers, which may be missing, log all that a build needs and nothing that the table lacks.
func covers(table dialect.TrackedTable, need dialect.Capture) bool {
	installed := table.Installed
	return installed != nil && reflect.DeepEqual(merge(table, *installed, need), *installed)
}

// merge returns what serves both, of the columns that the table has.
func merge(table dialect.TrackedTable, a, b dialect.Capture) dialect.Capture {
	columns := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Columns, b.Columns))))
	a.Columns = slices.DeleteFunc(columns, func(column string) bool { return !table.Has(column) })
	a.Key, a.Tenant, a.Flags = b.Key, b.Tenant, maps.Clone(a.Flags)
	maps.DeleteFunc(a.Flags, func(column string, present *int64) bool {
		other, shared := b.Flags[column]
		return !shared || !reflect.DeepEqual(present, other)
	})
	if len(a.Flags) == 0 {
		a.Flags = nil
	}
	return a
}

// chooseCapture wants triggers for the columns of every running build, unless those are in place.
func (v *view) chooseCapture(ctx context.Context) error {
	p, installed, wanted := v.p, v.table.Installed, v.p.Plan.Capture
	enough := covers(v.table, wanted)
	switch mayInstall := p.Joined.Load() && !p.Env.ExternalSchema; {
	case enough && (!mayInstall || reflect.DeepEqual(*installed, wanted)):
		return nil
	case p.Env.ExternalSchema:
		return errExternal(wanted.Table)
	case !mayInstall:
		return obstacle("the triggers on table %s are missing, or lack some of this code's columns: start an engine, which puts them in place", wanted.Table)
	}
	peers, err := p.Peers(ctx, p.Env.DB)
	if err != nil || enough && len(peers.Lapsed) > 0 && !p.Env.Pulse.Steady() { // after an outage it cannot tell who runs
		return err
	}
	for _, peer := range peers.Present {
		if peer.Capture != nil {
			wanted = merge(v.table, *peer.Capture, wanted)
		}
	}
	if installed == nil || !reflect.DeepEqual(*installed, wanted) {
		v.wanted = &wanted
	}
	return nil
}

func errExternal(table string) error {
	return obstacle("the triggers on table %s are missing or out of date: with ExternalSchema, apply the SQL from Engine.ModelsSQL in your own migrations", table)
}

// Writers queue behind DDL that waits for a lock, so it soon gives up.
const longestPatience = 150 * time.Millisecond

// patience is usually shorter than that.
func patience() time.Duration { return longestPatience >> rand.N(3) } //nolint:gosec // it only spreads the attempts

// restart puts the wanted triggers in place, and begins an intake. That replaces any which is under way.
func (v *view) restart(ctx context.Context, patience time.Duration) error {
	p, db, first := v.p, v.p.Env.DB, false
	err := db.Atomically(ctx, func(tx *database.Tx) error {
		record, err := state.LockTrack(ctx, tx, p.Name)
		if err != nil {
			return err
		}
		if record.Retiring || record.Stamp != v.record.Stamp || record.Wanted != v.record.Wanted {
			return errOvertaken
		}
		if record.Stamp, err = v.install(ctx, tx, patience); err != nil {
			return err
		}
		first = v.record.Stamp == "" || record.Intake != nil && record.Intake.Cause == ""
		record.Intake = &state.Intake{ID: rand.Int64()} //nolint:gosec // it need only differ from the last
		if !first {
			record.Intake.Cause = v.cause
		}
		return cmp.Or(state.ClearWanted(ctx, tx, p.Name), state.WriteTrack(ctx, tx, p.Name, record))
	})
	if err == nil && !first {
		p.Logger.InfoContext(ctx, "comparing the table with the log", "cause", v.cause)
	}
	return err
}

// install returns the table's stamp.
func (v *view) install(ctx context.Context, tx *database.Tx, patience time.Duration) (stamp string, err error) {
	if v.wanted == nil {
		return v.table.Stamp, nil
	}
	if err := limitSilence(ctx, tx); err != nil {
		return "", err
	}
	if err := tx.DB.Dialect.Capture(ctx, tx, *v.wanted, patience); err != nil {
		return "", fmt.Errorf("put the triggers on table %s: %w", v.wanted.Table, err)
	}
	table, err := inspect(ctx, tx, v.p)
	if err == nil && table.Installed == nil {
		err = obstacle("the triggers on table %s are not as they were created", v.wanted.Table)
	}
	return table.Stamp, err
}

// limitSilence is for a transaction that has a lock on the app's table. Should this process freeze, the server soon ends it.
func limitSilence(ctx context.Context, tx *database.Tx) error {
	return dialect.One(ctx, tx, "SELECT "+tx.DB.Dialect.Watchdog(time.Second), nil, new(string))
}
