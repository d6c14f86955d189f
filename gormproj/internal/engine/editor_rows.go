package engine

import (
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

// tracks has the records of tracked tables, by the name of their changes. That of a retired one is nil.
type tracks map[string]*state.Track

// readTracks returns those of the tables that the events are changes of.
func readTracks(ctx context.Context, q dialect.Querier, events []eventlog.Event) (found tracks, err error) {
	found = tracks{}
	for i := range events {
		name := events[i].Name
		if _, known := found[name]; known || !events[i].Kind.IsRow() {
			continue
		}
		table, _ := event.TableOf(name)
		if found[name], err = state.ReadTrack(ctx, q, table); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// draftRow is draftEvent for a tracked table's change. The function does not get a deletion.
func (d editor) draftRow(made *draft, stored *eventlog.Event, page editorPage) (err error) {
	decoded := *stored
	decoded.Decode(d.env.Registry)
	if decoded.Type == nil {
		return fmt.Errorf("position %d: %w", stored.Position, decoded.Problem())
	}
	name, _ := event.TableOf(stored.Name)
	table, record := d.byName(name), page.tracks[stored.Name]
	if record == nil {
		return table.NeverStarted()
	}
	made.rows[table] = append(made.rows[table], stored.Position)
	codec := track.NewCodec(d.env.DB, table.Plan)
	if decoded.Err != nil {
		decoded.Value = codec.Salvage(stored.Payload)
	}
	edited, given := decoded.Value, !strings.HasPrefix(stored.Payload, string(dialect.Deletion))
	if given {
		made.given++
		if edited, err = d.editRow(decoded); err != nil {
			return err
		}
	}
	switch isPresent := page.latest[stored.Position]; {
	case isPresent && !deep.Equal(edited, decoded.Value):
		return fmt.Errorf("the edit alters the present state of the row %s of %q, which follows its table: change the table first, and leave alone what it has then",
			decoded.Row.Key, table.Title)
	case isPresent:
		made.present = append(made.present, stored.Position)
	case !record.History: // every projection must follow before it can go
		made.changes[stored.Position] = change{toLatest: true}
	case given:
		payload, err := codec.Edit(stored.Payload, decoded.Value, edited)
		if err != nil {
			return fmt.Errorf("position %d: %w", stored.Position, err)
		}
		if payload != stored.Payload {
			made.changes[stored.Position] = change{seen: digestOf(stored), to: withPayload(stored, payload), codec: codec}
		}
	}
	return nil
}

func withPayload(stored *eventlog.Event, payload string) eventlog.Edit {
	to := eventlog.Edit{Content: stored.Encoded, Metadata: stored.Metadata}
	to.Content.Payload = payload
	return to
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
