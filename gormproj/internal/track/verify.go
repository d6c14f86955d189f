package track

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Verify compares the table with the latest rows in the log. It calls differs with
// pointers to both, of which one may be nil, and with why the table's cannot be read. It changes nothing.
func Verify(ctx context.Context, p *projection.Projection, differs func(key string, stored, logged any, damage error)) (checked int, err error) {
	db := p.Env.DB
	if p.Running.Load() { // or else it would find what an intake is about to log
		if err := Settle(ctx, p); err != nil && !errors.As(err, new(Obstacle)) {
			return 0, err
		}
	}
	if record, err := state.ReadTrack(ctx, db, p.Name); record == nil {
		return 0, cmp.Or(err, p.NeverStarted())
	}
	table, err := inspect(ctx, db, p)
	if err != nil {
		return 0, err
	}
	if _, err := p.Env.Log.Drain(ctx); err != nil {
		return 0, err
	}
	capture := p.Plan.Capture
	if covers(table, capture) {
		capture = *table.Installed
	}
	v := verification{p: p, table: p.Env.Log.Table(capture, table.Key), codec: NewCodec(db, p.Plan), differs: differs}
	if err := v.compareRows(ctx); err != nil {
		return 0, err
	}
	err = v.findVanished(ctx)
	return v.checked, err
}

type verification struct {
	p       *projection.Projection
	table   eventlog.Table
	codec   Codec
	differs func(key string, stored, logged any, damage error)
	checked int
}

func (v *verification) compareRows(ctx context.Context) error {
	const rows = 4096
	for next, first := (eventlog.Range{}), true; first || next.Through != ""; first = false {
		err := reading(ctx, v.p.Env.DB, func(tx *database.Tx) (err error) {
			if next, err = v.table.Next(ctx, tx, next.Through, rows); err != nil {
				return err
			}
			return v.table.EachDiffering(ctx, tx, next, v.compare)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// compare takes payloads, of which one may be empty. They may differ only in how they are spelled, or in another build's columns.
func (v *verification) compare(storedPayload, loggedPayload string) {
	key, stored, damage := v.decode(storedPayload)
	loggedKey, logged, _ := v.decode(loggedPayload)
	if damage != nil || !deep.Equal(stored, logged) {
		v.differs(cmp.Or(key, loggedKey), stored, logged, damage)
	}
}

func (v *verification) decode(payload string) (key string, value any, err error) {
	if payload == "" {
		return "", nil, nil
	}
	value, row, err := v.codec.Decode(payload)
	if row.Deleted {
		value = nil
	}
	return row.Key, value, err
}

func (v *verification) findVanished(ctx context.Context) error {
	db := v.p.Env.DB
	var vanished []int64
	err := reading(ctx, db, func(tx *database.Tx) error {
		rows, err := v.table.Count(ctx, tx)
		if err == nil {
			vanished, err = v.table.Vanished(ctx, tx, math.MaxInt32)
		}
		v.checked = int(rows) + len(vanished)
		return err
	})
	if err != nil {
		return err
	}
	return eventlog.EachAt(ctx, db, vanished, func(e *eventlog.Event) { v.compare("", e.Payload) })
}
