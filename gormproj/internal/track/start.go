package track

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Prepare fails if the table cannot be tracked.
func Prepare(ctx context.Context, p *projection.Projection) error {
	db := p.Env.DB
	record, err := state.ReadTrack(ctx, db, p.Name)
	if err != nil {
		return err
	}
	table, err := inspect(ctx, db, p)
	if err != nil || record != nil { // later trouble is a stall, which keeps nothing else from running
		return err
	}
	if p.Env.ExternalSchema && !covers(table, p.Plan.Capture) {
		return errExternal(p.Plan.Capture.Table)
	}
	return reading(ctx, db, func(tx *database.Tx) error {
		return checkKeys(ctx, tx, p.Env.Log.Table(p.Plan.Capture, table.Key), p.Plan.Capture.Table)
	})
}

// Join creates the table's record, or adds this process's code to it. The change keeps other processes from doing the same.
func Join(c *projection.Change) error {
	p := c.Projection
	own := p.Code.Declaration.Stages[p.Name].Model
	knows := func(record *state.Track) bool {
		return slices.ContainsFunc(record.Layouts, func(l *layout.Layout) bool { return l.String() == own.String() })
	}
	record, err := state.ReadTrack(c.Ctx, c.Tx, p.Name)
	switch {
	case err != nil:
		return err
	case record == nil:
		record = &state.Track{Identity: p.Plan.Capture}
		record.Identity.Columns, record.Identity.Flags = p.Plan.Capture.Identity(), nil
	case record.Retiring:
		return errRetiring
	case knows(record) && (record.History || !p.Plan.KeepHistory):
		return nil
	default:
		if record, err = state.AwaitTrack(c.Ctx, c.Tx, p.Name); err != nil {
			return err
		}
	}
	record.History = record.History || p.Plan.KeepHistory
	if !knows(record) {
		if err := checkLayout(p.Plan, record.Layouts, own); err != nil {
			return err
		}
		record.Layouts = append(record.Layouts, own)
	}
	return state.WriteTrack(c.Ctx, c.Tx, p.Name, record)
}

// checkLayout keeps a table's history from being misread.
func checkLayout(p *plan.Plan, earlier []*layout.Layout, own *layout.Layout) error {
	if !p.KeepHistory {
		return nil
	}
	for _, was := range earlier {
		d := layout.Compare(was, own)
		lost := slices.DeleteFunc(d.Lost, func(path string) bool {
			column, _, _ := strings.Cut(path, ".")
			return slices.Contains(p.DroppedColumns, column) || slices.Contains(p.DroppedColumns, path)
		})
		if len(d.Changed) > 0 {
			change := d.Changed[0]
			return fmt.Errorf("its history has the column %q with the kind %s, and %s has %s: restore the field's type, or move it to a new column and add gormproj.DroppedColumn(%[1]q)",
				change.Path, change.From, p.Model, change.To)
		}
		if len(lost) > 0 && len(d.Gained) > 0 {
			return fmt.Errorf("its history has the column %[1]q, which %[2]s lacks, and lacks %[3]q, which it would give as zero. "+
				"If a field was renamed, keep its column with a tag, as in `gorm:\"column:%[1]s\"`. If it has gone for good, add gormproj.DroppedColumn(%[1]q)", lost[0], p.Model, d.Gained[0])
		}
	}
	return nil
}
