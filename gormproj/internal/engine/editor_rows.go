package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// rewriteRow is rewrite for a tracked table's change. It reports whether the function has got it, which a deletion does not.
func (d editor) rewriteRow(ctx context.Context, r *eventlog.Redaction, stored *eventlog.Event) (given bool, err error) {
	decoded := *stored
	if decoded.Decode(d.env.Registry); decoded.Type == nil {
		return false, fmt.Errorf("position %d: %w", stored.Position, decoded.Problem())
	}
	name, _ := event.TableOf(stored.Name)
	table := d.byName(name)
	latest, latestPayload, err := eventlog.LatestOfRow(ctx, d.tx, stored.Position)
	if err != nil {
		return false, err
	}
	record, err := state.ReadTrack(ctx, d.tx, name)
	if record == nil {
		return false, cmp.Or(err, table.NeverStarted())
	}
	d.rows[table] = append(d.rows[table], stored.Position)
	given = decoded.Err == nil && !strings.HasPrefix(stored.Payload, string(dialect.Deletion))
	edited := decoded.Value
	if given {
		if edited, err = d.editRow(decoded); err != nil {
			return false, err
		}
	}
	to := eventlog.Edit{Content: stored.Encoded, Metadata: stored.Metadata}
	switch {
	case latest == stored.Position && !deep.Equal(edited, decoded.Value):
		return false, fmt.Errorf("the edit alters the present state of the row %s of %q, which follows its table: change the table first, and leave alone what it has then",
			decoded.Row.Key, table.Title)
	case latest == stored.Position:
	case !record.History: // every projection must follow before it can go
		to.Content.Payload = latestPayload
	case decoded.Err != nil:
		return false, fmt.Errorf("position %d: %w", stored.Position, decoded.Err)
	case given:
		to.Content.Payload, err = track.NewCodec(d.env.DB, table.Plan).Edit(stored.Payload, decoded.Value, edited)
	}
	if err != nil {
		return false, fmt.Errorf("position %d: %w", stored.Position, err)
	}
	return given, r.Rewrite(ctx, stored, to)
}

// editRow returns a pointer to what the function makes of a row. Its metadata has only the tenant, and stays.
func (d editor) editRow(e eventlog.Event) (any, error) {
	metadata, err := event.DecodeMetadata(e.Metadata)
	if err != nil {
		return nil, err
	}
	record := Record{ID: e.ID, Time: time.UnixMicro(e.Micros).UTC(), Event: reflect.ValueOf(deep.Copy(e.Value)).Elem().Interface(), Metadata: metadata}
	if err := d.edit(&record); err != nil {
		return nil, err
	}
	value, edited := reflect.Indirect(reflect.ValueOf(record.Event)), reflect.New(e.Type.Go)
	if !value.IsValid() || value.Type() != e.Type.Go {
		return nil, fmt.Errorf("the edit makes a %T of a row, which must stay a %s", record.Event, e.Type.Go)
	}
	edited.Elem().Set(value)
	return edited.Interface(), nil
}

// forgetRows follows a redaction that every projection has served.
func (e Eraser) forgetRows(ctx context.Context, rows map[*projection.Projection][]int64) error {
	for table, positions := range rows {
		awaitReaders := func() {
			if table.Running.Load() {
				_ = e.sync(ctx, e.Projections(), false) // one that has halted keeps only a deleted row's key, until it goes on
			}
		}
		if err := e.env.DB.Retry(ctx, func() error { return track.Forget(ctx, table, positions, awaitReaders) }); err != nil {
			return projectionError(table.Title, err)
		}
	}
	return nil
}
