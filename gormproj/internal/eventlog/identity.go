package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/layout"
)

// An id is unique among the events of one tenant and one source. Whether an event with a known id is a
// repeat depends on its content too, which a fingerprint stands for once the event has been redacted.

// scopedID is an id with its tenant.
type scopedID struct{ tenant, id string }

func (e *Entry) scopedID() scopedID { return scopedID{e.Tenant(), e.ID} }

// byID reads the log and the outbox's imports in one statement, as events move from one to the other at any time.
const byID = `SELECT id, name, aggregate, kind, time_us, metadata, payload, source, fingerprint FROM gormproj_events WHERE id IN (%[1]s)
	UNION ALL SELECT id, name, aggregate, kind, time_us, metadata, payload, '', NULL FROM gormproj_outbox WHERE kind = 2 AND id || '' IN (%[1]s)`

// idsPerQuery bounds the parameters of one query.
const idsPerQuery = 250

// sameIDs returns the stored events that have the id and the tenant of one of the entries. It may list one twice.
func sameIDs(ctx context.Context, d dialect.Dialect, tx dialect.Querier, entries []Entry) (map[scopedID][]Entry, error) {
	found := make(map[scopedID][]Entry, len(entries))
	ids := make([]any, 0, len(entries))
	for i := range entries {
		found[entries[i].scopedID()], ids = nil, append(ids, entries[i].ID)
	}
	var e Entry
	targets := []any{&e.ID, &e.Name, &e.Aggregate, &e.Kind, &e.Micros, &e.Metadata, &e.Payload, &e.Source, &e.Fingerprint}
	keep := func() error {
		if others, wanted := found[e.scopedID()]; wanted {
			found[e.scopedID()] = append(others, e)
		}
		return nil
	}
	err := d.UsingIndexes(ctx, tx, func() error {
		for chunk := range slices.Chunk(ids, idsPerQuery) {
			if err := dialect.Each(ctx, tx, fmt.Sprintf(byID, dialect.Params(1, len(chunk))), chunk, targets, keep); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("look for events by their ids: %w", err)
	}
	return found, nil
}

// anyContent is the Fingerprint of a redacted event that was appended. The library made its id, which
// is therefore enough to recognise it by, so nothing that is derived from the erased data need be kept.
const anyContent = ""

// fingerprintAfter returns the Fingerprint to store when e is rewritten as edited.
func (e *Entry) fingerprintAfter(edited *Entry) *string {
	switch {
	case e.Fingerprint != nil || e.Name == edited.Name && e.Payload == edited.Payload && e.Metadata == edited.Metadata:
		return e.Fingerprint
	case e.Kind != Imported:
		return new(anyContent)
	}
	return new(e.fingerprint())
}

// fingerprint is a short hash of the name and the payload that the event had before any redaction. It is part of the stored format.
func (e *Entry) fingerprint() string {
	if e.Fingerprint != nil {
		return *e.Fingerprint
	}
	canonical, _ := json.Marshal([]any{e.Name, withoutZeros(layout.Decode(e.Payload))}) //nolint:errchkjson // it was decoded from JSON
	return hashOf(string(canonical))[:16]
}

// withoutZeros removes the members that have a zero value, so that a type may gain a field.
func withoutZeros(value any) any {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return isZero(withoutZeros(member)) })
	case []any:
		for _, element := range v {
			withoutZeros(element)
		}
	}
	return value
}

var zeroValues = []any{nil, false, "", json.Number("0"), time.Time{}.Format(time.RFC3339)}

func isZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return slices.Contains(zeroValues, value)
}

// sameContent reports whether both had the same name and payload before any redaction.
func (e *Entry) sameContent(other *Entry) bool {
	if e.Fingerprint == nil && other.Fingerprint == nil && e.Name == other.Name && e.Payload == other.Payload {
		return true
	}
	one, another := e.fingerprint(), other.fingerprint()
	return one == another || one == anyContent || another == anyContent
}

// foreign reports whether the event is known to have begun in another log.
func (e *Entry) foreign() bool { return e.Source != nil && *e.Source != "" }
