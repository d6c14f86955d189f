package natsbridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

const format = 1

// message is an event in a stream. It is all in the body, as headers could not hold every name or all metadata.
type message struct {
	Format int `json:"format"`
	// Position is the event's in the source's log, and After that of the event before it.
	// By these a reader tells a gap or a repeat, whatever the broker remembers.
	Position int64 `json:"position"`
	After    int64 `json:"after"`
	// History is set for an event that is older than the relay.
	History bool `json:"history,omitempty"`

	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Aggregate *string         `json:"aggregate,omitempty"`
	Kind      string          `json:"kind"`
	Micros    int64           `json:"timeMicros"`
	Trace     string          `json:"trace,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
	Payload   json.RawMessage `json:"payload"`
}

var kinds = []string{eventlog.Appended: "appended", eventlog.Published: "published", eventlog.Imported: "imported"}

func encode(e *eventlog.Event, after, history int64) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(message{
		format, e.Position, after, e.Position <= history,
		e.ID, e.Name, e.Aggregate, kinds[e.Kind], e.Micros, e.Trace, json.RawMessage(e.Metadata), json.RawMessage(e.Payload),
	})
	return body.Bytes(), err
}

// decode refuses whatever the log could not hold.
func decode(body []byte) (*message, error) {
	m := new(message)
	if err := json.Unmarshal(body, m); err != nil {
		return nil, err
	}
	if m.Format != format {
		return nil, fmt.Errorf("its format is %d, and this release reads %d", m.Format, format)
	}
	switch {
	case m.After < 0 || m.Position <= m.After:
		return nil, fmt.Errorf("position %d cannot follow %d", m.Position, m.After)
	case !slices.Contains(kinds, m.Kind):
		return nil, fmt.Errorf("its kind %.40q is unknown", m.Kind)
	case m.Payload == nil:
		return nil, errors.New("it has no payload")
	case m.Metadata != nil && m.Metadata[0] != '{':
		return nil, errors.New("its metadata is no object")
	case !utf8.Valid(body) || strings.ContainsRune(m.Trace, 0) || m.Aggregate != nil && strings.ContainsRune(*m.Aggregate, 0):
		return nil, errors.New("it is not text")
	}
	if err := event.CheckName(m.ID); err != nil {
		return nil, fmt.Errorf("its id %w", err)
	}
	if err := event.CheckName(m.Name); err != nil {
		return nil, fmt.Errorf("its name %w", err)
	}
	return m, nil
}

// entry returns the event as the reader's log takes it. One from the past is never live, so a live-only one is left out.
func (m *message) entry(past bool) (e eventlog.Entry, wanted bool) {
	e = eventlog.Entry{
		Encoded: event.Encoded{Name: m.Name, Aggregate: m.Aggregate, Payload: string(m.Payload)},
		ID:      m.ID, Kind: eventlog.Kind(slices.Index(kinds, m.Kind)), Micros: m.Micros, Trace: m.Trace, Metadata: string(m.Metadata),
	}
	if !past && !m.History {
		return e, true
	}
	wanted, e.Kind = e.Kind != eventlog.Published, eventlog.Imported
	return e, wanted
}
