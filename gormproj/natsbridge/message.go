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

// message is one or more consecutive events. Everything is in the body, as NATS headers cannot hold arbitrary
// event names or metadata.
type message struct {
	Format int `json:"format"`
	// After is the position in the source's log just before the first event. Readers use it to detect gaps and
	// repeats without relying on the broker.
	After int64 `json:"after"`
	// Source identifies the relay's log. Releases before stored format 3 sent none.
	Source *string  `json:"source,omitempty"`
	Events []record `json:"events"`
}

func (m *message) last() *record { return &m.Events[len(m.Events)-1] }

// record is an event in a message.
type record struct {
	Position int64 `json:"position"`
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
	// Source is set if the event began in another log than the message's.
	Source      string  `json:"source,omitempty"`
	Fingerprint *string `json:"fingerprint,omitempty"`

	// notice is the decoded payload, if it is one.
	notice *notice
}

func recordOf(e *eventlog.Event, history int64) record {
	return record{
		Position: e.Position, History: e.Position <= history, ID: e.ID, Name: e.Name, Aggregate: e.Aggregate, Kind: kinds[e.Kind], Micros: e.Micros, Trace: e.Trace,
		Metadata: json.RawMessage(e.Metadata), Payload: json.RawMessage(e.Payload), Source: textOf(e.Source), Fingerprint: e.Fingerprint,
	}
}

var kinds = []string{eventlog.Appended: "appended", eventlog.Published: "published", eventlog.Imported: "imported", eventlog.Noticed: "notice"}

// published reports whether the event is live-only, and so is pruned from a log in time.
func (r *record) published() bool { return r.Kind == kinds[eventlog.Published] }

// pack encodes as many events as fit in size bytes, but at least one, and returns their count. Events at
// positions up to history are marked History.
func pack(events []eventlog.Event, source string, after, history int64, size int) (body []byte, count int, err error) {
	const end = "]}"
	buffer := bytes.NewBuffer(fmt.Appendf(nil, `{"format":%d,"after":%d,"source":%q,"events":[`, format, after, source))
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for _, e := range events {
		if count > 0 && (erases(&e) || erases(&events[0])) { // a reader needs transactions of its own for it
			break
		}
		length := buffer.Len()
		if count > 0 {
			buffer.WriteByte(',')
		}
		err := encoder.Encode(recordOf(&e, history))
		if count > 0 && (err != nil || buffer.Len()+len(end) > size) {
			buffer.Truncate(length)
			break
		} else if err != nil {
			return nil, 0, err
		}
		count++
	}
	return append(buffer.Bytes(), end...), count, nil
}

// unpack decodes a message, and rejects anything that the log could not store.
func unpack(body []byte) (*message, error) {
	m := new(message)
	switch err := json.Unmarshal(body, m); {
	case err != nil:
		return nil, err
	case m.Format != format:
		return nil, fmt.Errorf("its format is %d, and this release reads %d", m.Format, format)
	case len(m.Events) == 0:
		return nil, errors.New("it has no events")
	case !utf8.Valid(body) || strings.ContainsRune(textOf(m.Source), 0):
		return nil, errors.New("it is not text")
	}
	for i, after := 0, m.After; i < len(m.Events); i++ {
		if err := m.Events[i].check(after); err != nil {
			return nil, fmt.Errorf("event %d of %d: %w", i+1, len(m.Events), err)
		}
		if n := m.Events[i].notice; n != nil && (textOf(m.Source) == "" || n.Erased && len(m.Events) > 1) {
			return nil, errors.New("it has a notice without a source, or an erasure among other events")
		}
		after = m.Events[i].Position
	}
	return m, nil
}

func (r *record) check(after int64) error {
	switch {
	case after < 0 || r.Position <= after:
		return fmt.Errorf("position %d cannot follow %d", r.Position, after)
	case !slices.Contains(kinds, r.Kind):
		return fmt.Errorf("its kind %.40q is unknown", r.Kind)
	case r.Payload == nil:
		return errors.New("it has no payload")
	case r.Metadata != nil && r.Metadata[0] != '{':
		return errors.New("its metadata is no object")
	case strings.ContainsRune(r.Trace+r.Source+textOf(r.Aggregate)+textOf(r.Fingerprint), 0):
		return errors.New("it is not text")
	}
	if err := event.CheckName(r.ID); err != nil {
		return fmt.Errorf("its id %w", err)
	}
	if r.Kind == kinds[eventlog.Noticed] {
		return r.decodeNotice()
	}
	if err := event.CheckName(r.Name); err != nil {
		return fmt.Errorf("its name %w", err)
	}
	return nil
}

func textOf(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// arrival converts the record of a message from source for the ingester's log. An event that predates the ingester
// (past) or the relay (History) becomes an imported one, or is not wanted if it is live-only.
func (r *record) arrival(source *string, past bool) (a eventlog.Arrival, wanted bool) {
	a.Via = eventlog.Place{Log: textOf(source), Position: r.Position}
	if r.Source != "" {
		source = &r.Source
	}
	a.Entry = eventlog.Entry{
		Encoded: event.Encoded{Name: r.Name, Aggregate: r.Aggregate, Payload: string(r.Payload)},
		ID:      r.ID, Kind: eventlog.Kind(slices.Index(kinds, r.Kind)), Micros: r.Micros, Trace: r.Trace, Metadata: string(r.Metadata),
		Source: source, Fingerprint: r.Fingerprint,
	}
	if !past && !r.History {
		return a, true
	}
	a.Old, a.Kind = true, eventlog.Imported
	return a, !r.published()
}
