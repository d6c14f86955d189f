package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// editor gives stored events to the app's function in a redaction. It holds no lock, and no connection.
type editor struct {
	*Engine
	edit func(*Record) error
	// confinedTo is the context's tenant, if it has one.
	confinedTo string
}

// draft returns what the function makes of the events at the sorted positions.
func (d editor) draft(ctx context.Context, positions []int64) (*draft, error) {
	made := newDraft()
	for len(positions) > 0 {
		var page editorPage
		err := d.env.DB.Retry(ctx, func() (err error) {
			page, err = d.readPage(ctx, positions)
			return err
		})
		if err != nil {
			return nil, err
		}
		for i := range page.events {
			if stored := &page.events[i]; stored.Kind.IsRow() {
				err = d.draftRow(made, stored, page)
			} else {
				err = d.draftEvent(made, stored)
			}
			if err := cmp.Or(err, context.Cause(ctx)); err != nil {
				return nil, err
			}
		}
		positions = page.rest
	}
	return made, nil
}

// editorPage has some events, and all that the editor needs to know of them.
type editorPage struct {
	events []eventlog.Event
	// rest are the positions that follow.
	rest []int64
	// latest has the positions of the rows' present states. Any other state is superseded for good.
	latest map[int64]bool
	tracks tracks
}

func (d editor) readPage(ctx context.Context, positions []int64) (page editorPage, err error) {
	if page.events, page.rest, err = eventlog.PageAt(ctx, d.env.DB, positions); err != nil {
		return page, err
	}
	if page.latest, err = eventlog.LatestOfRows(ctx, d.env.DB, page.events); err != nil {
		return page, err
	}
	page.tracks, err = readTracks(ctx, d.env.DB, page.events)
	return page, err
}

func (d editor) draftEvent(made *draft, stored *eventlog.Event) error {
	to, err := d.editEvent(stored)
	if err != nil {
		return err
	}
	made.given++
	if to.Changes(stored) {
		made.changes[stored.Position] = change{seen: digestOf(stored), to: to}
	}
	return nil
}

// editEvent returns what the function changes, with the rest of the event as it is stored.
func (d editor) editEvent(stored *eventlog.Event) (to eventlog.Edit, err error) {
	record, err := d.recordOf(*stored)
	if err != nil {
		return to, err
	}
	// These come first, as the function may change a map or a slice in place.
	content, metadata, err := d.encode(record)
	if err != nil {
		return to, err
	}
	hasDropped, err := d.checkFields(stored, content)
	if err != nil {
		return to, err
	}
	if err := d.editKeepingTenant(&record); err != nil {
		return to, err
	}
	edited, editedMetadata, err := d.encode(record)
	switch {
	case err != nil:
		return to, err
	case record.ID != stored.ID && record.ID != "":
		return to, errors.New("the edit changes an event's ID, which must stay")
	case d.confinedTo != "" && tenant.OfMetadata(editedMetadata) != d.confinedTo:
		return to, errors.New("the edit gives an event to another tenant, which needs AllTenants")
	}
	to.Metadata = editedMetadata
	if edited.Name != content.Name || edited.Payload != content.Payload || hasDropped {
		to.Content, to.Upcast = d.env.Registry.Named(edited.Name).StoredAs(stored.Name, edited)
	}
	if editedMetadata == metadata {
		to.Metadata = stored.Metadata
	}
	if edited.Name != content.Name || tenant.OfMetadata(editedMetadata) != stored.Tenant() {
		if err := d.checkShared(eventlog.Entry{Encoded: edited, Metadata: editedMetadata}); err != nil {
			return to, err
		}
	}
	return to, nil
}

func (d editor) recordOf(e eventlog.Event) (Record, error) {
	e.Decode(d.env.Registry)
	if e.Type == nil {
		return Record{}, fmt.Errorf("event %s at position %d has no type in this process, so it cannot be rewritten: register one, even if it is obsolete", e.Name, e.Position)
	}
	if e.Err != nil {
		return Record{}, fmt.Errorf("position %d: %w", e.Position, e.Err)
	}
	return recordWith(e.Entry, e.Value)
}

// recordWith returns the entry's record, with what value points to as its event.
func recordWith(e eventlog.Entry, value any) (Record, error) {
	metadata, err := event.DecodeMetadata(e.Metadata)
	return Record{ID: e.ID, Time: time.UnixMicro(e.Micros).UTC(), Event: reflect.ValueOf(value).Elem().Interface(), Metadata: metadata}, err
}

func (d editor) encode(r Record) (content event.Encoded, metadata string, err error) {
	if content, err = d.env.Registry.Encode(r.Event); err == nil {
		metadata, err = event.EncodeMetadata(r.Metadata)
	}
	return content, metadata, err
}

// checkFields refuses an event with a field that the function would not see, unless the app has dropped that, by DroppedField or in an upcast.
func (d editor) checkFields(stored *eventlog.Event, encodedAgain event.Encoded) (hasDropped bool, err error) {
	t := d.env.Registry.Named(stored.Name)
	unread := t.Unread(stored.Name, stored.Payload, encodedAgain.Payload)
	if unknown := t.NotDropped(unread); len(unknown) > 0 {
		return false, fmt.Errorf("event %s at position %d has the field %[3]q, which %[4]s lacks, and which may be personal or another service's: "+
			"redact from a process whose type has it or, to delete it, add gormproj.DroppedField(%[3]q)", stored.Name, stored.Position, unknown[0], t.Go)
	}
	return len(unread) > 0 || t.UpcastLoses(stored.Name, stored.Payload, encodedAgain.Payload), nil
}

// editKeepingTenant puts the tenant back into metadata that the function has cleared, where tenants are in use.
func (d editor) editKeepingTenant(r *Record) error {
	former := r.Metadata[tenant.MetadataKey]
	if err := d.edit(r); err != nil {
		return err
	}
	if former != nil && r.Metadata[tenant.MetadataKey] == nil && (d.confinedTo != "" || d.hasTenants()) {
		kept := map[string]any{}
		maps.Copy(kept, r.Metadata)
		kept[tenant.MetadataKey], r.Metadata = former, kept
	}
	return nil
}
