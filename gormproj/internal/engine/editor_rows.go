package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/track"
)

// rewriteRow is rewrite for a tracked table's change. It reports whether the function has got it, which a deletion does not.
func (d editor) rewriteRow(ctx context.Context, r *eventlog.Redaction, stored *eventlog.Event) (given bool, err error) {
	decoded := *stored
	decoded.Decode(d.env.Registry)
	if decoded.Type == nil {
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
	given = !strings.HasPrefix(stored.Payload, string(dialect.Deletion))
	codec := track.NewCodec(d.env.DB, table.Plan)
	if decoded.Err != nil {
		decoded.Value = codec.Salvage(stored.Payload)
	}
	edited := decoded.Value
	if given {
		if edited, err = d.editRow(decoded); err != nil {
			return false, err
		}
	}
	switch {
	case latest == stored.Position && !deep.Equal(edited, decoded.Value):
		err = fmt.Errorf("the edit alters the present state of the row %s of %q, which follows its table: change the table first, and leave alone what it has then",
			decoded.Row.Key, table.Title)
	case latest == stored.Position:
		err = d.restateIfFailed(ctx, r, latest)
	case !record.History: // every projection must follow before it can go
		err = replacePayload(ctx, r, stored, latestPayload, latest)
	case given:
		payload, err := codec.Edit(stored.Payload, decoded.Value, edited)
		if err != nil {
			return false, fmt.Errorf("position %d: %w", stored.Position, err)
		}
		return true, d.editHistory(ctx, r, codec, stored, payload)
	}
	return given, err
}

// restateIfFailed has the projections follow a change that one has failed on, which may have left it a former state that the log no longer has.
func (d editor) restateIfFailed(ctx context.Context, r *eventlog.Redaction, position int64) error {
	failed, err := eventlog.HasLetter(ctx, d.tx, position)
	if !failed {
		return err
	}
	return r.Restate(ctx, position)
}

func (d editor) editHistory(ctx context.Context, r *eventlog.Redaction, codec track.Codec, stored *eventlog.Event, payload string) error {
	if payload == stored.Payload {
		return nil
	}
	next, nextPayload, err := eventlog.NextOfRow(ctx, d.tx, stored.Position)
	if err != nil {
		return err
	}
	if codec.Same(nextPayload, stored.Payload) { // it was no change before either
		next = 0
	}
	return replacePayload(ctx, r, stored, payload, next)
}

// replacePayload keeps the change at the later position a change, though it may now equal the state before it.
func replacePayload(ctx context.Context, r *eventlog.Redaction, stored *eventlog.Event, payload string, later int64) error {
	if payload == stored.Payload {
		return nil
	}
	to := eventlog.Edit{Content: stored.Encoded, Metadata: stored.Metadata}
	to.Content.Payload = payload
	if err := r.Rewrite(ctx, stored, to); err != nil {
		return err
	}
	return r.Restate(ctx, later)
}

// editRow returns a pointer to what the function makes of a row. Its metadata has only the tenant, and stays.
func (d editor) editRow(e eventlog.Event) (any, error) {
	record, err := recordWith(e.Entry, deep.Copy(e.Value))
	if err != nil {
		return nil, err
	}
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
