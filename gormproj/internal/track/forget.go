package track

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/state"
)

// Forget removes at once the superseded changes of the rows that have one at the positions, unless the table keeps its history.
// It leaves what was superseded after head, as the projections may not have followed that, and a later redaction must find it.
// The rows' deletions go too if a key may tell of a person. await waits until the readers have passed those, or says why they will not.
func Forget(ctx context.Context, p *projection.Projection, positions []int64, head int64, await func(position int64) error) error {
	c := newCompactor(p)
	err := p.Env.Log.PrepareRemoval(ctx)
	var sole []eventlog.RowEntry
	for chunk := range slices.Chunk(positions, 1000) {
		var entries []eventlog.RowEntry
		if err == nil {
			entries, err = eventlog.RowsAt(ctx, c.db, chunk)
		}
		if err == nil {
			entries, err = c.removeSuperseded(ctx, entries, head)
		}
		sole = append(sole, deletionsAmong(entries)...)
	}
	if err == nil && len(sole) > 0 && slices.ContainsFunc(p.Plan.Shape.PrimaryKey(), mayBePersonal) {
		err = c.purgeNow(ctx, sole, await)
	}
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

func mayBePersonal(key *shape.Field) bool {
	return !key.IsPlainKey() || key.Base().Kind() == reflect.String
}

func (c *compactor) purgeNow(ctx context.Context, deletions []eventlog.RowEntry, await func(position int64) error) error {
	record, err := state.ReadTrack(ctx, c.db, c.name)
	if record == nil || record.History {
		return err
	}
	positions := positionsOf(deletions)
	obstacle := await(slices.Max(positions))
	passed, err := eventlog.PassedByAll(ctx, c.db)
	if err != nil {
		return err
	}
	if err := c.purge(ctx, deletions, passed, record.Compaction.Round+2); err != nil { // as even the newest reader may have had the states
		return err
	}
	for some := range slices.Chunk(positions, 1000) {
		left, err := eventlog.RowsAt(ctx, c.db, some)
		if err != nil {
			return err
		}
		if len(left) > 0 {
			return fmt.Errorf("the log keeps a deleted row's key until every projection has had the deletion at position %d, so redact again then: %w",
				left[0].Position, cmp.Or(obstacle, errors.New("a dead letter or a replay still needs it")))
		}
	}
	return nil
}
